"""Predictions beside measurements: one case, its verdict, and the summary of many."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean
from typing import Literal, TypeVar

from msgspec import Struct

Key = TypeVar("Key", bound=Hashable)
Status = Literal["exact", "within", "known", "failed"]


class Case(Struct, frozen=True, kw_only=True):
    source: str
    name: str
    kind: Literal["program", "sequence"] = "program"
    board: str
    clock_hz: int
    wait_states: int
    measured: int
    predicted: int
    tolerance_cycles: float
    note: str = ""
    """Why it misses its tolerance, if that is a known miss."""
    model: str | None = None
    """The digest of the model that made a stored prediction. None if it was made just now."""
    stale: bool = False

    @property
    def error_cycles(self) -> int:
        return self.predicted - self.measured

    @property
    def error_percent(self) -> float:
        return 100 * self.error_cycles / self.measured

    @property
    def status(self) -> Status:
        if not self.error_cycles:
            return "exact"
        if abs(self.error_cycles) <= self.tolerance_cycles:
            return "within"
        return "known" if self.note else "failed"


class SequenceTally(Struct, frozen=True, kw_only=True):
    """Stored counts of sequences that are too many to keep one by one."""

    board: str
    archive: str
    half: Literal["tuned", "judged"]
    code: str
    """Where the code ran from."""
    cache: Literal["on", "off"]
    cases: int
    exact: int
    within_2_cycles: int
    worst_cycles: int
    model: str
    stale: bool = False


class Source(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    reference: str
    """Who measured it, and where they published that."""
    informed_model: bool = False
    """A rule or a parameter was chosen with these figures in view."""


class Statistics(Struct, frozen=True, kw_only=True):
    """Errors are without their sign. Known misses count like any other case."""

    cases: int
    exact: int
    known: int
    failed: int
    stale: int
    mean_percent: float
    worst_percent: float


class Validation(Struct, frozen=True, kw_only=True):
    sources: Sequence[Source]
    cases: Sequence[Case]
    tallies: Sequence[SequenceTally] = ()
    warnings: Sequence[str] = ()

    def by_source(self) -> dict[str, list[Case]]:
        return group(self.cases, lambda case: case.source)

    def by_board(self) -> dict[tuple[str, str, bool], Statistics]:
        """By board, kind of case and whether flash has wait states, since each tests other rules."""
        groups = group(self.cases, lambda case: (case.board, case.kind, case.wait_states > 0))
        return {key: statistics_of(groups[key]) for key in sorted(groups)}


def statistics_of(cases: Sequence[Case]) -> Statistics:
    errors = [abs(case.error_percent) for case in cases]
    statuses = [case.status for case in cases]
    return Statistics(
        cases=len(cases),
        exact=statuses.count("exact"),
        known=statuses.count("known"),
        failed=statuses.count("failed"),
        stale=sum(case.stale for case in cases),
        mean_percent=round(fmean(errors), 3),
        worst_percent=round(max(errors), 3),
    )


def group(cases: Iterable[Case], key: Callable[[Case], Key]) -> dict[Key, list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return dict(groups)
