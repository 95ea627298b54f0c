"""The parts of the C core that both paths share, against plain Python."""

import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from simulator.engine import codes
from simulator.engine._core import Core


@given(
    sets=st.sampled_from([1, 2, 3, 8]),
    ways=st.sampled_from([1, 2, 4, 7]),
    # Lines 1,024 apart share a hash bucket.
    accesses=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 80), st.booleans()), min_size=60, max_size=200),
)
def test_cache_replaces_the_least_recently_used_line(sets, ways, accesses):
    core = Core()
    core.add_cache(0, sets, ways, 16)
    expected = [[] for _ in range(sets)]
    for far, near, fill in accesses:
        address = far * 1024 * 16 + near
        line = address // 16
        lines = expected[line % sets]
        hit = line in lines
        if hit or fill:
            lines[:] = [line, *(other for other in lines if other != line)][:ways]
        assert core.lookup(0, address, fill) == hit
    core.empty_cache(0)
    assert not any(core.lookup(0, 16 * line, False) for lines in expected for line in lines)


def test_python_and_c_agree_on_their_numbers():
    header = (Path(codes.__file__).parent / "core" / "core.h").read_text()
    numbers = {}
    for body in re.findall(r"enum \{([^=}]*)\}", re.sub(r"/\*.*?\*/", "", header, flags=re.S)):
        numbers |= {name: number for number, name in enumerate(re.findall(r"\w+", body))}
    ours = {name: value for name, value in vars(codes).items() if name.startswith(("ASK_", "FLOW_", "STOP_"))}
    ours |= {f"OP_{name.upper()}": number for number, name in enumerate(codes.OPERATIONS)}
    assert ours == {name: number for name, number in numbers.items() if name not in ("UNKNOWN", "LEAF")}
