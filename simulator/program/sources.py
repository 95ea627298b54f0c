"""The text of source lines, from the files that the debugging information names."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from simulator.errors import InputError
from simulator.files import read_bytes
from simulator.program.image import Program

_MOST_BYTES = 8 << 20
_MOST_CHARACTERS = 200


class Source(NamedTuple):
    path: str
    line: int
    text: str
    """Empty if the file is not there any more."""


def sources_at(program: Program, addresses: Iterable[int]) -> dict[int, Source]:
    lines_of = cache(_lines)
    sources = {}
    for address in addresses:
        if place := program.source_place(address):
            path, line = place
            text = b"".join(lines_of(path)[line - 1 : line]).decode(errors="replace")
            sources[address] = Source(path, line, " ".join(text.split())[:_MOST_CHARACTERS])
    return sources


def _lines(name: str) -> list[bytes]:
    path = Path(name)
    with suppress(OSError, InputError):
        if path.is_file() and path.stat().st_size <= _MOST_BYTES:
            return read_bytes(path).splitlines()
    return []
