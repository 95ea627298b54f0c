"""A timing model that repeats no step.

The C core remembers whole stretches of one block. The same instructions also turn up in other blocks, above all after
an interrupt has cut one short, and in stretches that differ in one answer. This spares the model those.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from simulator.boards.schema import Region
from simulator.isa.expression import Expression
from simulator.isa.instruction import Instruction
from simulator.timing import Charge, Events, Facts, Pipeline

_Asked = tuple[str, tuple[Any, ...]]
"""A method of `Facts`, and its arguments."""


class _State:
    """One for each distinct state of the model, so that it is hashed and compared by identity."""

    __slots__ = ("in_flight", "raw")

    def __init__(self, raw: Hashable) -> None:
        self.raw = raw
        self.in_flight: int | None = None


class _Outcome(NamedTuple):
    charges: list[Charge]
    events: Events
    state: _State


class _Recorder:
    """Facts that first repeat the answers already given, since a lookup must not happen twice."""

    def __init__(self, facts: Facts, path: list[Any], questions: dict[tuple[Any, ...], "_Asked | _Outcome"]) -> None:
        self._facts, self._path, self._questions = facts, path, questions
        self._position = 2  # after the state and the instruction

    def _ask(self, name: str, *arguments: Any) -> Any:
        if self._position == len(self._path):
            self._questions[tuple(self._path)] = name, arguments
            self._path.append(getattr(self._facts, name)(*arguments))
        self._position += 1
        return self._path[self._position - 1]

    def executes(self) -> bool:
        return cast(bool, self._ask("executes"))

    def next_address(self) -> int:
        return cast(int, self._ask("next_address"))

    def placement(self) -> tuple[Region, int]:
        return cast(tuple[Region, int], self._ask("placement"))

    def value(self, expression: Expression) -> int:
        return cast(int, self._ask("value", expression))

    def lookup(self, cache: int, address: int, fill: bool) -> bool:
        return cast(bool, self._ask("lookup", cache, address, fill))

    def lookup_data(self, cache: int, offset: int, fill: bool) -> bool:
        return cast(bool, self._ask("lookup_data", cache, offset, fill))


class RememberingPipeline:
    def __init__(self, model: Pipeline) -> None:
        self._model = model
        self.caches, self.causes = model.caches, model.causes
        self._states: dict[Hashable, _State] = {}
        self._steps: dict[tuple[Any, ...], _Asked | _Outcome] = {}
        """What comes next, by state, instruction and the answers so far."""
        self._seen: set[Instruction] = set()
        self._state: _State | None = None
        """None while only the model knows it."""
        self._in_model: _State | None = None
        self._has_charged = False
        self._charges: list[Charge] = []
        self._events: list[Events] = []

    @property
    def size(self) -> int:
        return len(self._steps) + len(self._states)

    def forget(self) -> None:
        self._states.clear()
        self._steps.clear()
        self._seen.clear()

    def save(self) -> _State:
        if self._state is None:
            raw = self._model.save()
            self._state = self._in_model = self._states.setdefault(raw, _State(raw))
        return self._state

    def restore(self, state: Hashable) -> None:
        self._state = cast(_State, state)

    def take(self) -> tuple[list[Charge], Events]:
        self._collect()
        events = self._events
        taken = self._charges, events[0] if len(events) == 1 else Events(*map(sum, zip(*events, strict=True)))
        self._charges, self._events = [], []
        return taken

    def step(self, instruction: Instruction, facts: Facts) -> None:
        if instruction not in self._seen:  # most are stepped only once, and remembering costs half as much again
            self._seen.add(instruction)
            self._changing().step(instruction, facts)
            return
        self._collect()
        path: list[Any] = [self.save(), instruction]
        found = self._steps.get((path[0], instruction))
        while found is not None and not isinstance(found, _Outcome):
            path.append(getattr(facts, found[0])(*found[1]))
            found = self._steps.get(tuple(path))
        if found is None:
            self._changing().step(instruction, _Recorder(facts, path, self._steps))
            found = self._steps[tuple(path)] = _Outcome(*self._model.take(), self.save())
        self._charges += found.charges
        self._events.append(found.events)
        self._state = found.state

    def _collect(self) -> None:
        if self._has_charged:
            self._has_charged = False
            charges, events = self._model.take()
            self._charges += charges
            self._events.append(events)

    def _current(self) -> Pipeline:
        if self._state is not None and self._state is not self._in_model:
            self._model.restore(self._state.raw)
            self._in_model = self._state
        return self._model

    def _changing(self) -> Pipeline:
        model = self._current()
        self._state = self._in_model = None
        self._has_charged = True
        return model

    # The rest is rare, and goes to the model.

    def watches(self, instruction: Instruction) -> Sequence[Expression]:
        return self._model.watches(instruction)

    def worst_cycles(self, instruction: Instruction) -> int:
        return self._current().worst_cycles(instruction)

    def worst_cycles_in_flight(self) -> int:
        state = self.save()
        if state.in_flight is None:
            state.in_flight = self._current().worst_cycles_in_flight()
        return state.in_flight

    def device_time(self, unit: int) -> tuple[int, Events]:
        return self._current().device_time(unit)

    def start(self, address: int, facts: Facts) -> None:
        self._changing().start(address, facts)

    def finish(self, facts: Facts) -> None:
        self._changing().finish(facts)

    def configure(self, settings: Mapping[str, int]) -> None:
        self._changing().configure(settings)

    def enter_exception(self, handler: int, frame: Region, with_fp: bool, chained: bool, facts: Facts) -> None:
        self._changing().enter_exception(handler, frame, with_fp, chained, facts)

    def preserve_fp(self, address: int, frame: Region, facts: Facts) -> None:
        self._changing().preserve_fp(address, frame, facts)

    def leave_exception(self, address: int, frame: Region, with_fp: bool, facts: Facts) -> None:
        self._changing().leave_exception(address, frame, with_fp, facts)
