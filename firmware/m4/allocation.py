"""From values to registers: which pointers wait on the stack, where stores go, and who gets which register."""

from collections import defaultdict
from itertools import accumulate, pairwise

from simulator.firmware.m4.builder import Function, Instruction, Value

# Cheapest first: r0 to r3 and r12 are ours, and the return address is saved with the first of the others.
REGISTERS = (0, 1, 2, 3, 12, 14, 4, 5, 6, 7, 8, 9, 10, 11)

# A spare register lets a store wait for the next loads, which saves a cycle. An idle pointer gives way to this many.
_STORES_WORTH_A_RELOAD = 4
_STORE_REACH = 24


class OutOfRegistersError(Exception):
    """The schedule needs more registers than the core has. A search passes over it; anywhere else it is our bug."""


def _last_uses(instructions: list[Instruction]) -> dict[Value, int]:
    return {value: position for position, instruction in enumerate(instructions) for value in instruction.values}


def _pressure(arguments: list[Value], instructions: list[Instruction]) -> list[int]:
    """How many registers are taken just after each instruction."""
    born = dict.fromkeys(arguments, -1)
    for position, instruction in enumerate(instructions):
        for value in instruction.outputs:
            born.setdefault(value, position)
    changes = [0] * (len(instructions) + 1)
    for value, last in _last_uses(instructions).items():
        changes[max(born[value], 0)] += 1
        changes[max(last, born[value] + 1)] -= 1
    return list(accumulate(changes[:-1]))


def _idle_stretches(function: Function) -> set[tuple[int, Value]]:
    """The uses of a pointer before which it has to be reloaded."""
    uses: dict[Value, list[int]] = {pointer: [-1] for pointer in function.arguments}
    for position, instruction in enumerate(function.instructions):
        if instruction.pointer in uses:
            uses[instruction.pointer].append(position)
    gaps = [(start, end, pointer) for pointer in uses for start, end in pairwise(uses[pointer]) if end > start + 1]
    released = defaultdict(list)
    for position, pointer in function.released:
        released[pointer].append(position)
    gaps.sort(key=lambda gap: (not any(gap[0] < at <= gap[1] for at in released[gap[2]]), gap[0] - gap[1]))

    pressure = _pressure(function.arguments, function.instructions)
    reloads = set()
    for start, end, pointer in gaps:
        stretch = slice(max(start, 0), end - 1)
        stores = sum(instruction.mnemonic == "str" for instruction in function.instructions[stretch])
        limit = len(REGISTERS) - (stores >= _STORES_WORTH_A_RELOAD)
        if any(start < at <= end for at in released[pointer]) or max(pressure[stretch], default=0) > limit:
            pressure[stretch] = [taken - 1 for taken in pressure[stretch]]
            reloads.add((end, pointer))
    return reloads


def park_pointers(function: Function) -> tuple[list[Instruction], list[Instruction]]:
    """Keep argument pointers on the stack while their registers are needed. Gives the stores for that, and the body."""
    reloads = _idle_stretches(function)
    parked = {pointer for _, pointer in reloads}
    slots = {pointer: function.local(pointer.role, 1)[0].offset for pointer in function.arguments if pointer in parked}
    saves = [Instruction("str", inputs=(pointer,), offset=offset) for pointer, offset in slots.items()]
    current = {pointer: pointer for pointer in function.arguments}
    moves, body = [], []
    for pointer in function.arguments:
        if pointer.long_lived:
            current[pointer] = Value(pointer.role, long_lived=True)
            moves.append(Instruction("mov", (current[pointer],), (pointer,)))
    for position, instruction in enumerate(function.instructions):
        if instruction.pointer in current:
            pointer = instruction.pointer
            if (position, pointer) in reloads:
                current[pointer] = Value(pointer.role, long_lived=pointer.long_lived)
                body.append(Instruction("ldr", (current[pointer],), offset=slots[pointer], heading=instruction.heading))
                instruction.heading = ""
            instruction.pointer = current[pointer]
        body.append(instruction)
    used = {instruction.pointer for instruction in body}
    return saves, [move for move in moves if move.outputs[0] in used] + body


def _must_follow(later: Instruction, store: Instruction) -> bool:
    if later.mnemonic in ("ldr", "str") and later.offset == store.offset:
        # Arguments may be the same buffer, but never overlap in part, and none of them points into our frame.
        return (later.pointer is None) == (store.pointer is None)
    return store.inputs[0] in later.outputs or not later.values


def sink_stores(arguments: list[Value], instructions: list[Instruction]) -> list[Instruction]:
    """Move stores behind the next run of loads, whose last cycle they hide, while a register is free to wait in."""
    pressure = _pressure(arguments, instructions)
    last_uses = _last_uses(instructions)
    mnemonics = ["", *(instruction.mnemonic for instruction in instructions), ""]
    places = [float(position) for position in range(len(instructions))]
    claimed = set()
    for position in reversed(range(len(instructions))):
        store = instructions[position]
        if store.mnemonic != "str" or mnemonics[position] == "ldr" or store.heading:
            continue
        waiting = []
        for later in range(position + 1, min(position + _STORE_REACH, len(instructions))):
            waiting.append(sum(last_uses[value] < later for value in store.values))
            kept = sum(last_uses[value] <= later for value in store.values)
            if _must_follow(instructions[later], store) or pressure[later] + kept > len(REGISTERS):
                break
            if mnemonics[later + 1] == "ldr" and mnemonics[later + 2] != "ldr":
                if later not in claimed and mnemonics[later + 2] != "str":
                    claimed.add(later)
                    places[position] = later + 0.5
                    for point, extra in enumerate([*waiting, kept], position):
                        pressure[point] += extra
                break
    return [instructions[position] for position in sorted(range(len(instructions)), key=places.__getitem__)]


def assign_registers(arguments: list[Value], instructions: list[Instruction]) -> dict[Value, int]:
    """Uses no more registers than are ever taken at once, so that no more are saved."""
    needed = max(len(arguments), *_pressure(arguments, instructions))
    if needed > len(REGISTERS):
        raise OutOfRegistersError(f"{needed} registers are needed")
    last_uses = _last_uses(instructions)
    registers = {pointer: number for number, pointer in enumerate(arguments)}
    free = set(REGISTERS[:needed]) - {registers[pointer] for pointer in arguments if pointer in last_uses}
    for position, instruction in enumerate(instructions):
        born = [value for value in instruction.outputs if value not in registers]
        ending = [value for value in instruction.values if last_uses[value] == position]
        free.update(registers[value] for value in ending if value not in born)
        for value in born:
            # Overwriting the first input allows the two-operand, 16-bit encodings.
            reused = registers[instruction.inputs[0]] if instruction.inputs else None
            registers[value] = max(free) if value.long_lived else reused if reused in free else min(free)
            free.remove(registers[value])
        free.update(registers[value] for value in ending if value in born)
    return registers
