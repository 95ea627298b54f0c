"""The Cortex-M4 pipeline: fetch, decode and execute, simulated cycle by cycle.

What the core does while one instruction executes depends on the next, which is being decoded: it may be a branch
that already fetches its target. So a step runs from where its instruction could enter decode until it enters
execute, and finishes the instruction before on the way. It charges the first execute cycle in advance.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, cast

from simulator.boards.schema import Board, Region
from simulator.errors import FirmwareError
from simulator.isa.expression import Expression
from simulator.isa.instruction import Access, Flow, Instruction
from simulator.isa.thumb_registers import LR, PC
from simulator.m4_pipeline import causes
from simulator.m4_pipeline.buses import BIT_BAND_WRITE_CYCLES, Buses, Transfer
from simulator.m4_pipeline.core import Timing, load_core
from simulator.m4_pipeline.divider import divide_cycles
from simulator.m4_pipeline.execute import NOTHING, Issued, address_registers, describe, early_operands, uses_fpu
from simulator.m4_pipeline.fetch import ROOM_BEHIND_BRANCH_BYTES, ROOM_BYTES, FetchQueue
from simulator.timing import BUSY, Charge, Events, Facts

_EXC_RETURN = 0xFFFF_FFE0
_REFILL_CYCLES = 2
"""From the address of a word on a bus without wait states to the execution of its first instruction."""
_NO_ROOM = -8
_LONG_AGO = -66
_MOST_TRANSFERS = 32


class M4Pipeline:
    causes: Mapping[str, str] = causes.MEANINGS

    def __init__(self, board: Board, code: Callable[[int, int], Instruction]) -> None:
        self._board, self._code = board, code
        self._core = load_core(board)
        self._buses = Buses(board)
        self._queue = FetchQueue()
        self.caches = self._buses.flash.caches
        self._described: dict[Instruction, Issued] = {}
        self._charges: list[Charge] = []
        self._events = [0, 0, 0, 0]
        self._settings: dict[str, int] = {}
        self._saved_settings: tuple[tuple[str, int], ...] = ()
        self.configure(board.initial_settings())
        self._empty()

    def _empty(self) -> None:
        self._now = 0
        self._is_paid = True
        """The cycle `_now` has been charged."""
        self._issued = NOTHING
        self._issued_at = _LONG_AGO
        self._busy_until = _LONG_AGO
        """The last cycle of the execute stage's own work; an access then goes on with its transfers."""
        self._transfers: tuple[Transfer, ...] = ()
        """Those whose address the bus has not accepted."""
        self._awaited: Issued | None = None
        """The access whose data phase holds the execute stage."""
        self._fpu_until = _LONG_AGO
        self._may_fold = False
        self._buses.restore()
        self._queue.restore((0, 0, 0, None, 0, 0))

    def configure(self, settings: Mapping[str, int]) -> None:
        self._settings.update(settings)
        self._saved_settings = tuple(self._settings.items())
        self._buses.configure(self._settings)
        self._has_write_buffer = bool(self._settings["write_buffer"])
        self._folds = bool(self._settings["folding"])

    def save(self) -> Hashable:
        now = self._now
        return (
            self._saved_settings,
            self._issued,
            self._issued_at == now,
            max(self._busy_until - now, -1),
            self._transfers,
            self._awaited,
            max(self._fpu_until - now, -1),
            self._may_fold,
            self._queue.save(),
            self._buses.save(now),
        )

    def restore(self, state: Hashable) -> None:
        settings, self._issued, is_new, self._busy_until, *rest = cast(tuple[Any, ...], state)
        self._transfers, self._awaited, self._fpu_until, self._may_fold, queue, buses = rest
        if settings != self._saved_settings:
            self.configure(dict(settings))
        self._now, self._issued_at, self._is_paid = 0, 0 if is_new else _LONG_AGO, True
        self._queue.restore(queue)
        self._buses.restore(buses)

    def take(self) -> tuple[list[Charge], Events]:
        taken = self._charges, Events(*self._events)
        self._charges, self._events = [], [0, 0, 0, 0]
        return taken

    def watches(self, instruction: Instruction) -> Sequence[Expression]:
        return (divide_cycles(instruction),) if instruction.kind == "divide" else ()

    def worst_cycles(self, instruction: Instruction) -> int:
        timing, parameters = self._core.timings.get(instruction.kind), self._core.parameters
        word = self._worst_transfer_cycles()
        cycles = 3 + 2 * word
        if timing:
            cycles += timing.cycles + timing.result_delay + timing.fpu_cycles
        if instruction.special_register == "control":
            cycles += parameters.control_write_cycles
        if access := instruction.access:
            transfers = access.units if access.aligned else min(access.unit_bytes, 3)
            cycles += parameters.load_use_cycles + parameters.literal_cycles + transfers * (word + 1)
            cycles += BIT_BAND_WRITE_CYCLES * access.is_store * access.units
        if instruction.flow is not Flow.NEXT or instruction.kind == "isb":
            cycles += 2 + 2 * word
        return cycles

    def worst_cycles_in_flight(self) -> int:
        parameters = self._core.parameters
        word = self._worst_transfer_cycles()
        longest = max(timing.cycles + timing.fpu_cycles for timing in self._core.timings.values())
        transfers = (_MOST_TRANSFERS + 3) * (word + 1 + BIT_BAND_WRITE_CYCLES)
        return longest + parameters.load_use_cycles + parameters.literal_cycles + transfers

    def _worst_transfer_cycles(self) -> int:
        slowest = max(region.wait_states + region.select_cycles for region in self._board.regions)
        return max(self._buses.flash.worst_read_cycles(), 1 + slowest)

    def start(self, address: int, facts: Facts) -> None:
        self._empty()
        self._queue.redirect(address)
        charges, events = self.take()
        self._refill(address, facts)
        self._charges, self._events = charges, list(events)

    def finish(self, facts: Facts) -> None:
        self._drain(facts)

    def device_time(self, unit: int) -> tuple[int, Events]:
        transfer = self._transfers[0]
        wait = self._buses.earliest(transfer, max(self._now, self._busy_until)) - self._now
        cycles = wait + unit * (1 + transfer.port.wait_states)
        return cycles, Events(memory_cycles=cycles)

    def enter_exception(self, handler: int, frame: Region, with_fp: bool, chained: bool, facts: Facts) -> None:
        parameters = self._core.parameters
        cycles = parameters.tail_chain_cycles if chained else parameters.exception_entry_cycles
        self._switch(handler, handler, cycles + with_fp * parameters.fp_frame_cycles, None if chained else frame, facts)

    def leave_exception(self, address: int, frame: Region, with_fp: bool, facts: Facts) -> None:
        parameters = self._core.parameters
        cycles = parameters.exception_return_cycles + with_fp * parameters.fp_frame_cycles
        self._switch(address, self._issued.address, cycles, frame, facts)

    def preserve_fp(self, address: int, frame: Region, facts: Facts) -> None:
        cycles = self._core.parameters.fp_frame_cycles * (1 + frame.wait_states) + frame.select_cycles
        self._charges.append((address, causes.EXCEPTION, cycles))
        self._events[3] += cycles

    def _switch(self, address: int, charged: int, cycles: int, frame: Region | None, facts: Facts) -> None:
        """Go on at `address` after `cycles`, and later if the frame or the code is in slow memory."""
        self._drain(facts)
        if frame:
            cycles += 8 * frame.wait_states + frame.select_cycles
        self._queue.redirect(address)
        charges, events = self.take()
        self._issued, self._is_paid = NOTHING, False
        self._refill(charged, facts)
        cycles += sum(charge[2] for charge in self._charges if charge[1] != causes.BRANCH)
        self._charges = [*charges, (charged, causes.EXCEPTION, cycles)]
        self._events = list(events._replace(exception_cycles=events.exception_cycles + cycles))

    def step(self, instruction: Instruction, facts: Facts) -> None:
        timing = self._core.timings.get(instruction.kind)
        executes = instruction.condition is None or facts.executes()
        if timing is None and executes:
            address = instruction.address
            raise FirmwareError(f"no timing for `{instruction.text}` at {address:#010x} on this core", address)
        queue = self._queue
        if self._may_fold and instruction.kind == "it":
            queue.head += 2
            self._may_fold = False
            self._events[2] += 1
            return

        transfers = self._plan_transfers(instruction.access, facts) if executes and instruction.access else ()
        has_branched = self._decode(instruction, timing if executes else None, facts)
        overlapped = self._awaited is not None
        previous, self._issued_at, self._busy_until = self._issued, self._now, self._now
        self._charges.append((instruction.address, BUSY, 1))
        self._is_paid = True
        if not executes or timing is None:
            self._issued = Issued(holds_fetch=instruction.kind == "compare_branch")
        else:
            self._issue(instruction, timing, facts)
            if transfers:
                self._transfers = self._ask_about_flash(instruction, transfers, facts)
        if overlapped and previous.writes_link:
            self._issued = self._issued._replace(writes_link=True)

        if executes and (instruction.flow is not Flow.NEXT or instruction.kind == "isb"):
            self._branch(instruction, has_branched, facts)
        else:
            queue.head += instruction.size

    def _issue(self, instruction: Instruction, timing: Timing, facts: Facts) -> None:
        cycles, cause, access = timing.cycles, "", instruction.access
        if access:
            is_single = access.units == 1 and instruction.kind != "load_multiple"
            cause = causes.MULTIPLE if not is_single else causes.STORE if access.is_store else causes.LOAD
            if access.base == PC and instruction.kind != "table_branch":
                cycles += self._core.parameters.literal_cycles
        elif instruction.kind == "divide":
            cycles, cause = facts.value(divide_cycles(instruction)), causes.DIVIDE
        elif instruction.special_register == "control" and instruction.mnemonic == "msr":
            cycles, cause = self._core.parameters.control_write_cycles, causes.SYSTEM
        elif instruction.flow is not Flow.NEXT and instruction.mnemonic == "add":
            cycles, cause = 2, causes.BRANCH
        elif cycles > 1:
            cause = causes.FPU
        self._busy_until += cycles - 1
        if timing.fpu_cycles:
            self._fpu_until = self._now + timing.fpu_cycles - 1
        issued = self._described.get(instruction)
        if issued is None:
            issued = self._described[instruction] = describe(instruction, timing, self._core, cause)
        self._issued = issued

    def _plan_transfers(self, access: Access, facts: Facts) -> tuple[Transfer, ...]:
        region, low_bits = facts.placement()
        count = access.units
        if low_bits % access.unit_bytes:
            count = 3 if access.unit_bytes == 4 and low_bits & 1 else 2
        return (Transfer(self._buses.data_port(region), access.is_store),) * count

    def _ask_about_flash(
        self, instruction: Instruction, transfers: tuple[Transfer, ...], facts: Facts
    ) -> tuple[Transfer, ...]:
        access, flash = instruction.access, self._buses.flash
        assert access
        if len(transfers) > access.units:
            self._issued = self._issued._replace(cause=causes.UNALIGNED)
        if not (transfers[0].port.is_flash and flash.wait_states):
            return transfers
        offsets: Sequence[int] = range(0, 4 * access.units, 4)
        if len(transfers) > access.units:
            offsets = (0, 1, 3) if len(transfers) == 3 else (0, access.unit_bytes // 2)
        return tuple(transfers[0]._replace(flash=flash.ask(offset, facts)) for offset in offsets)

    def _decode(self, instruction: Instruction, timing: Timing | None, facts: Facts) -> bool:
        """Run until it can enter the execute stage; `timing` is None if it is skipped. Tells whether it has branched."""
        queue, issued = self._queue, self._issued
        end = instruction.address + instruction.size
        while queue.arrived < end:
            self._tick(ROOM_BYTES, instruction.address, None, facts)

        room, has_branched, speculates, target = ROOM_BYTES, False, False, 0
        if instruction.flow is not Flow.NEXT and self._branches_early(instruction):
            target = facts.next_address() if timing else instruction.target or 0
            is_decided = instruction.condition is None or not (issued.writes_flags and self._issued_at == self._now)
            if timing and is_decided:
                queue.redirect(target)
                room, has_branched = ROOM_BEHIND_BRANCH_BYTES, True
            else:
                room, speculates = _NO_ROOM, True
        # Behind an instruction of one cycle, the fetch unit counts on this one leaving the queue.
        is_quick = not (self._awaited or self._transfers) and self._busy_until <= self._now
        anticipates = room == ROOM_BYTES and is_quick and not (issued.holds_fetch and self._issued_at == self._now)
        extra_room = instruction.size * anticipates

        delay, cause = self._interlock(instruction, timing is not None)
        while True:
            if speculates:
                queue.speculate(target, timing is not None)
            self._may_fold = self._folds and instruction.size == 2 and queue.arrived > end
            self._tick(room + extra_room, instruction.address, cause, facts)
            extra_room = 0
            if self._can_issue(instruction, timing, delay):
                break
        if speculates and timing:
            queue.redirect(target)
        elif speculates:
            queue.drop_speculation()
        if instruction.kind == "it":
            self._may_fold = False
        return has_branched or speculates

    def _branches_early(self, instruction: Instruction) -> bool:
        """Is its target known in the decode stage?"""
        if instruction.kind == "branch":
            return True
        returns = instruction.reads == 1 << LR and instruction.mnemonic in ("bx", "blx", "mov")
        return returns and not self._issued.writes_link

    def _interlock(self, instruction: Instruction, executes: bool) -> tuple[int, str]:
        """How long after the instruction before it must wait, and the cause of any wait in the decode stage."""
        issued, access = self._issued, instruction.access
        if issued.operands_late and executes and issued.operands_late & early_operands(instruction):
            return issued.operand_delay, causes.LOAD_USE if issued.is_access else causes.FPU
        if access and issued.addresses_late & address_registers(access):
            return 1, causes.ADDRESS
        return 0, ""

    def _can_issue(self, instruction: Instruction, timing: Timing | None, delay: int) -> bool:
        now, issued = self._now, self._issued
        if self._transfers or now <= self._busy_until + delay:
            return False
        if now <= self._fpu_until and uses_fpu(instruction):
            return False
        if instruction.kind == "barrier" and now <= self._buses.data_ends:
            return False
        if self._awaited is None:
            return True
        if delay:
            return False
        if instruction.kind == "nop" or (timing is None and instruction.mode):
            return issued.lets_nop_overlap
        access = instruction.access
        if not (access and timing and timing.overlaps and access.units == 1 and instruction.flow is Flow.NEXT):
            return False
        return issued.lets_access_overlap and not issued.blocks_overlap & address_registers(access)

    def _branch(self, instruction: Instruction, has_branched: bool, facts: Facts) -> None:
        """Run until its target is in the queue."""
        address, target = instruction.address, facts.next_address()
        self._may_fold = False
        if has_branched:
            self._tick(ROOM_BEHIND_BRANCH_BYTES, address, causes.BRANCH, facts)
        else:
            if instruction.access:
                while self._transfers or self._awaited:
                    self._tick(_NO_ROOM, address, causes.BRANCH, facts)
                self._busy_until = self._now + (instruction.kind == "table_branch")
            while self._now < self._busy_until:
                self._tick(_NO_ROOM, address, causes.BRANCH, facts)
            self._queue.redirect(target)
        self._issued = Issued(is_access=instruction.access is not None)
        if target >= _EXC_RETURN:
            self._issued = Issued(address=address)
            return
        self._refill(address, facts)

    def _refill(self, charged: int, facts: Facts) -> None:
        """Run until the instruction at the head of the queue can be decoded, and charge that cycle too."""
        queue = self._queue
        end = queue.head + (self._code(queue.head, 0).size if queue.head & 2 else 2)
        while queue.arrived < end:
            self._tick(ROOM_BYTES, charged, causes.BRANCH, facts)
        self._charge(charged, causes.BRANCH)
        self._is_paid = True

    def _drain(self, facts: Facts) -> None:
        """Finish the instruction in the execute stage, with none behind it."""
        while self._transfers or self._awaited or self._now <= self._busy_until:
            self._tick(_NO_ROOM, self._issued.address, self._issued.cause, facts)
        self._may_fold = False

    def _tick(self, room_bytes: int, waiting: int, idle_cause: str | None, facts: Facts) -> None:
        """One cycle. If the execute stage is idle, it goes to `waiting`; with no `idle_cause`, for want of its word."""
        now, queue, buses = self._now, self._queue, self._buses
        queue.fill(room_bytes)
        transfer = self._transfers[0] if self._transfers and now >= self._busy_until else None
        is_fetching, fetch_wait, word_comes = buses.fetch_ends > now, buses.fetch_wait, buses.fetch_ends == now
        data_was_waiting = buses.data_ends > now
        fetch_goes, data_goes = buses.clock(now, queue.offered, transfer, facts)
        if word_comes:
            queue.receive()
        if fetch_goes:
            queue.accept()

        issued, awaited = self._issued, self._awaited
        if self._is_paid:
            self._is_paid = False
        elif awaited:
            last = buses.transfer
            slow = causes.FLASH_DATA if last and last.port.is_flash else causes.MEMORY_WAIT
            self._charge(awaited.address, slow if data_was_waiting else awaited.cause)
        elif transfer:
            self._charge(issued.address, causes.CONTENTION)
        elif now <= self._busy_until:
            self._charge(issued.address, issued.cause)
        elif idle_cause is None:
            self._charge(waiting, fetch_wait if fetch_wait and (is_fetching or word_comes) else causes.ALIGNMENT)
        elif idle_cause == causes.BRANCH and is_fetching and fetch_wait:
            self._charge(waiting, fetch_wait)
        else:
            self._charge(waiting, idle_cause or (causes.FPU if now <= self._fpu_until + 1 else causes.ALIGNMENT))

        if data_goes:
            self._transfers = self._transfers[1:]
            leaves = issued.is_buffered and self._has_write_buffer and not self._transfers
            self._awaited = None if leaves else issued
            self._busy_until = now
        elif awaited and buses.data_ends <= now:
            self._awaited, self._busy_until = None, max(now, self._busy_until)
        self._now = now + 1

    def _charge(self, address: int, cause: str) -> None:
        self._charges.append((address, cause, 1))
        self._events[self._issued.is_access] += 1
