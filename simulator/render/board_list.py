"""The boards, as `boardless boards` lists them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from simulator.analysis.accuracy import MeasuredError, measured_error
from simulator.boards.clock import format_clock
from simulator.boards.schema import Board, Region
from simulator.render.formats import Row
from simulator.render.text import describe_error, harmless

if TYPE_CHECKING:
    from rich.console import Console


def board_document(boards: Sequence[Board]) -> dict[str, object]:
    return {"schema": 1, "boards": [_entry(board) for board in boards]}


def board_rows(boards: Sequence[Board]) -> list[Row]:
    fields = ["name", "description", "core", "clock_hz", "max_clock_hz"]
    rows: list[Row] = [[*fields, "memories", "measured_error"]]
    for board in boards:
        memories = "; ".join(map(_describe, _memories(board)))
        rows.append([*(getattr(board, field) for field in fields), memories, "; ".join(_error_lines(board))])
    return rows


def print_boards(console: "Console", boards: Sequence[Board]) -> None:
    from simulator.render.terminal import print_pairs

    for index, board in enumerate(boards):
        if index:
            console.print()
        console.print(harmless(f"{board.name}: {board.description}" if board.description else board.name), style="bold")
        clock = format_clock(board.clock_hz)
        if board.max_clock_hz and board.max_clock_hz > board.clock_hz:
            clock += f", up to {format_clock(board.max_clock_hz)}"
        memories = "\n".join(map(_describe, _memories(board)))
        errors = "\n".join(_error_lines(board))
        print_pairs(console, [("  Core", f"{board.core} at {clock}"), ("  Memory", memories), ("  Error", errors)])


def _entry(board: Board) -> dict[str, object]:
    errors = _errors(board)
    at_max_clock = errors[board.max_clock_hz or board.clock_hz]
    fields = msgspec.structs.asdict(board)
    return {**fields, "measured_error": errors[board.clock_hz], "measured_error_at_max_clock": at_max_clock}


def _errors(board: Board) -> dict[int, MeasuredError | None]:
    """At the usual clock and at the highest, where flash may be slower."""
    clocks = dict.fromkeys((board.clock_hz, board.max_clock_hz or board.clock_hz))
    return {clock_hz: measured_error(msgspec.structs.replace(board, clock_hz=clock_hz)) for clock_hz in clocks}


def _error_lines(board: Board) -> list[str]:
    errors = _errors(board)
    if len(set(errors.values())) == 1:
        return [describe_error(errors[board.clock_hz])]
    return [f"at {format_clock(clock_hz)}: {describe_error(error)}" for clock_hz, error in errors.items()]


def _memories(board: Board) -> list[Region]:
    return [region for region in board.regions if region.kind != "device" and not region.alias_of]


def _describe(region: Region) -> str:
    kilobytes = region.size_bytes >> 10
    size = f"{kilobytes} KB" if kilobytes % 1024 else f"{kilobytes >> 10} MB"
    return f"{region.name} {size} at {region.start:#010x}"
