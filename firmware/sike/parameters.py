"""The SIKE parameter sets. Only exponents, lengths and generators are data; the rest follows from them."""

from importlib.resources import files

import msgspec
from msgspec import Struct

from simulator.errors import InputError
from simulator.suggest import suggest

SETS = ("p434", "p503", "p610", "p751")
START_COEFFICIENT = 6


class Basis(Struct, frozen=True, forbid_unknown_fields=True):
    """x(P), x(Q) and x(P - Q), each a real and an imaginary part in hexadecimal."""

    p: tuple[str, str]
    q: tuple[str, str]
    difference: tuple[str, str]


class ParameterSet(Struct, frozen=True, forbid_unknown_fields=True):
    schema: int
    name: str
    exponent_a: int
    exponent_b: int
    message_bytes: int
    """Also the length of the shared secret."""
    vector_digests: tuple[str, ...]
    basis_a: Basis
    basis_b: Basis

    @property
    def p(self) -> int:
        return (int(3**self.exponent_b) << self.exponent_a) - 1

    @property
    def scalar_b_bits(self) -> int:
        return int(3**self.exponent_b).bit_length() - 1

    @property
    def scalar_a_bytes(self) -> int:
        return (self.exponent_a + 7) // 8

    @property
    def scalar_b_bytes(self) -> int:
        return (self.scalar_b_bits + 7) // 8

    @property
    def fp_bytes(self) -> int:
        return (self.p.bit_length() + 7) // 8

    @property
    def public_key_bytes(self) -> int:
        return 6 * self.fp_bytes

    @property
    def secret_key_bytes(self) -> int:
        return self.message_bytes + self.scalar_b_bytes + self.public_key_bytes

    @property
    def ciphertext_bytes(self) -> int:
        return self.public_key_bytes + self.message_bytes


def load_set(name: str) -> ParameterSet:
    """By a name such as p434, SIKEp434 or SIDHp434."""
    short = name.lower().removeprefix("sike").removeprefix("sidh")
    if short not in SETS:
        raise InputError(f"unknown parameter set {name!r}; {suggest(short, SETS)}")
    return msgspec.toml.decode((files("simulator.data") / "sike" / f"{short}.toml").read_bytes(), type=ParameterSet)
