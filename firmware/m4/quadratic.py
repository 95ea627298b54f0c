"""Fused kernels for Fp2 = Fp(i), for primes with R > 256p. An element is its real part and then its imaginary part."""

from typing import Literal

from msgspec import Struct

from simulator.firmware.m4 import linear
from simulator.firmware.m4.accumulator import Accumulator
from simulator.firmware.m4.builder import Doubled, FpuRegister, Function, Number
from simulator.firmware.m4.field import Layout
from simulator.firmware.m4.listing import Kernel, finish
from simulator.firmware.m4.reduction import Modulus, reduce

FACTOR_BOUND = 8
"""Parts of a factor are below this multiple of p. What gets reduced is then below 4 * 8^2 * p^2, and so below pR."""
_SCRATCH_FPU_REGISTERS = 16
"""s0 to s15 need not be saved."""

Place = Literal["stack", "fpu"]
ConstantPlace = Literal["immediate", "stack", "fpu"]


class Plan(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The choices that a search makes for one of fp2_mul and fp2_sqr."""

    product: Layout = Layout(5)
    reduction: Layout = Layout(5)
    shared_product: bool = True
    """Three integer products, of which both parts use one; or else a sum of two products for each part."""
    sums: Place = "stack"
    stream_sums: bool = True
    """Whether a band streams the sum and holds the argument, or the other way round."""
    constants: ConstantPlace = "immediate"
    run_words: int = 4
    doubled_width: int = 5
    """Of the bands of 2 a0 a1, in a square."""


class _Workspace:
    def __init__(self, function: Function, modulus: Modulus, plan: Plan) -> None:
        assert 4 * FACTOR_BOUND**2 * modulus.p < 1 << 32 * modulus.words
        self.function, self.modulus, self.plan = function, modulus, plan
        self.offset = modulus.multiple(FACTOR_BOUND)
        self._multiplier: Number | None = None

    def number(self, name: str, words: int, place: Place = "stack") -> Number:
        """There is room in the FPU for one number, or for its first words."""
        in_fpu = min(words, _SCRATCH_FPU_REGISTERS) if place == "fpu" else 0
        rest = [word.renamed(name, in_fpu + word.index) for word in self.function.local(name, words - in_fpu)]
        return [*(FpuRegister(name, index, index) for index in range(in_fpu)), *rest]

    def product(self, wide: Number, argument: Number, local: Number, addend: Number = ()) -> None:
        total = Accumulator(self.function, wide)
        total.stored = dict(enumerate(addend))
        self.plan.product.multiply(total, *((argument, local) if self.plan.stream_sums else (local, argument)))

    def reduce(self, result: Number, wide: Number) -> None:
        """Only after the last product, whose operands the constants may replace."""
        function, constants = self.function, self.modulus.multiplier
        if self.plan.constants != "immediate" and self._multiplier is None:
            function.section("each word of p + 1 is needed often, and takes two instructions to make")
            places = self.number("m", len(constants), self.plan.constants)
            self._multiplier = [place.renamed("m", word.index) for place, word in zip(places, constants, strict=True)]
            for word, place in zip(constants, self._multiplier, strict=True):
                function.store(function.load(word), place)
        rows = self.plan.reduction.rows(len(result))
        reduce(function, self.modulus, result, wide, wide, rows, self._multiplier or ())


def _element(function: Function, name: str, words: int, written: bool = False) -> tuple[Number, Number]:
    both = function.argument(name, 2 * words, written, seldom_used=True)
    return both[:words], both[words:]


def fp2_mul(modulus: Modulus, plan: Plan) -> Kernel:
    """Every term is made positive at single length, so products only accumulate: no double-length subtraction."""
    words = modulus.words
    function = Function(
        "fp2_mul", f"c = a * b / R. The parts of a and b are below {FACTOR_BOUND}p, those of c below 2p."
    )
    c0, c1 = _element(function, "c", words, written=True)
    (a0, a1), (b0, b1) = _element(function, "a", words), _element(function, "b", words)
    space = _Workspace(function, modulus, plan)
    real, imaginary = space.number("re", 2 * words), space.number("im", 2 * words)
    difference = space.number("dif", words, plan.sums)
    if plan.shared_product:
        function.section("k = (a0 - a1) b1")
        linear.subtract_offset(function, difference, a0, a1, space.offset, run_words=plan.run_words)
        space.product(imaginary, b1, difference)
        function.section("re = k + a0 (b0 - b1), im = k + a1 (b0 + b1)")
        total = space.number("sum", words)
        linear.subtract_offset(function, difference, b0, b1, space.offset, total, plan.run_words)
        space.product(real, a0, difference, imaginary)
        space.product(imaginary, a1, total, imaginary)
    else:
        function.section("re = a0 b0 + a1 (-b1), im = a0 b1 + a1 b0")
        linear.combine(function, difference, space.offset, b1, subtract=True, run_words=plan.run_words)
        space.product(real, a0, b0)
        space.product(real, a1, difference, real)
        space.product(imaginary, a0, b1)
        space.product(imaginary, a1, b0, imaginary)
    space.reduce(c0, real)
    space.reduce(c1, imaginary)
    return finish(function)


def fp2_sqr(modulus: Modulus, plan: Plan) -> Kernel:
    words = modulus.words
    function = Function("fp2_sqr", f"c = a * a / R. The parts of a are below {FACTOR_BOUND}p, those of c below 2p.")
    c0, c1 = _element(function, "c", words, written=True)
    a0, a1 = _element(function, "a", words)
    space = _Workspace(function, modulus, plan)
    real, imaginary = space.number("re", 2 * words), space.number("im", 2 * words)
    difference = space.number("dif", words, plan.sums)
    total = [word.renamed("sum", word.index) for word in imaginary[:words]]
    function.section("re = (a0 + a1) (a0 - a1)")
    linear.subtract_offset(function, difference, a0, a1, space.offset, total, plan.run_words)
    space.product(real, total, difference)
    function.section("im = 2 a0 a1")
    twice = [Doubled("twice", word.index, word) for word in a0]
    Layout(plan.doubled_width).multiply(Accumulator(function, imaginary), twice, a1)
    space.reduce(c0, real)
    space.reduce(c1, imaginary)
    return finish(function)


def fp2_add_lazy(modulus: Modulus, run_words: int) -> Kernel:
    """Neither part carries out, so one chain serves both."""
    function = Function("fp2_add_lazy", "c = a + b, not reduced.")
    words = 2 * modulus.words
    c = function.argument("c", words, written=True)
    linear.combine(function, c, function.argument("a", words), function.argument("b", words), run_words=run_words)
    return finish(function)


def _lazy_difference(function: Function, modulus: Modulus, run_words: int, total: Number = ()) -> Kernel:
    """Both parts are one long number here too: each ends up positive, so a borrow between them is made good."""
    words = 2 * modulus.words
    c = function.argument("c", words, written=True)
    a, b = function.argument("a", words), function.argument("b", words)
    linear.subtract_offset(function, c, a, b, 2 * modulus.multiple(2), total, run_words)
    return finish(function)


def fp2_sub_lazy(modulus: Modulus, run_words: int) -> Kernel:
    return _lazy_difference(Function("fp2_sub_lazy", "c = a - b + 2p, for b below 2p."), modulus, run_words)


def fp2_add_sub_lazy(modulus: Modulus, run_words: int) -> Kernel:
    function = Function("fp2_add_sub_lazy", "sum = a + b and c = a - b + 2p, for b below 2p.")
    return _lazy_difference(function, modulus, run_words, function.argument("sum", 2 * modulus.words, written=True))
