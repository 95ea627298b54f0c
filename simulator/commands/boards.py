"""`boardless boards`."""

from pathlib import Path

import click

from simulator.boards.loader import board_names, load_board
from simulator.commands.options import emit, output_options
from simulator.render.board_list import board_document, board_rows, print_boards


@click.command("boards")
@click.argument("names", nargs=-1, metavar="[NAME|FILE.toml]...")
@output_options
def command(names: tuple[str, ...], output_format: str | None, output: Path | None) -> None:
    """List boards with their clocks, memories and measured error.

    Give the name of a board file to check it and to see what it comes to.
    """
    boards = [load_board(name) for name in names or board_names()]
    emit(
        output,
        output_format,
        json=lambda: board_document(boards),
        csv=lambda: board_rows(boards),
        table=lambda console: print_boards(console, boards),
    )
