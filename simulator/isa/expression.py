"""Values as formulas over the registers and memory as they are just before an instruction.

The engine composes these to learn addresses, conditions and operands at the start of a block, without a hook on
each instruction. An expression is a tuple:

    ("const", n)            n is an unsigned machine word
    ("reg", number)         numbered as in the architecture's decoder; a flag is a register that holds 0 or 1
    ("load", address, n)    n bytes (a plain int), little-endian, zero-extended
    ("select", c, a, b)     a if c is not zero, otherwise b
    ("clz", a)              leading zeros of a word
    (operator, a, b)        see BINARY; results wrap to a word, and a shift by the word size or more shifts all out
"""

import operator
from collections.abc import Callable
from typing import Any

Expression = tuple[Any, ...]

WORD_BITS = 32
WORD_MASK = (1 << WORD_BITS) - 1
_SIGN = 1 << WORD_BITS - 1

BINARY: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda a, b: a << min(b, WORD_BITS),
    "shr": operator.rshift,
    "sar": lambda a, b: (a ^ _SIGN) - _SIGN >> b,
    "eq": lambda a, b: int(a == b),
    "ltu": lambda a, b: int(a < b),
}


def const(value: int) -> Expression:
    return ("const", value & WORD_MASK)


def reg(number: int) -> Expression:
    return ("reg", number)


def evaluate(expression: Expression, register: Callable[[int], int], load: Callable[[int, int], int]) -> int:
    """The value of `expression`, given `register(number)` and `load(address, size_bytes)`."""
    name = expression[0]
    if name == "const":
        return int(expression[1])
    if name == "reg":
        return register(expression[1])
    first = evaluate(expression[1], register, load)
    if name == "load":
        return load(first, expression[2])
    if name == "select":
        return evaluate(expression[2 if first else 3], register, load)
    if name == "clz":
        return WORD_BITS - first.bit_length()
    return BINARY[name](first, evaluate(expression[2], register, load)) & WORD_MASK
