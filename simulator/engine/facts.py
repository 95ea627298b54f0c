"""The two sources of answers for the timing model: a block's plan, and the registers themselves."""

from collections.abc import Callable, Sequence

from simulator.boards.schema import Region
from simulator.engine._core import Core
from simulator.engine.codes import ASK_CACHE, ASK_NEXT, ASK_PLACE, ASK_STACK, ASK_VALUE, MIXED, Question
from simulator.engine.memory import Memory
from simulator.engine.plan import Plan
from simulator.isa.expression import WORD_MASK, Expression, evaluate
from simulator.isa.instruction import Flow, Instruction

Answers = tuple[tuple[Question, int], ...]


class _Placed:
    def regions(self) -> tuple[Region | None, Region | None, int]:
        raise NotImplementedError

    def placement(self) -> tuple[Region, int]:
        region, _, low_bits = self.regions()
        assert region, "accesses are checked before they are timed"
        return region, low_bits


class PlannedFacts(_Placed):
    """Answers from the open block's slots. They extend the decision tree at `tip`, after replaying `answers`."""

    def __init__(
        self,
        core: Core,
        memory: Memory,
        instructions: Sequence[Instruction],
        plan: Plan,
        tip: int,
        answers: list[int],
        known: Answers,
    ) -> None:
        self.index = 0
        self.tip = tip
        self.asked = 0
        self._core, self._memory, self._instructions, self._plan = core, memory, instructions, plan
        self._replay = answers  # the first is at the end
        self._known = dict(known)

    def _ask(self, question: Question) -> int:
        self.asked += 1
        if self._replay:
            return self._replay.pop()
        answer, self.tip = self._core.ask(self.tip, question)
        return answer

    def _ask_once(self, question: Question) -> int:
        if question not in self._known:
            self._known[question] = self._ask(question)
        return self._known[question]

    def executes(self) -> bool:
        instruction = self._instructions[self.index]
        if instruction.condition is None:
            return True
        if self.index in self._plan.conditions:
            return bool(self._ask_once((ASK_VALUE, self._plan.conditions[self.index], 0, 0, 0)))
        return self._ask_once((ASK_NEXT, 0, 0, 0, 0)) == instruction.target

    def next_address(self) -> int:
        instruction = self._instructions[self.index]
        if instruction.flow is Flow.NEXT or not self.executes():
            return instruction.address + instruction.size
        return self._ask_once((ASK_NEXT, 0, 0, 0, 0)) if instruction.target is None else instruction.target

    def regions(self) -> tuple[Region | None, Region | None, int]:
        base, offset = self._plan.addresses[self.index]
        access = self._instructions[self.index].access
        assert access
        last_offset, mask = offset + access.units * access.unit_bytes - 1 & WORD_MASK, 3 if access.unit_bytes > 1 else 0
        if not base:
            return self._memory.region_at(offset), self._memory.region_at(last_offset), offset & mask
        # One question covers every access off this base, unless they reach into several regions.
        low, high, bits = self._plan.spans[base]
        low_bits, first = divmod(self._ask_once((ASK_PLACE, base, low & WORD_MASK, high & WORD_MASK, bits)), 256)
        last = first
        if first == MIXED:
            first, last = (self._ask_once((ASK_PLACE, base, end, end, 0)) for end in (offset, last_offset))
        regions = self._memory.board.regions
        return regions[first - 1] if first else None, regions[last - 1] if last else None, low_bits + offset & mask

    def placements_used_from(self, index: int) -> Answers:
        last_use = self._plan.last_uses
        return tuple(
            sorted(item for item in self._known.items() if item[0][0] == ASK_PLACE and last_use[item[0][1]] >= index)
        )

    def known_beforehand(self) -> int:
        """How many instructions can be timed before the block runs: up to a probe, a branch, a device or a fault."""
        plan, regions = self._plan, self._memory.board.regions
        known = min(plan.first_probe, len(self._instructions) - (self._instructions[-1].flow is not Flow.NEXT))
        for base, (low, high, _) in plan.spans.items():
            number = self._core.ask(0, (ASK_PLACE, base, low & WORD_MASK, high & WORD_MASK, 0))[0]
            if number in (0, MIXED) or regions[number - 1].kind == "device":
                for self.index in (index for index, address in plan.addresses.items() if address[0] == base):
                    if self.index < known and any(not end or end.kind == "device" for end in self.regions()[:2]):
                        known = self.index
        return known

    def address(self) -> int:
        base, offset = self._plan.addresses[self.index]
        return self._core.ask(0, (ASK_VALUE, base, 0, 0, 0))[0] + offset

    def value(self, expression: Expression) -> int:
        return self._ask_once((ASK_VALUE, self._plan.watched[self.index, expression], 0, 0, 0))

    def lookup(self, cache: int, address: int, fill: bool) -> bool:
        return bool(self._ask((ASK_CACHE, 0, address & WORD_MASK, fill, cache)))

    def lookup_data(self, cache: int, offset: int, fill: bool) -> bool:
        base, start = self._plan.addresses[self.index]
        return bool(self._ask((ASK_CACHE, base, start + offset & WORD_MASK, fill, cache)))

    def note_stack_pointer(self, outright: bool) -> None:
        base, offset = self._plan.stack_pointers[self.index]
        self._ask((ASK_STACK, base, offset, self._instructions[self.index].address, outright))


class LiveFacts(_Placed):
    """Answers read from the registers just before an instruction runs. It shares nothing with the plan."""

    def __init__(self, core: Core, memory: Memory, register: Callable[[int], int]) -> None:
        self._core, self._memory, self._register = core, memory, register
        self.next = 0
        self._executes = True
        self._address = self._size_bytes = self._low_bits = 0
        self._values: dict[Expression, int] = {}

    def observe(self, instruction: Instruction, watches: Sequence[Expression]) -> None:
        self.next = instruction.address + instruction.size
        self._executes = instruction.condition is None or bool(self._evaluate(instruction.condition))
        if self._executes and (access := instruction.access):
            self._address, self._size_bytes = self._evaluate(access.address), access.units * access.unit_bytes
            self._low_bits = self._address % 4 if access.unit_bytes > 1 else 0
        self._values = {expression: self._evaluate(expression) for expression in watches}

    def _evaluate(self, expression: Expression) -> int:
        return evaluate(expression, self._register, self._memory.read_integer)

    def executes(self) -> bool:
        return self._executes

    def next_address(self) -> int:
        return self.next

    def regions(self) -> tuple[Region | None, Region | None, int]:
        last = self._address + self._size_bytes - 1 & WORD_MASK
        return self._memory.region_at(self._address), self._memory.region_at(last), self._low_bits

    def address(self) -> int:
        return self._address

    def value(self, expression: Expression) -> int:
        return self._values[expression]

    def lookup(self, cache: int, address: int, fill: bool) -> bool:
        return self._core.lookup(cache, address & WORD_MASK, fill)

    def lookup_data(self, cache: int, offset: int, fill: bool) -> bool:
        return self.lookup(cache, self._address + offset, fill)
