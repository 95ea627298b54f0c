"""All the source files of SIKE for one parameter set and one choice of arithmetic."""

from importlib.resources import files

from simulator.firmware.m4.builder import WORD_BITS
from simulator.firmware.m4.field import paper_field
from simulator.firmware.m4.keccak import keccak_f1600
from simulator.firmware.m4.listing import assembly_file
from simulator.firmware.m4.reduction import Modulus
from simulator.firmware.sike.header import parameters_header
from simulator.firmware.sike.parameters import ParameterSet
from simulator.firmware.sike.strategy import optimal_strategy
from simulator.firmware.sike.tuning import REFERENCE_COSTS, Tuning, load_tuning

_SHARED = ("field", "curve", "sidh", "sike", "shake")
_OWN = {
    "portable": ("unreduced.h", "quadratic.c", "portable.c", "keccak.c"),
    "paper": ("unreduced.h", "quadratic.c"),
    "fastest": (),
}


def read_source(name: str) -> str:
    return (files("simulator.firmware.sike") / name).read_text(encoding="utf-8")


def generate_sources(parameters: ParameterSet, arith: str, tuning: Tuning | None = None) -> dict[str, str]:
    """By file name. A `tuning` takes the place of the stored one for the fastest arithmetic."""
    names = [*(f"{name}.{suffix}" for name in _SHARED for suffix in "hc"), "main.c", *_OWN[arith]]
    sources = {name: read_source(name) for name in names}
    modulus = Modulus(parameters.p)
    costs_a = costs_b = REFERENCE_COSTS
    if arith == "fastest":
        tuning = tuning or load_tuning(parameters.name)
        kernels, costs_a, costs_b = tuning.kernels(modulus), tuning.costs_a, tuning.costs_b
    else:
        kernels = paper_field(modulus) if arith == "paper" else []
    if kernels:
        description = f"Arithmetic modulo p = 2^{parameters.exponent_a} * 3^{parameters.exponent_b} - 1."
        sources["arithmetic.S"] = assembly_file([description], [kernel.text for kernel in kernels])
        sources["keccak.S"] = assembly_file(["Keccak-f[1600]."], [keccak_f1600()])
    strategy_a = optimal_strategy(parameters.exponent_a // 2, *costs_a)
    strategy_b = optimal_strategy(parameters.exponent_b, *costs_b)
    return sources | {"parameters.h": parameters_header(parameters, strategy_a, strategy_b, WORD_BITS)}
