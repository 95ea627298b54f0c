"""How long UDIV and SDIV take, as a formula that the engine evaluates: it has few values, and the operands many."""

from simulator.isa.expression import Expression, const, reg
from simulator.isa.instruction import Instruction

_ZERO = const(0)
_MOST_NEGATIVE = const(1 << 31)


def divide_cycles(instruction: Instruction) -> Expression:
    """2 if an operand is zero, 3 if the divisor is the longer, else 5 and one for every four bits of quotient."""
    dividend, divisor = map(reg, instruction.operands[-2:])
    if instruction.mnemonic == "sdiv":
        # The divider sizes a negative divisor by its complement, which is one short of its magnitude.
        is_most_negative = ("eq", dividend, _MOST_NEGATIVE)
        divisor_zeros: Expression = ("clz", ("xor", divisor, _sign(divisor)))
        magnitude = ("sub", ("xor", dividend, _sign(dividend)), _sign(dividend))
        dividend_zeros: Expression = ("add", ("clz", magnitude), ("and", is_most_negative, _sign(divisor)))
    else:
        dividend_zeros, divisor_zeros = ("clz", dividend), ("clz", divisor)
    steps = ("add", const(5), ("shr", ("sub", divisor_zeros, dividend_zeros), const(2)))
    cycles = ("select", ("ltu", divisor_zeros, dividend_zeros), const(3), steps)
    return ("select", ("or", ("eq", dividend, _ZERO), ("eq", divisor, _ZERO)), const(2), cycles)


def _sign(value: Expression) -> Expression:
    return ("sar", value, const(31))
