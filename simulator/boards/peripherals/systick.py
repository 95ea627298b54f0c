"""The system timer (Arm DDI 0403, B3.3). It is never ticked: its state is brought up to date when someone looks."""

from collections.abc import Callable

from simulator.boards.devices import Host
from simulator.boards.peripherals.description import Chip
from simulator.boards.peripherals.register import Register, Registers, merge

_ENABLE = 1
_TICKINT = 2
_CLKSOURCE = 4
_COUNTFLAG = 1 << 16
_ADVICE = "SysTick is stopped: it needs a reload value, and ENABLE in SYST_CSR"


class SysTick:
    def __init__(self, host: Host, chip: Chip) -> None:
        self._host = host
        self._chip = chip
        self._always_set = 0 if chip.systick_divider else _CLKSOURCE
        self._control = self._always_set
        self._reload = 0
        self._cycle = 0
        """The time at which `_value` and `_counted_to_zero` hold."""
        self._value = 0
        self._counted_to_zero = False
        self._raised_at: int | None = None
        """When it raised an exception that the interrupt controller has not taken over yet."""

    def registers(self) -> Registers:
        def register(name: str, read: Callable[[], int], write: Callable[[int, int], None]) -> Register:
            return Register(name, read=read, write=write, moves=self._moves, advice=_ADVICE)

        return {
            0xE000_E010: register("SYST_CSR", self._read_control, self._write_control),
            0xE000_E014: Register("SYST_RVR", read=lambda: self._reload, write=self._write_reload),
            0xE000_E018: register("SYST_CVR", self._read_value, self._write_value),
            0xE000_E01C: Register("SYST_CALIB", self._chip.systick_calibration, writable=0),
        }

    def next_exception(self) -> int | None:
        if self._raised_at is not None:
            return self._raised_at
        return self._next_zero() if self._control & _TICKINT else None

    def take_exception(self, cycle: int) -> bool:
        """Has it raised its exception by `cycle`? Each is reported once."""
        due = self.next_exception()
        if due is None or due > cycle:
            return False
        self._catch_up(cycle)
        self._raised_at = None
        return True

    def _divider(self) -> int:
        return 1 if self._control & _CLKSOURCE else self._chip.systick_divider or 1

    def _next_zero(self) -> int | None:
        """The cycle in which it next counts from 1 to 0. From 0, the reload takes a tick of its own."""
        if not self._control & _ENABLE or not (self._value or self._reload):
            return None
        divider = self._divider()
        return (self._cycle // divider + (self._value or self._reload + 1)) * divider

    def _catch_up(self, cycle: int) -> None:
        if cycle <= self._cycle:
            return
        zero = self._next_zero()
        if zero is not None:
            ticks = cycle // self._divider() - self._cycle // self._divider()
            self._value = self._value - ticks if ticks <= self._value else (self._value - ticks) % (self._reload + 1)
            if zero <= cycle:
                self._counted_to_zero = True
                if self._control & _TICKINT and self._raised_at is None:
                    self._raised_at = zero
        self._cycle = cycle

    def _moves(self) -> bool:
        return self._next_zero() is not None

    def _read_control(self) -> int:
        self._catch_up(self._host.now())
        flag, self._counted_to_zero = self._counted_to_zero, False
        return self._control | _COUNTFLAG * flag

    def _read_value(self) -> int:
        self._catch_up(self._host.now())
        return self._value

    def _write_control(self, value: int, lanes: int) -> None:
        self._catch_up(self._host.now())
        self._control = merge(self._control, value, lanes & (_ENABLE | _TICKINT | _CLKSOURCE)) | self._always_set
        self._host.reschedule()

    def _write_reload(self, value: int, lanes: int) -> None:
        self._catch_up(self._host.now())
        self._reload = merge(self._reload, value, lanes & 0xFF_FFFF)
        self._host.reschedule()

    def _write_value(self, _value: int, _lanes: int) -> None:
        self._catch_up(self._host.now())
        self._value, self._counted_to_zero = 0, False
        self._host.reschedule()
