"""Additions and subtractions. The flags carry one chain; UMAAL by one carries the others in the same pass."""

from collections.abc import Sequence

from simulator.firmware.m4.bands import split
from simulator.firmware.m4.builder import CarryChain, Constant, Function, Number, Value, Word

# Words loaded in one run. Each further word saves part of a cycle and costs two registers, which must be saved.
RUN_WORDS = 2


class ProductChain:
    """Adds factor * something, word by word, with its carry in a register."""

    def __init__(self, function: Function, factor: Value) -> None:
        self._function = function
        self._factor = factor
        self._carry: Value | None = None
        self._constant: tuple[int, Value] | None = None

    def step(self, total: Value, addend: Value | Constant) -> Value:
        """Updates `total` in place."""
        if isinstance(addend, Constant):
            # The low words of a prime like SIKE's are all the same, and are set up once.
            if self._constant is None or self._constant[0] != addend.value:
                self._constant = addend.value, self._function.load(addend)
            addend = self._constant[1]
        self._carry = self._carry or self._function.immediate(0, "carry")
        self._function.umaal(total, self._carry, addend, self._factor)
        return total


def _load(function: Function, run: range, *numbers: Number) -> list[list[Value]]:
    return [[function.load(number[index]) for number in numbers] for index in run]


def _store(function: Function, run: range, values: list[Value], number: Number) -> None:
    for index, value in zip(run, values, strict=True):
        function.store(value, number[index])


def _operand(function: Function, word: Word) -> Value | int:
    return word.value if isinstance(word, Constant) else function.load(word)


def combine(
    function: Function, result: Number, a: Number, b: Number, subtract: bool = False, run_words: int = RUN_WORDS
) -> None:
    """result = a + b or a - b, leaving the carry in the flags. A short b counts as padded with zeros."""
    chain = CarryChain(function, subtract)
    for run in split(len(result), run_words):
        pairs = [(function.load(a[index]), _operand(function, b[index]) if index < len(b) else 0) for index in run]
        _store(function, run, [chain.step(x, y) for x, y in pairs], result)


def subtract_offset(
    function: Function,
    difference: Number,
    a: Number,
    b: Number,
    offset: Sequence[Constant],
    total: Number = (),
    run_words: int = RUN_WORDS,
) -> None:
    """difference = a - b + offset and, if it is given, total = a + b from the same loads."""
    one = function.immediate(1, "one")
    borrows, offsets, sums = (
        CarryChain(function, subtract=True),
        ProductChain(function, one),
        ProductChain(function, one),
    )
    for run in split(len(difference), run_words):
        for index, (x, y) in zip(run, _load(function, run, a, b), strict=True):
            word = borrows.step(x, y)
            if total:
                function.store(sums.step(x, y), total[index])
            function.store(offsets.step(word, offset[index]), difference[index])


def add_if_borrowed(function: Function, result: Number, addend: Sequence[Constant], run_words: int = RUN_WORDS) -> None:
    """result += addend if the subtraction before this borrowed. The same instructions run either way."""
    function.section("add the modulus, times the borrow")
    zero = function.immediate(0)
    borrow = function.compute("and", function.compute("sbc", zero, zero), tail="#1", role="borrow")
    chain = ProductChain(function, borrow)
    for run in split(len(result), 2 * run_words):
        words = [x for (x,) in _load(function, run, result)]
        _store(function, run, [chain.step(x, addend[index]) for index, x in zip(run, words, strict=True)], result)


def add_modular(function: Function, result: Number, a: Number, b: Number, modulus: Sequence[Constant]) -> None:
    """a + b - modulus in one pass, then the modulus back if that is negative (eprint 2020/410, section 4.4)."""
    function.section("add, and subtract the modulus")
    sums, borrows = ProductChain(function, function.immediate(1, "one")), CarryChain(function, subtract=True)
    for run in split(len(result), RUN_WORDS):
        for index, (x, y) in zip(run, _load(function, run, a, b), strict=True):
            function.store(borrows.step(sums.step(x, y), modulus[index].value), result[index])
    add_if_borrowed(function, result, modulus)


def subtract_modular(function: Function, result: Number, a: Number, b: Number, modulus: Sequence[Constant]) -> None:
    """With a modulus shorter than the result, it is the modulus times a power of 2^32: it goes to the top words."""
    function.section("subtract")
    combine(function, result, a, b, subtract=True)
    add_if_borrowed(function, result[-len(modulus) :], modulus)
