"""Where a call's stack and buffers go, clear of the program."""

from collections.abc import Mapping

from simulator.boards.schema import Board, Region
from simulator.errors import InputError
from simulator.program.image import Program
from simulator.suggest import suggest

_RESERVED_BYTES = 4096
"""No buffer goes at the start of a region, which code with fixed addresses tends to use."""
_ROOMY_STACK_BYTES = 4096
_BUFFER_ALIGNMENT = 16
_KINDS = {"stack": ("ram",), "args": ("ram", "flash")}


class Layout:
    """Buffers rise from the end of the program's data, and the stack falls from the top of its region.

    A program with a heap needs the end of its data for that. Its buffers go at the top, and the stack below them.
    """

    def __init__(self, program: Program, board: Board, place: Mapping[str, str]) -> None:
        regions = _choose_regions(board, place)
        self._args_region = regions["args"]
        self._downwards = any(name in program.symbols for name in ("malloc", "_malloc_r"))
        gaps = _gaps(program, regions["stack"], 0)
        roomy = [gap for gap in gaps if len(gap) >= _ROOMY_STACK_BYTES]
        self._stack = roomy[-1] if roomy else max(gaps, key=len)
        reserved_bytes = _RESERVED_BYTES if self._args_region.size_bytes > _RESERVED_BYTES else 0
        self._room = max(_gaps(program, self._args_region, reserved_bytes), key=len)
        self._free = self._room
        self._free_between_calls = self._room

    def allocate(self, size_bytes: int) -> int:
        """The address of a buffer that lasts until `release`."""
        free, size_bytes = self._free, max(size_bytes, 1)
        address = (
            free.stop - size_bytes if self._downwards else free.start + _BUFFER_ALIGNMENT - 1
        ) & -_BUFFER_ALIGNMENT
        if address < free.start or address + size_bytes > free.stop:
            raise InputError(
                f"a buffer of {size_bytes:,} bytes does not fit in {self._args_region.name}, which has {len(free):,} "
                "left; choose another region with --place args=REGION, or a larger board"
            )
        self._free = range(free.start, address) if self._downwards else range(address + size_bytes, free.stop)
        return address

    def keep(self) -> None:
        """Make the buffers so far last for good."""
        self._free_between_calls = self._free

    def release(self) -> None:
        self._free = self._free_between_calls

    def stack(self, argument_bytes: int) -> range:
        """From the lowest address that the stack may use to its pointer, above which its arguments have room."""
        start, stop = self._stack.start, self._stack.stop
        if self._free != self._room and self._room.start < stop and start < self._room.stop:
            start, stop = (start, self._free.stop) if self._downwards else (self._free.start, stop)
        pointer = (stop & -8) - argument_bytes
        if pointer <= start:
            raise InputError("the program and its buffers leave no room for a stack; move it with --place stack=REGION")
        return range(start, pointer)


def _choose_regions(board: Board, place: Mapping[str, str]) -> dict[str, Region]:
    chosen = dict.fromkeys(_KINDS, board.region(board.main_region))
    for given, name in place.items():
        what = given.lower()
        if what not in _KINDS:
            raise InputError(f"cannot place {given!r}; {suggest(what, _KINDS)}")
        names = [region.name for region in board.regions if region.kind in _KINDS[what] and not region.alias_of]
        if name.lower() not in names:
            raise InputError(f"{board.name} has no region {name!r} for {what}; choose from {', '.join(names)}")
        chosen[what] = board.region(name.lower())
    return chosen


def _gaps(program: Program, region: Region, skipped_bytes: int) -> list[range]:
    """The parts of a region that the program leaves free, ascending. Some are empty."""
    copies = [
        range(segment.load_address, segment.load_address + len(segment.data))
        for segment in program.segments
        if segment.load_address != segment.run_address
    ]
    gaps = []
    start = region.start + skipped_bytes
    for taken in sorted((*program.static_ranges, *copies), key=lambda span: span.start):
        if taken and taken.stop > start and taken.start < region.end:
            gaps.append(range(start, taken.start))
            start = taken.stop
    return [*gaps, range(start, region.end)]
