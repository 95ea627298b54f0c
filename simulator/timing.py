"""The contract between the engine and a timing model.

A model is deterministic: from equal states, the same instruction and the same answers lead to the same questions,
charges and next state. That is what lets the engine remember its work instead of repeating it.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, Protocol

from simulator.boards.schema import Region
from simulator.isa.expression import Expression
from simulator.isa.instruction import Instruction

BUSY = "busy"
"""The cause of a cycle that is no stall."""

SLEEP = "sleep"
"""The engine's own cause: the core waits for an interrupt."""

Charge = tuple[int, str, int]
"""An instruction's address, a cause and cycles. The instruction may be an earlier one that is still in flight."""


class Cache(NamedTuple):
    """A tag store, kept by the engine because it is too large for a state."""

    sets: int
    ways: int
    line_bytes: int
    random: bool = False
    """Replace by a fixed pseudo-random sequence, not the line least recently used."""


class Events(NamedTuple):
    """What the core's profiling counters count."""

    extra_cycles: int = 0
    memory_cycles: int = 0
    folded_instructions: int = 0
    exception_cycles: int = 0


class Facts(Protocol):
    """Questions about the instruction being timed, which only execution can answer."""

    def executes(self) -> bool:
        """Does its condition hold? For a branch: is it taken?"""

    def next_address(self) -> int:
        """Where execution goes on."""

    def placement(self) -> tuple[Region, int]:
        """The region of its access, and the address modulo 4. Only for an instruction that executes."""

    def value(self, expression: Expression) -> int:
        """One of `Pipeline.watches`. Each distinct answer is timed afresh."""

    def lookup(self, cache: int, address: int, fill: bool) -> bool:
        """Does `Pipeline.caches[cache]` hold `address`? A hit renews its line; with `fill`, a miss brings it in."""

    def lookup_data(self, cache: int, offset: int, fill: bool) -> bool:
        """The same, for the address of this instruction's access plus `offset`."""


class Pipeline(Protocol):
    """A timing model. Simulated time is the sum of its charges."""

    caches: Sequence[Cache]
    causes: Mapping[str, str]
    """Each cause of a stall, with its meaning."""

    def save(self) -> Hashable:
        """Everything that later timing depends on, small and with times relative to now."""

    def restore(self, state: Hashable) -> None: ...

    def take(self) -> tuple[list[Charge], Events]:
        """The charges and events since the last call."""

    def watches(self, instruction: Instruction) -> Sequence[Expression]:
        """Every expression that `step` may ask the value of."""

    def worst_cycles(self, instruction: Instruction) -> int:
        """Under the present settings, instructions take at most the sum of these and `worst_cycles_in_flight`."""

    def worst_cycles_in_flight(self) -> int:
        """A bound on what is still to be charged for instructions already stepped."""

    def start(self, address: int, facts: Facts) -> None:
        """Empty the pipeline and arrive at `address` as by a branch that is not charged. Settings stay."""

    def step(self, instruction: Instruction, facts: Facts) -> None:
        """Time the next instruction in program order, skipped ones too."""

    def finish(self, facts: Facts) -> None:
        """Charge what is still in flight, a final branch's refill included. Only `start` may follow."""

    def device_time(self, unit: int) -> tuple[int, Events]:
        """Just after stepping an access to a device: cycles and events from now until it sees that transfer."""

    def configure(self, settings: Mapping[str, int]) -> None:
        """Change settings that firmware controls, such as wait states."""

    def enter_exception(self, handler: int, frame: Region, with_fp: bool, chained: bool, facts: Facts) -> None:
        """Go to `handler` instead of the next instruction, pushing a frame unless tail-`chained`."""

    def preserve_fp(self, address: int, frame: Region, facts: Facts) -> None:
        """Lazy stacking: push the FP registers now, before the first FP instruction of a handler, at `address`."""

    def leave_exception(self, address: int, frame: Region, with_fp: bool, facts: Facts) -> None:
        """The instruction just stepped returned from an exception: pop the frame and go on at `address`."""
