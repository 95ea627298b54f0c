"""Cycle counts of real firmware, with no board on the desk.

The names in `__all__` are the public API. Each is imported on first use, which keeps the command quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simulator.boards.loader import load_board
    from simulator.boards.schema import Board
    from simulator.dataframes import to_dataframe
    from simulator.detail import Trace
    from simulator.errors import BoardlessError, FirmwareError, InputError
    from simulator.machine import Machine
    from simulator.parallel import in_order
    from simulator.program.image import Program
    from simulator.program.loader import build_texts, load_program
    from simulator.result import Result

__all__ = [
    "Board",
    "BoardlessError",
    "FirmwareError",
    "InputError",
    "Machine",
    "Program",
    "Result",
    "Trace",
    "build_texts",
    "in_order",
    "load_board",
    "load_program",
    "to_dataframe",
]

_MODULES = {
    "Board": "boards.schema",
    "BoardlessError": "errors",
    "FirmwareError": "errors",
    "InputError": "errors",
    "Machine": "machine",
    "Program": "program.image",
    "Result": "result",
    "Trace": "detail",
    "build_texts": "program.loader",
    "in_order": "parallel",
    "load_board": "boards.loader",
    "load_program": "program.loader",
    "to_dataframe": "dataframes",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
