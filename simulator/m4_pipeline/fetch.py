"""The fetch unit: a queue of three words, filled one aligned word at a time."""

from typing import Any

ROOM_BYTES = 8
"""The queue asks for a word while those that it has, or has asked for, reach no further than this past its head."""
ROOM_BEHIND_BRANCH_BYTES = 4
"""The same while the branch that emptied it is still in the pipeline."""

DEAD, LIVE, SPECULATIVE = range(3)
"""What becomes of a word: dropped, queued, or kept aside until a conditional branch has been decided."""


class FetchQueue:
    def __init__(self) -> None:
        self.restore((0, 0, 0, None, DEAD, DEAD))

    def save(self) -> tuple[Any, ...]:
        return self.head, self.arrived, self.requested, self.offered, self._offered_fate, self._coming_fate

    def restore(self, state: tuple[Any, ...]) -> None:
        self.head: int = state[0]
        """The address of the next instruction to execute."""
        self.arrived: int = state[1]
        """The end of the words in the queue."""
        self.requested: int = state[2]
        """The end of the words asked for."""
        self.offered: int | None = state[3]
        """The address that waits for the bus."""
        self._offered_fate: int = state[4]
        self._coming_fate: int = state[5]
        self._speculated = self._has_speculative_word = False

    def fill(self, room_bytes: int) -> None:
        if self.offered is None and self.requested - self.head <= room_bytes:
            self.offered, self._offered_fate = self.requested, LIVE
            self.requested += 4

    def speculate(self, target: int, is_taken: bool) -> None:
        """Ask for the one word at the target of an undecided branch. If it is offered already, it serves either way."""
        if not self._speculated and (self.offered is None or (is_taken and self.offered == target & ~3)):
            self.offered, self._offered_fate, self._speculated = target & ~3, SPECULATIVE, True

    def redirect(self, target: int) -> None:
        """Empty the queue. What is already on its way from `target` is kept."""
        self.head = target
        self.arrived = self.requested = target & ~3
        if self._speculated:
            self.requested += 4
            self.arrived += 4 * self._has_speculative_word
            self._offered_fate = LIVE if self._offered_fate == SPECULATIVE else DEAD
            self._coming_fate = LIVE if self._coming_fate == SPECULATIVE else DEAD
            self._speculated = self._has_speculative_word = False
            return
        self._coming_fate = self._offered_fate = DEAD
        if self.offered == self.requested:
            self._offered_fate = LIVE
            self.requested += 4

    def drop_speculation(self) -> None:
        self._speculated = self._has_speculative_word = False
        if self._offered_fate == SPECULATIVE:
            self._offered_fate = DEAD
        if self._coming_fate == SPECULATIVE:
            self._coming_fate = DEAD

    def receive(self) -> None:
        """A data phase ends."""
        if self._coming_fate == LIVE:
            self.arrived += 4
        elif self._coming_fate == SPECULATIVE:
            self._has_speculative_word = True
        self._coming_fate = DEAD

    def accept(self) -> None:
        """The bus takes the offered address."""
        self.offered, self._coming_fate, self._offered_fate = None, self._offered_fate, DEAD
