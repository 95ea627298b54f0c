"""Assembly kernels for users' own firmware."""

from simulator.errors import InputError
from simulator.firmware.m4.builder import WORD_BITS
from simulator.firmware.m4.field import fastest_field
from simulator.firmware.m4.integer import integer_kernel
from simulator.firmware.m4.listing import Kernel, assembly_file
from simulator.firmware.m4.reduction import Modulus
from simulator.suggest import suggest

INTEGER_BITS = range(64, 2048 + 1, WORD_BITS)
PRIME_BITS = range(128, 1024 + 1)
METHODS = {
    "fastest": "the fastest schedule that we know",
    "os": "operand scanning",
    "ps": "product scanning",
    "hs": "hybrid scanning in blocks of 2 words",
    "oc": "operand caching of 3 words",
    "roc": "refined operand caching of 4 words",
    "karatsuba": "one level of Karatsuba over refined operand caching",
}


def _method(name: str) -> str:
    method = name.lower().replace("-", "")
    if method not in METHODS:
        raise InputError(f"unknown method {name!r}; {suggest(name, METHODS)}")
    return method


def product_kernel(bits: int, method: str = "fastest", squaring: bool = False) -> Kernel:
    """mp_mul(product, a, b) or mp_sqr(product, a)."""
    if bits not in INTEGER_BITS:
        raise InputError(
            f"cannot generate {bits} bits: give a multiple of {WORD_BITS} from {INTEGER_BITS[0]} to {INTEGER_BITS[-1]}"
        )
    return integer_kernel(bits, _method(method), squaring)


def product_source(bits: int, method: str = "fastest", squaring: bool = False) -> str:
    kernel = product_kernel(bits, method, squaring)
    description = f"{bits}-bit {'squaring' if squaring else 'multiplication'} by {METHODS[_method(method)]}."
    return assembly_file([description], [kernel.text])


def field_source(p: int) -> str:
    """fp_add, fp_sub, fp_mul and fp_sqr. They need only that p is odd."""
    if p < 0 or p.bit_length() not in PRIME_BITS:
        size = "is negative" if p < 0 else f"has {p.bit_length()} bits"
        raise InputError(f"the prime {size}; give one of {PRIME_BITS[0]} to {PRIME_BITS[-1]} bits")
    if p % 2 == 0:
        raise InputError("the modulus is even; Montgomery arithmetic needs an odd prime")
    modulus = Modulus(p)
    description = [
        f"Arithmetic modulo the {p.bit_length()}-bit number p =",
        f"{p:#x}",
        f"Operands and results are Montgomery residues below 2p in {modulus.words} words, with "
        f"R = 2^{modulus.words * WORD_BITS}. A result may overwrite an operand.",
    ]
    return assembly_file(description, [kernel.text for kernel in fastest_field(modulus)])
