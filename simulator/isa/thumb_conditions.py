"""Condition codes and ITSTATE (ARMv7-M Architecture Reference Manual, A7.3)."""

from simulator.isa.expression import Expression, const, reg
from simulator.isa.thumb_registers import C, N, V, Z

ALWAYS = 14
CONDITION_NAMES = ("eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "al")


def negated(bit: Expression) -> Expression:
    return ("xor", bit, const(1))


_HIGHER: Expression = ("ltu", reg(Z), reg(C))
_NOT_LESS: Expression = ("eq", reg(N), reg(V))
_LESS: Expression = ("xor", reg(N), reg(V))

CONDITIONS: tuple[Expression | None, ...] = (
    reg(Z),
    negated(reg(Z)),
    reg(C),
    negated(reg(C)),
    reg(N),
    negated(reg(N)),
    reg(V),
    negated(reg(V)),
    _HIGHER,
    negated(_HIGHER),
    _NOT_LESS,
    _LESS,
    ("ltu", reg(Z), _NOT_LESS),
    ("or", reg(Z), _LESS),
    None,
    None,
)
"""By condition code; each yields 0 or 1."""


def advance(itstate: int) -> int:
    """ITSTATE after one instruction."""
    return itstate & 0xE0 | itstate << 1 & 0x1F if itstate & 7 else 0


def it_mnemonic(itstate: int) -> str:
    """The spelling, such as `itte`, of the instruction that sets `itstate`."""
    mnemonic = "i"
    first = itstate >> 4
    while itstate:
        mnemonic += "t" if itstate >> 4 == first else "e"
        itstate = advance(itstate)
    return mnemonic
