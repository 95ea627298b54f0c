"""The text of the encodings that capstone is not asked about.

It keeps state after an IT, and gives hints, barriers and special registers the meanings of other architectures.
Encodings are from the ARMv7-M Architecture Reference Manual, A5.2.5, A5.3.4, A5.3.8 and B5.1.
"""

from simulator.isa.thumb_conditions import ALWAYS, CONDITION_NAMES, it_mnemonic
from simulator.isa.thumb_registers import CORE_NAMES

Text = tuple[str, str]
"""A mnemonic and its operands."""

NO_TEXT = ("", "")

_HINTS = {1: "yield", 2: "wfe", 3: "wfi", 4: "sev"}
_BARRIERS = {4: "dsb", 5: "dmb", 6: "isb"}
_BARRIER_OPTIONS = {2: "oshst", 3: "osh", 6: "nshst", 7: "nsh", 10: "ishst", 11: "ish", 14: "st", 15: "sy"}
_SPECIAL_REGISTERS = {
    0: "apsr",
    1: "iapsr",
    2: "eapsr",
    3: "xpsr",
    5: "ipsr",
    6: "epsr",
    7: "iepsr",
    8: "msp",
    9: "psp",
    16: "primask",
    17: "basepri",
    18: "basepri_max",
    19: "faultmask",
    20: "control",
}
_APSR_FIELDS = {1: "_g", 2: "_nzcvq", 3: "_nzcvqg"}
_INTERRUPT_MASKS = {1: "f", 2: "i", 3: "if"}


def special_register(encoding: int) -> str:
    """What an MRS or MSR names."""
    return _SPECIAL_REGISTERS[encoding & 0xFF]


def control_text(encoding: int) -> Text | None:
    """None for an encoding that is capstone's to read, and NO_TEXT for one of ours that is no instruction."""
    if encoding <= 0xFFFF:
        if encoding >> 8 == 0xBF:
            return _it(encoding & 0xFF) if encoding & 15 else (_HINTS.get(encoding >> 4 & 15, "nop"), "")
        return _change_state(encoding) if encoding >> 8 == 0xB6 else None
    if encoding & 0xFF80D000 == 0xF3808000:
        return _wide_control(encoding)
    if encoding & 0xFE70F000 == 0xF830F000:
        return _memory_hint(encoding)
    return None


def _it(itstate: int) -> Text:
    condition = itstate >> 4
    if condition > ALWAYS or (condition == ALWAYS and (itstate & 15).bit_count() > 1):
        return NO_TEXT
    return it_mnemonic(itstate), CONDITION_NAMES[condition]


def _change_state(encoding: int) -> Text:
    if encoding & 0xEC != 0x60 or not encoding & 3:
        return NO_TEXT
    return "cpsid" if encoding & 0x10 else "cpsie", _INTERRUPT_MASKS[encoding & 3]


def _memory_hint(encoding: int) -> Text:
    """A halfword load of PC that does not write back is an unallocated hint, which executes as a NOP."""
    has_offset = encoding & 1 << 23 or encoding >> 16 & 15 == 15 or encoding & 0xF00 == 0xC00
    return ("nop.w", "") if has_offset or not encoding & 0xFC0 else NO_TEXT


def _wide_control(encoding: int) -> Text:
    low_byte, option = encoding & 0xFF, encoding & 15
    if encoding >> 8 == 0xF3AF80:
        return ("dbg", f"#{option}") if low_byte >= 0xF0 else (_HINTS.get(low_byte, "nop") + ".w", "")
    if encoding == 0xF3BF8F2F:
        return "clrex", ""
    if encoding >> 8 == 0xF3BF8F and low_byte >> 4 in _BARRIERS:
        return _BARRIERS[low_byte >> 4], _BARRIER_OPTIONS.get(option, f"#{option}")
    name = _SPECIAL_REGISTERS.get(low_byte)
    if name and encoding >> 12 == 0xF3EF8:
        return "mrs", f"{CORE_NAMES[encoding >> 8 & 15]}, {name}"
    if name and encoding & 0xFFF0F300 == 0xF3808000:
        fields, source = encoding >> 10 & 3, CORE_NAMES[encoding >> 16 & 15]
        if low_byte < 4 and fields:
            return "msr", f"{name}{_APSR_FIELDS[fields]}, {source}"
        if fields == 2:
            return "msr", f"{name}, {source}"
    return NO_TEXT
