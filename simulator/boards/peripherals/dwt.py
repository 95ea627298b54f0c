"""The counters of the Data Watchpoint and Trace unit (Arm DDI 0403, C1.8)."""

from collections.abc import Callable

from simulator.boards.devices import Host
from simulator.boards.peripherals.register import WORD, Register, Registers, merge

_TRCENA = 1 << 24
_FOUR_COMPARATORS = 0x4000_0000
_ADVICE = "it does not count until the firmware sets TRCENA in DEMCR and its enable bit in DWT_CTRL"


class _Counter:
    """Worked out when it is read, from a total that runs on whether or not the counter does."""

    def __init__(self, name: str, enable_bit: int, mask: int, total: Callable[[], int]) -> None:
        self.name = name
        self.enable = 1 << enable_bit
        self.running = False
        self._mask = mask
        self._total = total
        self._offset = 0
        """The value while it is stopped; the value less the total while it runs."""

    def read(self) -> int:
        return self._offset + self._elapsed() & self._mask

    def write(self, value: int, lanes: int = WORD) -> None:
        self._offset = merge(self.read(), value, lanes) - self._elapsed()

    def switch(self, running: bool) -> None:
        if running != self.running:
            value = self.read()
            self.running = running
            self._offset = value - self._elapsed()

    def register(self, read: Callable[[], int] | None = None) -> Register:
        return Register(self.name, read=read or self.read, write=self.write, moves=lambda: self.running, advice=_ADVICE)

    def _elapsed(self) -> int:
        return self._total() if self.running else 0


class Dwt:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._demcr = Register("DEMCR", writable=0x010F_07F1, changed=self._switch)
        self._control = Register("DWT_CTRL", _FOUR_COMPARATORS, 0x007F_1FFF, changed=self._control_changed)
        self._enables = 0
        self._cycles = _Counter("DWT_CYCCNT", 0, WORD, host.now)
        self._events = {
            0xE000_1008: _Counter("DWT_CPICNT", 17, 0xFF, lambda: host.events().extra_cycles),
            0xE000_100C: _Counter("DWT_EXCCNT", 18, 0xFF, lambda: host.events().exception_cycles),
            0xE000_1014: _Counter("DWT_LSUCNT", 20, 0xFF, lambda: host.events().memory_cycles),
            0xE000_1018: _Counter("DWT_FOLDCNT", 21, 0xFF, lambda: host.events().folded_instructions),
        }
        self._ever_counted = False
        self._futile_reads = 0

    def registers(self) -> Registers:
        return {
            0xE000_EDFC: self._demcr,
            0xE000_1000: self._control,
            0xE000_1004: self._cycles.register(self._read_cycles),
            **{address: counter.register() for address, counter in self._events.items()},
        }

    def _control_changed(self, control: int) -> None:
        for counter in self._events.values():
            if control & ~self._enables & counter.enable:  # enabling an event counter clears it (C1.8.9)
                counter.write(0)
        self._enables = control
        self._switch(control)

    def _switch(self, _value: int) -> None:
        for counter in (self._cycles, *self._events.values()):
            counter.switch(bool(self._demcr.value & _TRCENA and self._enables & counter.enable))
        self._ever_counted |= self._cycles.running

    def _read_cycles(self) -> int:
        if not self._ever_counted:
            self._futile_reads += 1
            if self._futile_reads == 2:  # it takes two to time something
                self._host.warn(f"the firmware reads DWT_CYCCNT, but {_ADVICE}")
        return self._cycles.read()
