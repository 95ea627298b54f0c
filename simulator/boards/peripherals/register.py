"""One word of a device."""

from collections.abc import Callable

WORD = 0xFFFF_FFFF


def merge(old: int, new: int, mask: int) -> int:
    return old & ~mask | new & mask


class Register:
    """Holds what is written to its `writable` bits, unless given functions to read and write with."""

    def __init__(
        self,
        name: str,
        reset: int = 0,
        writable: int = WORD,
        *,
        read: Callable[[], int] | None = None,
        write: Callable[[int, int], None] | None = None,
        changed: Callable[[int], None] | None = None,
        moves: Callable[[], bool] | None = None,
        advice: str = "",
    ) -> None:
        """`changed` hears the value held after each write. `moves` tells whether time alone may change what it reads;
        `advice` is for firmware that waits on it when it cannot."""
        self.name = name
        self.value = reset
        self.advice = advice
        self._writable = writable
        self._read = read
        self._write = write
        self._changed = changed
        self._moves = moves

    def read(self) -> int:
        return self._read() if self._read else self.value

    def write(self, value: int, lanes: int) -> None:
        """`lanes` has the bits of the bytes that the access covers; `value` is zero outside them."""
        if self._write:
            self._write(value, lanes)
            return
        self.value = merge(self.value, value, lanes & self._writable)
        if self._changed:
            self._changed(self.value)

    def moves(self) -> bool:
        return self._moves is not None and self._moves()


Registers = dict[int, Register]
"""By address."""
