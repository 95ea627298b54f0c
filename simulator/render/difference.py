"""The difference of two results as a table, CSV or Markdown."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from simulator.boards.clock import format_clock
from simulator.gate.difference import Change, Difference, FunctionDifference
from simulator.program.names import readable
from simulator.render.formats import Row
from simulator.render.report import format_time
from simulator.render.text import harmless

if TYPE_CHECKING:
    from rich.console import Console

Differences = Mapping[str, Difference]
"""By operation; the name is empty if there is only the one."""
_FIGURE_HEADERS = ("Figure", "Old", "New", "Change", "%")
_FUNCTION_HEADERS = ("Function", "Old cycles", "New cycles", "Change", "%", "Instructions", "Stalls")
_NO_CHANGE = "No function differs."


def print_differences(console: "Console", differences: Differences, top: int) -> None:
    from simulator.render.terminal import new_table

    for number, (name, difference) in enumerate(differences.items()):
        console.print(harmless("\n" * bool(number) + _title(name)), style="bold")
        for line in _introduction(difference):
            console.print(harmless(line), soft_wrap=True)
        for headers, rows in _tables(difference, top):
            table = new_table(*headers, text_columns=(0, 6))
            for row in rows:
                table.add_row(*map(harmless, row))
            console.print()
            console.print(table if rows else _NO_CHANGE)


def to_markdown(differences: Differences, top: int) -> str:
    from simulator.render.page_markdown import escape

    blocks = []
    for name, difference in differences.items():
        blocks += [f"## {escape(_title(name))}", "\n".join(f"- {escape(line)}" for line in _introduction(difference))]
        for headers, rows in _tables(difference, top):
            rule = ["---" if index in (0, 6) else "--:" for index in range(len(headers))]
            lines = [headers, rule, *([escape(row[0]), *row[1:6], *map(escape, row[6:])] for row in rows)]
            blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else _NO_CHANGE)
    return "\n\n".join(blocks) + "\n"


def difference_rows(differences: Differences) -> list[Row]:
    """A row for each figure of the whole run, and of each function that differs."""
    rows: list[Row] = [["operation", "name", "figure", "old", "new", "change"]]
    for operation, difference in differences.items():
        parts = [("(total)", difference.figures, difference.stalls)]
        for name, figures, stalls in parts + [(each.name, each.figures, each.stalls) for each in difference.functions]:
            changes = figures | {f"stall_{cause}": change for cause, change in stalls.items()}
            rows += [[operation, name, figure, it.old, it.new, it.change] for figure, it in changes.items()]
    return rows


def _title(name: str) -> str:
    return f"{name or 'Old against new'}: predicted, not measured"


def _introduction(difference: Difference) -> list[str]:
    sides = [
        f"{word}: {side.label} on {side.board} at {format_clock(side.clock_hz)}, {format_time(side.milliseconds)}"
        for word, side in (("Old", difference.old), ("New", difference.new))
    ]
    return sides + [f"Note: {note}" for note in difference.notes]


def _tables(difference: Difference, top: int) -> list[tuple[tuple[str, ...], list[list[str]]]]:
    totals = difference.figures | {f"stalls: {cause}": change for cause, change in difference.stalls.items()}
    shown = difference.functions[: top or None]
    functions = [_function_row(each) for each in shown]
    if rest := [each.figures["cycles_self"] for each in difference.functions[len(shown) :]]:
        old, new = sum(each.old for each in rest), sum(each.new for each in rest)
        functions.append([f"({len(rest)} more)", *_cells(Change(old, new, new - old)), "", ""])
    return [
        (_FIGURE_HEADERS, [[name, *_cells(change)] for name, change in totals.items()]),
        (_FUNCTION_HEADERS, functions),
    ]


def _function_row(function: FunctionDifference) -> list[str]:
    name = readable(function.name) + {"old": " (gone)", "new": " (new)"}.get(function.only_in or "", "")
    changed = sorted((item for item in function.stalls.items() if item[1].change), key=lambda it: -abs(it[1].change))
    stalls = ", ".join(f"{cause} {change.change:+,}" for cause, change in changed)
    return [name, *_cells(function.figures["cycles_self"]), _signed(function.figures["instructions"].change), stalls]


def _cells(change: Change) -> list[str]:
    share = f"{100 * change.change / change.old:+.2f}" if change.old and change.change else ""
    return [f"{change.old:,}", f"{change.new:,}", _signed(change.change), share]


def _signed(number: int) -> str:
    return f"{number:+,}" if number else "0"
