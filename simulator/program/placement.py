"""How a program lies in a board's memory."""

import struct

from msgspec.structs import replace

from simulator.boards.schema import Board
from simulator.errors import InputError
from simulator.program.image import Program

_MAX_VECTORS = 256


def placed(program: Program, board: Board) -> Program:
    """The program with its vector table found. Raises InputError if it does not fit the board."""
    if not board.elastic:
        for segment in program.segments:
            _check_fit(program, board, segment.load_address, len(segment.data))
            _check_fit(program, board, segment.run_address, segment.size_bytes)
    return replace(program, handlers=_handlers(program))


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


def _handlers(program: Program) -> tuple[int, ...]:
    """A vector table is a stack pointer, then odd addresses of code with zeroes between (Arm DDI 0403, B1.5.3)."""

    def is_handler(word: int) -> bool:
        return bool(word & 1) and any(start < word < end for start, end in program.code_spans)

    first = min((segment for segment in program.segments if segment.data), key=lambda segment: segment.load_address)
    words = struct.unpack_from(f"<{min(len(first.data) // 4, _MAX_VECTORS)}I", first.data)
    if len(words) < 2 or words[0] % 4 or not words[0] or not is_handler(words[1]):
        return ()
    handlers = []
    for word in words[1:]:
        if is_handler(word):
            handlers.append(word & ~1)
        elif word:
            break
    return tuple(handlers)
