"""The assembly builder. Generators name values and words; registers and the stack frame are worked out afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

WORD_BITS = 32
ALL_ONES = (1 << WORD_BITS) - 1


@dataclass(eq=False, slots=True)
class Value:
    """What one register holds, from the first instruction that names it to the last."""

    role: str
    index: int = 0
    """Which word of the number `role` it is, where that means something."""
    long_lived: bool = False
    """Such values leave the low registers, which have 16-bit loads and stores, to the others."""


@dataclass(frozen=True, slots=True)
class Word:
    """Word `index` of the number `name`, and where it is kept."""

    name: str
    index: int

    def renamed(self, name: str, index: int) -> "Word":
        return replace(self, name=name, index=index)


@dataclass(frozen=True, slots=True)
class Memory(Word):
    pointer: Value | None
    """None stands for the stack pointer."""
    offset: int


@dataclass(frozen=True, slots=True)
class FpuRegister(Word):
    number: int


@dataclass(frozen=True, slots=True)
class Constant(Word):
    value: int


@dataclass(frozen=True, slots=True)
class Doubled(Word):
    """A word of twice a number, made when a band takes hold of it: in order, with the carry in the flags."""

    half: Word


Number = Sequence[Word]
"""Least significant word first."""


@dataclass(eq=False, slots=True)
class Instruction:
    """Written as `mnemonic outputs, inputs, tail`. An output that already exists is updated in place."""

    mnemonic: str
    outputs: tuple[Value, ...] = ()
    inputs: tuple[Value, ...] = ()
    tail: str = ""
    pointer: Value | None = None
    offset: int = 0
    comment: str = ""
    heading: str = ""

    @property
    def values(self) -> tuple[Value, ...]:
        return (*self.outputs, *self.inputs, self.pointer) if self.pointer else self.outputs + self.inputs


class WordProduct(NamedTuple):
    """`x[i] * y[j]`, computed in the row numbered `row`."""

    row: int
    x: str
    i: int
    y: str
    j: int


def constant(name: str, value: int, words: int) -> list[Constant]:
    return [Constant(name, index, value >> WORD_BITS * index & ALL_ONES) for index in range(words)]


def is_immediate(value: int) -> bool:
    """Whether a data-processing instruction can hold it: a Thumb-2 modified immediate."""
    low, second = value & 0xFF, value & 0xFF00
    if value in (low, low * 0x00010001, second * 0x00010001, low * 0x01010101):
        return True
    return value // (value & -value) < 0x100


class Function:
    """A leaf function under construction, whose arguments are all pointers."""

    def __init__(self, name: str, summary: str) -> None:
        self.name = name
        self.summary = summary
        self.arguments: list[Value] = []
        self.argument_bytes: list[int] = []
        self.declarations: list[str] = []
        self.instructions: list[Instruction] = []
        self.products: list[WordProduct] = []
        self.frame_bytes = 0
        self.released: list[tuple[int, Value]] = []
        self._row = -1
        self._heading = ""

    def argument(self, name: str, words: int, written: bool = False, seldom_used: bool = False) -> list[Memory]:
        """A pointer that is `seldom_used` moves to a high register: smaller code runs faster from slow flash."""
        pointer = Value(f"p{name}", long_lived=seldom_used)
        self.arguments.append(pointer)
        self.argument_bytes.append(4 * words)
        self.declarations.append(f"{'' if written else 'const '}uint32_t {name}[{words}]")
        return [Memory(name, index, pointer, 4 * index) for index in range(words)]

    def local(self, name: str, words: int) -> list[Memory]:
        start = self.frame_bytes
        self.frame_bytes += 4 * words
        return [Memory(name, index, None, start + 4 * index) for index in range(words)]

    def release(self, word: Word) -> None:
        """Give up the register that points at `word`; the pointer comes back from the stack when next needed."""
        if isinstance(word, Memory) and word.pointer:
            self.released.append((len(self.instructions), word.pointer))

    def section(self, heading: str) -> None:
        self._heading = f"{self._heading}\n{heading}".strip()

    def row(self, heading: str) -> None:
        """Start a row of word products."""
        self._row += 1
        self.section(heading)

    def record(self, x: Value, y: Value) -> str:
        first, second = sorted([(x.role, x.index), (y.role, y.index)])
        self.products.append(WordProduct(self._row, *first, *second))
        return f"{x.role}[{x.index}] * {y.role}[{y.index}]"

    def emit(self, instruction: Instruction) -> None:
        instruction.heading, self._heading = self._heading, ""
        self.instructions.append(instruction)

    def compute(self, mnemonic: str, *inputs: Value, tail: str = "", role: str = "t", index: int = 0) -> Value:
        result = Value(role, index)
        self.emit(Instruction(mnemonic, (result,), inputs, tail))
        return result

    def umaal(self, low: Value, high: Value, x: Value, y: Value, comment: str = "") -> None:
        """high:low = x * y + low + high, which cannot overflow and leaves the flags alone."""
        self.emit(Instruction("umaal", (low, high), (x, y), comment=comment))

    def immediate(self, value: int, role: str = "t", index: int = 0) -> Value:
        """Leaves the carry flag alone."""
        if is_immediate(value):
            return self.compute("mov", tail=f"#{value:#x}" if value > 9 else f"#{value}", role=role, index=index)
        if is_immediate(value ^ ALL_ONES):
            return self.compute("mvn", tail=f"#{value ^ ALL_ONES:#x}", role=role, index=index)
        result = self.compute("movw", tail=f"#{value & 0xFFFF:#06x}", role=role, index=index)
        if value >> 16:
            self.emit(Instruction("movt", (result,), tail=f"#{value >> 16:#06x}"))
        return result

    def load(self, word: Word) -> Value:
        if isinstance(word, Constant):
            return self.immediate(word.value, word.name, word.index)
        if isinstance(word, FpuRegister):
            return self.compute("vmov", tail=f"s{word.number}", role=word.name, index=word.index)
        assert isinstance(word, Memory)
        result = Value(word.name, word.index)
        note = f"{word.name}[{word.index}]"
        self.emit(Instruction("ldr", (result,), pointer=word.pointer, offset=word.offset, comment=note))
        return result

    def store(self, value: Value, word: Word) -> None:
        note = f"{word.name}[{word.index}]"
        if isinstance(word, FpuRegister):
            self.emit(Instruction("vmov", inputs=(value,), offset=word.number, comment=note))
        else:
            assert isinstance(word, Memory)
            self.emit(Instruction("str", inputs=(value,), pointer=word.pointer, offset=word.offset, comment=note))


class CarryChain:
    """An addition or subtraction, word by word, whose carry waits in the flags."""

    def __init__(self, function: Function, subtract: bool = False, started: bool = False) -> None:
        self._function = function
        self._mnemonics = ("subs", "sbcs") if subtract else ("adds", "adcs")
        self.started = started

    def step(self, left: Value, right: Value | int) -> Value:
        mnemonic = self._mnemonics[self.started]
        self.started = True
        if isinstance(right, Value):
            return self._function.compute(mnemonic, left, right)
        if is_immediate(right):
            return self._function.compute(mnemonic, left, tail=f"#{right:#x}" if right else "#0")
        return self._function.compute(mnemonic, left, self._function.immediate(right, "m"))
