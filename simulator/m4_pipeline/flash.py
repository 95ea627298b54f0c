"""The flash controller: wait states, line buffers, read-ahead and caches.

Times are cycle numbers. A read is accepted in cycle `now`; its data comes in the next cycle at the earliest.
"""

from collections.abc import Mapping
from typing import NamedTuple

from simulator.boards.schema import DATA_CACHE, INSTRUCTION_CACHE, Flash, FlashCache
from simulator.timing import Cache, Facts

_LAST_DATA_LINE = 2
"""A cache of one line. It lets the engine compare data addresses, which a state must not hold."""
_NO_LINE = -1
_DATA_LINE = -2
"""In a shared line buffer: whichever line the last data read brought."""


class DataRead(NamedTuple):
    """What the engine said about one transfer from flash."""

    is_cached: bool
    repeats_line: bool
    """It is in the line of the transfer before."""


class FlashController:
    def __init__(self, flash: Flash) -> None:
        self._flash = flash
        self._line_mask = -flash.line_bytes
        self._shared = flash.shared_line_buffer
        self.caches = (_shape(flash.instruction_cache), _shape(flash.data_cache), Cache(1, 1, flash.line_bytes))
        self.line = _NO_LINE
        """In the instruction line buffer."""
        self.next_line = _NO_LINE
        """Read ahead, or about to be."""
        self.next_line_ends = 0
        self.array_ends = 0
        """The last cycle of the latest read of the array, read-ahead apart."""

    def configure(self, settings: Mapping[str, int]) -> None:
        flash = self._flash
        self.wait_states = settings["wait_states"]
        if not self.wait_states:
            self.restore(None)
        self._has_buffer = bool(settings["line_buffer"])
        self._prefetches = bool(settings["prefetch"])
        self._code_cache = flash.instruction_cache if settings["instruction_cache"] else None
        self._data_cache = DATA_CACHE if flash.data_cache and settings["data_cache"] else None
        self._code_cycles = self._data_cycles = self.wait_states + 1
        if self._code_cache:
            self._code_cycles += self._code_cache.miss_cycles
            if self._code_cache.holds_data:
                self._data_cache, self._data_cycles = INSTRUCTION_CACHE, self._code_cycles
        if flash.data_cache and self._data_cache == DATA_CACHE:
            self._data_cycles += flash.data_cache.miss_cycles

    def worst_read_cycles(self) -> int:
        """Of one read, which may first have to let another finish."""
        if not self.wait_states:
            return 1
        return max(self._code_cycles, self._data_cycles) * (1 if self._shared and not self._prefetches else 2)

    def save(self, now: int) -> tuple[int, int, int, int] | None:
        if not self.wait_states:
            return None
        # A read that ends now still delays the read-ahead behind it, which `next_line_ends` already says.
        return self.line, self.next_line, max(self.next_line_ends - now, 0), max(self.array_ends - now, 0)

    def restore(self, state: tuple[int, int, int, int] | None) -> None:
        self.line, self.next_line, self.next_line_ends, self.array_ends = state or (_NO_LINE, _NO_LINE, 0, 0)

    def fetch(self, address: int, now: int, facts: Facts) -> int:
        """The cycle in which the word comes."""
        line = address & self._line_mask
        held, self.line = self.line, line
        if self._has_buffer and (line == held or (held == _DATA_LINE and facts.lookup(_LAST_DATA_LINE, line, False))):
            return now + 1
        if self._code_cache and facts.lookup(INSTRUCTION_CACHE, line, True):
            if self.next_line_ends <= now:
                self.next_line = _NO_LINE
            return now + 1
        if line == self.next_line:
            ends = max(now + 1, self.next_line_ends)
            free = max(now, self.next_line_ends, self.array_ends)
        else:
            free = ends = self.array_ends = self._array_free(now) + self._code_cycles
        if self._prefetches:
            self.next_line, self.next_line_ends = line - self._line_mask, free + self._code_cycles
        return ends

    def ask(self, offset: int, facts: Facts) -> DataRead:
        """Look up a transfer of the instruction being stepped, which `read` will time later."""
        repeats_line = self._has_buffer and facts.lookup_data(_LAST_DATA_LINE, offset, True)
        return DataRead(
            self._data_cache is not None and facts.lookup_data(self._data_cache, offset, True), repeats_line
        )

    def read(self, read: DataRead, now: int, facts: Facts) -> int:
        """The cycle in which the data comes."""
        is_buffered = read.repeats_line
        if self._shared:
            held, self.line = self.line, _DATA_LINE
            if held != _DATA_LINE:
                is_buffered = self._has_buffer and held != _NO_LINE and facts.lookup(_LAST_DATA_LINE, held, False)
        if is_buffered or read.is_cached:
            return now + 1
        if self.next_line_ends - self._code_cycles > now:
            # Data goes before a read-ahead that has not begun.
            self.array_ends = max(now, self.array_ends) + self._data_cycles
            self.next_line_ends = self.array_ends + self._code_cycles
        else:
            self.array_ends = self._array_free(now) + self._data_cycles
        return self.array_ends

    def _array_free(self, now: int) -> int:
        return max(now, self.array_ends, self.next_line_ends)


def _shape(cache: FlashCache | None) -> Cache:
    return Cache(cache.sets, cache.ways, cache.line_bytes) if cache else Cache(1, 1, 4)
