"""The core as data: a row for each kind of instruction, and the parameters that a board may override."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from simulator.boards.schema import Board
from simulator.boards.shipped import shipped_files
from simulator.errors import InputError
from simulator.files import read_text

Cycles = Annotated[int, Meta(ge=1, le=64)]
ExtraCycles = Annotated[int, Meta(ge=0, le=64)]
ExceptionCycles = Annotated[int, Meta(ge=3, le=64)]


class Parameters(Struct, frozen=True, forbid_unknown_fields=True):
    """docs/timing.md gives their meanings."""

    load_use_cycles: ExtraCycles
    writeback_overlap: bool
    store_overlap: bool
    literal_cycles: ExtraCycles
    fp_load_overlap: bool
    fp_transfer_cycles: Cycles
    fp_accumulate_cycles: Cycles
    control_write_cycles: Cycles
    exception_entry_cycles: ExceptionCycles
    exception_return_cycles: ExceptionCycles
    tail_chain_cycles: ExceptionCycles
    fp_frame_cycles: ExtraCycles


class Timing(NamedTuple):
    cycles: int
    overlaps: bool
    """Its one transfer may overlap those of its neighbours."""
    result_delay: int
    """Cycles lost if the next instruction reads its result."""
    fpu_cycles: int
    """How long it keeps the FPU, while integer instructions go on."""


class Core(NamedTuple):
    parameters: Parameters
    timings: dict[str, Timing]


class _Row(Struct, forbid_unknown_fields=True):
    source: Annotated[str, Meta(min_length=1)]
    cycles: Cycles | str = 1
    overlaps: bool | str = False
    result_delay: ExtraCycles = 0
    fpu_cycles: ExtraCycles = 0


class _File(Struct, forbid_unknown_fields=True):
    schema: Literal[1]
    parameters: dict[str, bool | int]
    kinds: dict[str, _Row]


@cache
def _read(path: Path) -> _File:
    return msgspec.convert(tomllib.loads(read_text(path)), _File)


def load_core(board: Board) -> Core:
    """The board's core, with its overrides."""
    files = shipped_files("cores")
    if board.core not in files:
        raise InputError(f"core: there is no core {board.core!r}; choose from {', '.join(files)}")
    file = _read(files[board.core])
    values = dict(file.parameters)
    for name, value in board.core_parameters.items():
        if name not in values:
            raise InputError(f"core_parameters.{name}: no such parameter; choose from {', '.join(values)}")
        values[name] = value
    try:
        parameters = msgspec.convert(values, Parameters)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        raise InputError(f"core_parameters.{name.rstrip('`')}: {problem}") from error

    def resolve(value: int | str) -> int:
        return values[value] if isinstance(value, str) else value

    timings = {
        kind: Timing(resolve(row.cycles), bool(resolve(row.overlaps)), row.result_delay, row.fpu_cycles)
        for kind, row in file.kinds.items()
    }
    return Core(parameters, timings)
