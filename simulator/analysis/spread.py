"""How the cycles of one piece of code vary from run to run."""

from collections.abc import Sequence

from msgspec import Struct


class Spread(Struct, frozen=True, kw_only=True):
    count: int
    minimum: int
    median: float
    mean: float
    maximum: int
    cycles: list[int]
    """Of each run, in order."""


def spread_of(cycles: Sequence[int]) -> Spread:
    import statistics

    return Spread(
        count=len(cycles),
        minimum=min(cycles),
        median=statistics.median(cycles),
        mean=statistics.fmean(cycles),
        maximum=max(cycles),
        cycles=list(cycles),
    )
