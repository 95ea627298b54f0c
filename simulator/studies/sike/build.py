"""The SIKE image. Generated sources are cached, so that a second run starts at once."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from msgspec import msgpack

from simulator.boards.schema import Board
from simulator.errors import InputError
from simulator.firmware.sike.header import definitions, initialiser
from simulator.firmware.sike.parameters import ParameterSet, load_set
from simulator.program import cache
from simulator.program.image import Program
from simulator.program.loader import build_texts
from simulator.studies.sike.vectors import kem_inputs, official_seeds
from simulator.suggest import suggest

ARITHMETIC = {
    "fastest": "our fastest generated assembly",
    "paper": "generated assembly by the method of eprint 2020/410",
    "portable": "portable C",
}
# Without it, compilers turn loops into calls to a C library, and cycles would depend on whose it is.
_FLAGS = ("-ffreestanding",)


def arithmetic_name(name: str) -> str:
    if name.lower() not in ARITHMETIC:
        raise InputError(f"unknown arithmetic {name!r}; {suggest(name, ARITHMETIC)}")
    return name.lower()


def sike_sources(parameters: ParameterSet, arith: str) -> dict[str, str]:
    """By file name. `main.c` also needs an `inputs.h`."""
    firmware, data = (Path(str(files(package))) for package in ("simulator.firmware", "simulator.data"))
    origins = sorted([*firmware.glob("*.py"), *firmware.glob("m4/*.py"), *firmware.glob("sike/*.*")])
    origins += sorted(data.glob(f"sike/{parameters.name}*"))
    key = cache.key_of("sike sources", parameters, arith, [cache.fingerprint(path) for path in origins])
    if cached := cache.fetch(key):
        return msgpack.decode(cached, type=dict[str, str])

    from simulator.firmware.sike.sources import generate_sources

    sources = generate_sources(parameters, arith)
    cache.store(key, msgpack.encode(sources), {})
    return sources


def build_sike(
    name: str,
    board: Board,
    *,
    arith: str = "fastest",
    cc: str | None = None,
    cflags: Sequence[str] = (),
    seed: bytes | None = None,
    repeats: int = 1,
) -> Program:
    """SIKE and SIDH for one parameter set.

    From reset the image runs the three operations `repeats` times on `seed`, by default that of the first official
    vector, and exits by semihosting with status 0 only if both sides agree.
    """
    parameters = load_set(name)
    return build_sources(sike_sources(parameters, arithmetic_name(arith)), parameters, board, cc, cflags, seed, repeats)


def build_sources(
    sources: dict[str, str],
    parameters: ParameterSet,
    board: Board,
    cc: str | None = None,
    cflags: Sequence[str] = (),
    seed: bytes | None = None,
    repeats: int = 1,
) -> Program:
    coins, message = kem_inputs(parameters, seed or official_seeds()[0])
    inputs = definitions({"KEYGEN_COINS": initialiser(coins), "MESSAGE": initialiser(message), "REPEATS": repeats})
    return build_texts(sources | {"inputs.h": inputs}, board, cc=cc, cflags=[*_FLAGS, *cflags])
