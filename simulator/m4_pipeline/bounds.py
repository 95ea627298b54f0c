"""Upper bounds on time, so that the engine knows how far it can run before a timer may be due.

They add up what the fetch unit and the execute stage need, as if the two never worked at once.
"""

from simulator.boards.schema import Board
from simulator.isa.instruction import Flow, Instruction
from simulator.m4_pipeline.core import Core
from simulator.m4_pipeline.ports import BIT_BAND_WRITE_CYCLES, SYSTEM_SPACE
from simulator.m4_pipeline.stages import Stages

_WORDS_UNDER_WAY = 2
"""One in its data phase and one offered."""
_REFILL_CYCLES = 3


class Bounds:
    def __init__(self, board: Board, core: Core, flash_read_cycles: int) -> None:
        self._core = core

        def slowest(regions: list[int]) -> int:
            return 1 + max(regions, default=0)

        waits = [(each, each.wait_states + max(each.select_cycles, each.turnaround_cycles)) for each in board.regions]
        code_waits = [(region.start, cycles) for region, cycles in waits if region.executable]
        self._low_word_cycles = max(flash_read_cycles, slowest([n for start, n in code_waits if start < SYSTEM_SPACE]))
        self._word_cycles = max(flash_read_cycles, slowest([n for _, n in code_waits])) + 1
        """A fetch from anywhere. The system bus takes it through a register."""
        # The bus may first have to turn round.
        self._transfer_cycles = max(flash_read_cycles, slowest([n for _, n in waits])) + 1
        self._known: dict[tuple[int, bool], int] = {}

    def of(self, instruction: Instruction) -> int:
        key = instruction.encoding, instruction.address < SYSTEM_SPACE
        return self._known.get(key) or self._known.setdefault(key, self._work_out(instruction))

    def in_flight(self, stages: Stages) -> int:
        ends = max(stages.busy_until, stages.fpu_until, stages.buses.data_ends, stages.now)
        transfers = sum(each.parts * self._transfer_cycles + BIT_BAND_WRITE_CYCLES for each in stages.transfers)
        # A run may also end with the queue full of words that it never uses.
        fetches = (_WORDS_UNDER_WAY + 3) * self._word_cycles
        return ends - stages.now + transfers + stages.issued.operand_delay + fetches

    def _work_out(self, instruction: Instruction) -> int:
        parameters, timings = self._core
        cycles = self._low_word_cycles if instruction.address < SYSTEM_SPACE else self._word_cycles
        timing = timings.get(instruction.kind)
        cycles += timing.cycles + timing.result_delay + timing.fpu_cycles if timing else 1
        if access := instruction.access:
            parts = access.units if access.aligned else min(access.unit_bytes, 3)
            cycles += 1 + parameters.load_use_cycles + parameters.literal_cycles + parts * self._transfer_cycles
            cycles += access.is_store * access.units * BIT_BAND_WRITE_CYCLES
        elif instruction.special_register:
            cycles += parameters.control_write_cycles
        if instruction.flow is not Flow.NEXT or instruction.kind == "isb":
            cycles += _REFILL_CYCLES + (_WORDS_UNDER_WAY + 2) * self._word_cycles
        return cycles
