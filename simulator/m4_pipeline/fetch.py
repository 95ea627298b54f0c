"""The fetch unit: a queue of three words, filled one aligned word at a time."""

from typing import Any

ROOM_BYTES = 8
"""The queue asks for a word while those that it has, or has asked for, reach no further than this past its head."""
ROOM_BEHIND_BRANCH_BYTES = 4
"""The same while the branch that emptied it is still in the pipeline."""
NO_ROOM = -8

_DEAD, _LIVE, _SPECULATIVE = range(3)
"""What becomes of a word: dropped, queued, or kept aside until a conditional branch has been decided."""


class FetchQueue:
    def __init__(self) -> None:
        self.restore()

    def save(self) -> tuple[Any, ...]:
        return self.head, self.arrived, self._requested, self.offered, self._offered_fate, self._coming_fate

    def restore(self, state: tuple[Any, ...] = (0, 0, 0, None, _DEAD, _DEAD)) -> None:
        self.head: int = state[0]
        """The address of the next instruction to execute."""
        self.arrived: int = state[1]
        """The end of the words in the queue."""
        self._requested: int = state[2]
        """The end of the words asked for."""
        self.offered: int | None = state[3]
        """The address that waits for the bus."""
        self._offered_fate: int = state[4]
        self._coming_fate: int = state[5]
        """Of the word in its data phase."""
        # These two last only within a step.
        self._has_speculated = self._has_speculative_word = False

    def fill(self, room_bytes: int) -> None:
        if self.offered is None and self._requested - self.head <= room_bytes:
            self.offered, self._offered_fate = self._requested, _LIVE
            self._requested += 4

    def accept(self) -> None:
        """The bus takes the offered address."""
        self.offered, self._coming_fate, self._offered_fate = None, self._offered_fate, _DEAD

    def receive(self) -> None:
        """A data phase ends."""
        if self._coming_fate == _LIVE:
            self.arrived += 4
        elif self._coming_fate == _SPECULATIVE:
            self._has_speculative_word = True
        self._coming_fate = _DEAD

    def speculate(self, target: int) -> None:
        """Ask for the one word at the target of an undecided branch, if the bus is not taken by another address."""
        if not self._has_speculated and self.offered in (None, target & ~3):
            self.offered, self._offered_fate, self._has_speculated = target & ~3, _SPECULATIVE, True

    def drop_speculation(self) -> None:
        self._has_speculated = self._has_speculative_word = False
        if self._offered_fate == _SPECULATIVE:
            self._keep_offered_if_next()
        if self._coming_fate == _SPECULATIVE:
            self._coming_fate = _DEAD

    def drop_coming_word(self) -> None:
        """It will be asked for again."""
        if self._coming_fate == _LIVE:
            self._coming_fate = _DEAD
            self._requested -= 4

    def redirect(self, target: int) -> None:
        """Empty the queue. A request for `target` that has been speculated, or is still offered, stands."""
        self.head = target
        self.arrived = self._requested = target & ~3
        if self._has_speculated:
            self._requested += 4
            self.arrived += 4 * self._has_speculative_word
            self._offered_fate = _LIVE if self._offered_fate == _SPECULATIVE else _DEAD
            self._coming_fate = _LIVE if self._coming_fate == _SPECULATIVE else _DEAD
            self._has_speculated = self._has_speculative_word = False
            return
        self._coming_fate = _DEAD
        self._keep_offered_if_next()

    def _keep_offered_if_next(self) -> None:
        self._offered_fate = _DEAD
        if self.offered == self._requested:
            self._offered_fate = _LIVE
            self._requested += 4
