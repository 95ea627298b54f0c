"""Cycle counts of real firmware, with no board on the desk.

The names in `__all__` are the public API. Each is imported on first use, which keeps the command quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simulator.boards.loader import load_board
    from simulator.errors import BoardlessError, FirmwareError, InputError
    from simulator.machine import Machine
    from simulator.program.loader import load_program
    from simulator.result import Result

__all__ = ["BoardlessError", "FirmwareError", "InputError", "Machine", "Result", "load_board", "load_program"]

_MODULES = {
    "BoardlessError": "errors",
    "FirmwareError": "errors",
    "InputError": "errors",
    "Machine": "machine",
    "Result": "result",
    "load_board": "boards.loader",
    "load_program": "program.loader",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
