"""What `boardless sike` and `boardless sidh` share."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from simulator.boards.loader import load_board
from simulator.commands.options import Command, board_options, build_options, machine_options
from simulator.errors import InputError
from simulator.files import write_whole
from simulator.firmware.sike.parameters import SETS, ParameterSet
from simulator.machine import Machine
from simulator.studies.sike.build import ARITHMETIC, build_sike
from simulator.studies.sike.vectors import official_seeds, parse_seed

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
        """What makes a machine with the image on it, given at most `progress`. It can go to another process."""
        board = load_board(self.board or _DEFAULT_BOARD, self.clock)
        try:
            flags = shlex.split(self.cflags or "")
        except ValueError as error:
            raise InputError(f"cannot read --cflags: {error}") from error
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
