"""Records chosen instructions of a run one by one."""

from simulator.engine.protocol import Step, Tracing


class Recorder:
    def __init__(self, tracing: Tracing | None) -> None:
        self._tracing = tracing or Tracing(limit=0)
        self._arrivals_due = 0 if self._tracing.start is None else self._tracing.arrivals_skipped + 1
        self.steps: list[Step] = []

    @property
    def _has_room(self) -> bool:
        return len(self.steps) < self._tracing.limit

    @property
    def halts(self) -> frozenset[int | None]:
        """The addresses that it must see."""
        if not self._has_room:
            return frozenset()
        return frozenset({self._tracing.start}) if self._arrivals_due else self._tracing.only

    @property
    def sees_everything(self) -> bool:
        return self._has_room and not self._arrivals_due and not self._tracing.only

    def wants(self, address: int) -> bool:
        """To be asked once for each instruction that is stepped."""
        if self._arrivals_due and address == self._tracing.start:
            self._arrivals_due -= 1
        return self.sees_everything or (not self._arrivals_due and address in self.halts)
