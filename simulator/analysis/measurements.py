"""The published measurements in data/measurements, with our predictions for them.

Sequences are run live. A program that needs someone else's binary has only its stored figures.
"""

import csv
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from simulator.analysis.accuracy import BoardAccuracy, MeasuredError, Summary, files_checksum, measurements_folder
from simulator.analysis.model_digest import model_digest
from simulator.analysis.validation import Case, SequenceTally, Source, Validation, group, statistics_of
from simulator.boards.loader import load_board
from simulator.errors import InputError
from simulator.files import read_text

Record = TypeVar("Record")


class _Evidence(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    title: str
    reference: str
    kind: Literal["program", "sequence"] = "program"
    board: str
    clock: str | None = None
    tolerance_percent: float = 0
    informed_model: bool = False
    known_misses: dict[str, str] = {}
    """Patterns of case names, with the cause."""


class _Index(Struct, frozen=True, forbid_unknown_fields=True):
    schema: Literal[1]
    sources: dict[str, _Evidence]


class _Figures(Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    name: str
    measured: int
    predicted: int
    rounded_to: int = 1
    """The step in which the source gives its figure."""
    model: str | None = None
    known_miss: str = ""


def validate_published(board: str | None = None) -> Validation:
    """Every case, or those of one of our boards."""
    index = _read_index()
    if board is not None:
        chosen = load_board(board)
        index = {name: each for name, each in index.items() if load_board(each.board) == chosen}
        if not index:
            raise InputError(
                f"no measurement from a real chip tests {board}; give your own with `boardless validate FILE.csv`"
            )
    digest_of = cache(lambda name: model_digest(load_board(name)))
    cases = _cases(index, [*_read_records("programs.csv", _Figures), *_run_sequences(index)])
    cases = [replace(case, stale=case.model not in (None, digest_of(case.board))) for case in cases]
    boards = {case.board for case in cases}
    tallies = [
        replace(tally, stale=tally.model != digest_of(tally.board))
        for tally in _read_records("sequence-tallies.csv", SequenceTally)
        if tally.board in boards
    ]
    sources = [
        Source(name=name, title=each.title, reference=each.reference, informed_model=each.informed_model)
        for name, each in index.items()
    ]
    stale = sorted({case.board for case in cases if case.stale} | {tally.board for tally in tallies if tally.stale})
    warnings = [f"stored predictions for {name} are stale: the model has changed since" for name in stale]
    return Validation(sources=sources, cases=cases, tallies=tallies, warnings=warnings)


def summarise() -> Summary:
    """What summary.json should hold, for `measured_error` to read."""
    boards = {}
    stored = _cases(_read_index(), _read_records("programs.csv", _Figures))
    for name, cases in sorted(group(stored, lambda case: case.board).items()):
        board = load_board(name)
        models = sorted({case.model or "" for case in cases})
        boards[name] = BoardAccuracy(
            models=models,
            files_checksum=files_checksum(board) if models == [model_digest(board)] else None,
            without_wait_states=_error([case for case in cases if not case.wait_states]),
            with_wait_states=_error([case for case in cases if case.wait_states]),
        )
    return Summary(schema=1, boards=boards)


def _error(cases: Sequence[Case]) -> MeasuredError | None:
    if not cases:
        return None
    overall = statistics_of(cases)
    return MeasuredError(cases=overall.cases, mean_percent=overall.mean_percent, worst_percent=overall.worst_percent)


def _run_sequences(index: dict[str, _Evidence]) -> list[_Figures]:
    from simulator.analysis.sequences import run_sequences

    return [
        _Figures(name, outcome.id, outcome.measured, outcome.predicted, known_miss=_known_miss(outcome.note))
        for name, evidence in index.items()
        if evidence.kind == "sequence"
        for outcome in run_sequences(evidence.board)
    ]


def _known_miss(note: str) -> str:
    """A sequence's own row says if it is one."""
    return f"U{note[1:]}." if note.startswith("unexplained") else ""


def _cases(index: dict[str, _Evidence], figures: Sequence[_Figures]) -> list[Case]:
    cases = []
    for name, evidence in index.items():
        board = load_board(evidence.board, evidence.clock)
        wait_states = board.initial_settings()["wait_states"]
        for row in (row for row in figures if row.source == name):
            notes = (note for pattern, note in evidence.known_misses.items() if fnmatchcase(row.name, pattern))
            case = Case(
                source=name,
                name=row.name,
                kind=evidence.kind,
                board=board.name,
                clock_hz=board.clock_hz,
                wait_states=wait_states,
                measured=row.measured,
                predicted=row.predicted,
                tolerance_cycles=row.measured * evidence.tolerance_percent / 100 + row.rounded_to // 2,
                model=row.model,
            )
            cases.append(replace(case, note=next(notes, row.known_miss)) if case.status == "failed" else case)
    return cases


def _read_index() -> dict[str, _Evidence]:
    return msgspec.convert(tomllib.loads(read_text(_path("sources.toml"))), _Index).sources


def _read_records(name: str, kind: type[Record]) -> list[Record]:
    return [msgspec.convert(row, kind, strict=False) for row in csv.DictReader(read_text(_path(name)).splitlines())]


def _path(name: str) -> Path:
    return measurements_folder() / name
