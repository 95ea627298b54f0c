"""Runs one instruction on Unicorn's Cortex-M4, and holds the decoder's account of it against what happened."""

import random
import struct
from contextlib import suppress
from typing import NamedTuple

import unicorn
from unicorn import arm_const as arm

from simulator.isa.expression import evaluate
from simulator.isa.instruction import UNDEFINED, Flow
from simulator.isa.thumb_registers import FPSCR, GE, PC, S0, SP, C, N, Q, V, Z

CODE_PAGE = 0x8_0000
PAGE_BYTES = 0x400
MEMORY_BYTES = 0xA_0000
ADDRESSES = (CODE_PAGE + 0x200, CODE_PAGE + 0x202)
"""Both alignments, which matter to whatever reads PC."""

FLAG_BITS = {N: 31, Z: 30, C: 29, V: 28, Q: 27}
WORDS = {
    **{number: getattr(arm, f"UC_ARM_REG_R{number}") for number in range(15)},
    **{S0 + number: arm.UC_ARM_REG_S0 + number for number in range(32)},
    FPSCR: arm.UC_ARM_REG_FPSCR,
}
REGISTERS = (*WORDS, *FLAG_BITS, GE)
SPECIAL = (arm.UC_ARM_REG_PRIMASK, arm.UC_ARM_REG_BASEPRI, arm.UC_ARM_REG_FAULTMASK, arm.UC_ARM_REG_PSP)
EDGES = (0, 1, 2, 31, 32, 33, 255, 256, 0x7FFF, 0x8000, 0x7FFF_FFFF, 0x8000_0000, 0x8000_8000, 0xFFFF_FFFF)

# QEMU's numbers for exceptions.
UNDEFINED_FAULTS = {1, 17}
SUPERVISOR_CALL = 2
BREAKPOINT = 7


def code_of(encoding):
    if encoding <= 0xFFFF:
        return struct.pack("<H", encoding)
    return struct.pack("<HH", encoding >> 16, encoding & 0xFFFF)


def members(mask):
    return {number for number in range(mask.bit_length()) if mask >> number & 1}


class Outcome(NamedTuple):
    registers: dict
    special: tuple
    next_address: int
    itstate: int
    loads: list
    stores: list
    exception: int | None


class Emulator:
    def __init__(self):
        uc = self.uc = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        uc.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M4)
        uc.mem_map(0, MEMORY_BYTES, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        uc.mem_protect(CODE_PAGE, PAGE_BYTES, unicorn.UC_PROT_ALL)
        self.memory = bytearray(random.Random(0).randbytes(MEMORY_BYTES))
        uc.mem_write(0, bytes(self.memory))
        uc.hook_add(unicorn.UC_HOOK_INTR, self._on_exception)
        uc.hook_add(unicorn.UC_HOOK_BLOCK, self._on_block)
        uc.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, self._on_access)
        self.placed = None
        # The first use of the FPU loads FPSCR with its default, which would undo what a test put there.
        self._execute(code_of(0xEEB00A40), ADDRESSES[0], 0)
        self.reset = uc.context_save()

    def _on_exception(self, uc, number, _):
        self.exception = number
        uc.emu_stop()

    def _on_block(self, uc, address, size, _):
        self.blocks += 1
        if self.blocks > 1:
            uc.emu_stop()

    def _on_access(self, uc, access, address, size, value, _):
        if access == unicorn.UC_MEM_WRITE:
            self.stores.append((address, size, value & (1 << 8 * size) - 1))
        else:
            self.loads.append((address, size))

    def load(self, address, size):
        return int.from_bytes(self.memory[address : address + size], "little")

    def _execute(self, code, address, mode):
        """Run `code`, after the IT that leads to `mode`, on a page that is otherwise all breakpoints."""
        if self.placed != (code, address, mode):
            self.placed = (code, address, mode)
            page = (b"\xbe" * (address - 2 - CODE_PAGE) + code_of(0xBF00 | mode) + code).ljust(PAGE_BYTES, b"\xbe")
            self.memory[CODE_PAGE : CODE_PAGE + PAGE_BYTES] = page
            self.uc.mem_write(CODE_PAGE, page)
            self.uc.ctl_remove_cache(CODE_PAGE, CODE_PAGE + PAGE_BYTES)
        self.blocks, self.exception, self.loads, self.stores = 0, None, [], []
        try:
            self.uc.emu_start(address - 2 | 1, 1)
        except unicorn.UcError as error:
            if error.errno == unicorn.UC_ERR_INSN_INVALID:
                self.exception = 1
            elif error.errno not in (unicorn.UC_ERR_FETCH_UNMAPPED, unicorn.UC_ERR_FETCH_PROT):
                raise

    def _reserve(self, access, state):
        """Make an exclusive store succeed."""
        self.uc.reg_write(arm.UC_ARM_REG_R0, evaluate(access.address, state.get, self.load))
        load_exclusive = {1: 0xE8D01F4F, 2: 0xE8D01F5F, 4: 0xE8501F00}[access.unit_bytes]
        self._execute(code_of(load_exclusive), ADDRESSES[0], 0)

    def run(self, instruction, state):
        uc = self.uc
        uc.context_restore(self.reset)
        if instruction.kind == "store_exclusive":
            self._reserve(instruction.access, state)
        uc.reg_write_batch([(name, state[number]) for number, name in WORDS.items()])
        flags = sum(state[flag] << bit for flag, bit in FLAG_BITS.items()) | state[GE] << 16
        uc.reg_write(arm.UC_ARM_REG_XPSR_NZCVQG, flags)
        self._execute(code_of(instruction.encoding), instruction.address, instruction.mode)
        for address, size, _ in self.stores:
            with suppress(unicorn.UcError):
                uc.mem_write(address, bytes(self.memory[address : address + size]))
        registers = dict(zip(WORDS, uc.reg_read_batch(list(WORDS.values())), strict=True))
        status = uc.reg_read(arm.UC_ARM_REG_CPSR)
        registers |= {flag: status >> bit & 1 for flag, bit in FLAG_BITS.items()} | {GE: status >> 16 & 15}
        special = tuple(map(uc.reg_read, SPECIAL)) if instruction.kind == "system" else ()
        itstate = status >> 25 & 3 | status >> 8 & 0xFC
        next_address = uc.reg_read(arm.UC_ARM_REG_PC)
        return Outcome(registers, special, next_address, itstate, self.loads, self.stores, self.exception)


def random_value(number, instruction, rng):
    """Anything that the register can hold, except that an access has to stay in memory."""
    access = instruction.access
    if access and number in (access.base, access.index):
        return rng.randrange(0x4000, 0x8000, 4 if access.aligned or number == SP else 1)
    if number in FLAG_BITS:
        return rng.getrandbits(1)
    if number == GE:
        return rng.getrandbits(4)
    if number == FPSCR:
        return rng.getrandbits(32) & 0xF7C0_009F
    value = rng.choice(EDGES) if rng.getrandbits(1) else rng.getrandbits(32)
    return value & ~3 if number == SP else value


def random_state(instruction, rng):
    return {number: random_value(number, instruction, rng) for number in REGISTERS}


def effect(instruction, outcome):
    """All that an execution produced."""
    written = {number: outcome.registers[number] for number in members(instruction.writes) - {PC}}
    return written, outcome.special, outcome.next_address, outcome.loads, outcome.stores


def check(emulator, decoder, instruction, rng):
    """Execute it from a random state, and assert every claim that one execution can refute."""
    state = random_state(instruction, rng)
    outcome = emulator.run(instruction, state)

    def value(expression):
        return evaluate(expression, state.__getitem__, emulator.load)

    following = instruction.address + instruction.size
    changed = {number for number in REGISTERS if outcome.registers[number] != state[number]}
    executes = 1 if instruction.condition is None else value(instruction.condition)
    assert executes in (0, 1)
    if not executes:
        assert (changed, outcome.loads, outcome.stores, outcome.next_address) == (set(), [], [], following), "skipped"
        return

    assert changed <= members(instruction.writes), "writes"
    _check_flow(instruction, outcome)
    _check_access(instruction, outcome, state, value)
    results = decoder.results(instruction)
    assert set(results) <= members(instruction.writes) - {PC}, "a formula for what is not written"
    for number, formula in results.items():
        # The two low bits of SP do not exist.
        assert outcome.registers[number] in (value(formula), value(formula) & ~(3 if number == SP else 0)), "results"

    kept = members(instruction.reads) | ({N, Z, C, V} if instruction.condition else set())
    other = random_state(instruction, rng) | {number: state[number] for number in kept}
    assert effect(instruction, emulator.run(instruction, other)) == effect(instruction, outcome), "reads"


def _check_flow(instruction, outcome):
    assert (PC in members(instruction.writes)) == (instruction.flow is not Flow.NEXT)
    following = instruction.address + instruction.size
    if instruction.kind == "breakpoint":
        assert (outcome.exception, outcome.next_address) == (BREAKPOINT, instruction.address), "breakpoint"
    elif instruction.flow is Flow.NEXT:
        assert outcome.next_address == following, "flow"
        assert (outcome.exception == SUPERVISOR_CALL) == (instruction.kind == "svc"), "supervisor call"
        # A memory hook spoils ITSTATE: https://github.com/unicorn-engine/unicorn/issues/2309
        if not instruction.access:
            assert outcome.itstate == instruction.next_mode, "next_mode"
    elif instruction.target is not None:
        assert outcome.next_address == instruction.target, "target"
    else:
        assert outcome.next_address != instruction.address or outcome.exception not in UNDEFINED_FAULTS, "undefined"


def _check_access(instruction, outcome, state, value):
    access = instruction.access
    if access is None:
        assert (outcome.loads, outcome.stores) == ([], []), "no access"
        return
    size, start = access.unit_bytes, value(access.address)
    addresses = range(start, start + size * access.units, size)
    assert len(access.registers) == access.units
    if access.is_store:
        stored = {address + byte: word >> 8 * byte & 255 for address, n, word in outcome.stores for byte in range(n)}
        expected = {
            address + byte: state[register] >> 8 * byte & 255
            for address, register in zip(addresses, access.registers, strict=True)
            for byte in range(size)
        }
        assert stored == expected, "stores"
        return
    assert not outcome.stores, "stores"
    # Unicorn reports a load across two pages again as its aligned parts, and a double as one.
    loads = outcome.loads if access.aligned else outcome.loads[:1]
    loaded = sorted({address + byte for address, n in loads for byte in range(n)})
    assert loaded == list(range(start, addresses.stop)), "loads"


def random_wide_encoding(rng):
    """Many instructions need a field to be all zeros or all ones, or to name the FPU, so those are made likelier."""
    encoding = rng.randrange(0xE800_0000, 1 << 32)
    for position in range(0, 20, 4):
        if rng.random() < 0.3:
            nibble = rng.choice((0, 10, 11, 15) if position == 8 else (0, 15))
            encoding = encoding & ~(15 << position) | nibble << position
    return encoding


def random_mode(rng):
    return rng.randrange(14) << 4 | rng.randrange(1, 16) if rng.random() < 0.3 else 0


def sampled_instructions(decoder, encodings, rng):
    """Those that are defined, at either alignment, some inside an IT block."""
    decoded = (decoder.decode(code_of(each), rng.choice(ADDRESSES), random_mode(rng)) for each in encodings)
    return [instruction for instruction in decoded if instruction.kind != UNDEFINED]
