"""A long sum of word products. Every multiplication method is an order in which to feed one."""

from collections import defaultdict
from collections.abc import Mapping

from simulator.firmware.m4.builder import CarryChain, Doubled, Function, Instruction, Number, Value, Word


class Accumulator:
    """Column k of the sum has weight 2^(32k). It is made of some registers and at most one stored word.

    UMAAL takes two words from a column, and gives one back to it and one to the next. So a column with h products
    takes in h + 1 words without touching the flags; schedules are laid out so that none has more.
    """

    def __init__(self, function: Function, scratch: Number) -> None:
        self.function = function
        self.scratch = scratch
        self.stored: dict[int, Word] = {}
        self.finished: Mapping[int, Word] = {}
        """Where to put the columns that no later row will touch, in place of `scratch`."""
        self.registers: defaultdict[int, list[Value]] = defaultdict(list)
        self._chain = CarryChain(function)
        self._chain_column = 0

    def fetch(self, column: int) -> None:
        if column in self.stored:
            value = self.function.load(self.stored.pop(column))
            value.role = "t"
            self.registers[column].append(value)

    def multiply(self, column: int, x: Value, y: Value, fresh: bool = False) -> None:
        """Add x * y. With `fresh`, the column's words are left for its later products to take in."""
        function, words = self.function, self.registers[column]
        comment = function.record(x, y)
        if fresh or not words:
            low, high = Value("t"), Value("t")
            function.emit(Instruction("umull", (low, high), (x, y), comment=comment))
        else:
            low = words.pop(0)
            high = words.pop(0) if words else function.immediate(0)
            function.umaal(low, high, x, y, comment)
        words.insert(0, low)
        self.registers[column + 1].append(high)

    def take(self, column: int) -> Value:
        (value,) = self.registers.pop(column)
        return value

    def retire(self, column: int) -> None:
        self.stored[column] = self.finished.get(column) or self.scratch[column]
        self.function.store(self.take(column), self.stored[column])

    def hold(self, words: Number) -> list[Value]:
        held = [self.function.load(word.half if isinstance(word, Doubled) else word) for word in words]
        for position, (word, value) in enumerate(zip(words, held, strict=True)):
            if isinstance(word, Doubled):
                mnemonic = "adcs" if word.index else "adds"
                held[position] = self.function.compute(mnemonic, value, value, role=word.name, index=word.index)
        for value in held:
            value.long_lived = True
        return held

    def _clear(self, columns: list[int]) -> None:
        """Give each column a zero. Once there is one, UMULL makes two at a time."""
        zeros = [self.function.immediate(0) for _ in range(2 - len(columns) % 2 if columns else 0)]
        while len(zeros) < len(columns):
            zeros += Value("t"), Value("t")
            self.function.emit(Instruction("umull", tuple(zeros[-2:]), (zeros[0], zeros[0]), comment="two zeros"))
        for column, zero in zip(columns, zeros, strict=True):
            self.registers[column].append(zero)

    def sweep(self, column: int, held: list[Value], streamed: Number) -> None:
        """Add held * streamed at `column`. The top len(held) columns stay in registers."""
        for low, word in enumerate(streamed, column):
            self.fetch(low)
            y = self.function.load(word)
            self._clear([low + n for n in range(len(held)) if len(self.registers[low + n]) + (n > 0) == 1])
            for position, x in enumerate(held):
                self.multiply(low + position, x, y)
                if position == 0:
                    self.retire(low)

    def flush(self) -> None:
        """End a row. Where its top meets stored words, the carry waits in the flags for the top of the next row."""
        columns = sorted(self.registers)
        overlap = [column for column in columns if column in self.stored]
        if overlap:
            assert overlap == columns
            assert not self._chain.started or columns[0] == self._chain_column
            self._chain_column = columns[-1] + 1
        for column in overlap:
            self.fetch(column)
        for column in overlap:
            self.registers[column] = [self._chain.step(*self.registers[column])]
        for column in columns:
            self.retire(column)

    def close(self) -> None:
        """Carry what waits in the flags through the remaining columns. The caller knows that the sum fits them."""
        while self._chain.started and self._chain_column in self.stored:
            column = self._chain_column
            self.fetch(column)
            self.registers[column] = [self._chain.step(self.take(column), 0)]
            self.retire(column)
            self._chain_column += 1
        self._chain = CarryChain(self.function)
