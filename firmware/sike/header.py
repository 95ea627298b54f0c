"""parameters.h: everything that the C code needs to know of a parameter set."""

from collections.abc import Iterable, Mapping

from simulator.firmware import keccak
from simulator.firmware.sike.parameters import START_COEFFICIENT, Basis, ParameterSet
from simulator.firmware.sike.strategy import Strategy


def initialiser(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def definitions(values: Mapping[str, object]) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in values.items())


def parameters_header(parameters: ParameterSet, strategy_a: Strategy, strategy_b: Strategy, word_bits: int) -> str:
    p = parameters.p
    words = -(-(p.bit_length() + 2) // word_bits)
    radix = 1 << words * word_bits

    def integer(value: int) -> str:
        return initialiser(f"{(value >> word_bits * index) % (1 << word_bits):#x}" for index in range(words))

    def residue(value: int) -> str:
        return integer(value * radix % p)

    def basis(points: Basis) -> str:
        coordinates = (points.p, points.q, points.difference)
        return initialiser(initialiser(residue(int(part, 16)) for part in x) for x in coordinates)

    values = {
        "WORD_BITS": word_bits,
        "WORDS": words,
        "EXPONENT_A": parameters.exponent_a,
        "EXPONENT_B": parameters.exponent_b,
        "PRIME_BITS": p.bit_length(),
        "PRIME": integer(p),
        "TWICE_PRIME": integer(2 * p),
        "PRIME_PLUS_ONE": integer(p + 1),
        "PRIME_MINUS_TWO": integer(p - 2),
        "MONTGOMERY_ONE": residue(1),
        "MONTGOMERY_QUARTER": residue(pow(4, -1, p)),
        "MONTGOMERY_R_SQUARED": residue(radix),
        "MONTGOMERY_START_COEFFICIENT": residue(START_COEFFICIENT),
        "BASIS_A": basis(parameters.basis_a),
        "BASIS_B": basis(parameters.basis_b),
        "STRATEGY_A": initialiser(strategy_a.steps),
        "STRATEGY_B": initialiser(strategy_b.steps),
        "STRATEGY_POINTS": max(strategy_a.points, strategy_b.points),
        "SCALAR_A_BITS": parameters.exponent_a,
        "SCALAR_A_BYTES": parameters.scalar_a_bytes,
        "SCALAR_B_BITS": parameters.scalar_b_bits,
        "SCALAR_B_BYTES": parameters.scalar_b_bytes,
        "FP_BYTES": parameters.fp_bytes,
        "FP2_BYTES": 2 * parameters.fp_bytes,
        "PUBLIC_KEY_BYTES": parameters.public_key_bytes,
        "MESSAGE_BYTES": parameters.message_bytes,
        "KECCAK_ROUND_CONSTANTS": initialiser(f"{lane:#x}" for lane in keccak.round_constants()),
        "KECCAK_ROTATIONS": initialiser(keccak.rotations()),
    }
    double_word = "uint64_t" if word_bits == 32 else "unsigned __int128"
    return (
        f"/* Generated for SIKE{parameters.name}. */\n#pragma once\n#include <stdint.h>\n\n"
        f"typedef uint{word_bits}_t word;\ntypedef {double_word} double_word;\n\n{definitions(values)}"
    )
