"""The contract between the engine and everything memory-mapped that is not memory."""

from collections.abc import Mapping
from typing import Protocol

from simulator.timing import Events


class Host(Protocol):
    """What the engine offers to devices."""

    def now(self) -> int:
        """Cycles since reset. During an access, the cycle in which the device sees it."""

    def events(self) -> Events:
        """Profiling events since reset, modulo 256, at the same moment."""

    def configure(self, settings: Mapping[str, int]) -> None:
        """Pass settings to the timing model."""

    def invalidate_cache(self, cache: int) -> None: ...

    def read_memory(self, address: int, size_bytes: int) -> bytes: ...

    def write_memory(self, address: int, data: bytes) -> None: ...

    def print(self, data: bytes) -> None: ...

    def warn(self, message: str) -> None: ...

    def reschedule(self) -> None:
        """The answer of `Interrupts.next_event` or `Interrupts.pending` may have changed."""


class Interrupts(Protocol):
    """The interrupt controller. Exceptions go by their architectural numbers: SVCall is 11, SysTick 15, IRQ 0 is 16."""

    vector_table: int
    active: list[int]
    """Exceptions being handled, the running one last."""
    lazy_fp_stacking: bool
    sleep_on_exit: bool

    def next_event(self) -> int | None:
        """The cycle at which a timer next makes an exception pending, if one will."""

    def advance(self, cycle: int) -> None:
        """Make pending what timers have raised by then."""

    def set_pending(self, number: int) -> None: ...

    def pending(self, primask: int = 0, basepri: int = 0, faultmask: int = 0) -> int | None:
        """The enabled, pending exception that preempts what runs now under these masks."""

    def activate(self, number: int) -> None: ...

    def deactivate(self) -> None:
        """The running handler has returned."""


class Devices(Protocol):
    """Serves every region of kind "device". A fault is a FirmwareError, to which the engine adds the place."""

    interrupts: Interrupts

    def read(self, address: int, size_bytes: int) -> int: ...

    def write(self, address: int, size_bytes: int, value: int) -> None: ...

    def describe_stuck(self, address: int) -> str | None:
        """Why waiting on this register is hopeless; None if time alone may change what it reads."""
