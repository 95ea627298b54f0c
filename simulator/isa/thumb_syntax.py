"""From an encoding to its mnemonic and operands, by way of capstone's text.

The text is several times quicker to get than capstone's detail, whose operand roles are wrong in places anyway.
"""

from functools import cache

from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, CS_OPT_SYNTAX_NOREGNAME, Cs
from msgspec import Struct

from simulator.isa.thumb_conditions import CONDITION_NAMES
from simulator.isa.thumb_control import NO_TEXT, control_text
from simulator.isa.thumb_registers import CORE_NAMES, S0

ORIGIN = 0x4000_0000
"""Where every encoding is disassembled, so that one reading serves all addresses. No branch wraps from here."""

Shift = tuple[str, int]

_FLAG_SETTERS = "adc add and asr bic eor lsl lsr mov mul mvn orn orr ror rrx rsb sbc sub"
_CANONICAL = {
    "addw": "add",
    "subw": "sub",
    "movw": "mov",
    "vldmia": "vldm",
    "vstmia": "vstm",
    "fldmiax": "vldm",
    "fldmdbx": "vldmdb",
    "fstmiax": "vstm",
    "fstmdbx": "vstmdb",
    "cpsid": "cps",
    "cpsie": "cps",
}
_CONDITION_SPELLINGS = {"bhs": "bcs", "blo": "bcc"}
_INTEGER_TYPES = ("s16", "u16", "s32", "u32")
_PUNCTUATION = str.maketrans("", "", "[]{}!")


class Mnemonic(Struct, frozen=True):
    name: str
    """Canonical, or empty for a data type that FPv4-SP lacks."""
    stem: str
    """As written, up to where the condition of an IT block goes."""
    suffix: str
    """The width or the data types, with the dot."""
    sets_flags: bool
    condition: int | None
    """The code of a conditional branch."""


class Syntax(Struct, frozen=True, gc=False):
    """An instruction as it reads outside an IT block."""

    encoding: int
    mnemonic: Mnemonic
    operand_text: str
    registers: tuple[int, ...]
    """In the order written; a double-precision register stands as its two halves."""
    immediates: tuple[int, ...]
    shift: Shift | None
    has_doubles: bool


@cache
def _mnemonic(text: str) -> Mnemonic:
    stem, dot, suffix = text.partition(".")
    stem = _CONDITION_SPELLINGS.get(stem, stem)
    name, sets_flags, condition = _CANONICAL.get(stem, stem), False, None
    if stem.endswith("s") and stem[:-1] in _FLAG_SETTERS.split():
        name, sets_flags = stem[:-1], True
    elif stem.startswith("b") and stem[1:] in CONDITION_NAMES:
        name, condition = "b", CONDITION_NAMES.index(stem[1:])
    elif stem.startswith("it"):
        name = "it"
    elif stem.startswith("v") and suffix and not _is_single_precision(stem, suffix.split(".")):
        name = ""
    return Mnemonic(name, stem, dot + suffix, sets_flags, condition)


def _is_single_precision(stem: str, types: list[str]) -> bool:
    if stem == "vmov" and types == ["32"]:
        return True
    others = ("f16",) if stem in ("vcvtb", "vcvtt") else _INTEGER_TYPES
    return "f32" in types and all(each == "f32" or each in others for each in types)


def _register_numbers() -> dict[str, tuple[int, ...]]:
    numbers: dict[str, tuple[int, ...]] = {name: (number,) for number, name in enumerate(CORE_NAMES)}
    numbers.update({f"s{number}": (S0 + number,) for number in range(32)})
    for number in range(16):
        low = S0 + 2 * number
        numbers[f"d{number}"] = (low, low + 1)
        # A lane, as in d0[1], once its brackets are gone.
        numbers[f"d{number}:0"], numbers[f"d{number}:1"] = (low,), (low + 1,)
    return numbers


class Reader:
    def __init__(self) -> None:
        self._capstone = Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS)
        self._capstone.syntax = CS_OPT_SYNTAX_NOREGNAME
        self._registers = _register_numbers()

    def read(self, encoding: int) -> Syntax | None:
        """None if it is no instruction, or names a register that the core lacks."""
        text, operand_text = control_text(encoding) or self._disassemble(encoding)
        mnemonic = _mnemonic(text)
        if not mnemonic.name:
            return None
        words = operand_text.replace("[", ":") if mnemonic.suffix == ".32" else operand_text
        registers: tuple[int, ...] = ()
        immediates: tuple[int, ...] = ()
        shift = None
        has_doubles = False
        for word in words.translate(_PUNCTUATION).split(", "):
            if numbers := self._registers.get(word):
                registers += numbers
                has_doubles |= len(numbers) == 2
            elif word[:1] == "#":
                if "." not in word:
                    immediates += (int(word[1:], 0),)
            elif word[3:5] == " #":
                shift = (word[:3], int(word[5:], 0))
            elif word == "rrx":
                shift = (word, 1)
            elif word[1:2].isdigit():
                return None
        return Syntax(encoding, mnemonic, operand_text, registers, immediates, shift, has_doubles)

    def _disassemble(self, encoding: int) -> tuple[str, str]:
        if encoding <= 0xFFFF:
            code = encoding.to_bytes(2, "little")
        else:
            code = (encoding >> 16 | (encoding & 0xFFFF) << 16).to_bytes(4, "little")
        text = NO_TEXT
        for _, _, mnemonic, operands in self._capstone.disasm_lite(code, ORIGIN, 1):
            text = mnemonic, operands
        return text
