"""The parts of the C core that both paths share, against plain Python."""

import random
import re
from pathlib import Path

import pytest

from simulator.engine import codes
from simulator.engine._core import Core


@pytest.mark.parametrize(("sets", "ways"), [(1, 1), (1, 2), (1, 7), (1, 64), (3, 1), (8, 4)])
def test_cache_replaces_the_least_recently_used_line(sets, ways):
    numbers = random.Random(ways)
    core = Core()
    core.add_cache(0, sets, ways, 16, False)
    expected = [[] for _ in range(sets)]
    for _ in range(20_000):
        far = numbers.choice([0] * 30 + [1, 2]) << 18  # lines this far apart share a hint
        address, fill = far + numbers.randrange(24 * sets * ways), numbers.random() < 0.8
        line = address // 16
        lines = expected[line % sets]
        hit = line in lines
        if hit or fill:
            lines[:] = [line, *(other for other in lines if other != line)][:ways]
        assert core.lookup(0, address, fill) == hit
    core.empty_cache(0)
    assert not any(core.lookup(0, 16 * line, False) for lines in expected for line in lines)


def test_random_replacement_keeps_most_of_a_loop_that_is_just_too_long():
    def hits(random):
        core = Core()
        core.add_cache(0, 8, 4, 16, random)
        return sum(core.lookup(0, 16 * line, True) for _ in range(100) for line in range(40))

    assert hits(False) == 0
    assert 2000 < hits(True) <= 3200  # at most 32 of the 40 lines are there at once


def test_python_and_c_agree_on_their_numbers():
    header = (Path(codes.__file__).parent / "core" / "core.h").read_text()
    numbers = {}
    for body in re.findall(r"enum \{([^=}]*)\}", re.sub(r"/\*.*?\*/", "", header, flags=re.S)):
        numbers |= {name: number for number, name in enumerate(re.findall(r"\w+", body))}
    ours = {name: value for name, value in vars(codes).items() if name.startswith(("ASK_", "FLOW_", "STOP_"))}
    ours |= {f"OP_{name.upper()}": number for number, name in enumerate(codes.OPERATIONS)}
    assert ours == {name: number for name, number in numbers.items() if name not in ("UNKNOWN", "LEAF")}
