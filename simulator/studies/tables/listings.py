"""Facts read from a kernel's listing. It has no branch, so each of its lines executes exactly once."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from simulator.firmware.m4.listing import Kernel

POINTER, WORD_OF_A, WORD_OF_B, PARTIAL_RESULT = ROLES = ("pointer", "word of a", "word of b", "partial result")
_OUTPUTS = {"ldr": 1, "mov": 1, "movs": 1, "umull": 2, "umaal": 0, "str": 0}
"""How many of its first operands an instruction overwrites without reading them."""


class _Line(NamedTuple):
    mnemonic: str
    registers: list[tuple[int, str]]
    """The number and the role of each operand."""


def _role(name: str) -> str:
    return POINTER if name.startswith("p") else {"a": WORD_OF_A, "b": WORD_OF_B}.get(name, PARTIAL_RESULT)


def _lines(kernel: Kernel) -> Iterator[_Line]:
    for mnemonic, operands in re.findall(r"^    ([a-z]+)(?:\.w)? +([^@\n]*)", kernel.text, re.MULTILINE):
        if names := re.findall(r"([a-z]+)_(\d+)", operands):
            yield _Line(mnemonic, [(int(number), _role(name)) for name, number in names])


def loads_by_role(kernel: Kernel) -> Counter[str]:
    return Counter(line.registers[0][1] for line in _lines(kernel) if line.mnemonic == "ldr")


def registers_in_use(kernel: Kernel) -> Iterator[dict[int, str]]:
    """Before each instruction, from the last: the role of each register whose value is still needed.

    It knows only the instructions of operand caching.
    """
    live: dict[int, str] = {}
    for mnemonic, registers in reversed(list(_lines(kernel))):
        overwritten = dict(registers[: _OUTPUTS[mnemonic]])
        live = {number: role for number, role in live.items() if number not in overwritten}
        live |= registers[_OUTPUTS[mnemonic] :]
        yield live
