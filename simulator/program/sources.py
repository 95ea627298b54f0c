"""The text of source lines, from the files that the debugging information names."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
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


def sources_at(program: Program, addresses: Iterable[int], built: Sequence[str] = ()) -> dict[int, Source]:
    """`built` has the files that we compiled, some of them by way of a copy that is gone."""
    find, lines_of = cache(partial(_original, built)), cache(_lines)
    sources = {}
    for address in addresses:
        if place := program.source_place(address):
            path, line = find(place[0]), place[1]
            text = b"".join(lines_of(path)[line - 1 : line]).decode("utf-8-sig", errors="replace")
            sources[address] = Source(path, line, " ".join(text.split())[:_MOST_CHARACTERS])
    return sources


def _original(built: Sequence[str], path: str) -> str:
    namesakes = [Path(file) for file in built if Path(file).name == Path(path).name]
    return str(namesakes[0].absolute()) if len(namesakes) == 1 and not os.access(path, os.F_OK) else path


def _lines(name: str) -> list[bytes]:
    path = Path(name)
    with suppress(OSError, InputError):
        if path.is_file() and path.stat().st_size <= _MOST_BYTES:
            return read_bytes(path).splitlines()
    return []
