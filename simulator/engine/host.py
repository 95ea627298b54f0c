"""The engine as devices see it."""

from collections.abc import Mapping

from simulator.boards.peripherals import build_devices
from simulator.engine.driver import Driver
from simulator.engine.idle import IdleWatch
from simulator.engine.timekeeper import pack_events, unpack_events
from simulator.errors import FirmwareError
from simulator.timing import Events

MOST_OUTPUT_BYTES = 16 << 20
_MOST_WARNINGS = 50
_READS_PER_POLL = 4096
"""A device read takes as long as thousands of instructions, so a polling loop is looked at by count, not by time."""
_NOW = (0, Events())


class OutputSeen(Exception):
    """The firmware has printed the text that ends the run."""


class DeviceHost:
    def __init__(self, driver: Driver, seed: int) -> None:
        self._driver, self._core = driver, driver.core
        self._delay = _NOW
        self._reads = 0
        self.output = bytearray()
        self.until_output: bytes | None = None
        self.warnings: dict[str, None] = {}
        self.devices = build_devices(driver.memory.board, self, seed)
        self.idle = IdleWatch(driver.memory, self.devices)
        self._core.callbacks["device"] = self._access

    def _access(self, address: int, size_bytes: int, unit: int, written: int) -> int:
        self._delay = self._driver.device_time(unit)
        try:
            if written >= 0:
                self.devices.write(address, size_bytes, written)
                return 0
            self.idle.note_read(address)
            self._reads += 1
            if self._reads % _READS_PER_POLL == 0:
                self._core.poll = 0
            return self.devices.read(address, size_bytes)
        finally:
            self._delay = _NOW

    def now(self) -> int:
        return self._core.now + self._delay[0]

    def events(self) -> Events:
        return unpack_events(self._core.events + pack_events(self._delay[1]))

    def configure(self, settings: Mapping[str, int]) -> None:
        self._driver.configure(settings)

    def invalidate_cache(self, cache: int) -> None:
        self._core.empty_cache(cache)

    def read_memory(self, address: int, size_bytes: int) -> bytes:
        return self._driver.memory.read(address, size_bytes)

    def write_memory(self, address: int, data: bytes) -> None:
        self._driver.memory.write(address, data)

    def print(self, data: bytes) -> None:
        if len(self.output) + len(data) > MOST_OUTPUT_BYTES:
            raise FirmwareError(f"the firmware has printed more than the limit of {MOST_OUTPUT_BYTES >> 20} MB")
        self.output += data
        self.idle.note_progress()
        if self.until_output and self.until_output in self.output[-len(data) - len(self.until_output) :]:
            raise OutputSeen

    def warn(self, message: str) -> None:
        self.warnings[message if len(self.warnings) < _MOST_WARNINGS else "more warnings are left out"] = None

    def reschedule(self) -> None:
        self._core.deadline = 0
