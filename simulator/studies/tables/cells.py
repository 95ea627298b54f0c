"""The stored figures of each execution, with digests of what they came from."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from simulator.analysis.model_digest import canonical_code, model_digest
from simulator.errors import InputError
from simulator.files import read_text, write_whole
from simulator.program.linker_script import linker_script
from simulator.program.toolchain import runtime_folder
from simulator.studies.tables.conditions import Conditions, board_under
from simulator.studies.tables.jobs import Figures, Job

CELLS_FILE = "cells.json"
_SCHEMA = 1
_RECIPE = (
    "layout.py",
    "program/compilation.py",
    "studies/sike/build.py",
    "studies/sike/runs.py",
    "studies/tables/jobs.py",
)
"""The modules that choose a compiler's flags, place the stack and make the calls."""


class Digests(NamedTuple):
    """Of sources and never of binaries, so that they are the same whatever compiler a machine has."""

    firmware: str
    model: str
    board: str


class Cell(Struct, frozen=True, kw_only=True):
    firmware: str
    model: str
    board: str
    compiler: str
    figures: Figures


class _File(Struct):
    schema: int
    cells: msgspec.Raw


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(msgspec.json.encode(list(texts))).hexdigest()[:12]


def code_digest(modules: Iterable[str]) -> str:
    """Of this package's files, whatever their comments and layout."""
    return digest(canonical_code(read_text(Path(__file__).parents[2] / module)) for module in modules)


@cache
def _recipe_digest() -> str:
    runtime = sorted(runtime_folder().rglob("*.[chS]"), key=Path.as_posix)
    return digest([code_digest(_RECIPE), linker_script(board_under(Conditions()), None), *map(read_text, runtime)])


@cache
def _hardware_digests(conditions: Conditions) -> tuple[str, str]:
    board = msgspec.structs.replace(board_under(conditions), description="")
    return model_digest(board), digest([msgspec.json.encode(board).decode()])


def digests_of(job: Job) -> Digests:
    return Digests(digest([_recipe_digest(), *job.sources()]), *_hardware_digests(job.conditions))


def changes(cell: Cell, digests: Digests) -> list[str]:
    """Which of the firmware, the model and the board are not what `cell` was executed with."""
    return [name for name, value in digests._asdict().items() if getattr(cell, name) != value]


def read_cells(folder: Path) -> dict[str, Cell]:
    path = folder / CELLS_FILE
    if not path.exists():
        return {}
    advice = "`boardless tables --full` writes it anew"
    try:
        file = msgspec.json.decode(read_text(path), type=_File)
        if file.schema != _SCHEMA:
            raise InputError(f"{path} has schema {file.schema}, and this release reads {_SCHEMA}; {advice}")
        return msgspec.json.decode(file.cells, type=dict[str, Cell])
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged ({error}); {advice}") from error


def write_cells(folder: Path, cells: Mapping[str, Cell]) -> None:
    """A line for each cell, so that a diff shows which ones moved."""
    entries = (msgspec.json.encode({name: cells[name]}).decode()[1:-1] for name in sorted(cells))
    write_whole(folder / CELLS_FILE, f'{{"schema":{_SCHEMA},"cells":{{\n' + ",\n".join(entries) + "\n}}\n")
