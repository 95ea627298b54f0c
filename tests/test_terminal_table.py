import re

import pytest

from simulator.render.terminal import draw, print_functions
from simulator.result import FunctionProfile, Result

LONG_NAME = "PQCLEAN_MLKEM768_CLEAN_polyvec_basemul_acc_montgomery.constprop.0"


def result_with(names):
    counts = dict.fromkeys(["instructions", "loads", "stores", "load_use_pairs"], 1_234_567_890)
    counts["stalls"] = {"branch": 987_654_321}
    functions = [
        FunctionProfile(name=name, address=0, calls=12_345_678, cycles_self=10**9, cycles_inclusive=4 * 10**9, **counts)
        for name in names
    ]
    zeros = dict.fromkeys(["busy_cycles", "load_instructions", "store_instructions", "stack_bytes", "return_value"], 0)
    cycles = 10**9 * len(names)
    return Result(
        board="b", clock_hz=1, toolchain=None, cycles=cycles, ending="return", functions=functions, **counts, **zeros
    )


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_long_names_fold_and_numbers_stay_whole(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TERM", "xterm")
    text = draw(lambda console: print_functions(console, result_with([LONG_NAME])), for_terminal=True)
    lines = re.sub(r"\x1b\[[\d;]*m", "", text).splitlines()
    assert max(map(len, lines)) <= columns
    assert "".join(line.split()[0] for line in lines[2:]) == LONG_NAME
    assert {"12,345,678", "1,000,000,000", "4,000,000,000"} <= set(lines[2].split())


def test_the_functions_left_out_are_summed():
    text = draw(lambda console: print_functions(console, result_with("abcde"), top=2), for_terminal=False)
    assert text.splitlines()[-1].split()[:5] == ["(3", "more)", "37,037,034", "3,000,000,000", "60.0"]
