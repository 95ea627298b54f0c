"""Building sources, and the cache of builds."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from simulator.boards.loader import load_board
from simulator.errors import InputError
from simulator.machine import Machine
from simulator.program.loader import build_texts, load_program
from simulator.program.toolchain import zig_binary

BOARD = load_board("stm32f407")
needs_gcc = pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="needs arm-none-eabi-gcc")
either_compiler = pytest.mark.parametrize("cc", ["clang", pytest.param("gcc", marks=needs_gcc)])
MAIN = "int main(void) { return 0; }"


@pytest.fixture(autouse=True)
def in_a_folder_with_an_awkward_name(tmp_path, monkeypatch):
    (tmp_path / "a b;$x#").mkdir()
    monkeypatch.chdir(tmp_path / "a b;$x#")


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def word(program, name):
    address = program.symbols.address_of(name)
    return int.from_bytes(program.bytes_at(address, address + 4), "little")


def region_of(program, name):
    return BOARD.region_at(program.symbols.address_of(name)).name


def forbid_processes(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **kwargs: pytest.fail("a process was started"))


def compiled(name, text, float_abi, target=("--target=thumbv7em-none-eabi", "-mcpu=cortex-m4")):
    command = [zig_binary(), "clang", *target, f"-mfloat-abi={float_abi}"]
    subprocess.check_call([*command, "-c", write(f"{name}.c", text), "-o", f"{name}.o"])
    return f"{name}.o"


@either_compiler
def test_placement(cc):
    files = {
        "a.c": """
            const int constant = 1; int data = 2, zero;
            __attribute__((section(".ccmram"))) int near = 3;
            __attribute__((section(".ramfunc"))) void fast(void) {}
            __attribute__((aligned(256))) char buffer[4] = {1};
        """,
        "b.s": "nop\n.balign 512\naligned: bx lr\n",
    }
    program = build_texts(files, BOARD, cc=cc)
    regions = [region_of(program, name) for name in ("constant", "aligned", "data", "zero", "fast", "near")]
    assert regions == ["flash", "flash", "sram1", "sram1", "sram1", "ccm"]
    assert program.symbols.address_of("aligned") % 512 == program.symbols.address_of("buffer") % 256 == 0
    assert program.symbols.function_at(program.symbols.address_of("fast")).name == "fast"
    assert not any(span.start in range(0x2000_0000, 0x2000_1000) for span in program.static_ranges)
    assert (program.entry, program.handlers, program.hard_float, program.warnings) == (None, (), True, ())
    assert cc in program.toolchain
    assert "-O2" in program.toolchain


def test_data_region():
    assert region_of(build_texts({"a.c": "int x = 1; void f(void) {}"}, BOARD, data_region="CCM"), "x") == "ccm"
    with pytest.raises(InputError, match="no RAM named flash; choose from sram1"):
        build_texts({"a.c": ""}, BOARD, data_region="flash")


@either_compiler
def test_sources_that_start_themselves_get_no_start_up_code(cc):
    started = build_texts({"m.c": MAIN, "s.s": ".global _start\n_start: b main\n"}, BOARD, cc=cc)
    assert (started.entry, started.handlers) == (started.symbols.address_of("_start"), ())
    table = '.section .vectors, "a"\n.word 0x20008000, boot\n.text\n.thumb_func\nboot: b main\n'
    booted = build_texts({"m.c": MAIN, "s.s": table}, BOARD, cc=cc)
    assert booted.handlers == (booted.symbols.address_of("boot"),)
    assert "Reset_Handler" not in booted.symbols


@either_compiler
def test_handlers_replace_the_defaults(cc):
    source = MAIN + "int a, b; void SysTick_Handler(void) { a++; } void IRQ5_Handler(void) { b++; }"
    program = build_texts({"m.c": source}, BOARD, cc=cc)
    for number, name in [(14, "Default_Handler"), (15, "SysTick_Handler"), (21, "IRQ5_Handler")]:
        assert word(program, f"__vectors+{4 * number}") == program.symbols.address_of(name) | 1


@either_compiler
def test_link_time_optimisation_keeps_every_function(cc):
    program = build_texts({"m.c": MAIN + "int unused(int x) { return x + 1; }"}, BOARD, cc=cc, cflags=["-flto"])
    assert "unused" in program.symbols
    assert program.handlers


@either_compiler
def test_own_linker_script_is_honoured_and_watched(cc):
    for address in (0x0800_4000, 0x0800_8000):
        write("my.ld", f"SECTIONS {{ .text {address:#x} : {{ *(.text*) }} }}")
        program = load_program([write("m.c", MAIN)], BOARD, cc=cc, cflags=["-T", "my.ld"])
        assert program.symbols.address_of("main") == address
        assert "no start-up code" in program.warnings[0]


@either_compiler
def test_objects_and_archives_of_either_float_abi(cc):
    soft = compiled("soft", "float halve(float x) { return x; }", "soft")
    hard = compiled("hard", "float twice(float x) { return x + x; }", "hard")
    subprocess.check_call([zig_binary(), "ar", "rcs", "lib.a", soft])
    caller = write("caller.c", "float halve(float); float f(float x) { return halve(x); }")
    followed = load_program(["lib.a", caller], BOARD, cc=cc)
    assert (followed.hard_float, followed.warnings, "halve" in followed.symbols) == (False, (), True)
    assert load_program([hard], BOARD, cc=cc).hard_float
    assert "mix hard and soft" in load_program([hard, soft], BOARD, cc=cc).warnings[0]


@either_compiler
def test_an_object_for_another_core_is_warned_of(cc):
    other = compiled("m0", "void f(void) {}", "soft", ("--target=thumbv6m-none-eabi", "-mcpu=cortex-m0"))
    warnings = load_program([write("m.c", MAIN), other], BOARD, cc=cc).warnings
    assert any("m0.o was built for another core" in warning for warning in warnings)


@either_compiler
@pytest.mark.parametrize("function", ["add", "_start"])
def test_arm_code_is_not_run_as_thumb(cc, function):
    arm = compiled("arm", f"int {function}(int a, int b) {{ return a + b; }}", "soft", ("--target=armv4t-none-eabi",))
    machine = Machine(load_program([arm, write("t.c", "int one(void) { return 1; }")], BOARD, cc=cc), BOARD)
    with pytest.raises(InputError, match=r"is Arm \(A32\) code.*-mthumb"):
        machine.call("add", 1, 2) if function == "add" else machine.run()
    thumb = machine.call("one")
    assert thumb.return_value == 1
    assert any(f"{function} is Arm (A32) code" in warning for warning in thumb.warnings)


@either_compiler
def test_an_archive_alone_is_linked_whole(cc):
    subprocess.check_call([zig_binary(), "ar", "rcs", "lib.a", compiled("f", "void f(void) {}", "hard")])
    assert "f" in load_program(["lib.a"], BOARD, cc=cc).symbols


@either_compiler
def test_awkward_files(cc):
    write("x.c", "--not-an-option")
    write("value.h", "#define VALUE 7")
    files = [
        write("@x.c", '#include "value.h"\nconst int at = VALUE;'),
        write("-o.c", "const int dash = 8;"),
        write("sub/-o.c", "const int namesake = 9;"),
        write("windows.s", "\ufeff.global marked\r\nmarked: .word 10\r\n"),
        write(os.fsdecode(b"caf\xe9.c"), "const int latin = 11;"),
    ]
    program = load_program(files[::-1], BOARD, cc=cc)
    assert [word(program, name) for name in ("at", "dash", "namesake", "marked", "latin")] == [7, 8, 9, 10, 11]


@either_compiler
@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.s", "nop\nfrobnicate r0\n", r"(?s)cannot build a\.s:.*\na\.s:2:.*frobnicate"),
        ("a.c", "int f(void) { return missing; }", r"(?s)a\.c:1:.*missing"),
        ("a.c", "void absent(void); void f(void) { absent(); }", r"(?s)cannot link.*undefined.*absent"),
        ("a.c", "char big[200000]; void f(void) {}", r"does not fit stm32f407: it is 89,408 bytes too large .* sram1"),
        ("a.c", "", "holds no code"),
    ],
)
def test_build_errors(cc, name, text, message):
    with pytest.raises(InputError, match=message):
        build_texts({name: text}, BOARD, cc=cc)


@pytest.mark.parametrize(("flags", "message"), [(["-O1", "-I"], "-I needs a value"), (["-S"], "leave out .* -S")])
def test_flags_that_would_upset_the_build(flags, message):
    with pytest.raises(InputError, match=message):
        build_texts({"m.c": MAIN}, BOARD, cflags=flags)


@either_compiler
def test_code_in_a_section_without_flags_is_warned_of(cc):
    (warning,) = build_texts({"a.s": "nop\n.section .lost\nbx lr\n"}, BOARD, cc=cc).warnings
    assert ".lost holds code but is not loaded" in warning


def test_choice_of_compiler(monkeypatch):
    with pytest.raises(InputError, match="no compiler nonesuch"):
        build_texts({"m.c": MAIN}, BOARD, cc="nonesuch")
    monkeypatch.setenv("PATH", "")
    assert "ziglang" in build_texts({"m.c": MAIN}, BOARD).toolchain
    with pytest.raises(InputError, match="arm-none-eabi-gcc is not on PATH"):
        build_texts({"m.c": MAIN}, BOARD, cc="gcc")


@either_compiler
def test_editing_anything_included_rebuilds_and_nothing_else_does(cc, monkeypatch):
    files = [
        write("src/a.c", '#include "a.h"\nconst int header = VALUE;'),
        write("src/b.s", '.include "outer.inc"\nbinary: .incbin "blob"\n'),
    ]
    write("include/a.h", "#define VALUE 1")
    write("src/outer.inc", '.include "inner.inc"\n')
    write("src/inner.inc", "included: .word 1\n")
    write("src/blob", "\1\0\0\0")

    def values():
        program = load_program(files, BOARD, cc=cc, cflags=["-Iinclude"])
        return [word(program, name) for name in ("header", "included", "binary")]

    assert values() == [1, 1, 1]
    for name, text, expected in [
        ("include/a.h", "#define VALUE 2", [2, 1, 1]),
        ("src/inner.inc", "included: .word 2\n", [2, 2, 1]),
        ("src/blob", "\2\0\0\0", [2, 2, 2]),
        ("src/a.h", "#define VALUE 3", [3, 2, 2]),
    ]:
        write(name, text)
        assert values() == expected
    forbid_processes(monkeypatch)
    write("src/a.h", "#define VALUE 3")
    assert values() == [3, 2, 2]


def test_a_file_named_by_a_macro_is_never_stale():
    write("a.S", '#define NAME "blob"\nbinary: .incbin NAME\n')
    for value in (1, 2):
        write("blob", f"{value:c}\0\0\0")
        assert word(load_program(["a.S"], BOARD), "binary") == value


def test_cache_survives_races_damage_and_being_unwritable(monkeypatch):
    def value(_=None):
        return word(build_texts({"a.c": '#include "a.h"', "a.h": "const int x = 5;"}, BOARD), "x")

    monkeypatch.setenv("BOARDLESS_CACHE_DIR", "cache")
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(value, range(2))) == [5, 5]
    (entry,) = Path("cache/builds").iterdir()
    for damaged in (entry.read_bytes().replace(b"\5\0\0\0", b"\6\0\0\0"), b""):
        entry.write_bytes(damaged)
        assert value() == 5
    monkeypatch.setenv("BOARDLESS_CACHE_DIR", str(entry))
    assert value() == 5
    monkeypatch.setenv("BOARDLESS_CACHE_DIR", "cache")
    forbid_processes(monkeypatch)
    assert value() == 5


def test_generated_sources_are_cached_across_working_folders(monkeypatch):
    first = build_texts({"m.c": MAIN}, BOARD, cflags=["-ffreestanding", "-O1"])
    monkeypatch.chdir("..")
    forbid_processes(monkeypatch)
    assert build_texts({"m.c": MAIN}, BOARD, cflags=["-ffreestanding", "-O1"]) == first
