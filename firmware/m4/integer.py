"""The kernels mp_mul and mp_sqr, by each method."""

from collections.abc import Callable

from simulator.firmware.m4 import bands, linear, scanning
from simulator.firmware.m4.accumulator import Accumulator
from simulator.firmware.m4.builder import WORD_BITS, CarryChain, Function, Number, Value
from simulator.firmware.m4.field import LAYOUTS, SQUARE_LAYOUTS, Layout, best
from simulator.firmware.m4.listing import Kernel, finish


def _carry_mask(function: Function) -> Value:
    """All ones after a borrow, or after an addition that did not carry."""
    zero = function.immediate(0)
    return function.compute("sbc", zero, zero, role="sign")


def _negate_if(function: Function, number: Number, mask: Value) -> None:
    """(x XOR mask) - mask, word by word."""
    chain = CarryChain(function, subtract=True)
    for run in bands.split(len(number), 6):
        words = [function.load(number[index]) for index in run]
        for index, word in zip(run, words, strict=True):
            function.store(chain.step(function.compute("eor", word, mask), mask), number[index])


def karatsuba(function: Function, product: Number, a: Number, b: Number) -> None:
    """One subtractive level over R-OC: the middle term is low + high - (a0 - a1)(b0 - b1)."""
    half = (len(a) + 1) // 2
    low, high = product[: 2 * half], product[2 * half :]
    (sign_slot,) = function.local("sign", 1)
    differences, masks = [], []
    for name, operand in (("da", a), ("db", b)):
        function.section(f"{name} = |low half - high half|")
        differences.append(function.local(name, half))
        linear.combine(function, differences[-1], operand, operand[half:], subtract=True, run_words=4)
        masks.append(_carry_mask(function))
        _negate_if(function, differences[-1], masks[-1])
    function.store(function.compute("eor", *masks, role="sign"), sign_slot)
    middle = function.local("mid", 2 * half + 1)
    scanning.refined_operand_caching(function, low, a[:half], b[:half])
    scanning.refined_operand_caching(function, high, a[half:], b[half:])
    scanning.refined_operand_caching(function, middle, *differences)

    function.section("the middle term, with one more word for its sign")
    function.store(function.immediate(0), middle[-1])
    _negate_if(function, middle, function.compute("mvn", function.load(sign_slot), role="sign"))
    for outer in (low, high):
        linear.combine(function, middle, middle, outer, run_words=5)
    function.section("add it to the product")
    linear.combine(function, product[half:], product[half:], middle, run_words=5)


_SCHEDULES: dict[str, Callable[[Function, Number, Number, Number], None]] = {
    "os": scanning.operand_scanning,
    "ps": scanning.product_scanning,
    "hs": scanning.hybrid_scanning,
    "oc": scanning.operand_caching,
    "roc": scanning.refined_operand_caching,
    "karatsuba": karatsuba,
}


def _start(bits: int, squaring: bool) -> tuple[Function, Number, Number, Number]:
    words = bits // WORD_BITS
    name, second = ("mp_sqr", "a") if squaring else ("mp_mul", "b")
    function = Function(name, f"product = a * {second}. The product must not overlap an operand.")
    product, a = function.argument("product", 2 * words, written=True), function.argument("a", words)
    b: Number = [word.renamed("b", word.index) for word in a] if squaring else function.argument("b", words)
    return function, product, a, b


def _in_bands(bits: int, squaring: bool, layout: Layout, use_stack: bool) -> Kernel:
    """Partial results on the stack need no pointer, which leaves a register free."""
    function, product, a, b = _start(bits, squaring)
    total = Accumulator(function, function.local("t", len(product)) if use_stack else product)
    if squaring:
        bands.square(total, a, range(len(a)), layout.width, dict(enumerate(product)))
    else:
        layout.multiply(total, a, b, product)
    return finish(function)


def integer_kernel(bits: int, method: str, squaring: bool) -> Kernel:
    """For a square, R-OC is the papers' squaring; their other methods have none, and multiply a by itself."""
    if method == "fastest":
        layouts = SQUARE_LAYOUTS if squaring else LAYOUTS

        def fastest(use_stack: bool) -> Kernel:
            return best(lambda layout: _in_bands(bits, squaring, layout, use_stack), layouts)[1]

        # Small sizes gain more from saving fewer registers than from wider rows.
        kernels = [fastest(False), fastest(True), *(integer_kernel(bits, name, squaring) for name in ("roc", "oc"))]
        return min(kernels, key=lambda kernel: kernel.rough_cycles)
    function, product, a, b = _start(bits, squaring)
    if squaring and method == "roc":
        scanning.square_doubled(function, product, a)
    else:
        _SCHEDULES[method](function, product, a, b)
    return finish(function)
