"""What the execute stage holds, as far as the instruction behind it can tell."""

from typing import NamedTuple

from simulator.isa.instruction import Access, Instruction
from simulator.isa.thumb_registers import FPSCR, LR, S0, C, N, V, Z
from simulator.m4_pipeline.core import Core, Timing

_FLAGS = 1 << N | 1 << Z | 1 << C | 1 << V
_CORE_REGISTERS = (1 << 15) - 1
_FP_REGISTERS = -1 << S0


class Issued(NamedTuple):
    """Masks are over registers. It holds nothing that would tell apart instructions which time alike."""

    address: int = 0
    """Only of one that may be charged more cycles."""
    cause: str = ""
    """Of those cycles."""
    is_access: bool = False
    addresses_late: int = 0
    """Results that come a cycle too late for the next instruction's address."""
    blocks_overlap: int = 0
    """Results that the address of an overlapping access cannot use."""
    operands_late: int = 0
    operand_delay: int = 0
    writes_link: bool = False
    writes_flags: bool = False
    lets_access_overlap: bool = False
    lets_nop_overlap: bool = False
    is_buffered: bool = False
    """A store that leaves as soon as the bus has its address, if the write buffer is on."""
    holds_fetch: bool = False
    """The fetch unit does not count on the next instruction moving on."""


NOTHING = Issued()


def address_registers(access: Access) -> int:
    return 1 << access.base if access.index is None else 1 << access.base | 1 << access.index


def uses_fpu(instruction: Instruction) -> bool:
    return instruction.kind.startswith("fp_")


def early_operands(instruction: Instruction) -> int:
    """The registers that it needs in its first cycle. A multiply-accumulate reads its addend later."""
    if instruction.kind == "fp_accumulate":
        return 1 << instruction.operands[1] | 1 << instruction.operands[2]
    return instruction.reads & ~(1 << FPSCR)


def describe(instruction: Instruction, timing: Timing, core: Core, cause: str) -> Issued:
    """An instruction that executes. `cause` is that of its further cycles, if it has any."""
    writes, access, parameters = instruction.writes, instruction.access, core.parameters
    issued = Issued(
        address=instruction.address if cause else 0,
        cause=cause,
        writes_link=bool(writes >> LR & 1),
        writes_flags=bool(writes & _FLAGS),
    )
    if access is None:
        late = writes & _FP_REGISTERS if timing.result_delay else 0
        return issued._replace(
            addresses_late=writes & _CORE_REGISTERS, operands_late=late, operand_delay=timing.result_delay
        )

    base = access.writeback << access.base
    loaded = 0 if access.is_store else sum(1 << register for register in set(access.registers))
    is_single = timing.overlaps and access.units == 1
    has_immediate_offset = access.index is None
    # The port that forwards a loaded value to the address generator is taken by a base that is written back.
    shares_port = access.writeback or (instruction.kind == "load_multiple" and instruction.size == 2)
    return issued._replace(
        is_access=True,
        addresses_late=1 << access.registers[-1] if loaded and shares_port else 0,
        blocks_overlap=(loaded if parameters.writeback_overlap else loaded | base) & _CORE_REGISTERS
        if is_single
        else 0,
        operands_late=loaded if parameters.load_use_cycles else 0,
        operand_delay=parameters.load_use_cycles if loaded else 0,
        lets_access_overlap=is_single and (not access.is_store or (has_immediate_offset and parameters.store_overlap)),
        lets_nop_overlap=is_single,
        is_buffered=is_single and access.is_store and has_immediate_offset,
        holds_fetch=True,
    )
