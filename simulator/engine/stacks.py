"""How deep each stack has been, and whether one has run into something else."""

from collections.abc import Sequence

from msgspec import Struct

from simulator.boards.schema import Board
from simulator.engine._core import Core
from simulator.errors import FirmwareError

_MOST_STACKS = 1024


class _Stack(Struct):
    top: int
    low: int
    limit: int
    among_data: bool = False
    """It is an array of the program's, so its neighbours may be other stacks."""


class Stacks:
    """The C core knows the part of the current stack that has been used, and reports a pointer outside it."""

    def __init__(self, core: Core, board: Board, static_ranges: Sequence[range]) -> None:
        self._core, self._board, self._static_ranges = core, board, static_ranges
        self._current = _Stack(0, 0, 0)
        self._known: list[_Stack] = []
        core.callbacks["stack"] = self.moved

    @property
    def deepest_bytes(self) -> int:
        return max(stack.top - stack.low for stack in self._known)

    def restart(self, pointer: int, limit: int | None = None) -> None:
        self._known = [] if limit is None else [_Stack(pointer, pointer, limit)]
        self.switch(pointer)

    def forget_depth(self, pointer: int) -> None:
        """Measure from here on, as if the stack began at `pointer`."""
        self._current.low = self._current.top = pointer
        self._known = [self._current]
        self.switch(pointer)

    def switch(self, pointer: int) -> None:
        """The stack pointer now belongs to another stack, or is back in one."""
        stack = next((stack for stack in self._known if stack.low <= pointer <= stack.top), None)
        if stack is None:
            stack = self._new_stack(pointer)
            self._known.append(stack)
            if len(self._known) > _MOST_STACKS:
                self._known.remove(min(self._known[:-1], key=lambda each: each.top - each.low))
        self._current = stack
        self._core.stack_low, self._core.stack_top = stack.low, stack.top

    def moved(self, instruction_address: int, pointer: int, outright: int) -> None:
        """An instruction has changed the stack pointer, by an amount or `outright`."""
        stack = self._current
        # Compilers align and extend a frame by moving a computed value to the stack pointer.
        grows = stack.limit <= pointer < stack.low < stack.top and not stack.among_data
        if outright and not grows:
            self.switch(pointer)
        elif pointer < stack.limit:
            raise FirmwareError(
                f"stack overflow: it needs {stack.top - pointer:,} bytes and has {stack.top - stack.limit:,}, "
                f"down to {stack.limit:#010x}",
                instruction_address,
            )
        elif pointer < stack.low:
            self._core.stack_low = stack.low = pointer

    def _new_stack(self, top: int) -> _Stack:
        for span in self._static_ranges:
            if top - 1 in span:
                return _Stack(top, top, span.start, among_data=True)
        floor = top
        while (region := self._board.region_at(floor - 1)) and region.kind == "ram":
            floor = region.start
        data_ends = [span.stop for span in self._static_ranges if floor < span.stop <= top]
        return _Stack(top, top, max(data_ends, default=floor if floor < top else 0))
