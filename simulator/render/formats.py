"""Results for other programs to read: JSON and CSV."""

import io
from collections.abc import Iterable, Sequence

import msgspec

from simulator.analysis.spread import Spread
from simulator.program.names import readable
from simulator.result import Result

Row = Sequence[str | int | float | None]


def to_json(document: object) -> str:
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def to_csv(rows: Iterable[Row]) -> str:
    import csv

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue()


def result_rows(result: Result, causes: Sequence[str] | None = None, spread: Spread | None = None) -> list[Row]:
    """A header, a row for each function, and the total. `causes` fixes the stall columns, to join several results."""
    causes = sorted(result.stalls) if causes is None else causes
    counts = ["instructions", "loads", "stores", "load_use_pairs"]
    header = ["name", "calls", "cycles_self", "cycles_inclusive", *counts]
    rows: list[Row] = [[*header, *(f"stall_{cause}" for cause in causes), "stack_bytes"]]
    for function in result.functions:
        stalls = [function.stalls.get(cause, 0) for cause in causes]
        rows.append([readable(function.name), *(getattr(function, field) for field in header[1:]), *stalls, None])
    totals = [getattr(result, field) for field in counts] + [result.stalls.get(cause, 0) for cause in causes]
    rows.append(["(total)", None, result.cycles, result.cycles, *totals, result.stack_bytes])
    for name in ("minimum", "median", "mean", "maximum") if spread else ():
        rows.append([f"({name})", None, getattr(spread, name), getattr(spread, name), *[None] * (len(totals) + 1)])
    return rows


def _cell(value: str | float | None) -> str | float | None:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe marks it as text."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return value
