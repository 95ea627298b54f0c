"""What the pipeline needs to know of an instruction, worked out once for each encoding. Masks are over registers."""

from typing import NamedTuple

from simulator.isa.instruction import Access, Flow, Instruction
from simulator.isa.thumb_registers import FPSCR, LR, PC, S0, SP, C, N, V, Z
from simulator.m4_pipeline import causes
from simulator.m4_pipeline.core import Parameters, Timing

_FLAGS = 1 << N | 1 << Z | 1 << C | 1 << V
_CORE_REGISTERS = (1 << PC) - 1
_FP_REGISTERS = -1 << S0


class Issued(NamedTuple):
    """An instruction in the execute stage, as far as the one behind it can tell."""

    cause: str = causes.BRANCH
    """Of its further cycles, if it has any."""
    is_access: bool = False
    addresses_late: int = 0
    """Results that come a cycle too late for the next instruction's address."""
    blocks_overlap: int = 0
    """Results that the address of an overlapping access cannot use."""
    base_late: int = 0
    """The base that a load writes back: it blocks too, unless the load waits for the access that it overlaps."""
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


class Traits(NamedTuple):
    executes: bool
    issued: Issued
    cycles: int = 1
    fpu_cycles: int = 0
    address_registers: int = 0
    operands: int = 0
    """Those that it needs in its first cycle."""
    uses_fpu: bool = False
    overlaps_as_access: bool = False
    overlaps_as_nop: bool = False
    lets_it_fold: bool = False
    branches: bool = False


def traits_of(instruction: Instruction, timing: Timing | None, parameters: Parameters) -> Traits:
    """With no `timing`: of an instruction whose condition fails."""
    access, kind = instruction.access, instruction.kind
    lets_it_fold = instruction.size == 2 and not (
        instruction.mode or access or kind == "it" or instruction.writes & (1 << SP | 1 << PC)
    )
    address_registers = 0
    if access:
        address_registers = 1 << access.base if access.index is None else 1 << access.base | 1 << access.index
    if timing is None:
        issued = Issued(holds_fetch=kind == "compare_branch")
        return Traits(False, issued, address_registers=address_registers, overlaps_as_nop=bool(instruction.mode))

    cycles, cause = _own_cycles(instruction, timing, parameters)
    writes = instruction.writes
    issued = Issued(cause, writes_link=bool(writes >> LR & 1), writes_flags=bool(writes & _FLAGS))
    if access:
        issued = _with_access(issued, instruction, access, timing, parameters)
    else:
        late = writes & _FP_REGISTERS if timing.result_delay else 0
        issued = issued._replace(
            addresses_late=writes & _CORE_REGISTERS, operands_late=late, operand_delay=timing.result_delay
        )
    operands = instruction.reads & ~(1 << FPSCR)
    if kind == "fp_accumulate":  # it reads its addend later
        operands = 1 << instruction.operands[1] | 1 << instruction.operands[2]
    return Traits(
        executes=True,
        issued=issued,
        cycles=cycles,
        fpu_cycles=timing.fpu_cycles,
        address_registers=address_registers,
        operands=operands,
        uses_fpu=kind.startswith("fp_"),
        overlaps_as_access=issued.lets_nop_overlap and instruction.flow is Flow.NEXT,
        overlaps_as_nop=kind == "nop",
        lets_it_fold=lets_it_fold,
        branches=instruction.flow is not Flow.NEXT or kind == "isb",
    )


def _own_cycles(instruction: Instruction, timing: Timing, parameters: Parameters) -> tuple[int, str]:
    if access := instruction.access:
        is_multiple = access.units > 1 or instruction.kind.endswith("multiple")
        cause = causes.MULTIPLE if is_multiple else causes.STORE if access.is_store else causes.LOAD
        is_literal = access.base == PC and access.index is None
        return timing.cycles + is_literal * parameters.literal_cycles, cause
    if instruction.kind == "divide":
        return timing.cycles, causes.DIVIDE
    if instruction.mnemonic == "msr" and instruction.special_register == "control":
        return parameters.control_write_cycles, causes.SYSTEM
    if instruction.mnemonic == "add" and instruction.flow is not Flow.NEXT:
        return timing.cycles + 1, causes.BRANCH  # the sum is fetched from a cycle later than a register
    return timing.cycles, causes.FPU if timing.cycles > 1 else NOTHING.cause


def _with_access(
    issued: Issued, instruction: Instruction, access: Access, timing: Timing, parameters: Parameters
) -> Issued:
    loaded = 0 if access.is_store else sum(1 << register for register in set(access.registers))
    written_base = 0 if parameters.writeback_overlap else access.writeback << access.base
    is_single = timing.overlaps and access.units == 1
    has_immediate_offset = access.index is None
    # A loaded value normally reaches the next address in time, but not if a base is written back too.
    writes_back = access.writeback or (instruction.kind == "load_multiple" and instruction.size == 2)
    return issued._replace(
        is_access=True,
        addresses_late=1 << access.registers[-1] if loaded and writes_back else 0,
        blocks_overlap=(written_base if access.is_store else loaded) & _CORE_REGISTERS if is_single else 0,
        base_late=written_base if is_single and loaded else 0,
        operands_late=loaded if parameters.load_use_cycles else 0,
        operand_delay=parameters.load_use_cycles if loaded else 0,
        lets_access_overlap=is_single and (not access.is_store or (has_immediate_offset and parameters.store_overlap)),
        lets_nop_overlap=is_single,
        is_buffered=is_single and access.is_store and has_immediate_offset,
        holds_fetch=True,
    )
