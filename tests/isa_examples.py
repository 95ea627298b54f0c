"""At least one instruction of each mnemonic, by kind, with no operand that makes another one irrelevant."""

import subprocess
import sys

from elftools.elf.elffile import ELFFile

PARALLEL = " ".join(
    prefix + operation
    for prefix in ("s", "u", "q", "uq", "sh", "uh")
    for operation in ("add16", "add8", "asx", "sax", "sub16", "sub8")
)
BINARY = "add adc sub sbc rsb and orr orn eor bic"
SHIFTS = "lsl lsr asr ror"
CONDITIONS = "eq ne cs cc mi pl vs vc hi ls ge lt gt le"

# Kind, mnemonics, and the rest of the line in each of the forms to try, between bars.
ROWS = (
    ("alu", BINARY, " r0, r1, r9| r0, r1, #0x3fc|s r0, r1, #0x55555555|s r0, r9, r2, lsl #3|s r0, r1, r2, rrx"),
    ("alu", "adc sbc and orr eor bic lsl lsr asr ror", "s r0, r1"),
    ("alu", "add sub", "s r0, r1, r2|s r0, r1, #3|s r0, #200| sp, #8|w r0, r1, #4095"),
    ("alu", "add", " r0, sp, #8| r0, sp| sp, r1| r0, pc| pc, r1| r8, r1"),
    ("alu", SHIFTS, "s r0, r1, #5|s r0, r1, r9| r0, r1, r2| r0, r9, #31"),
    ("alu", "lsr asr", "s r0, r1, #32"),
    ("alu", "mov mvn", " r0, r9|s r0, r1|s r8, #0x80000000| r0, #0"),
    ("alu", "mov", "w r0, #0xabcd| r0, pc| pc, lr| sp, r7"),
    ("alu", "movt", " r0, #0xabcd"),
    ("alu", "adr", " r0, #8|.w r8, #-7|.w r8, #9"),
    ("alu", "rrx", " r0, r1|s r0, r1"),
    ("alu", "cmp cmn tst teq", " r0, r1| r8, #0x80000000| r0, r1, asr #7"),
    ("alu", "bfi sbfx ubfx", " r0, r1, #3, #7| r0, r1, #24, #8"),
    ("alu", "bfc", " r0, #3, #7"),
    ("alu", "sxtb sxth uxtb uxth", " r0, r1| r0, r1, ror #24"),
    ("alu", "clz rbit rev rev16 revsh", " r0, r1| r0, r9"),
    ("alu", "ssat usat", " r0, #8, r1| r0, #8, r1, asr #4"),
    ("multiply", "mul", " r0, r1, r2|s r0, r1, r0"),
    ("multiply_accumulate", "mla mls", " r0, r1, r2, r3"),
    ("multiply_long", "umull smull umlal smlal umaal", " r0, r1, r2, r3"),
    ("divide", "sdiv udiv", " r0, r1, r2"),
    ("dsp", "sxtab sxtah sxtab16 uxtab uxtah uxtab16", " r0, r1, r2| r0, r1, r2, ror #8"),
    ("dsp", "sxtb16 uxtb16", " r0, r1"),
    ("dsp", "pkhbt", " r0, r1, r2, lsl #16"),
    ("dsp", "pkhtb", " r0, r1, r2, asr #16"),
    ("dsp", "ssat16 usat16", " r0, #8, r1"),
    ("dsp", f"{PARALLEL} sel usad8 qadd qsub qdadd qdsub", " r0, r1, r2"),
    ("dsp", "smulbb smulbt smultb smultt smulwb smulwt smuad smuadx smusd smusdx smmul smmulr", " r0, r1, r2"),
    ("dsp", "smlabb smlabt smlatb smlatt smlawb smlawt smlad smladx smlsd smlsdx usada8", " r0, r1, r2, r3"),
    ("dsp", "smmla smmlar smmls smmlsr", " r0, r1, r2, r3"),
    ("dsp", "smlalbb smlalbt smlaltb smlaltt smlald smlaldx smlsld smlsldx", " r0, r1, r2, r3"),
    ("load", "ldr ldrb ldrh ldrsb ldrsh", " r0, [r1, #4]| r0, [r1, r2, lsl #2]| r0, [r1], #-3| r0, [r1, #3]!"),
    ("load", "ldr ldrb ldrh ldrsb ldrsh", " r0, [pc, #8]| r0, [pc, #-5]| r0, [r1, r2]"),
    ("load", "ldr", " pc, [sp], #4| pc, [r1, r2, lsl #2]| r0, [sp, #8]"),
    ("load", "ldrt ldrbt ldrht ldrsbt ldrsht", " r0, [r1, #5]"),
    ("store", "str strb strh", " r0, [r1, #4]| r0, [r1, r2, lsl #2]| r0, [r1], #-3| r0, [sp, #-4]!"),
    ("store", "strt strbt strht", " r0, [r1, #5]"),
    ("load_dual", "ldrd", " r0, r3, [r2]| r2, r1, [r2, #-8]| r0, r1, [r2], #8| r0, r1, [r2, #8]!"),
    ("store_dual", "strd", " r0, r3, [r2]| r0, r1, [r2], #8| r0, r1, [r2, #-8]!"),
    ("load_multiple", "ldm ldmdb", " r0!, {r1, r2}| r1, {r0, r1, r2}| r8, {r0, pc}"),
    ("load_multiple", "pop", " {r4}| {r4, pc}| {r4-r11, pc}"),
    ("store_multiple", "stm stmdb", " r0!, {r1, r2}| r1, {r0, r1, lr}"),
    ("store_multiple", "push", " {r4}| {r4-r11, lr}"),
    ("load_exclusive", "ldrex ldrexb ldrexh", " r0, [r1]"),
    ("load_exclusive", "ldrex", " r0, [r1, #8]"),
    ("store_exclusive", "strex strexb strexh", " r0, r1, [r2]"),
    ("store_exclusive", "strex", " r0, r1, [r2, #8]"),
    ("preload", "pld pli", " [r0, #4]| [r0, r1, lsl #2]| [pc, #-8]"),
    ("branch", "b", " #20|.w #-2000|" + "|".join(f"{name} #8|{name}.w #-600" for name in CONDITIONS.split())),
    ("branch", "bl", " #0x4000| #-0x4000"),
    ("branch_register", "bx blx", " r3| lr"),
    ("compare_branch", "cbz cbnz", " r3, #100"),
    ("table_branch", "tbb", " [r0, r1]| [pc, r1]"),
    ("table_branch", "tbh", " [r0, r1, lsl #1]| [pc, r1, lsl #1]"),
    ("nop", "nop", "|.w"),
    ("hint", "yield sev", "|.w"),
    ("hint", "dbg", " #3"),
    ("hint", "clrex", ""),
    ("wait", "wfi wfe", "|.w"),
    ("barrier", "dmb dsb", " sy| ish"),
    ("isb", "isb", " sy"),
    ("system", "mrs", " r0, apsr| r0, xpsr| r0, ipsr| r0, msp| r0, primask| r0, basepri| r0, control"),
    ("system", "msr", " apsr_nzcvq, r1| apsr_g, r1| xpsr_nzcvqg, r1| primask, r1| basepri, r1| faultmask, r1"),
    ("system", "cps", "id i|ie f|id if"),
    ("svc", "svc", " #7"),
    ("breakpoint", "bkpt", " #0xab"),
    ("fp_alu", "vadd vsub vmul vnmul", ".f32 s0, s1, s31"),
    ("fp_alu", "vabs vneg", ".f32 s0, s1"),
    ("fp_compare", "vcmp vcmpe", ".f32 s0, s1|.f32 s3, #0"),
    ("fp_convert", "vcvt", ".f32.s32 s0, s1|.f32.u32 s0, s1|.f32.s16 s1, s1, #4|.u32.f32 s1, s1, #16"),
    ("fp_convert", "vcvt vcvtr", ".s32.f32 s0, s1|.u32.f32 s0, s1"),
    ("fp_convert", "vcvtb vcvtt", ".f32.f16 s0, s1|.f16.f32 s0, s1"),
    ("fp_accumulate", "vmla vmls vnmla vnmls vfma vfms vfnma vfnms", ".f32 s0, s1, s2"),
    ("fp_divide", "vdiv", ".f32 s0, s1, s2"),
    ("fp_divide", "vsqrt", ".f32 s0, s1"),
    ("fp_move", "vmov", ".f32 s0, s1|.f32 s5, #1.5"),
    ("fp_transfer", "vmov", " r0, s1| s1, r0|.32 d1[1], r0|.32 r0, d1[0]"),
    ("fp_transfer_pair", "vmov", " r0, r1, d2| d2, r0, r1| r0, r1, s3, s4| s3, s4, r0, r1"),
    ("fp_status", "vmrs", " r0, fpscr| APSR_nzcv, fpscr"),
    ("fp_status", "vmsr", " fpscr, r0"),
    ("fp_load", "vldr", " s1, [r0, #-8]| d1, [r0]| s1, [pc, #8]| d15, [pc, #-8]"),
    ("fp_store", "vstr", " s1, [r0, #-8]| d1, [r0]"),
    ("fp_load_multiple", "vldm vldmdb", " r0!, {s1-s3}| r0!, {d1-d2}"),
    ("fp_load_multiple", "vldm", " r0, {s0-s31}"),
    ("fp_load_multiple", "vpop", " {s16}| {d8-d15}"),
    ("fp_store_multiple", "vstm vstmdb", " r0!, {s1-s3}| r0!, {d1-d2}"),
    ("fp_store_multiple", "vpush", " {s16}| {d8-d15}"),
    # With their blocks, which would otherwise take in the padding.
    ("it", "it", " eq; nopeq|te ne; nopne; nopne; nopeq"),
)

EXAMPLES = [
    (kind, mnemonic, mnemonic + form)
    for kind, mnemonics, forms in ROWS
    for mnemonic in mnemonics.split()
    for form in forms.split("|")
]


def assemble(lines, directory, cpu="cortex_m4+vfp4d16sp"):
    """The code of each line by clang, padded to eight bytes."""
    source, output = directory / "lines.s", directory / "lines.o"
    source.write_text(".syntax unified\n.thumb\n" + "".join(f"{line}\n.balign 8\n" for line in lines))
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "thumb-freestanding-eabihf", f"-mcpu={cpu}"]
    subprocess.run([*compiler, "-c", source, "-o", output], check=True)
    with output.open("rb") as file:
        code = ELFFile(file).get_section_by_name(".text").data()
    return [code[8 * position : 8 * position + 8] for position in range(len(lines))]
