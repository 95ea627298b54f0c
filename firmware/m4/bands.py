"""Products in bands: a few words of one operand stay in registers while the other streams past, one word at a time.

A band of width w needs 2w + 2 registers where operand caching needs 3w + 1, so it can be five or six words wide.
"""

from collections.abc import Mapping
from itertools import pairwise

from simulator.firmware.m4.accumulator import Accumulator
from simulator.firmware.m4.builder import CarryChain, Number, Value, Word


def span(words: Number) -> str:
    first, last = words[0], words[-1]
    return f"{first.name}[{first.index}..{last.index}]" if len(words) > 1 else f"{first.name}[{first.index}]"


def split(count: int, width: int, even: bool = True) -> list[range]:
    """As few ranges of at most `width` as cover `count`, the widest first."""
    parts = -(-count // width)
    edges = [-(-count * part // parts) if even else min(part * width, count) for part in range(parts + 1)]
    return [range(start, stop) for start, stop in pairwise(edges)]


def _below(result: Mapping[int, Word], limit: int) -> dict[int, Word]:
    return {column: word for column, word in result.items() if column < limit}


def multiply_straight(total: Accumulator, x: Number, y: Number, rows: list[range], result: Mapping[int, Word]) -> None:
    """Add x * y, each band holding the words of x that an entry of `rows` names."""
    for row in rows:
        held = x[row.start : row.stop]
        total.function.row(f"{span(held)} * {span(y)}")
        total.finished = result if row is rows[-1] else _below(result, row.stop)
        total.sweep(row.start, total.hold(held), y)
        total.flush()
    total.close()


def multiply_bent(total: Accumulator, x: Number, y: Number, rows: list[range], result: Mapping[int, Word]) -> None:
    """The same with bands that turn halfway, as the rows of operand caching do. A narrow band is then short too."""
    for row in reversed(rows):
        held, turn = x[row.start : row.stop], len(y) - row.start
        total.function.row(f"{span(held)} * {span(y[:turn])}")
        total.finished = result if row is rows[0] else {}
        total.sweep(row.start, total.hold(held), y[:turn])
        if rest := x[row.stop :]:
            held = y[turn - len(row) : turn]
            total.function.section(f"{span(held)} * {span(rest)}")
            total.sweep(len(y), total.hold(held), rest)
        total.flush()
    total.close()


def square(
    total: Accumulator, a: Number, part: range, width: int, result: Mapping[int, Word], doubled: Number = ()
) -> None:
    """Add the square of the words of `a` in `part`, as the products a[j]^2 and d[i] * a[j] for i < j, where d = 2a.

    d[0..j-1] lacks the top bit of a[j-1]; that bit times a[j] is added with a mask, so `a` may fill its words.
    The doubling's carry stays in the flags from one part to the next. d is also stored in `doubled`, if given.
    """
    function = total.function
    chain = CarryChain(function, started=part.start > 0)

    def double(word: Value) -> Value:
        twice = chain.step(word, word)
        twice.role, twice.index, twice.long_lived = "d", word.index, True
        if doubled:
            function.store(twice, doubled[word.index])
        return twice

    for start in part[::width]:
        stop = min(start + width, part.stop)
        function.row(f"{span(a[start:stop])}: squares, and doubled products with {span(a[start : part.stop])}")
        total.finished = result if stop == part.stop else _below(result, 2 * stop)
        held: list[Value] = []
        previous = None
        for j in range(start, part.stop):
            total.fetch(start + j)
            y = function.load(a[j])
            if 0 < j < stop:
                if previous:
                    lost = function.compute("and", y, previous, tail="asr #31")
                else:
                    lost = function.compute("bic", y, function.compute("sbc", y, y))
                total.registers[2 * j].append(lost)
            if previous:
                held.append(double(previous))
            previous = y if j < stop else None
            for position, x in enumerate([*held, y] if previous else held):
                total.multiply(start + j + position, x, y)
                if position == 0:
                    total.retire(start + j)
        if previous and doubled:
            double(previous)
        total.flush()
