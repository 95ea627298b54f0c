"""The System Control Block (Arm DDI 0403, B3.2), with the Cortex-M4's values (Arm DDI 0439D, 4.2 and 7.3)."""

from simulator.boards.devices import Host
from simulator.boards.peripherals.nvic import FIRST_IRQ, NMI, PEND_SV, SV_CALL, SYSTICK, Nvic
from simulator.boards.peripherals.register import Register, Registers, merge
from simulator.errors import FirmwareError

_SET_PENDING = {NMI: 31, PEND_SV: 28, SYSTICK: 26}
_CLEAR_PENDING = {PEND_SV: 27, SYSTICK: 25}
"""Bits of ICSR."""
_ACTIVE = {SV_CALL: 7, PEND_SV: 10, SYSTICK: 11}
_SV_CALL_PENDED = 15
"""Bits of SHCSR."""
_VECTKEY = 0x05FA
_RESET_REQUESTS = 0b101
_TRAPS = {"UNALIGN_TRP": 3, "DIV_0_TRP": 4}


def scb_registers(host: Host, nvic: Nvic) -> Registers:
    block = _Block(host, nvic)
    return {
        0xE000_E008: Register("ACTLR", writable=0x307, changed=block.actlr_changed),
        0xE000_ED00: Register("CPUID", 0x410F_C241, writable=0),
        0xE000_ED04: Register(
            "ICSR", read=block.read_icsr, write=block.write_icsr, moves=lambda: nvic.next_event() is not None
        ),
        0xE000_ED08: Register("VTOR", read=lambda: nvic.vector_table, write=block.write_vtor),
        0xE000_ED0C: Register("AIRCR", read=lambda: 0xFA05_0000 | nvic.priority_group << 8, write=block.write_aircr),
        0xE000_ED10: Register("SCR", writable=0x16, changed=block.scr_changed),
        0xE000_ED14: Register("CCR", 0x200, writable=0x31B, changed=block.ccr_changed),
        0xE000_ED24: Register("SHCSR", read=block.read_shcsr, write=block.write_shcsr),
        # A fault ends the run, so the status registers never have one to show.
        0xE000_ED28: Register("CFSR", writable=0),
        0xE000_ED2C: Register("HFSR", writable=0),
        0xE000_ED30: Register("DFSR", writable=0),
        0xE000_ED88: Register("CPACR", writable=0x00F0_0000),
        0xE000_EDF0: Register("DHCSR", writable=0),
        0xE000_EF34: Register("FPCCR", 0xC000_0000, writable=0xC000_017B, changed=block.fpccr_changed),
        0xE000_EF40: Register("MVFR0", 0x1011_0021, writable=0),
        0xE000_EF44: Register("MVFR1", 0x1100_0011, writable=0),
    }


class _Block:
    def __init__(self, host: Host, nvic: Nvic) -> None:
        self._host = host
        self._nvic = nvic
        self._fault_enables = 0
        self._traps_named: set[str] = set()

    def actlr_changed(self, value: int) -> None:
        self._host.configure({"write_buffer": ~value >> 1 & 1, "folding": ~value >> 2 & 1})

    def read_icsr(self) -> int:
        nvic = self._nvic
        self._catch_up()
        return (
            (nvic.active[-1] if nvic.active else 0)
            | (len(nvic.active) <= 1) << 11
            | (nvic.most_urgent() or 0) << 12
            | any(number >= FIRST_IRQ for number in nvic.waiting) << 22
            | sum(1 << bit for number, bit in _SET_PENDING.items() if number in nvic.waiting)
        )

    def write_icsr(self, value: int, _lanes: int) -> None:
        self._catch_up()
        self._nvic.waiting.difference_update(number for number, bit in _CLEAR_PENDING.items() if value >> bit & 1)
        self._nvic.waiting.update(number for number, bit in _SET_PENDING.items() if value >> bit & 1)
        self._host.reschedule()

    def write_vtor(self, value: int, lanes: int) -> None:
        self._nvic.vector_table = merge(self._nvic.vector_table, value, lanes) & ~0x7F

    def write_aircr(self, value: int, _lanes: int) -> None:
        if value >> 16 != _VECTKEY:
            return
        if value & _RESET_REQUESTS:
            raise FirmwareError("the firmware asked for a reset through AIRCR, which is not simulated")
        self._nvic.priority_group = value >> 8 & 7
        self._host.reschedule()

    def scr_changed(self, value: int) -> None:
        self._nvic.sleep_on_exit = bool(value & 2)

    def ccr_changed(self, value: int) -> None:
        for name, bit in _TRAPS.items():
            if value >> bit & 1 and name not in self._traps_named:
                self._traps_named.add(name)
                self._host.warn(f"the firmware set {name} in CCR, but that trap is not modelled")

    def read_shcsr(self) -> int:
        numbers = {*self._nvic.active, *self._nvic.marked_active}
        active = sum(1 << bit for number, bit in _ACTIVE.items() if number in numbers)
        return self._fault_enables | active | (SV_CALL in self._nvic.waiting) << _SV_CALL_PENDED

    def write_shcsr(self, value: int, lanes: int) -> None:
        self._fault_enables = merge(self._fault_enables, value, lanes & 0x7_0000)
        bits = merge(self.read_shcsr(), value, lanes)
        marked = {number for number, bit in _ACTIVE.items() if bits >> bit & 1}
        self._nvic.marked_active = marked.difference(self._nvic.active)
        if lanes >> _SV_CALL_PENDED & 1:
            (self._nvic.waiting.add if value >> _SV_CALL_PENDED & 1 else self._nvic.waiting.discard)(SV_CALL)
        self._host.reschedule()

    def fpccr_changed(self, value: int) -> None:
        self._nvic.lazy_fp_stacking = bool(value >> 30 & 1)

    def _catch_up(self) -> None:
        due = self._nvic.next_event()
        if due is not None and due <= (now := self._host.now()):
            self._nvic.advance(now)
            self._host.reschedule()
