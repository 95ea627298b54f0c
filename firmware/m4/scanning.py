"""The multiplication methods that Seo, Anastasova, Jalali and Azarderakhsh compare (eprint 2020/410, section 4.1)."""

from collections import Counter, defaultdict
from itertools import groupby

from simulator.firmware.m4 import bands
from simulator.firmware.m4.accumulator import Accumulator
from simulator.firmware.m4.builder import CarryChain, Function, Number, Value, Word

HYBRID_BLOCK = 2
CACHED_WORDS = 3
REFINED_CACHED_WORDS = 4


def operand_scanning(function: Function, product: Number, a: Number, b: Number) -> None:
    """The schoolbook order: one word of a at a time, with the partial result in memory."""
    bands.multiply_straight(Accumulator(function, product), a, b, bands.split(len(a), 1), {})


def hybrid_scanning(function: Function, product: Number, a: Number, b: Number, block: int = HYBRID_BLOCK) -> None:
    """Columns of square blocks, summed in 2 * block + 1 registers, so that each word is stored once."""
    starts = range(0, len(a), block)
    running: dict[int, Value] = {}
    for column in range(0, len(product), block):
        pairs = [(i, column - i) for i in starts if column - i in starts]
        if pairs:
            function.row(f"column {column}")
        for i, j in pairs:
            xs = [function.load(word) for word in a[i : i + block]]
            ys = [function.load(word) for word in b[j : j + block]]
            partial = Accumulator(function, product)
            for low, y in enumerate(ys, column):
                if low in running:
                    partial.registers[low].append(running.pop(low))
                for position, x in enumerate(xs):
                    partial.multiply(low + position, x, y)
                running[low] = partial.take(low)
            chain = CarryChain(function)
            for high in range(column + len(ys), min(column + 2 * block + 1, len(product))):
                words = partial.registers[high] + ([running[high]] if high in running else [])
                if len(words) == 2 or chain.started:
                    left = words[0] if words else function.immediate(0)
                    running[high] = chain.step(left, words[1] if len(words) == 2 else 0)
                elif words:
                    running[high] = words[0]
        for done in range(column, min(column + block, len(product))):
            function.store(running.pop(done), product[done])


def product_scanning(function: Function, product: Number, a: Number, b: Number) -> None:
    """Comba's order: column by column, loading both factors of every word product."""
    hybrid_scanning(function, product, a, b, block=1)


def _cached_row(total: Accumulator, pairs: list[tuple[Word, Word, int]], cache: dict[Word, Value]) -> None:
    """Word products column by column, each operand word being loaded once."""
    function = total.function
    uses = Counter(word for x, y, _ in pairs for word in (x, y))
    for column, group in groupby(pairs, lambda pair: pair[2]):
        # A word's last product goes first: its register then takes the word that this column loads.
        products = sorted(
            ((x, y) for x, y, _ in group),
            key=lambda pair: (not all(word in cache for word in pair), min(uses[word] for word in pair)),
        )
        waiting = len(total.registers[column])
        fresh = waiting + (column in total.stored) < len(products)
        early = all(word in cache for word in products[0]) and (fresh or waiting > 1)
        for position, (x, y) in enumerate(products):
            if position == early:
                total.fetch(column)
                missing = [word for pair in products for word in pair if word not in cache]
                cache.update({word: function.load(word) for word in dict.fromkeys(missing)})
            total.multiply(column, cache[x], cache[y], fresh and position == 0)
            uses.subtract((x, y))
        total.retire(column)
    total.flush()


def cache_operands(total: Accumulator, a: Number, b: Number, cached: int, column: int = 0) -> None:
    """Operand caching: an initial block, then rows that turn halfway, `cached` words wide.

    Four words leave one register for both operand pointers, so each row fetches them from the stack three times.
    """
    function = total.function
    rows = defaultdict(list)
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            rows[min(i, len(b) - 1 - j) // cached].append((x, y, column + i + j))
    for number, row in enumerate(sorted(rows, reverse=True)):
        function.row(f"row {number}" if number else "initial block")
        shares_pointer = number > 0 and cached >= REFINED_CACHED_WORDS
        if shares_pointer:
            function.release(a[0])
            function.release(b[0])
        held = a[row * cached : (row + 1) * cached]
        cache = dict(zip(held, total.hold(held), strict=True))
        if shares_pointer:
            function.release(a[0])
        _cached_row(total, sorted(rows[row], key=lambda pair: pair[2]), cache)


def operand_caching(function: Function, product: Number, a: Number, b: Number) -> None:
    cache_operands(Accumulator(function, product), a, b, CACHED_WORDS)


def refined_operand_caching(function: Function, product: Number, a: Number, b: Number) -> None:
    cache_operands(Accumulator(function, product), a, b, REFINED_CACHED_WORDS)


def square_doubled(function: Function, product: Number, a: Number) -> None:
    """Section 4.2: two half squarings, and one R-OC multiplication by the doubled low half, kept on the stack.

    The paper multiplies first and needs a spare top bit. Squaring the low half first yields its double on the way.
    """
    half = len(a) // 2
    doubled = function.local("d", half)
    total = Accumulator(function, product)
    bands.square(total, a, range(half), REFINED_CACHED_WORDS, {}, doubled)
    cache_operands(total, doubled, a[half:], REFINED_CACHED_WORDS, half)
    bands.square(total, a, range(half, len(a)), REFINED_CACHED_WORDS, {})
