"""The Cortex-M4 timing model, as the engine sees it. docs/timing.md lists its rules and their sources."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, partial
from typing import Any, cast

from simulator.boards.schema import Board, Region
from simulator.errors import FirmwareError
from simulator.isa.expression import Expression, const, reg
from simulator.isa.instruction import Access, Flow, Instruction
from simulator.isa.thumb_registers import LR
from simulator.m4_pipeline import causes
from simulator.m4_pipeline.bounds import Bounds
from simulator.m4_pipeline.buses import Buses
from simulator.m4_pipeline.core import load_core
from simulator.m4_pipeline.divider import divide_cycles
from simulator.m4_pipeline.ports import Transfer, data_port
from simulator.m4_pipeline.stages import Stages
from simulator.m4_pipeline.traits import NOTHING, Traits, traits_of
from simulator.timing import Cache, Charge, Events, Facts

_EXC_RETURN = 0xFFFF_FFE0
_FRAME_WORDS = 8
_RETURN_WORD = ("and", reg(LR), const(~3))
_PART_OFFSETS = {(1, 1): (0,), (1, 2): (0,), (1, 4): (0,), (2, 2): (0, 1), (2, 4): (0, 2), (3, 4): (0, 1, 3)}
"""Where the parts of a transfer start, by their number and its size."""


class M4Pipeline:
    causes: Mapping[str, str] = causes.MEANINGS

    def __init__(self, board: Board, code: Callable[[int, int], Instruction]) -> None:
        self._board, self._core = board, load_core(board)
        self._parameters, self._timings = self._core
        self._buses = Buses(board, self._parameters.store_overlap)
        self._stages = Stages(self._buses, code)
        self.caches: Sequence[Cache] = self._buses.flash.caches
        self._port_of = cache(partial(data_port, board))
        self._traits: dict[tuple[int, bool, bool], Traits] = {}
        self._folds = self._exception_cycles = 0
        self._returned_from = 0
        """The instruction that returned from an exception, until the next call."""
        self._settings: tuple[tuple[str, int], ...] = ()
        self.configure(board.initial_settings())

    def configure(self, settings: Mapping[str, int]) -> None:
        settings = {**dict(self._settings), **settings}
        self._settings = tuple(settings.items())
        self._buses.flash.configure(settings)
        self._stages.has_write_buffer = bool(settings["write_buffer"])
        self._is_folding_on = bool(settings["folding"])
        self._bounds = Bounds(self._board, self._core, self._buses.flash.worst_read_cycles())

    def save(self) -> Hashable:
        stages = self._stages
        return self._settings, stages.save(), stages.queue.save(), self._buses.save(stages.now), self._returned_from

    def restore(self, state: Hashable) -> None:
        settings, stages, queue, buses, self._returned_from = cast(tuple[Any, ...], state)
        if settings != self._settings:
            self.configure(dict(settings))
        self._stages.restore(stages)
        self._stages.queue.restore(queue)
        self._buses.restore(buses)

    def take(self) -> tuple[list[Charge], Events]:
        stages = self._stages
        extra_cycles, memory_cycles = stages.stall_cycles
        taken = stages.charges, Events(extra_cycles, memory_cycles, self._folds, self._exception_cycles)
        stages.charges, stages.stall_cycles, self._folds, self._exception_cycles = [], [0, 0], 0, 0
        return taken

    def watches(self, instruction: Instruction) -> Sequence[Expression]:
        if instruction.kind == "divide":
            return (divide_cycles(instruction),)
        return (_RETURN_WORD,) if instruction.mode and _is_return(instruction) else ()

    def worst_cycles(self, instruction: Instruction) -> int:
        return self._bounds.of(instruction)

    def worst_cycles_in_flight(self) -> int:
        return self._bounds.in_flight(self._stages)

    def start(self, address: int, facts: Facts) -> None:
        stages = self._stages
        self._buses.restore()
        stages.queue.restore()
        stages.restore()
        self._arrive(address, facts)

    def step(self, instruction: Instruction, facts: Facts) -> None:
        stages = self._stages
        if stages.may_fold and instruction.kind == "it" and self._is_folding_on:
            stages.queue.head += instruction.size
            stages.may_fold = False
            self._folds += 1
            return

        executes = instruction.condition is None or facts.executes()
        key = instruction.encoding, bool(instruction.mode), executes
        traits = self._traits.get(key) or self._traits.setdefault(key, self._work_out(instruction, executes))
        early_target = None if instruction.flow is Flow.NEXT else self._early_target(instruction, executes, facts)
        stages.decode(instruction, traits, early_target, facts)

        cycles, transfers = traits.cycles, cast(tuple[Transfer, ...], ())
        if executes and instruction.access:
            transfers = self._transfers(instruction.access, facts)
        elif executes and instruction.kind == "divide":
            cycles = facts.value(divide_cycles(instruction))
        stages.issue(instruction, traits, cycles, transfers)
        if not traits.branches:
            stages.queue.head += instruction.size
            return

        target = facts.next_address()
        stages.execute_branch(instruction, target, early_target is not None, facts)
        if target >= _EXC_RETURN:
            self._returned_from = instruction.address
            stages.wait_for_exception()
        else:
            stages.refill(instruction.address, facts)

    def _work_out(self, instruction: Instruction, executes: bool) -> Traits:
        if executes and instruction.kind not in self._timings:
            address = instruction.address
            raise FirmwareError(f"this core has no timing for `{instruction.text}` at {address:#010x}", address)
        return traits_of(instruction, self._timings[instruction.kind] if executes else None, self._parameters)

    def _early_target(self, instruction: Instruction, executes: bool, facts: Facts) -> int | None:
        """Where it would go, if the decode stage can tell."""
        if instruction.kind == "branch":
            return instruction.target
        if not _is_return(instruction) or self._stages.issued.writes_link:
            return None
        if executes:
            return facts.next_address()
        # Without wait states the answer, of which there is one for each caller, makes no difference.
        return facts.value(_RETURN_WORD) if self._buses.flash.wait_states else instruction.address

    def _transfers(self, access: Access, facts: Facts) -> tuple[Transfer, ...]:
        region, low_bits = facts.placement()
        port, flash, parts = self._port_of(region), self._buses.flash, 1
        if low_bits % access.unit_bytes:
            parts = 3 if access.unit_bytes == 4 and low_bits & 1 else 2
        if not (port.is_flash and flash.wait_states):
            return (Transfer(port, access.is_store, parts),) * access.units
        offsets = _PART_OFFSETS[parts, access.unit_bytes]
        return tuple(
            Transfer(port, access.is_store, parts, tuple(flash.ask(4 * unit + offset, facts) for offset in offsets))
            for unit in range(access.units)
        )

    def finish(self, facts: Facts) -> None:
        self._stages.drain(facts)

    def device_time(self, unit: int) -> tuple[int, Events]:
        stages = self._stages
        transfer = stages.transfers[0]
        accepted = self._buses.earliest(transfer, max(stages.now, stages.busy_until))
        # A write takes effect as its data phase ends; a read sees what was there before.
        cycles = accepted - stages.now + unit * (1 + transfer.port.wait_states) + transfer.is_write
        return cycles, Events(memory_cycles=cycles)

    def enter_exception(self, handler: int, frame: Region, with_fp: bool, chained: bool, facts: Facts) -> None:
        parameters = self._parameters
        if chained:
            cycles = parameters.tail_chain_cycles
        else:
            cycles = parameters.exception_entry_cycles + self._frame_cycles(frame, with_fp)
        self._stages.drain(facts)
        self._charge_exception(handler, cycles + self._arrive(handler, facts))

    def leave_exception(self, address: int, frame: Region, with_fp: bool, facts: Facts) -> None:
        cycles = self._parameters.exception_return_cycles + self._frame_cycles(frame, with_fp)
        self._charge_exception(self._returned_from, cycles + self._arrive(address, facts))

    def preserve_fp(self, address: int, frame: Region, facts: Facts) -> None:
        self._charge_exception(
            address, self._parameters.fp_frame_cycles * (1 + frame.wait_states) + frame.select_cycles
        )

    def _frame_cycles(self, frame: Region, with_fp: bool) -> int:
        """What a frame adds to the documented cost, which is that of the core registers in fast memory."""
        fp_words = with_fp * self._parameters.fp_frame_cycles
        return fp_words + (_FRAME_WORDS + fp_words) * frame.wait_states + frame.select_cycles

    def _charge_exception(self, address: int, cycles: int) -> None:
        self._stages.charges.append((address, causes.EXCEPTION, cycles))
        self._exception_cycles += cycles

    def _arrive(self, address: int, facts: Facts) -> int:
        """Refill the pipeline from `address` without a charge. Tells how many cycles slow memory added."""
        stages = self._stages
        kept = stages.charges, stages.stall_cycles
        stages.charges, stages.stall_cycles, stages.issued, self._returned_from = [], [0, 0], NOTHING, 0
        stages.queue.redirect(address)
        stages.refill(address, facts)
        waits = sum(cycles for _, cause, cycles in stages.charges if cause != causes.BRANCH)
        stages.charges, stages.stall_cycles = kept
        return waits


def _is_return(instruction: Instruction) -> bool:
    """BX LR, BLX LR or MOV PC, LR."""
    return (
        instruction.reads == 1 << LR
        and instruction.flow is not Flow.NEXT
        and instruction.mnemonic in ("bx", "blx", "mov")
    )
