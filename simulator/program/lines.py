"""Source lines, from an ELF file's DWARF."""

import posixpath
from bisect import bisect_right
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from typing import Any

from elftools.elf.elffile import ELFFile

_Row = tuple[int, int, str, int]
"""The start and end of a stretch of code, and the path and line of its source."""


class LineTable:
    def __init__(self, image: bytes, code_at_zero: bool) -> None:
        """Linkers give address 0 to the lines of code that they discard; `code_at_zero` keeps those."""
        try:
            self._rows = sorted(row for rows in _sequences(image) if code_at_zero or rows[0][0] for row in rows)
        except Exception:  # pyelftools reports damaged DWARF with errors of any type, and a run can do without it
            self._rows = []

    def find(self, address: int) -> tuple[str, int] | None:
        index = bisect_right(self._rows, address, key=lambda row: row[0])
        return self._rows[index - 1][2:] if index and address < self._rows[index - 1][1] else None


def _sequences(image: bytes) -> Iterator[list[_Row]]:
    elf = ELFFile(BytesIO(image))
    if elf.get_section_by_name(".debug_line") is None:
        return
    dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
    for unit in dwarf.iter_CUs():
        if program := dwarf.line_program_for_CU(unit):
            folder = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
            yield from _unit_sequences(program, folder.value if folder else b"")


def _path(*parts: bytes) -> str:
    return posixpath.normpath(posixpath.join(*parts).decode(errors="replace").replace("\\", "/"))


def _unit_sequences(program: Any, folder: bytes) -> Iterator[list[_Row]]:
    states = [entry.state for entry in program.get_entries() if entry.state]
    first_index = 0 if program["version"] >= 5 else 1
    folders = dict(enumerate(program["include_directory"], first_index))
    files = {
        index: _path(folder, folders.get(entry.dir_index, b""), entry.name)
        for index, entry in enumerate(program["file_entry"], first_index)
    }
    rows: list[_Row] = []
    for state, following in pairwise(states):
        if not state.end_sequence and state.line and state.address < following.address and state.file in files:
            rows.append((state.address, following.address, files[state.file], state.line))
        if following.end_sequence and rows:
            yield rows
            rows = []
