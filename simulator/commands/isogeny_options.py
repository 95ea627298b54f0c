"""What `boardless sike` and `boardless sidh` share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulator.boards.loader import load_board
from simulator.commands.options import Command, board_options, build_options, machine_options, warn
from simulator.commands.progress import progress_line
from simulator.commands.report_options import Reporting, Results
from simulator.files import write_whole
from simulator.firmware.sike.parameters import SETS, ParameterSet
from simulator.machine import Machine
from simulator.program.build import split_flags
from simulator.render.report import Report
from simulator.render.sike import joined_rows, operation_rows, operations_report, print_operations
from simulator.studies.sike.build import ARITHMETIC, build_sike
from simulator.studies.sike.vectors import official_seeds, parse_seed

if TYPE_CHECKING:
    from rich.console import Console

DEFAULT_SET = SETS[0]
SETTINGS = {"default_map": {"top": 10}}
_DEFAULT_BOARD = "stm32f407"


def workload_options(command: Command) -> Command:
    """`name`, `seed`, and the fields of `Workload`."""
    options = [
        click.argument("name", metavar="[SET]", required=False),
        click.option("--seed", metavar="HEX", help="48 bytes for NIST's generator, if not those of official vector 0."),
        click.option(
            "--arith",
            type=click.Choice(list(ARITHMETIC), case_sensitive=False),
            default="fastest",
            help="Our fastest assembly (the default), assembly as in eprint 2020/410, or portable C.",
        ),
        click.option(
            "--save-elf",
            type=click.Path(dir_okay=False, readable=False, path_type=Path),
            help="Keep the image, which runs SIKE from reset.",
        ),
    ]
    command = board_options(machine_options(build_options(command)))
    for option in reversed(options):
        command = option(command)
    return command


def chosen_seed(text: str | None) -> bytes:
    return official_seeds()[0] if text is None else parse_seed(text, "--seed")


@dataclass(frozen=True)
class Workload:
    arith: str
    save_elf: Path | None
    board: str | None
    clock: str | None
    place: dict[str, str]
    max_cycles: int | None
    reference: bool
    cc: str | None
    cflags: str | None

    def build(self, parameters: ParameterSet, seed: bytes) -> Callable[..., Machine]:
        """What makes a machine with the image on it, given its other keywords. It can go to another process."""
        board = load_board(self.board or _DEFAULT_BOARD, self.clock)
        flags = split_flags(self.cflags or "")
        # Calls are handed their inputs, so one cached image serves every seed that is not to be saved in it.
        saved_seed = seed if self.save_elf else None
        program = build_sike(parameters.name, board, arith=self.arith, cc=self.cc, cflags=flags, seed=saved_seed)
        new_machine = partial(
            Machine, program, board, reference=self.reference, place=self.place, max_cycles=self.max_cycles
        )
        if self.save_elf:
            new_machine()  # a wrong --place must leave no file
            write_whole(self.save_elf, program.image)
        return new_machine


def write_operations(
    reporting: Reporting,
    title: str,
    document: dict[str, Any],
    notes: Sequence[tuple[str, str]],
    new_machine: Callable[..., Machine],
    repeat: Callable[[Machine], Results],
) -> None:
    """`repeat` runs the document's operations again, if the format needs their detail."""
    report = Report(title=title, results=document["operations"], top=reporting.top)
    warn(warning for result in report.results.values() for warning in result.warnings)
    if reporting.needs_detail:
        with progress_line(title) as progress:
            report = reporting.gather(
                title, lambda trace: repeat(new_machine(progress=progress, detail=True, trace=trace))
            )
    operations, titled = report.results, operations_report(report, notes)

    def table(console: "Console") -> None:
        print_operations(
            console, title, operations, notes, report.top, partial(reporting.print_extras, console, report)
        )

    reporting.write(
        titled,
        json=lambda: (
            document | {"operations": {name: reporting.document(report, each) for name, each in operations.items()}}
        ),
        csv=lambda: (
            joined_rows({name: reporting.rows(report, each) for name, each in operations.items()})
            if reporting.memory
            else operation_rows(operations)
        ),
        table=table,
    )
