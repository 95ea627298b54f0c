"""How a program lies in a board's memory."""

import struct

from msgspec.structs import replace

from simulator.boards.schema import Board
from simulator.errors import InputError
from simulator.program.image import Program

_MAX_VECTORS = 256
_SRAM_SPACE = 0x2000_0000
_USUAL_STACKS = range(0x1000_0000, 0x3000_0001)
"""Where Cortex-M4 chips have their RAM, so that a table made for a larger chip is still recognised."""


def placed(program: Program, board: Board) -> Program:
    """The program with its vector table found. Raises InputError if it does not fit the board."""
    if not board.elastic:
        for segment in program.segments:
            _check_fit(program, board, segment.load_address, len(segment.data))
            _check_fit(program, board, segment.run_address, segment.size_bytes)
    return replace(program, handlers=_handlers(program, board))


def raw_image_address(name: str, data: bytes, board: Board) -> int:
    """The start of the code region, or of another view of it if that is where the image's reset vector points."""
    code = board.region(board.code_region)
    vectors = _vectors(data, board)
    if not vectors:
        return code.start
    starts = [code.start, *(region.start for region in board.regions if region.alias_of == code.name)]
    for start in [*starts, 0] if board.elastic else starts:
        if start < vectors[0] < start + len(data):
            return start
    raise InputError(
        f"{name} is truncated or was linked for another address: {board.name} puts it at {code.start:#010x}, and its "
        f"reset vector, {vectors[0]:#010x}, points outside it. Choose another board, or give the ELF or HEX file"
    )


def _check_fit(program: Program, board: Board, start: int, size_bytes: int) -> None:
    address = start
    while address < start + size_bytes:
        region = board.region_at(address)
        if region is None or region.kind == "device":
            memories = ", ".join(
                f"{region.name} ({region.size_bytes / 1024:g} KB at {region.start:#010x})"
                for region in board.regions
                if region.kind != "device"
            )
            raise InputError(
                f"{program.name} does not fit {board.name}: it needs {size_bytes:,} bytes at {start:#010x}, but the "
                f"board has no memory at {address:#010x}. It has {memories}; link for those, or choose another board"
            )
        address = region.end


def _vectors(data: bytes, board: Board) -> tuple[int, ...]:
    """The words from the reset vector on, if `data` starts with a stack pointer and a Thumb address."""
    words = struct.unpack_from(f"<{min(len(data) // 4, _MAX_VECTORS)}I", data)
    if len(words) < 2 or words[0] % 4 or not words[1] & 1:
        return ()
    stack, reset = board.region_at(words[0] - 4), board.region_at(words[1])
    stack_is_plausible = words[0] in _USUAL_STACKS or (stack is not None and stack.kind == "ram")
    reset_is_plausible = words[1] < _SRAM_SPACE or (reset is not None and reset.kind != "device")
    return words[1:] if stack_is_plausible and reset_is_plausible else ()


def _handlers(program: Program, board: Board) -> tuple[int, ...]:
    """A vector table holds odd addresses of code, with zeroes between (Arm DDI 0403, B1.5.3)."""
    code = board.region(board.code_region)
    first = min(
        (segment for segment in program.segments if segment.data),
        key=lambda segment: (segment.load_address != code.start, segment.load_address),
    )
    handlers = []
    for word in _vectors(first.data, board):
        if word & 1 and any(start < word < end for start, end in program.code_spans):
            handlers.append(word & ~1)
        elif word or not handlers:
            break
    return tuple(handlers)
