"""The boards, as `boardless boards` lists them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from simulator.boards.clock import format_clock
from simulator.boards.schema import Board, Region
from simulator.render.formats import Row
from simulator.render.text import harmless

if TYPE_CHECKING:
    from rich.console import Console


def board_document(boards: Sequence[Board]) -> dict[str, object]:
    return {"schema": 1, "boards": [msgspec.structs.asdict(board) for board in boards]}


def board_rows(boards: Sequence[Board]) -> list[Row]:
    fields = ["name", "description", "core", "clock_hz", "max_clock_hz"]
    rows: list[Row] = [[*fields, "memories"]]
    for board in boards:
        rows.append([*(getattr(board, field) for field in fields), "; ".join(map(_describe, _memories(board)))])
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
        print_pairs(console, [("  Core", f"{board.core} at {clock}"), ("  Memory", memories)])


def _memories(board: Board) -> list[Region]:
    return [region for region in board.regions if region.kind != "device" and not region.alias_of]


def _describe(region: Region) -> str:
    kilobytes = region.size_bytes >> 10
    size = f"{kilobytes} KB" if kilobytes % 1024 else f"{kilobytes >> 10} MB"
    return f"{region.name} {size} at {region.start:#010x}"
