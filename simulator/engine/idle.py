"""Recognises firmware that goes round a loop for good, from samples of its state."""

from collections.abc import Hashable

from simulator.boards.devices import Devices
from simulator.engine.memory import Memory

PATIENCE_SECONDS = 2
_PATIENCE_READS = 200_000
"""While a timer runs, a handler may yet end the loop. We wait for this much simulated time, or this many polls."""
_MOST_SAMPLES = 256


class IdleWatch:
    def __init__(self, memory: Memory, devices: Devices) -> None:
        self._memory, self._devices = memory, devices
        self._digests: dict[Hashable, int | None] = {}
        self._reads: dict[int, int] = {}
        self._since_cycle = self._hopeless_reads = 0
        self._repeating_in_thread = False
        self.polled: str | None = None
        """Why the device register that the loop reads will never change."""

    def note_read(self, address: int) -> None:
        if address in self._reads or len(self._reads) < _MOST_SAMPLES:
            self._reads[address] = self._reads.get(address, 0) + 1

    def note_progress(self) -> None:
        self._digests.clear()

    def is_stuck(self, now: int, registers: Hashable, *, has_timer: bool, in_handler: bool, patient: bool) -> bool:
        """Without a timer this is certain: registers and RAM have come round to the same values."""
        if has_timer and in_handler and self._repeating_in_thread:
            return False
        reads, self._reads = self._reads, {}
        reasons = {address: self._devices.describe_stuck(address) for address in sorted(reads, key=lambda a: -reads[a])}
        self.polled = next(iter(reasons.values()), None)
        repeats = registers in self._digests and all(reasons.values())
        self._repeating_in_thread = repeats and not in_handler
        if not repeats:
            if len(self._digests) == _MOST_SAMPLES or not all(reasons.values()):
                self._digests.clear()
            self._digests[registers] = None
            self._since_cycle, self._hopeless_reads = now, 0
            return False
        self._hopeless_reads += sum(reads.values())
        if has_timer:
            waited = now - self._since_cycle > PATIENCE_SECONDS * self._memory.board.clock_hz
            return not patient and (waited or self._hopeless_reads > _PATIENCE_READS)
        before, self._digests[registers] = self._digests[registers], self._memory.ram_digest()
        return before == self._digests[registers]
