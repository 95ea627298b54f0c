"""Which instruction caused a stall. The model charges the one that waits; its neighbours tell for what."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import islice

from simulator.boards.schema import Board
from simulator.isa.instruction import Flow, Instruction
from simulator.isa.thumb_registers import S0
from simulator.m4_pipeline import causes
from simulator.m4_pipeline.core import Timing, load_core


class Blame:
    def __init__(
        self, instructions: Mapping[int, Instruction], regions: Mapping[int, Collection[str]], board: Board
    ) -> None:
        """Both are by address: each instruction that ran, and the regions that it accessed."""
        self._regions, self._board = regions, board
        self._ending_at = {each.address + each.size: each for each in instructions.values()}

    @cached_property
    def _timings(self) -> dict[str, Timing]:
        return load_core(self._board).timings

    def culprit(self, waiting: Instruction, cause: str, cycles: int, executed: int) -> Instruction:
        """`waiting` itself, unless another instruction accounts for most of these `cycles`."""
        found = None
        if cause in (causes.ADDRESS, causes.LOAD_USE):
            found = next(self._before(waiting), None)
        elif cause == causes.FPU:
            found = self._for_fpu(waiting, cycles, executed)
        elif cause == causes.STORE:
            found = self._for_store(waiting)
        elif cause == causes.CONTENTION:
            found = self._for_contention(waiting)
        return found or waiting

    def _before(self, instruction: Instruction) -> Iterator[Instruction]:
        """Those that run into it, nearest first. A taken branch ends every interlock, and a folded IT none."""
        while (earlier := self._ending_at.get(instruction.address)) is not None:
            if earlier.flow is not Flow.NEXT and earlier.condition is None:
                return
            if earlier.kind != "it":
                yield earlier
            instruction = earlier

    def _for_fpu(self, waiting: Instruction, cycles: int, executed: int) -> Instruction | None:
        timing = self._timings.get(waiting.kind)
        if timing and 2 * (timing.cycles - 1) * executed > cycles:
            return None
        longest = max(each.fpu_cycles for each in self._timings.values())
        earlier = list(islice(self._before(waiting), longest))
        last_in_fpu = next((each for each in earlier if each.kind.startswith("fp_")), None)
        if last_in_fpu is None:
            return None
        holds_fpu = last_in_fpu.kind in self._timings and self._timings[last_in_fpu.kind].fpu_cycles
        is_producer = last_in_fpu is earlier[0] and (last_in_fpu.writes & waiting.reads) >> S0
        return last_in_fpu if holds_fpu or is_producer else None

    def _for_contention(self, waiting: Instruction) -> Instruction | None:
        """An access to another memory just before; failing that, a fetch is in the way."""
        earlier = next(self._before(waiting), None)
        regions = self._regions.get(earlier.address, ()) if earlier else ()
        return earlier if regions and len({*regions, *self._regions.get(waiting.address, ())}) > 1 else None

    def _for_store(self, waiting: Instruction) -> Instruction | None:
        """A store with a register offset has a second cycle of its own. Other accesses wait behind a write."""
        access = waiting.access
        if access and access.is_store and (access.index is not None or waiting.kind != "store"):
            return None
        reach = 1 if access and access.is_store else 4
        return next(
            (each for each in islice(self._before(waiting), reach) if each.access and each.access.is_store), None
        )
