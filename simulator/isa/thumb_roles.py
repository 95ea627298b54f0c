"""Each mnemonic's kind, and which registers it reads and writes."""

from functools import cache

from msgspec import Struct

from simulator.isa.instruction import UNDEFINED
from simulator.isa.thumb_control import special_register
from simulator.isa.thumb_registers import FPSCR, GE, LR, PC, S0, SP, C, N, Q, V, Z
from simulator.isa.thumb_syntax import Syntax

KINDS = (
    *("alu", "multiply", "multiply_accumulate", "multiply_long", "dsp", "divide"),
    *("load", "store", "load_dual", "store_dual", "load_multiple", "store_multiple"),
    *("load_exclusive", "store_exclusive", "preload"),
    *("branch", "branch_register", "compare_branch", "table_branch"),
    *("it", "nop", "hint", "wait", "barrier", "isb", "system", "svc", "breakpoint"),
    *("fp_alu", "fp_compare", "fp_convert", "fp_accumulate", "fp_divide"),
    *("fp_move", "fp_transfer", "fp_transfer_pair", "fp_status"),
    *("fp_load", "fp_store", "fp_load_multiple", "fp_store_multiple"),
    UNDEFINED,
)

_NZ = 1 << N | 1 << Z
_NZCV = _NZ | 1 << C | 1 << V
_C, _Q, _GE, _FPSCR = 1 << C, 1 << Q, 1 << GE, 1 << FPSCR


class Roles(Struct, frozen=True):
    kind: str
    outputs: int = 0
    """How many of its registers, from the first, it writes. It reads the others."""
    reads: int = 0
    """Besides its operands."""
    writes: int = 0
    accumulates: bool = False
    """It reads its outputs too."""


def _parallel(prefixes: str) -> str:
    operations = ("add16", "add8", "asx", "sax", "sub16", "sub8")
    return " ".join(prefix + operation for prefix in prefixes.split() for operation in operations)


@cache
def _table() -> dict[str, Roles]:
    rows = {
        "add sub rsb and orr orn eor bic lsl lsr asr ror mov mvn adr": Roles("alu", 1),
        "adc sbc rrx": Roles("alu", 1, reads=_C),
        "cmp cmn tst teq": Roles("alu"),
        "movt bfi bfc": Roles("alu", 1, accumulates=True),
        "sbfx ubfx sxtb sxth uxtb uxth clz rbit rev rev16 revsh": Roles("alu", 1),
        "ssat usat": Roles("alu", 1, _Q, _Q),
        "mul": Roles("multiply", 1),
        "mla mls": Roles("multiply_accumulate", 1),
        "umull smull": Roles("multiply_long", 2),
        "umlal smlal umaal": Roles("multiply_long", 2, accumulates=True),
        "sdiv udiv": Roles("divide", 1),
        "sxtab sxtah sxtab16 sxtb16 uxtab uxtah uxtab16 uxtb16 pkhbt pkhtb usad8 usada8": Roles("dsp", 1),
        "smulbb smulbt smultb smultt smulwb smulwt smusd smusdx": Roles("dsp", 1),
        "smmul smmulr smmla smmlar smmls smmlsr": Roles("dsp", 1),
        "smlabb smlabt smlatb smlatt smlawb smlawt smlad smladx smlsd smlsdx smuad smuadx": Roles("dsp", 1, _Q, _Q),
        "qadd qsub qdadd qdsub ssat16 usat16": Roles("dsp", 1, _Q, _Q),
        "smlalbb smlalbt smlaltb smlaltt smlald smlaldx smlsld smlsldx": Roles("dsp", 2, accumulates=True),
        _parallel("s u"): Roles("dsp", 1, writes=_GE),
        _parallel("q uq sh uh"): Roles("dsp", 1),
        "sel": Roles("dsp", 1, reads=_GE),
        "ldr ldrb ldrh ldrsb ldrsh ldrt ldrbt ldrht ldrsbt ldrsht": Roles("load"),
        "str strb strh strt strbt strht": Roles("store"),
        "ldrd": Roles("load_dual"),
        "strd": Roles("store_dual"),
        "ldm ldmdb pop": Roles("load_multiple"),
        "stm stmdb push": Roles("store_multiple"),
        "ldrex ldrexb ldrexh": Roles("load_exclusive"),
        "strex strexb strexh": Roles("store_exclusive"),
        "pld pli": Roles("preload"),
        "b": Roles("branch", writes=1 << PC),
        "bl": Roles("branch", writes=1 << PC | 1 << LR),
        "bx": Roles("branch_register", writes=1 << PC),
        "blx": Roles("branch_register", writes=1 << PC | 1 << LR),
        "cbz cbnz": Roles("compare_branch", writes=1 << PC),
        "tbb tbh": Roles("table_branch"),
        "it": Roles("it"),
        "nop": Roles("nop"),
        "yield sev dbg clrex": Roles("hint"),
        "wfi wfe": Roles("wait"),
        "dmb dsb": Roles("barrier"),
        "isb": Roles("isb"),
        "mrs": Roles("system", 1),
        "msr cps": Roles("system"),
        "svc": Roles("svc"),
        "bkpt": Roles("breakpoint"),
        "vabs vneg": Roles("fp_alu", 1),
        "vadd vsub vmul vnmul": Roles("fp_alu", 1, _FPSCR, _FPSCR),
        "vcmp vcmpe": Roles("fp_compare", 0, _FPSCR, _FPSCR),
        "vcvt vcvtr vcvtb vcvtt": Roles("fp_convert", 1, _FPSCR, _FPSCR),
        "vmla vmls vnmla vnmls vfma vfms vfnma vfnms": Roles("fp_accumulate", 1, _FPSCR, _FPSCR, accumulates=True),
        "vdiv vsqrt": Roles("fp_divide", 1, _FPSCR, _FPSCR),
        "vmov": Roles("fp_move", 1),
        "vmrs": Roles("fp_status", 1, reads=_FPSCR),
        "vmsr": Roles("fp_status", writes=_FPSCR),
        "vldr": Roles("fp_load"),
        "vstr": Roles("fp_store"),
        "vldm vldmdb vpop": Roles("fp_load_multiple"),
        "vstm vstmdb vpush": Roles("fp_store_multiple"),
    }
    return {name: roles for names, roles in rows.items() for name in names.split()}


ARITHMETIC = frozenset(("add", "adc", "sub", "sbc", "rsb", "cmp", "cmn"))
COMPARES = frozenset(("cmp", "cmn", "tst", "teq"))
SHIFTS = frozenset(("lsl", "lsr", "asr", "ror"))
BINARY = SHIFTS | {"add", "adc", "sub", "sbc", "rsb", "and", "orr", "orn", "eor", "bic", "mul"}
"""With two operands written, the first is both source and destination."""


def mnemonics() -> frozenset[str]:
    return frozenset(_table())


def roles_of(syntax: Syntax) -> Roles | None:
    """None for what a Cortex-M4F does not execute."""
    name, registers = syntax.mnemonic.name, syntax.registers
    roles = _table().get(name)
    if roles is None:
        return None
    if name in BINARY:
        if len(registers) + len(syntax.immediates) == 2:
            return Roles(roles.kind, 1, roles.reads, accumulates=True)
    elif name[0] == "v":
        return _floating_point_roles(syntax, roles)
    elif name in ("mrs", "msr"):
        return _special_register_roles(syntax, roles)
    elif name == "blx" and not registers:
        return None
    return roles


def _floating_point_roles(syntax: Syntax, roles: Roles) -> Roles | None:
    name, registers = syntax.mnemonic.name, syntax.registers
    # Coprocessors 10 and 11 are the FPU; the rest of what starts with a v is Advanced SIMD or ARMv8.
    if syntax.encoding & 0xFC000E00 != 0xEC000A00:
        return None
    if name == "vmov" and min(registers) < S0:
        return Roles("fp_transfer_pair", 2) if len(registers) == 4 else Roles("fp_transfer", 1)
    if roles.kind == "fp_status":
        if syntax.encoding >> 16 & 15 != 1:
            return None
        return roles if registers else Roles(roles.kind, 0, _FPSCR, _NZCV)
    if name in ("vcvtb", "vcvtt") and syntax.mnemonic.suffix == ".f16.f32":
        return Roles(roles.kind, 1, _FPSCR, _FPSCR, accumulates=True)
    return roles


def _special_register_roles(syntax: Syntax, roles: Roles) -> Roles:
    register, is_read = special_register(syntax.encoding), syntax.mnemonic.name == "mrs"
    if register in ("apsr", "iapsr", "eapsr", "xpsr"):
        if is_read:
            return Roles(roles.kind, 1, reads=_NZCV | _Q | _GE)
        flags = (_NZCV | _Q if syntax.encoding & 0x800 else 0) | (_GE if syntax.encoding & 0x400 else 0)
        return Roles(roles.kind, writes=flags)
    # Only execution knows which of the two stack pointers SP is.
    if is_read:
        return Roles(roles.kind, 1, reads=1 << SP) if register in ("msp", "psp") else roles
    return Roles(roles.kind, 0, 1 << SP, 1 << SP) if register in ("msp", "psp", "control") else roles


def sets_flags(syntax: Syntax, in_it_block: bool) -> bool:
    if syntax.mnemonic.sets_flags:
        return syntax.encoding > 0xFFFF or not in_it_block
    return syntax.mnemonic.name in COMPARES


def has_rotated_immediate(syntax: Syntax) -> bool:
    """Of a logical instruction: does its immediate give a carry?"""
    return bool(syntax.immediates and syntax.encoding > 0xFFFF and syntax.encoding & 0x0400_4000)


def flag_masks(syntax: Syntax) -> tuple[int, int]:
    """What an instruction reads and writes because it sets flags."""
    name = syntax.mnemonic.name
    if name in ARITHMETIC:
        return 0, _NZCV
    if name in SHIFTS:
        # A shift by a register that holds zero keeps the carry.
        return 0 if syntax.immediates else _C, _NZ | _C
    if name == "rrx" or syntax.shift or has_rotated_immediate(syntax):
        return 0, _NZ | _C
    return 0, _NZ


def register_masks(syntax: Syntax, roles: Roles) -> tuple[int, int]:
    """What an instruction with no access reads and writes, apart from setting flags."""
    reads, writes = roles.reads, roles.writes
    for register in syntax.registers[: roles.outputs]:
        writes |= 1 << register
    for register in syntax.registers[0 if roles.accumulates else roles.outputs :]:
        reads |= 1 << register
    if syntax.shift and syntax.shift[0] == "rrx":
        reads |= _C
    return reads, writes
