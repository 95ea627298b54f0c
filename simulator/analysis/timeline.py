"""A stretch of a run, cycle by cycle: which one to record, and whose each of its cycles is."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from simulator.detail import InstructionProfile, Step, Trace

_FEWEST_STEPS, _MOST_STEPS = 16, 96


class Cell(Struct, frozen=True):
    """A column of the diagram: one cycle, or a gap of several that belong to no recorded instruction."""

    cycle: int
    row: int | None
    cause: str
    cycles: int = 1


class Timeline(NamedTuple):
    rows: Sequence[Step]
    cells: list[Cell]


def hottest_stretch(listing: Sequence[InstructionProfile]) -> Trace | None:
    """Two passes of the costliest loop, after one that warms it; or the start of costlier code that has no loop."""
    best: tuple[int, Trace] | None = None
    for _, group in groupby(listing, key=lambda line: line.function):
        lines = [line for line in group if line.count]
        # Inner loops are shorter, and claim their instructions first.
        loops = sorted(
            (line.address - line.target, line.target, line.address)
            for line in lines
            if line.executed
            and line.target is not None
            and line.address - line.offset <= line.target <= line.address
            and not line.text.startswith("bl ")
        )
        cycles: Counter[int] = Counter()
        lengths: Counter[int] = Counter()
        for line in lines:
            head = next((head for _, head, last in loops if head <= line.address <= last), lines[0].address)
            cycles[head] += line.cycles
            lengths[head] += 1
        counts = {line.address: line.count for line in lines}
        for head, cost in cycles.most_common(1):
            if best is None or cost > best[0]:
                limit = min(max(2 * lengths[head], _FEWEST_STEPS), _MOST_STEPS)
                best = cost, Trace(start=head, skip=int(counts.get(head, 0) > 2), limit=limit)
    return best[1] if best else None


def timeline_of(steps: Sequence[Step], length: int) -> Timeline:
    """Of the first `length` steps. One more is needed to finish the last of them."""
    rows = steps[:length]
    cells: list[Cell] = []
    latest: dict[int, int] = {}
    for number, step in enumerate(steps[: length + 1]):
        if cells and number < length and (missed := step.cycle - cells[-1].cycle - cells[-1].cycles) > 0:
            cells.append(Cell(step.cycle - missed, None, "", missed))
        latest[step.address] = number
        cycle = step.cycle
        for charge in step.charges:
            row = latest.get(charge.address)
            if row is not None and row < length:
                cells += [Cell(cycle + each, row, charge.cause) for each in range(charge.cycles)]
            cycle += charge.cycles
    return Timeline(rows, cells)
