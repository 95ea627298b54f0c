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
"""Where instructions and data share a buffer: whichever line the last data read was in."""

FlashState = tuple[int, int, int, int, int] | None


class DataRead(NamedTuple):
    """What the engine said about one read of data."""

    is_cached: bool
    repeats_line: bool
    """It is in the line of the data read before."""


class FlashController:
    def __init__(self, flash: Flash) -> None:
        self._flash = flash
        self.caches = (_shape(flash.instruction_cache), _shape(flash.data_cache), Cache(1, 1, flash.line_bytes))
        self.restore(None)

    def configure(self, settings: Mapping[str, int]) -> None:
        flash = self._flash
        self.wait_states = settings["wait_states"]
        self._has_buffer = bool(settings["line_buffer"])
        self._prefetches = bool(settings["prefetch"])
        self._code_cache = flash.instruction_cache if settings["instruction_cache"] else None
        self._data_cache = flash.data_cache if settings["data_cache"] else None
        self._data_cache_number = DATA_CACHE
        if self._code_cache and self._code_cache.holds_data:
            self._data_cache, self._data_cache_number = self._code_cache, INSTRUCTION_CACHE
        self._code_cycles, self._data_cycles = (
            1 + self.wait_states + (cache.miss_cycles if cache else 0) for cache in (self._code_cache, self._data_cache)
        )
        if not self.wait_states:
            self.restore(None)

    def worst_read_cycles(self) -> int:
        """Of one read, which may first have to let a read-ahead finish."""
        if not self.wait_states:
            return 1
        jump_cycles = sum(cache.jump_cycles for cache in (self._code_cache, self._data_cache) if cache)
        return max(self._code_cycles, self._data_cycles) * (1 + self._prefetches) + jump_cycles

    def save(self, now: int) -> FlashState:
        if not self.wait_states:
            return None
        ends = max(self._next_line_ends - now, 0), max(self._array_ends - now, 0)
        return self._line, self._cache_line, self._next_line, *ends

    def restore(self, state: FlashState) -> None:
        state = state or (_NO_LINE, _NO_LINE, _NO_LINE, 0, 0)
        self._line: int = state[0]
        """In the line buffer."""
        self._cache_line: int = state[1]
        """The line of the instruction cache that was read last."""
        self._next_line: int = state[2]
        """Read ahead, or about to be."""
        self._next_line_ends: int = state[3]
        self._array_ends: int = state[4]
        """The last cycle of the latest read of the array, read-ahead apart."""

    def fetch(self, address: int, now: int, facts: Facts) -> int:
        """The cycle in which the word comes."""
        line = address & -self._flash.line_bytes
        if cache := self._code_cache:
            before, self._cache_line = self._cache_line, address & -cache.line_bytes
            if self._cache_line == before:
                return now + 1
            if self._cache_line != before + cache.line_bytes:
                now += cache.jump_cycles
            if facts.lookup(INSTRUCTION_CACHE, self._cache_line, True):
                self._forget_buffers(now)
                return now + 1

        held, self._line = self._line, line
        if self._has_buffer and (line == held or (held == _DATA_LINE and facts.lookup(_LAST_DATA_LINE, line, False))):
            return now + 1
        if line == self._next_line:
            ends, array_ends = max(now + 1, self._next_line_ends), self._array_free(now)
        else:
            ends = array_ends = self._array_ends = self._array_free(now) + self._code_cycles
        if self._prefetches:
            self._next_line, self._next_line_ends = line + self._flash.line_bytes, array_ends + self._code_cycles
        return ends

    def ask(self, offset: int, facts: Facts) -> DataRead:
        """Look up data of the instruction being stepped, which `read` will time later."""
        cache = self._data_cache
        if cache and not self._flash.shared_line_buffer and not cache.jump_cycles:
            return DataRead(facts.lookup_data(self._data_cache_number, offset, True), False)
        is_cached = cache is not None and facts.lookup_data(self._data_cache_number, offset, True)
        return DataRead(is_cached, bool(cache or self._has_buffer) and facts.lookup_data(_LAST_DATA_LINE, offset, True))

    def read(self, read: DataRead, now: int, facts: Facts) -> int:
        """The cycle in which the data comes."""
        if cache := self._data_cache:
            follows = read.repeats_line
            if cache is self._code_cache:
                follows, self._cache_line = follows and self._cache_line == _DATA_LINE, _DATA_LINE
            now += 0 if follows else cache.jump_cycles
            if read.is_cached:
                return now + 1

        is_buffered = self._has_buffer and read.repeats_line
        if self._flash.shared_line_buffer:
            held, self._line = self._line, _DATA_LINE
            if held != _DATA_LINE:
                is_buffered = self._has_buffer and held != _NO_LINE and facts.lookup(_LAST_DATA_LINE, held, False)
        if is_buffered:
            return now + 1
        if self._next_line_ends - self._code_cycles > now:
            # Data goes before a read-ahead that has not begun.
            self._array_ends = max(now, self._array_ends) + self._data_cycles
            self._next_line_ends = self._array_ends + self._code_cycles
        else:
            self._array_ends = self._array_free(now) + self._data_cycles
        return self._array_ends

    def _forget_buffers(self, now: int) -> None:
        """Code that runs from the cache would otherwise have a state for each line that may have missed last."""
        self._line = _NO_LINE
        if self._next_line_ends <= now:
            self._next_line = _NO_LINE

    def _array_free(self, now: int) -> int:
        return max(now, self._array_ends, self._next_line_ends)


def _shape(cache: FlashCache | None) -> Cache:
    return Cache(cache.sets, cache.ways, cache.line_bytes, cache.replacement == "random") if cache else Cache(1, 1, 4)
