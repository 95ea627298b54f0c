"""The interrupt controller: which exception runs next (Arm DDI 0403, B1.5.4), and its registers (B3.4)."""

from collections.abc import Collection
from functools import partial

from simulator.boards.devices import Host
from simulator.boards.peripherals.description import Chip
from simulator.boards.peripherals.register import Register, Registers
from simulator.boards.peripherals.systick import SysTick

NMI = 2
HARD_FAULT = 3
SV_CALL = 11
PEND_SV = 14
SYSTICK = 15
FIRST_IRQ = 16

_CONFIGURABLE = {4, 5, 6, SV_CALL, 12, PEND_SV, SYSTICK}
_THREAD_PRIORITY = 256
_NO_SOURCE = "no peripheral raises interrupts here: only SysTick and the firmware itself do"


class Nvic:
    def __init__(self, host: Host, chip: Chip, systick: SysTick, vector_table: int) -> None:
        self.vector_table = vector_table
        self.active: list[int] = []
        self.marked_active: set[int] = set()
        """Made active by a write to SHCSR. They hold off others as a running handler does."""
        self.lazy_fp_stacking = True
        self.sleep_on_exit = False
        self.priority_group = 0
        self.waiting: set[int] = set()
        """The exceptions that are pending, enabled or not."""
        self._host = host
        self._systick = systick
        self._irqs = range(FIRST_IRQ, FIRST_IRQ + chip.interrupts)
        self._enabled = set(range(FIRST_IRQ))
        self._priorities = {NMI: -2, HARD_FAULT: -1}
        self._priority_mask = 0xFF << 8 - chip.priority_bits & 0xFF

    def next_event(self) -> int | None:
        return self._systick.next_exception()

    def advance(self, cycle: int) -> None:
        if self._systick.take_exception(cycle):
            self.waiting.add(SYSTICK)

    def set_pending(self, number: int) -> None:
        self.waiting.add(number)

    def pending(self, primask: int = 0, basepri: int = 0, faultmask: int = 0) -> int | None:
        number = self.most_urgent()
        if number is None:
            return None
        limits = [_THREAD_PRIORITY, *(self._priority(each) for each in (*self.active, *self.marked_active))]
        limits += [0] * (primask & 1) + [-1] * (faultmask & 1)
        if basepri & self._priority_mask:
            limits.append(basepri & self._priority_mask)
        return number if self._group(self._priority(number)) < self._group(min(limits)) else None

    def activate(self, number: int) -> None:
        self.waiting.discard(number)
        self.active.append(number)

    def deactivate(self) -> None:
        self.active.pop()

    def most_urgent(self) -> int | None:
        """Of the enabled exceptions that are pending, whether or not it can preempt."""
        return min(self.waiting & self._enabled, key=lambda number: (self._priority(number), number), default=None)

    def registers(self) -> Registers:
        banks = len(self._irqs[::32])
        registers = {
            0xE000_E004: Register("ICTR", banks - 1, writable=0),
            0xE000_EF00: Register("STIR", write=lambda value, _lanes: self._switch(self.waiting, value & 511, True, 1)),
        }
        for bank in range(banks):
            first = 32 * bank
            for name, address, members, on in (
                ("ISER", 0xE000_E100, self._enabled, True),
                ("ICER", 0xE000_E180, self._enabled, False),
                ("ISPR", 0xE000_E200, self.waiting, True),
                ("ICPR", 0xE000_E280, self.waiting, False),
            ):
                registers[address + 4 * bank] = Register(
                    f"NVIC_{name}{bank}",
                    read=partial(_bits, members, first),
                    write=partial(self._switch, members, first, on),
                    advice=_NO_SOURCE,
                )
            active = partial(_bits, self.active, first)
            registers[0xE000_E300 + 4 * bank] = Register(f"NVIC_IABR{bank}", read=active, advice=_NO_SOURCE)
        for index, first in enumerate(self._irqs[::4]):
            registers[0xE000_E400 + 4 * index] = self._priority_register(f"NVIC_IPR{index}", first)
        for index in (1, 2, 3):
            registers[0xE000_ED14 + 4 * index] = self._priority_register(f"SHPR{index}", 4 * index)
        return registers

    def _priority(self, number: int) -> int:
        return self._priorities.get(number, 0)

    def _group(self, priority: int) -> int:
        """Subpriority orders what is pending, but never preempts."""
        return priority if priority < 0 else priority & -2 << self.priority_group

    def _switch(self, members: set[int], first_irq: int, on: bool, bits: int, _lanes: int = 0) -> None:
        chosen = (FIRST_IRQ + first_irq + bit for bit in range(bits.bit_length()) if bits >> bit & 1)
        (members.update if on else members.difference_update)(number for number in chosen if number in self._irqs)
        self._host.reschedule()

    def _priority_register(self, name: str, first: int) -> Register:
        def read() -> int:
            return sum(self._priority(first + index) << 8 * index for index in range(4))

        def write(value: int, lanes: int) -> None:
            for index, number in enumerate(range(first, first + 4)):
                if lanes >> 8 * index & 1 and (number in _CONFIGURABLE or number in self._irqs):
                    self._priorities[number] = value >> 8 * index & self._priority_mask
            self._host.reschedule()

        return Register(name, read=read, write=write)


def _bits(members: Collection[int], first_irq: int) -> int:
    return sum(1 << bit for bit in range(32) if FIRST_IRQ + first_irq + bit in members)
