"""Loads and stores: what they touch and what they leave in their base register."""

from simulator.isa.expression import Expression, const, reg
from simulator.isa.instruction import Access
from simulator.isa.thumb_registers import PC, SP
from simulator.isa.thumb_syntax import Syntax

_MULTIPLES = frozenset(("load_multiple", "store_multiple", "fp_load_multiple", "fp_store_multiple"))
_STORES = frozenset(("store", "store_dual", "store_multiple", "store_exclusive", "fp_store", "fp_store_multiple"))
MEMORY_KINDS = _MULTIPLES | _STORES | {"load", "load_dual", "load_exclusive", "fp_load", "table_branch"}

_UNALIGNED_KINDS = frozenset(("load", "store", "table_branch"))
_STACK = frozenset(("push", "pop", "vpush", "vpop"))
_DESCENDING = frozenset(("push", "vpush", "ldmdb", "stmdb", "vldmdb", "vstmdb"))
_UNIT_BYTES = {"b": 1, "h": 2}


def plus(value: Expression, offset: int) -> Expression:
    """A sum with its constants folded."""
    if value[0] == "const":
        return const(value[1] + offset)
    if value[0] == "add" and value[2][0] == "const":
        return plus(value[1], value[2][1] + offset)
    addend = const(offset)
    return ("add", value, addend) if addend[1] else value


def access_of(syntax: Syntax, kind: str, address: int) -> Access:
    return _multiple(syntax, kind) if kind in _MULTIPLES else _addressed(syntax, kind, address)


def _span_bytes(syntax: Syntax, units: int) -> int:
    """How far a multiple moves its base. FLDMX and FSTMX, which libgcc's unwinder has, step over one more word."""
    return 4 * (syntax.encoding & 0xFF if syntax.has_doubles else units)


def _multiple(syntax: Syntax, kind: str) -> Access:
    name, registers = syntax.mnemonic.name, syntax.registers
    base, registers = (SP, registers) if name in _STACK else (registers[0], registers[1:])
    writeback = name in _STACK or "!" in syntax.operand_text
    return Access(
        is_store=kind in _STORES,
        address=plus(reg(base), -_span_bytes(syntax, len(registers)) if name in _DESCENDING else 0),
        unit_bytes=4,
        units=len(registers),
        registers=registers,
        register_count=len(registers) >> syntax.has_doubles,
        base=base,
        writeback=writeback,
        post_indexed=writeback and name not in _DESCENDING,
        aligned=True,
    )


def _addressed(syntax: Syntax, kind: str, address: int) -> Access:
    registers, text = syntax.registers, syntax.operand_text
    if kind == "table_branch":
        registers = (PC, *registers)
    elif kind == "store_exclusive":
        registers = registers[1:]
    units = 2 if syntax.has_doubles or kind in ("load_dual", "store_dual") else 1
    base = registers[units]
    index = registers[units + 1] if len(registers) > units + 1 else None
    post_indexed = "]," in text
    location = reg(base)
    if base == PC:
        location = const(address + 4 if kind == "table_branch" else address + 4 & ~3)
    if index is not None:
        location = ("add", location, ("shl", reg(index), const(syntax.shift[1])) if syntax.shift else reg(index))
    elif syntax.immediates and not post_indexed:
        location = plus(location, syntax.immediates[0])
    return Access(
        is_store=kind in _STORES,
        address=location,
        unit_bytes=_UNIT_BYTES.get(syntax.mnemonic.name.removesuffix("t")[-1], 4),
        units=units,
        registers=registers[:units],
        register_count=units >> syntax.has_doubles,
        base=base,
        index=index,
        writeback=post_indexed or text[-1] == "!",
        post_indexed=post_indexed,
        aligned=kind not in _UNALIGNED_KINDS,
    )


def access_masks(syntax: Syntax, kind: str, access: Access) -> tuple[int, int]:
    """The registers that it reads and writes."""
    moved = 0
    for register in access.registers:
        moved |= 1 << register
    reads = 1 << access.base if access.index is None else 1 << access.base | 1 << access.index
    writes = access.writeback << access.base
    if kind == "store_exclusive":
        writes |= 1 << syntax.registers[0]
    return (reads | moved, writes) if access.is_store else (reads, writes | moved)


def written_back(syntax: Syntax, access: Access) -> Expression:
    """The base register after an access with writeback."""
    if not access.post_indexed:
        return access.address
    return plus(access.address, syntax.immediates[0] if syntax.immediates else _span_bytes(syntax, access.units))
