"""Reads images that are only bytes and addresses: Intel HEX and raw binaries."""

from collections.abc import Sequence
from io import StringIO

from simulator.errors import InputError
from simulator.program.image import Program, Segment


def read_raw(name: str, data: bytes, address: int) -> Program:
    return _program(name, [(address, data)], None)


def read_hex(name: str, text: str) -> Program:
    from intelhex import IntelHex, IntelHexError

    lines = [line.strip(" \t\x1a") for line in text.splitlines()]
    try:
        records = IntelHex(StringIO("\n".join(lines)))
    except (IntelHexError, ValueError) as error:
        raise InputError(f"{name} is not valid Intel HEX: {error}") from error
    if ":00000001FF" not in map(str.upper, lines):
        raise InputError(f"{name} is truncated: it lacks the end-of-file record of Intel HEX")
    if [line for line in lines if line][-1].upper() != ":00000001FF" or text.upper().count(":00000001FF") > 1:
        raise InputError(f"{name} goes on after its end-of-file record; merge HEX files with a tool made for it")
    pieces = [(start, records.gets(start, end - start)) for start, end in records.segments()]
    start = records.start_addr or {}
    entry = start["CS"] * 16 + start["IP"] if "CS" in start else start.get("EIP")
    return _program(name, pieces, entry)


def _program(name: str, pieces: Sequence[tuple[int, bytes]], entry: int | None) -> Program:
    if not pieces:
        raise InputError(f"{name} holds no code or data to load")
    spans = tuple((address, address + len(data)) for address, data in pieces)
    if spans[-1][1] > 1 << 32:
        raise InputError(f"{name} runs past the end of the 32-bit address space")
    return Program(
        name=name,
        entry=None if entry is None else entry & ~1,
        segments=tuple(Segment(address, address, data, len(data), False, True) for address, data in pieces),
        image=b"",
        hard_float=True,  # such a file does not say, so it is taken to be built as we would build it
        section_spans=spans,
        code_spans=spans,
    )
