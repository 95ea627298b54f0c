"""The fetch, decode and execute stages, cycle by cycle.

What the core does while one instruction executes depends on the next, which is being decoded: it may be a branch
that already fetches its target. So an instruction is run from where it could enter decode until it enters execute,
and the one before it finishes on the way. Its first execute cycle is charged in advance.
"""

from collections.abc import Callable
from typing import Any

from simulator.isa.instruction import Instruction
from simulator.m4_pipeline import causes
from simulator.m4_pipeline.buses import Buses
from simulator.m4_pipeline.fetch import NO_ROOM, ROOM_BEHIND_BRANCH_BYTES, ROOM_BYTES, FetchQueue
from simulator.m4_pipeline.ports import Transfer
from simulator.m4_pipeline.traits import NOTHING, Issued, Traits
from simulator.timing import BUSY, Charge, Facts

_LONG_AGO = -100
_AFTER_LOADING_PC = Issued(is_access=True)
_EMPTY = (NOTHING, 0, False, -1, (), None, -1, False)


class Stages:
    def __init__(self, buses: Buses, code: Callable[[int, int], Instruction]) -> None:
        self.buses, self.queue, self._code = buses, FetchQueue(), code
        self.has_write_buffer = True
        self.charges: list[Charge] = []
        self.stall_cycles = [0, 0]
        """Behind other instructions and behind accesses, as CPICNT and LSUCNT divide them."""
        self.restore()

    def save(self) -> tuple[Any, ...]:
        now = self.now
        may_be_charged = self.issued.is_access or self.busy_until > now
        return (
            self.issued,
            self.address if may_be_charged else 0,
            self._issued_at == now,
            max(self.busy_until - now, -1),
            self.transfers,
            self._awaited,
            max(self.fpu_until - now, -1),
            self.may_fold,
        )

    def restore(self, state: tuple[Any, ...] = _EMPTY) -> None:
        self.now = 0
        self._is_paid = True
        """The cycle `now` has been charged, as it always has between instructions."""
        self.issued: Issued = state[0]
        self.address: int = state[1]
        """Of the instruction issued."""
        self._issued_at = 0 if state[2] else _LONG_AGO
        self.busy_until: int = state[3]
        """The last cycle in which the execute stage works. Transfers push it on as they are accepted and end."""
        self.transfers: tuple[Transfer, ...] = state[4]
        """Those whose address the bus has not accepted."""
        self._awaited: tuple[int, str] | None = state[5]
        """The address and cause of the access whose data phase holds the execute stage."""
        self.fpu_until: int = state[6]
        self.may_fold: bool = state[7]
        """An IT behind the instruction issued was decoded together with it."""

    def decode(self, instruction: Instruction, traits: Traits, early_target: int | None, facts: Facts) -> None:
        """Run until it can enter the execute stage. An `early_target` is fetched from meanwhile."""
        queue, issued, address = self.queue, self.issued, instruction.address
        end, cause = address + instruction.size, causes.ALIGNMENT
        while queue.arrived < end:
            cause = self._fetch_stall()
            self._tick(ROOM_BYTES, address, cause, facts)

        delay = 0
        if issued.operands_late & traits.operands:
            delay, interlock = issued.operand_delay, causes.LOAD_USE if issued.is_access else causes.FPU
        elif issued.addresses_late & traits.address_registers:
            delay, interlock = 1, causes.ADDRESS
        else:
            interlock = causes.STORE if instruction.kind == "barrier" else causes.FPU

        if early_target is not None:
            self._decode_branch(instruction, traits, early_target, cause, facts)
            return
        # Behind an instruction of one cycle, the fetch unit counts on this one leaving the queue.
        is_held = self._awaited or self.transfers or self.busy_until > self.now
        room = ROOM_BYTES
        if not (is_held or (issued.holds_fetch and self._issued_at == self.now)):
            room += instruction.size
        while True:
            self.may_fold = traits.lets_it_fold and queue.arrived > end
            self._tick(room, address, cause, facts)
            if self._can_issue(instruction, traits, delay):
                return
            room, cause = ROOM_BYTES, interlock

    def _decode_branch(self, instruction: Instruction, traits: Traits, target: int, cause: str, facts: Facts) -> None:
        queue, address = self.queue, instruction.address
        self.may_fold = False
        is_decided = instruction.condition is None or not (self.issued.writes_flags and self._issued_at == self.now)
        if traits.executes and is_decided:
            queue.redirect(target)
            while True:
                self._tick(ROOM_BEHIND_BRANCH_BYTES, address, cause, facts)
                if self._can_issue(instruction, traits, 0):
                    return

        bus_is_taken = queue.offered is not None
        if traits.executes or not bus_is_taken:
            queue.speculate(target)
        self._tick(ROOM_BYTES, address, cause, facts)
        if not traits.executes and bus_is_taken and queue.offered is None:
            # The fetch unit takes the word that the bus accepts in this cycle for the target's.
            queue.drop_coming_word()
        while not self._can_issue(instruction, traits, 0):
            self._tick(ROOM_BYTES, address, cause, facts)
        if traits.executes:
            queue.redirect(target)
        else:
            queue.drop_speculation()

    def _can_issue(self, instruction: Instruction, traits: Traits, delay: int) -> bool:
        now = self.now
        if self.transfers or now <= self.busy_until + delay or (traits.uses_fpu and now <= self.fpu_until):
            return False
        if self._awaited is None:
            return now > self.buses.data_ends or instruction.kind != "barrier"
        # An overlap is decided in the cycle in which the bus accepts the address of the access before.
        if now != self.busy_until + 1:
            return False
        issued = self.issued
        if traits.overlaps_as_nop:
            return issued.lets_nop_overlap
        pending = issued.blocks_overlap | (issued.base_late if now == self._issued_at + 1 else 0)
        return traits.overlaps_as_access and issued.lets_access_overlap and not pending & traits.address_registers

    def issue(self, instruction: Instruction, traits: Traits, cycles: int, transfers: tuple[Transfer, ...]) -> None:
        """It enters the execute stage."""
        now, issued = self.now, traits.issued
        if self.issued.is_access and (
            traits.overlaps_as_nop or (traits.overlaps_as_access and self.issued.writes_link)
        ):
            # What could overlap an access is treated as part of it, even if it came too late to.
            issued = issued._replace(writes_link=issued.writes_link or self.issued.writes_link, holds_fetch=True)
        if issued.base_late and not self._awaited:
            issued = issued._replace(blocks_overlap=issued.blocks_overlap | issued.base_late)
        self.issued, self.address, self.transfers = issued, instruction.address, transfers
        self._issued_at, self.busy_until = now, now + cycles - 1
        if traits.fpu_cycles:
            self.fpu_until = now + traits.fpu_cycles - 1
        self.charges.append((instruction.address, BUSY, 1))
        self._is_paid = True

    def execute_branch(self, instruction: Instruction, target: int, was_early: bool, facts: Facts) -> None:
        """Run the branch just issued until the fetch unit follows it."""
        address = instruction.address
        if was_early:
            self._tick(ROOM_BEHIND_BRANCH_BYTES, address, causes.BRANCH, facts)
        else:
            if instruction.access:
                self.drain(facts)
                # The target is fetched in the cycle after it was loaded, or after the table entry has been added.
                resolved = self.now + (instruction.kind == "table_branch")
            else:
                resolved = self.busy_until
            while self.now < resolved:
                self._tick(NO_ROOM, address, causes.BRANCH, facts)
            self.queue.redirect(target)
        self.issued = _AFTER_LOADING_PC if instruction.access else NOTHING
        self.may_fold = False

    def refill(self, charged: int, facts: Facts) -> None:
        """Run until the instruction at the head of the queue can be decoded, and charge that cycle too."""
        queue = self.queue
        end = queue.head + (self._code(queue.head, 0).size if queue.head & 2 else 2)
        while queue.arrived < end:
            is_waiting = self.buses.fetch_ends > self.now
            self._tick(ROOM_BYTES, charged, self._fetch_stall() if is_waiting else causes.BRANCH, facts)
        self._stall(charged, causes.BRANCH)
        self._is_paid, self.address = True, 0

    def wait_for_exception(self) -> None:
        """Instead of a refill: the cost of leaving an exception includes the rest of this cycle."""
        self._is_paid = True

    def drain(self, facts: Facts) -> None:
        """Finish the instruction in the execute stage, with none behind it."""
        while self.transfers or self._awaited or self.now <= self.busy_until:
            self._tick(NO_ROOM, self.address, self.issued.cause, facts)
        self.may_fold = False

    def _fetch_stall(self) -> str:
        return (self.buses.fetch_ends >= self.now and self.buses.fetch_wait) or causes.ALIGNMENT

    def _tick(self, room_bytes: int, idle_address: int, idle_cause: str, facts: Facts) -> None:
        """One cycle. If the execute stage has nothing to do in it, it is charged as given."""
        now, queue, buses, awaited = self.now, self.queue, self.buses, self._awaited
        queue.fill(room_bytes)
        transfer = self.transfers[0] if self.transfers and now >= self.busy_until else None

        if self._is_paid:
            self._is_paid = False
        elif awaited:
            self._stall(awaited[0], self._data_stall() if buses.data_ends > now else awaited[1])
        elif transfer:
            is_behind_write = buses.data_ends >= now - 1 and buses.transfer and buses.transfer.is_write
            self._stall(self.address, causes.STORE if is_behind_write else causes.CONTENTION)
        elif now <= self.busy_until:
            self._stall(self.address, self.issued.cause)
        else:
            self._stall(idle_address, idle_cause)

        if buses.fetch_ends == now:
            queue.receive()
        fetch_goes, data_goes = buses.clock(now, queue.offered, transfer, facts)
        if fetch_goes:
            queue.accept()
        if data_goes:
            self.transfers, self.busy_until = self.transfers[1:], now
            is_done = self.issued.is_buffered and self.has_write_buffer
            self._awaited = None if is_done else (self.address, self.issued.cause)
        elif (
            awaited and (last := buses.transfer) and buses.data_ends <= now + (last.is_write and last.port.is_bit_band)
        ):
            # The bus finishes a write to a bit-band alias by itself.
            self._awaited, self.busy_until = None, max(now, self.busy_until)
        self.now = now + 1

    def _data_stall(self) -> str:
        transfer = self.buses.transfer
        assert transfer
        if transfer.parts > 1:
            return causes.UNALIGNED
        return causes.FLASH_DATA if transfer.port.is_flash else causes.MEMORY_WAIT

    def _stall(self, address: int, cause: str) -> None:
        self.charges.append((address, cause, 1))
        self.stall_cycles[self.issued.is_access] += 1
