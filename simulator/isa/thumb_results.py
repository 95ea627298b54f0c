"""Formulas for what an instruction leaves in registers and flags."""

from simulator.isa.expression import WORD_MASK, Expression, const, reg
from simulator.isa.instruction import Access, Flow, Instruction
from simulator.isa.thumb_conditions import negated
from simulator.isa.thumb_memory import plus, written_back
from simulator.isa.thumb_registers import FPSCR, LR, PC, C, N, V, Z
from simulator.isa.thumb_roles import ARITHMETIC, BINARY, COMPARES, SHIFTS, has_rotated_immediate
from simulator.isa.thumb_syntax import Syntax

Formulas = dict[int, Expression]

_SHIFT_OPERATORS = {"lsl": "shl", "lsr": "shr", "asr": "sar"}
_LOGIC_OPERATORS = {"and": "and", "tst": "and", "bic": "and", "orr": "or", "orn": "or", "eor": "xor", "teq": "xor"}
_DATA_PROCESSING = BINARY | COMPARES | {"mov", "mvn", "rrx"}
_EXTENDS = frozenset(("sxtb", "sxth", "uxtb", "uxth", "sxtab", "sxtah", "uxtab", "uxtah"))


def formulas(syntax: Syntax, instruction: Instruction) -> Formulas:
    name, registers = instruction.mnemonic, syntax.registers
    found: Formulas = {}
    if instruction.access:
        found = _transfer(syntax, instruction.access)
    elif instruction.flow is Flow.CALL:
        found = {LR: const(instruction.address + instruction.size | 1)}
    elif name in _DATA_PROCESSING:
        found = _data_processing(syntax, instruction)
    elif name == "adr":
        offset = -syntax.immediates[0] if syntax.mnemonic.name == "sub" else syntax.immediates[0]
        found = {registers[0]: const((instruction.address + 4 & ~3) + offset)}
    elif name == "vmov":
        half = len(registers) // 2
        found = {registers[position]: reg(registers[half + position]) for position in range(half)}
    elif name == "vmrs" and not registers:
        found = {flag: _bit(reg(FPSCR), position) for flag, position in ((N, 31), (Z, 30), (C, 29), (V, 28))}
    elif value := _first_output(syntax):
        found = {registers[0]: value}
    found.pop(PC, None)
    return found


def _with(operator: str, value: Expression, number: int) -> Expression:
    return (operator, value, const(number))


def _inverted(value: Expression) -> Expression:
    return const(~value[1]) if value[0] == "const" else _with("xor", value, WORD_MASK)


def _field(value: Expression, lowest: int, width: int, signed: bool = False) -> Expression:
    above = 32 - lowest - width
    if signed:
        return _with("sar", _with("shl", value, above) if above else value, 32 - width)
    lowered = _with("shr", value, lowest) if lowest else value
    return _with("and", lowered, (1 << width) - 1) if above else lowered


def _bit(value: Expression, position: int) -> Expression:
    return _field(value, position, 1)


def _transfer(syntax: Syntax, access: Access) -> Formulas:
    found: Formulas = {}
    if not access.is_store:
        is_signed = syntax.mnemonic.name.startswith("ldrs")
        for position, register in enumerate(access.registers):
            value = ("load", plus(access.address, 4 * position), access.unit_bytes)
            found[register] = _field(value, 0, 8 * access.unit_bytes, signed=True) if is_signed else value
    if access.writeback:
        found[access.base] = written_back(syntax, access)
    return found


def _shift_by_constant(value: Expression, shift: str, amount: int) -> tuple[Expression, Expression]:
    """The value and the carry out, for an amount from 1 to 32."""
    carry = _bit(value, 32 - amount if shift == "lsl" else amount - 1)
    if shift == "rrx":
        return ("or", _with("shr", value, 1), _with("shl", reg(C), 31)), carry
    if shift == "ror":
        return ("or", _with("shr", value, amount), _with("shl", value, 32 - amount)), carry
    return _with(_SHIFT_OPERATORS[shift], value, amount), carry


def _shift_by_register(value: Expression, shift: str, register: Expression) -> tuple[Expression, Expression]:
    amount = _with("and", register, 0xFF)
    result: Expression
    if shift == "ror":
        turn = _with("and", register, 31)
        result = ("or", ("shr", value, turn), ("shl", value, ("sub", const(32), turn)))
        carry = _bit(result, 31)
    else:
        operator = _SHIFT_OPERATORS[shift]
        result = (operator, value, amount)
        carry = _bit((operator, value, plus(amount, -1)), 31 if shift == "lsl" else 0)
    return result, ("select", amount, carry, reg(C))


def _data_processing(syntax: Syntax, instruction: Instruction) -> Formulas:
    name = instruction.mnemonic
    operands = [const(instruction.address + 4) if each == PC else reg(each) for each in syntax.registers]
    operands += map(const, syntax.immediates)
    first, second = operands[-2:]
    flags: Formulas = {}
    if syntax.shift:
        second, flags[C] = _shift_by_constant(second, *syntax.shift)
    elif has_rotated_immediate(syntax):
        flags[C] = const(second[1] >> 31)
    if name in ("bic", "orn", "mvn", "sbc"):
        second = _inverted(second)

    if name in ARITHMETIC:
        result, flags = _arithmetic(name, first, second)
    elif name in _LOGIC_OPERATORS:
        result = (_LOGIC_OPERATORS[name], first, second)
    elif name in SHIFTS and syntax.immediates:
        result, flags[C] = _shift_by_constant(first, name, syntax.immediates[0])
    elif name in SHIFTS:
        result, flags[C] = _shift_by_register(first, name, second)
    elif name == "rrx":
        result, flags[C] = _shift_by_constant(second, name, 1)
    else:
        result = ("mul", first, second) if name == "mul" else second

    found = {} if name in COMPARES else {syntax.registers[0]: result}
    if instruction.writes >> Z & 1:
        if result[0] == "const":
            found |= {N: const(result[1] >> 31), Z: const(result[1] == 0)}
        else:
            found |= {N: _bit(result, 31), Z: _with("eq", result, 0)}
        found |= flags
    return found


def _arithmetic(name: str, first: Expression, second: Expression) -> tuple[Expression, Formulas]:
    """The result and the flags that it does not tell by itself. SBC comes as an ADC of the inverse."""
    if name == "rsb":
        first, second = second, first
    if name in ("sub", "cmp", "rsb"):
        if second == const(0):
            return first, {C: const(1), V: const(0)}
        result = plus(first, -second[1]) if second[0] == "const" else ("sub", first, second)
        overflow = _bit(("and", ("xor", first, second), ("xor", first, result)), 31)
        return result, {Z: ("eq", first, second), C: negated(("ltu", first, second)), V: overflow}
    result = plus(first, second[1]) if second[0] == "const" else ("add", first, second)
    carry: Expression = ("ltu", result, first)
    if name in ("adc", "sbc"):
        result = ("add", result, reg(C))
        carry = ("or", carry, ("ltu", result, reg(C)))
    return result, {C: carry, V: _bit(("and", ("xor", first, result), ("xor", second, result)), 31)}


def _first_output(syntax: Syntax) -> Expression | None:
    """The value of the first register, for the integer instructions that set no flags."""
    name, numbers = syntax.mnemonic.name, syntax.immediates
    operands = [reg(each) for each in syntax.registers]
    if name in _EXTENDS:
        return _extended(syntax, operands)
    match name:
        case "movt":
            return _with("or", _field(operands[0], 0, 16), numbers[0] << 16)
        case "ubfx" | "sbfx":
            return _field(operands[1], numbers[0], numbers[1], signed=name == "sbfx")
        case "bfc" | "bfi":
            lowest, width = numbers
            kept = _with("and", operands[0], ~((1 << width) - 1 << lowest))
            return kept if name == "bfc" else ("or", kept, _with("shl", _field(operands[1], 0, width), lowest))
        case "mla" | "mls":
            return ("add" if name == "mla" else "sub", operands[3], ("mul", operands[1], operands[2]))
        case "umull" | "smull":
            return ("mul", operands[2], operands[3])
        case "umlal" | "smlal":
            return ("add", operands[0], ("mul", operands[2], operands[3]))
        case "umaal":
            return ("add", ("add", operands[0], operands[1]), ("mul", operands[2], operands[3]))
        case "clz":
            return ("clz", operands[1])
        case "rev16":
            return _bytes_swapped(operands[1])
        case "revsh":
            return _field(_bytes_swapped(operands[1]), 0, 16, signed=True)
        case "rev":
            value = operands[1]
            outer = ("or", _with("shl", value, 24), _with("shr", value, 24))
            inner = ("or", _with("shl", _with("and", value, 0xFF00), 8), _with("and", _with("shr", value, 8), 0xFF00))
            return ("or", outer, inner)
    return None


def _bytes_swapped(value: Expression) -> Expression:
    """Within each halfword."""
    low_bytes = 0x00FF_00FF
    return ("or", _with("shl", _with("and", value, low_bytes), 8), _with("and", _with("shr", value, 8), low_bytes))


def _extended(syntax: Syntax, operands: list[Expression]) -> Expression:
    name, source = syntax.mnemonic.name, operands[-1]
    width, rotation = 8 if name[-1] == "b" else 16, syntax.shift[1] if syntax.shift else 0
    if rotation + width > 32:
        source, rotation = _shift_by_constant(source, "ror", rotation)[0], 0
    value = _field(source, rotation, width, signed=name[0] == "s")
    return ("add", operands[1], value) if len(operands) == 3 else value
