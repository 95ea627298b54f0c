"""A generated kernel's costs, counted from execution in the way that papers count them."""

from collections.abc import Mapping
from typing import NamedTuple

from simulator.boards.schema import Board
from simulator.firmware.m4.listing import Kernel, assembly_file
from simulator.machine import Machine
from simulator.program.loader import build_texts
from simulator.result import Result


class KernelCost(NamedTuple):
    """The body is what remains without the frame: saving registers and argument pointers, restoring, and returning."""

    whole: Result
    body_cycles: int
    body_loads: int
    """Of operands, partial results, and pointers that have no register."""
    body_stores: int


def call_kernel(
    kernel: Kernel,
    board: Board,
    cc: str | None = None,
    place: Mapping[str, str] | None = None,
    frame_only: bool = False,
) -> Result:
    """On zeroed buffers: kernels take the same cycles on every input."""
    text = assembly_file([kernel.name], [kernel.frame_text if frame_only else kernel.text])
    machine = Machine(build_texts({"kernel.S": text}, board, cc=cc), board, place=place)
    return machine.call(kernel.name, *(bytes(size) for size in kernel.argument_bytes))


def measure_kernel(
    kernel: Kernel, board: Board, cc: str | None = None, place: Mapping[str, str] | None = None
) -> KernelCost:
    whole, frame = (call_kernel(kernel, board, cc, place, frame_only) for frame_only in (False, True))
    return KernelCost(whole, whole.cycles - frame.cycles, whole.loads - frame.loads, whole.stores - frame.stores)
