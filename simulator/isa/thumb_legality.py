"""Encodings that capstone accepts, but that ARMv7-M leaves unpredictable and assemblers refuse.

SP as a general operand is unpredictable on paper too, but its meaning is plain, so it is let through.
"""

from simulator.isa.instruction import Access
from simulator.isa.thumb_registers import PC, SP
from simulator.isa.thumb_roles import Roles
from simulator.isa.thumb_syntax import Syntax

_LITERAL_KINDS = frozenset(("load", "load_dual", "fp_load", "table_branch"))
_BARRED_FROM_IT = frozenset(("it", "cbz", "cbnz", "cps"))
_FIELDS = frozenset(("sbfx", "ubfx", "bfi", "bfc"))
_REPEAT_SOURCE = frozenset(("clz", "rbit", "rev", "rev16", "revsh"))
"""Their wide encodings name the source register twice."""


def _sets_reserved_bits(encoding: int) -> bool:
    """Is one of the bits set that the manual draws as (0)?"""
    group = encoding >> 24
    if group in (0xEA, 0xEB):  # Data processing with a shifted register.
        return bool(encoding & 0x8000)
    if group in (0xF3, 0xF7) and not encoding & 0x8000:  # Saturation and bit fields.
        return bool(encoding & 0x0400_0020)
    if group == 0xFA:  # Extends.
        return encoding & 0x0080_00C0 == 0xC0
    if encoding & 0xFFE0_0F10 == 0xEEE0_0A10:  # VMRS and VMSR.
        return bool(encoding & 0xEF)
    return encoding >> 8 == 0x47 and bool(encoding & 7)  # BX and BLX.


def is_legal_in_it_block(syntax: Syntax) -> bool:
    return syntax.mnemonic.condition is None and syntax.mnemonic.name not in _BARRED_FROM_IT


def is_address_of_label(syntax: Syntax) -> bool:
    """ADR, which capstone spells as a sum with PC when it is wide."""
    return syntax.mnemonic.name == "adr" or (syntax.mnemonic.stem in ("addw", "subw") and syntax.registers[1] == PC)


def is_legal_operation(syntax: Syntax, roles: Roles) -> bool:
    """For an instruction with no access."""
    name, registers = syntax.mnemonic.name, syntax.registers
    if _sets_reserved_bits(syntax.encoding):
        return False
    if name in _FIELDS and not _is_legal_field(syntax):
        return False
    if name in _REPEAT_SOURCE and syntax.encoding > 0xFFFF and (syntax.encoding >> 16 ^ syntax.encoding) & 15:
        return False
    if syntax.has_doubles and roles.kind != "fp_transfer_pair":
        return False
    if roles.outputs == 2 and registers[0] == registers[1]:
        return False
    if PC not in registers:
        return True
    if syntax.encoding <= 0xFFFF:
        return name in ("mov", "bx") or (name == "add" and registers != (PC, PC))
    if roles.kind == "preload":
        return PC not in registers[1:]
    return is_address_of_label(syntax) and registers[0] != PC


def _is_legal_field(syntax: Syntax) -> bool:
    encoding = syntax.encoding
    lowest, last = encoding >> 10 & 0x1C | encoding >> 6 & 3, encoding & 31
    return lowest <= last if syntax.mnemonic.name in ("bfi", "bfc") else lowest + last < 32


def is_legal_access(syntax: Syntax, kind: str, access: Access) -> bool:
    registers = access.registers
    if not registers or access.index == PC:
        return False
    if access.base == PC and (access.writeback or kind not in _LITERAL_KINDS):
        return False
    if access.writeback and access.base in registers and syntax.encoding > 0xFFFF:
        return False
    if kind in ("load_multiple", "store_multiple"):
        if SP in registers or (len(registers) == 1 and syntax.encoding > 0xFFFF):
            return False
    elif kind in ("fp_load_multiple", "fp_store_multiple"):
        # Capstone cuts short a list that runs past the last register.
        return access.register_count == (syntax.encoding & 0xFF) >> syntax.has_doubles
    if kind in ("load_exclusive", "store_exclusive") and SP in syntax.registers[:-1]:
        return False
    if kind == "load_dual" and registers[0] == registers[1]:
        return False
    if kind == "store_exclusive" and syntax.registers[0] in (PC, *syntax.registers[1:]):
        return False
    return PC not in registers or kind in ("load_multiple", "table_branch") or syntax.mnemonic.name == "ldr"
