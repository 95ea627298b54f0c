"""The public API, its examples, its manual and the pytest fixture."""

import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import simulator
from simulator import FirmwareError, InputError, Machine, build_texts, load_board, load_program, to_dataframe

ROOT = Path(__file__).parent.parent
MANUAL = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
SOURCE = """
.syntax unified
.global outer, "=1+1", wild
outer: push {r4, lr}; ldr r4, =word; ldr r4, [r4]; bl "=1+1"; pop {r4, pc}
"=1+1": ldm r0, {r1-r3}; str r4, [r0]; bx lr
wild: ldr r0, [r0]; bx lr
.ltorg
.data
word: .word VALUE
"""


@pytest.fixture
def machine(boardless):
    return boardless({"f.S": SOURCE}, board="stm32f407", cflags="-DVALUE='3 + 4'", place={"args": "ccm"}, detail=True)


def python(*arguments, cwd=ROOT):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_public_name_loads_and_is_in_the_manual():
    for name in simulator.__all__:
        assert getattr(simulator, name).__name__ == name
        assert f"`{name}" in MANUAL
    assert not hasattr(simulator, "Layout")


def test_neither_the_plugin_nor_a_call_imports_what_it_does_not_need():
    code = """
import sys, simulator.pytest_plugin
print(sorted(name for name in sys.modules if name.startswith(("simulator", "unicorn", "msgspec"))))
from simulator import *
board = load_board("cortex-m4")
Machine(load_program("examples/dot_product.c", board), board).call("dot_plain", 0, 0, 0)
print([name for name in ("pandas", "numpy", "multiprocessing") if name in sys.modules])
"""
    assert python("-c", code).splitlines() == ["['simulator', 'simulator.pytest_plugin']", "[]"]


def test_the_tables_add_up_to_the_result(machine):
    result = machine.call("outer", bytes(12))
    assert result.buffers[0].startswith("07000000")
    functions, listing = to_dataframe(result), to_dataframe(result, "listing")
    assert set(functions["name"]) == set(listing["function"]) == {"outer", "=1+1"}
    assert functions["cycles_self"].sum() == listing["cycles"].sum() == result.cycles
    for table in (functions, listing):
        assert table.filter(like="stall").sum().to_dict() == {f"stall_{cause}": n for cause, n in result.stalls.items()}
    assert listing["target"].dropna().tolist() == functions.loc[functions["name"] == "=1+1", "address"].tolist()
    regions = to_dataframe(result, "accesses_by_region").set_index("name")[["loads", "stores"]]
    assert dict(zip(regions.index, regions.to_numpy().tolist(), strict=True)) == {
        "sram1": [3, 2],
        "ccm": [3, 1],
        "flash": [1, 0],
    }
    for table in ("accesses_by_function", "accesses_by_kind"):
        assert to_dataframe(result, table)["loads"].sum() == result.loads == 7


def test_a_table_without_rows_keeps_its_columns_and_one_without_detail_says_so(boardless):
    texts = {"f.s": ".global f\nf: bx lr\n"}
    accesses = to_dataframe(boardless(texts, detail=True).call("f"), "accesses_by_kind")
    assert (len(accesses), accesses["stores"].sum()) == (0, 0)
    result = boardless(texts).call("f")
    with pytest.raises(InputError, match="detail=True"):
        to_dataframe(result, "listing")
    with pytest.raises(InputError, match="did you mean functions"):
        to_dataframe(result, "function")


def test_a_machine_takes_numpys_integers_and_outlives_errors(machine):
    address = machine.allocate(b"\5\0\0\0")
    with pytest.raises(FirmwareError):
        machine.call("wild", 0x7000_0000)
    for wrong in (lambda: machine.allocate(-1), lambda: machine.read(address, -1), lambda: machine.call("wild", None)):
        with pytest.raises(InputError):
            wrong()
    with pytest.raises(InputError, match="cannot be -1"):
        machine.call("wild", address, warmup=-1)
    assert machine.call("wild", numpy.int64(address)).return_value == 5


def test_boards_programs_and_results_pass_between_processes():
    board = load_board("stm32f407", 168_000_000)
    program = load_program(ROOT / "examples" / "dot_product.c", board)
    result = Machine(program, board, detail=True).call("dot_plain", "random:8", "random:8", 4)
    program, board, copy = pickle.loads(pickle.dumps((program, board, result)))
    assert Machine(program, board, detail=True).call("dot_plain", "random:8", "random:8", 4) == copy == result
    with pytest.raises(InputError, match="closing quotation"):
        build_texts({"f.c": ""}, board, cflags="-DA='")


def test_the_manuals_code_runs(tmp_path, capsys):
    first, many_runs, _ = BLOCKS
    exec(first, {})
    assert "ldrb" in capsys.readouterr().out
    (tmp_path / "many.py").write_text(many_runs)
    python(tmp_path / "many.py")


def test_the_fixture_reaches_another_project_from_any_folder(tmp_path):
    (tmp_path / "test_manual.py").write_text(BLOCKS[-1])
    for name in ("test_dot_product.py", "dot_product.c", "my_board.toml"):
        (tmp_path / name).write_bytes((ROOT / "examples" / name).read_bytes())
    (tmp_path / "test_board.py").write_text(
        "def test_it(boardless):\n"
        "    chip = boardless('dot_product.c', board='my_board.toml', place={'args': 'external'})\n"
        "    assert chip.call('dot_plain', b'\\3\\0', 'same:0', 1).return_value == 9\n"
    )
    assert "9 passed" in python("-m", "pytest", "-q", "-p", "no:cacheprovider", tmp_path, cwd=tmp_path.parent)


def test_the_pandas_example_runs(capsys):
    runpy.run_path(str(ROOT / "examples" / "profile_in_pandas.py"), run_name="__main__")
    assert re.search(r"dot_dsp: \d+ cycles.*dot_product\.c:\d+.*sram1", capsys.readouterr().out, re.DOTALL)


def test_the_optimiser_finds_a_faster_order_that_still_multiplies(boardless):
    heading, *order = python("examples/schedule_search.py", "2").splitlines()
    before, after = map(int, re.findall(r"\d+", heading))
    assert after < before
    text = "\n".join([".syntax unified", ".global f", "f: push {r4, r5, lr}", *order, "pop {r4, r5, pc}", ""])
    a, b, c = 0x89AB_CDEF, 0xF654_3210, 0xFFFF_0001
    result = boardless({"f.s": text}).call("f", bytes(12), (a | b << 32 | c << 64).to_bytes(12, "little"))
    assert bytes.fromhex(result.buffers[0]) == (a * b + c | (a + c) % 2**32 << 64).to_bytes(12, "little")


def test_arrays_count_by_their_bytes(machine):
    words = numpy.arange(100, dtype="<u4")
    first = machine.allocate(words)
    second = machine.allocate(numpy.int64(8))
    assert second >= first + words.nbytes
    assert machine.read(first, words.nbytes) == words.tobytes()
    machine.write(second, words[7:9])
    assert machine.call("wild", second + 4).return_value == 8
    assert machine.call("wild", words[5:], numpy.float32(1)).return_value == 5
    with pytest.raises(InputError, match="expected bytes, not str"):
        machine.write(second, "text")


def test_max_cycles_may_be_a_float(boardless):
    machine = boardless({"f.s": ".syntax unified\n.global f\nf: adds r0, #1; b f"}, max_cycles=1e3)
    with pytest.raises(FirmwareError, match="1,000"):
        machine.call("f")
