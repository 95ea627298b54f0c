"""The decoder for ARMv7E-M with FPv4-SP: what a Cortex-M4F executes."""

from collections.abc import Mapping

from msgspec.structs import replace

from simulator.isa.expression import WORD_MASK, Expression, const, reg
from simulator.isa.instruction import UNDEFINED, Flow, Instruction
from simulator.isa.thumb_conditions import CONDITION_NAMES, CONDITIONS, advance
from simulator.isa.thumb_control import special_register
from simulator.isa.thumb_legality import is_address_of_label, is_legal_access, is_legal_in_it_block, is_legal_operation
from simulator.isa.thumb_memory import MEMORY_KINDS, access_masks, access_of
from simulator.isa.thumb_registers import PC
from simulator.isa.thumb_results import formulas
from simulator.isa.thumb_roles import KINDS, flag_masks, register_masks, roles_of, sets_flags
from simulator.isa.thumb_syntax import ORIGIN, Reader, Syntax

__all__ = ["KINDS", "ThumbDecoder"]

_FIRST_WIDE_HALFWORD = 0xE800
_PC_MASK = 1 << PC
_CONTROL_KINDS = frozenset(("branch", "compare_branch", "it", "svc", "breakpoint", "system", "fp_status"))


class ThumbDecoder:
    """The mode is ITSTATE. Unpredictable encodings, such as a multiply into PC, count as undefined."""

    def __init__(self) -> None:
        self._reader = Reader()
        self._syntax: dict[int, Syntax | None] = {}
        self._movable: dict[int, Instruction] = {}
        """Instructions that mean the same at any address, by encoding and mode."""

    def decode(self, code: bytes, address: int, mode: int) -> Instruction:
        if len(code) < 2:
            return _undefined(0, 2, "(cut short)", address, mode)
        encoding = code[0] | code[1] << 8
        if encoding >= _FIRST_WIDE_HALFWORD:
            if len(code) < 4:
                return _undefined(encoding << 16, 4, "(cut short)", address, mode)
            encoding = encoding << 16 | code[2] | code[3] << 8
        key = encoding << 8 | mode
        if known := self._movable.get(key):
            return replace(known, address=address)
        syntax = self._read(encoding)
        instruction = _build(syntax, address, mode) if syntax else None
        if instruction is None:
            size, text = (4, f".inst.w {encoding:#010x}") if encoding > 0xFFFF else (2, f".inst.n {encoding:#06x}")
            if syntax and syntax.mnemonic.name == "udf":
                text = f"udf{syntax.mnemonic.suffix} {syntax.operand_text}"
            instruction = _undefined(encoding, size, text, address, mode)
        if instruction.target is None and not (instruction.access and instruction.access.base == PC):
            self._movable[key] = instruction
        return instruction

    def results(self, instruction: Instruction) -> Mapping[int, Expression]:
        syntax = self._read(instruction.encoding) if instruction.writes else None
        return formulas(syntax, instruction) if syntax else {}

    def _read(self, encoding: int) -> Syntax | None:
        if encoding not in self._syntax:
            self._syntax[encoding] = self._reader.read(encoding)
        return self._syntax[encoding]


def _undefined(encoding: int, size: int, text: str, address: int, mode: int) -> Instruction:
    return Instruction(
        address=address,
        size=size,
        text=text,
        mnemonic="udf",
        kind=UNDEFINED,
        reads=0,
        writes=0,
        condition=CONDITIONS[mode >> 4] if mode else None,
        mode=mode,
        next_mode=advance(mode),
        encoding=encoding,
    )


def _build(syntax: Syntax, address: int, mode: int) -> Instruction | None:
    roles = roles_of(syntax)
    if roles is None or (mode and not is_legal_in_it_block(syntax)):
        return None
    kind, mnemonic = roles.kind, syntax.mnemonic
    if kind in MEMORY_KINDS:
        access = access_of(syntax, kind, address)
        if not is_legal_access(syntax, kind, access):
            return None
        reads, writes = access_masks(syntax, kind, access)
    elif is_legal_operation(syntax, roles):
        access = None
        reads, writes = register_masks(syntax, roles)
    else:
        return None

    stem = mnemonic.stem
    if sets_flags(syntax, mode != 0):
        flags_read, flags_written = flag_masks(syntax)
        reads, writes = reads | flags_read, writes | flags_written
    elif mnemonic.sets_flags:
        stem = mnemonic.name
    condition = None
    if mode and kind != "breakpoint":
        condition = CONDITIONS[mode >> 4]
        stem += CONDITION_NAMES[mode >> 4]
    flow = Flow.NEXT
    if writes & _PC_MASK:
        flow = Flow.CALL if mnemonic.name in ("bl", "blx") else Flow.JUMP

    instruction = Instruction(
        address=address,
        size=4 if syntax.encoding > 0xFFFF else 2,
        text=f"{stem}{mnemonic.suffix} {syntax.operand_text}".rstrip(),
        mnemonic="adr" if reads & _PC_MASK and is_address_of_label(syntax) else mnemonic.name,
        kind=kind,
        reads=reads & ~_PC_MASK,
        writes=writes,
        operands=syntax.registers,
        condition=condition,
        access=access,
        flow=flow,
        mode=mode,
        next_mode=advance(mode) if mode else 0,
        encoding=syntax.encoding,
        shifted=syntax.shift is not None,
    )
    return _with_control_fields(instruction, syntax) if kind in _CONTROL_KINDS else instruction


def _with_control_fields(instruction: Instruction, syntax: Syntax) -> Instruction:
    name, encoding = instruction.mnemonic, syntax.encoding
    if name == "it":
        return replace(instruction, next_mode=encoding & 0xFF)
    if name in ("svc", "bkpt"):
        return replace(instruction, immediate=encoding & 0xFF)
    if name == "cps":
        return replace(instruction, special_register="primask" if encoding & 2 else "faultmask")
    if name in ("mrs", "msr"):
        return replace(instruction, special_register=special_register(encoding))
    if name in ("vmrs", "vmsr"):
        return replace(instruction, special_register="fpscr")

    condition = instruction.condition
    if name == "cbz":
        condition = ("eq", reg(syntax.registers[0]), const(0))
    elif name == "cbnz":
        condition = ("ltu", const(0), reg(syntax.registers[0]))
    elif syntax.mnemonic.condition is not None:
        condition = CONDITIONS[syntax.mnemonic.condition]
    target = instruction.address + syntax.immediates[0] - ORIGIN & WORD_MASK
    text = f"{instruction.text.partition('#')[0]}{target:#x}"
    return replace(instruction, condition=condition, target=target, text=text)
