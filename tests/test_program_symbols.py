"""Names, functions and source lines."""

import shutil
import subprocess

import pytest

from simulator.boards.loader import load_board
from simulator.errors import InputError
from simulator.program.loader import build_texts, load_program

BOARD = load_board("cortex-m4")
needs_gcc = pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="needs arm-none-eabi-gcc")
either_compiler = pytest.mark.parametrize("cc", ["clang", pytest.param("gcc", marks=needs_gcc)])

UNTYPED = """
.syntax unified
.thumb
.global outer, second, table
outer:  push {lr}
loop:   bl helper
.L1:    subs r0, #1
        bne loop
        bl 1f
        pop {pc}
helper: mul r0, r1, r2
        ldr.w r0, [r0]
inner:  bx lr
1:      bx lr
second: nop
only_named: bx lr
.balign 4
table:  .word 0xF800F000
after:  bx lr
"""
STATIC = """
static __attribute__((noinline)) int helper(int x) {{ return x * x + {0}; }}
int f{0}(int x) {{ return helper(x) + 1; }}
"""


def owner(program, name):
    return program.symbols.function_at(program.symbols.address_of(name)).name


@either_compiler
def test_untyped_assembly_is_cut_at_globals_and_call_targets(cc):
    program = build_texts({"a.s": UNTYPED}, BOARD, cc=cc)
    owners = {name: owner(program, name) for name in ("outer", "loop", "helper", "inner", "only_named", "after")}
    assert owners == {
        "outer": "outer",
        "loop": "outer",
        "helper": "helper",
        "inner": "helper",
        "only_named": "second",
        "after": "second",  # neither the global table nor its word, which reads as a BL to here, starts a function
    }
    assert owner(program, "inner+2") == f"sub_{program.symbols.address_of('inner') + 2:08x}"


@pytest.mark.parametrize("jump", ["b.n", "b.w"])
def test_a_plain_label_that_another_function_jumps_to_starts_one(jump):
    source = f"""
        .syntax unified
        .global first, outer, last
        first: bx lr
        behind: bx lr
        outer: {jump} own
        own: cbz r0, 1f
            {jump} behind
        1:  {jump} ahead
        last: bx lr
        ahead: bx lr
    """
    program = build_texts({"a.s": source}, BOARD)
    assert [owner(program, name) for name in ("behind", "own", "ahead")] == ["behind", "outer", "ahead"]


def test_second_half_of_a_wide_instruction_is_not_a_call():
    # The halves 0xF000 and 0xF800 side by side would be a BL to the address after them.
    source = ".syntax unified\n.global f\nf: mul r0, r1, r0\nstrb.w r0, [r0, r0]\n"
    program = build_texts({"a.s": source + "bx lr\n"}, BOARD)
    start = program.symbols.address_of("f")
    assert program.bytes_at(start + 2, start + 6) == bytes.fromhex("00f000f8")
    assert program.symbols.function_at(start) == ("f", start, start + 10)


def test_marking_a_label_splits_its_function():
    program = build_texts({"a.s": UNTYPED}, BOARD)
    address = program.symbols.address_of("only_named")
    program.symbols.mark_function(address)
    assert program.symbols.function_at(address)[:2] == ("only_named", address)
    assert program.symbols.function_at(address - 2) == ("second", address - 2, address)


def test_functions_tile_the_address_space():
    symbols = build_texts({"a.s": UNTYPED, "m.c": "int main(void) { return 0; }"}, BOARD).symbols
    address = 0
    while address < 1 << 32:
        function = symbols.function_at(address)
        assert function.start == address < function.end
        assert symbols.function_at(function.end - 1) == function
        address = function.end


@either_compiler
def test_aliases_sizes_and_nested_functions(cc):
    source = """
    .global __real, real, marker
    .weak a
    .type __real, %function; .type real, %function; .type a, %function; .type nested, %function
    marker: __real: real: a: nop
    nested: nop
    .size nested, 2
    tail: bx lr
    .size real, 6
    orphan: nop
    orphan_loop: b orphan_loop
    """
    program = build_texts({"a.s": source}, BOARD, cc=cc)
    assert [owner(program, name) for name in ("a", "nested", "tail", "orphan_loop")] == [
        "real",
        "nested",
        "nested",
        "orphan",
    ]


@either_compiler
def test_static_functions_of_one_name_stay_distinct(cc):
    program = build_texts({"a.c": STATIC.format(1), "b.c": STATIC.format(2)}, BOARD, cc=cc)
    assert [owner(program, name) for name in ("helper@a.c", "helper@b.c")] == ["helper@a.c", "helper@b.c"]
    with pytest.raises(InputError, match=r"ambiguous; choose one of helper@a\.c, helper@b\.c"):
        program.symbols.address_of("helper")


def test_ways_to_spell_an_address():
    symbols = build_texts({"a.c": "void mp_mul(void) {} int Twin, twin, table[4];"}, BOARD).symbols
    address = symbols.address_of("mp_mul")
    assert address % 2 == 0
    for spelling in ("MP_MUL", " mp_mul ", hex(address), str(address), f"sub_{address:08x}"):
        assert symbols.address_of(spelling) == address
    assert symbols.address_of("table+8") == symbols.address_of("table + 0x10") - 8 == symbols.address_of("table") + 8
    assert symbols.address_of("Twin") != symbols.address_of("twin")
    for spelling, message in [("TWIN", "ambiguous"), ("mp_mull", "did you mean mp_mul"), ("0x100000000", "outside")]:
        with pytest.raises(InputError, match=message):
            symbols.address_of(spelling)


@either_compiler
@pytest.mark.parametrize("debug", ["-gdwarf-4", "-gdwarf-5"])
def test_source_lines(cc, debug):
    files = {"a.c": "\n\nvoid f(void) {}\n", "b.S": ".global g\ng: nop\n\nbx lr\n"}
    program = build_texts(files, BOARD, cc=cc, cflags=[debug])
    lines = [program.source_line(program.symbols.address_of(name)) for name in ("f", "g", "g+2", "0x100")]
    assert lines == ["a.c:3", "b.S:2", "b.S:4", None]


@needs_gcc
def test_functions_agree_with_binutils_and_survive_stripping(tmp_path):
    program = build_texts({"m.c": '#include <stdio.h>\nint main(int n) { printf("%d", n); }'}, BOARD, cc="gcc")
    elf = tmp_path / "m.elf"
    elf.write_bytes(program.image)
    listing = subprocess.check_output(["arm-none-eabi-objdump", "-d", "--no-show-raw-insn", elf], text=True)
    calls = [line.split()[2:] for line in listing.splitlines() if "\tbl\t" in line]
    targets = {int(address, 16): name.strip("<>") for address, name in calls if "+" not in name}
    assert len(targets) > 30
    subprocess.check_call(["arm-none-eabi-strip", elf])
    stripped = load_program([elf], BOARD)
    for address, name in targets.items():
        assert program.symbols.function_at(address).start == program.symbols.address_of(name) == address
        assert stripped.symbols.function_at(address).name == f"sub_{address:08x}"
    with pytest.raises(InputError, match="has no symbols"):
        stripped.symbols.address_of("main")
