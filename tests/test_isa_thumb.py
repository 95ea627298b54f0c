"""What execution cannot show: text, refusals, and independence from earlier calls."""

import random

import pytest
from isa_emulator import code_of, members, random_wide_encoding
from isa_examples import assemble
from msgspec.structs import asdict

from simulator.isa.expression import const
from simulator.isa.instruction import UNDEFINED, Flow
from simulator.isa.thumb import KINDS, ThumbDecoder
from simulator.isa.thumb_registers import LR, PC, S0, SP

FOREIGN = {
    "cortex_m7+fp_armv8d16": """
        udf #1; udf.w #1; udf #254; vadd.f64 d0, d1, d2; vmov.f64 d0, d1; vmov.f64 d0, #1.0; vcvt.f64.f32 d0, s0
        vcvt.s32.f64 s0, d0; vcmp.f64 d0, #0; vrinta.f32 s0, s1; vrintz.f32 s0, s1; vmaxnm.f32 s0, s1, s2
        vselge.f32 s0, s1, s2; vcvta.s32.f32 s0, s1; mcr p0, #0, r0, c1, c2; mrc p1, #0, r0, c1, c2; ldc p0, c0, [r0]
    """,
    "cortex_m55+fullfp16": """
        lda r0, [r1]; stlex r0, r1, [r2]; tt r0, r1; bxns r0; blxns r0; mrs r0, msplim; msr psplim, r0
        vadd.f16 s0, s1, s2; vldr.16 s0, [r0]; vmov.f16 r0, s0; csel r0, r1, r2, eq; vlstm r0
    """,
    "cortex_a15": """
        vadd.i32 q0, q1, q2; vadd.f32 d0, d1, d2; vadd.f32 q0, q1, q2; vld1.32 {d0}, [r0]; vmov.i32 d0, #0; vmov d0, d1
        vmov.8 d0[1], r0; vdup.32 d0, r0; vldr d16, [r0]; vpush {d15-d16}; vmov r0, r1, d16; vmov.32 d16[0], r0
        blx #8; ldrexd r0, r1, [r2]; setend be; cpsid a; smc #0; rfeia r0; subs pc, lr, #4; vmrs r0, fpexc
    """,
}


def decode(encoding, address=0x100, mode=0):
    return ThumbDecoder().decode(code_of(encoding), address, mode)


@pytest.mark.parametrize("cpu", FOREIGN)
def test_what_other_cores_execute_is_undefined(cpu, tmp_path):
    lines = [each.strip() for each in FOREIGN[cpu].strip().replace("\n", ";").split(";")]
    decoder = ThumbDecoder()
    kinds = [decoder.decode(code, 0, 0).kind for code in assemble(lines, tmp_path, cpu)]
    assert dict(zip(lines, kinds, strict=True)) == dict.fromkeys(lines, UNDEFINED)


UNPREDICTABLE = {
    0x4711: "bx with a reserved bit",
    0xEB05FAC9: "add with a reserved bit",
    0xF7402500: "sbfx with a reserved bit",
    0xFA20F0F5: "sxtab16 with a reserved bit",
    0xEEE11A12: "vmsr with a reserved bit",
    0xF3C1601F: "ubfx past bit 31",
    0xF3695A90: "bfi that ends below its start",
    0xFA91F6A7: "rbit of two different sources",
    0xFB01FF02: "mul into pc",
    0xFBA20003: "umull into one register twice",
    0xF8500B04: "ldr into the base that it writes back",
    0xE9D20000: "ldrd into one register twice",
    0xE89D0100: "wide ldm of one register",
    0xE8902003: "ldm of sp",
    0xECF9FA07: "vldm past s31",
    0xE840D133: "strex of sp",
    0xE8400000: "strex with its status in its base",
}


@pytest.mark.parametrize("encoding", UNPREDICTABLE, ids=UNPREDICTABLE.values())
def test_unpredictable_encodings_are_undefined(encoding):
    assert decode(encoding).kind == UNDEFINED


@pytest.mark.parametrize("encoding", [0xD001, 0xF0008000, 0xB108, 0xBF08, 0xB672], ids=["b", "b.w", "cbz", "it", "cps"])
def test_what_may_not_be_in_an_it_block_is_undefined_there(encoding):
    assert decode(encoding).kind != UNDEFINED
    assert decode(encoding, mode=0x08).kind == UNDEFINED


@pytest.mark.parametrize(
    ("code", "size"), [(b"", 2), (b"\x00", 2), (b"\x00\xf0", 4), (b"\x00\xf0\x00", 4), (b"\xff" * 4, 4)]
)
def test_short_or_erased_memory_is_undefined(code, size):
    decoder = ThumbDecoder()
    instruction = decoder.decode(code, 0, 0)
    assert (instruction.kind, instruction.size, decoder.results(instruction)) == (UNDEFINED, size, {})


def test_any_bytes_decode_the_same_whatever_came_before():
    rng = random.Random(1)
    encodings = [rng.randrange(0xE800) for _ in range(1000)] + [random_wide_encoding(rng) for _ in range(2000)]
    encodings += range(0xBF00, 0xC000)
    calls = [
        (code_of(rng.choice(encodings)) + rng.randbytes(2), rng.getrandbits(31) * 2, rng.choice((0, 0, 0x08, 0xAC)))
        for _ in range(12_000)
    ]

    def decoded(calls):
        decoder = ThumbDecoder()
        instructions = [decoder.decode(*call) for call in calls]
        return [(asdict(each), decoder.results(each)) for each in instructions]

    forwards = decoded(calls)
    assert forwards == decoded(calls[::-1])[::-1]
    for (code, address, mode), (fields, _) in zip(calls, forwards, strict=True):
        assert (fields["address"], fields["mode"], fields["size"]) == (address, mode, len(code) - 2)
        assert fields["kind"] in KINDS


@pytest.mark.parametrize(
    ("encoding", "mode", "text"),
    [
        (0x1888, 0, "adds r0, r1, r2"),
        (0x1888, 0x08, "addeq r0, r1, r2"),
        (0xEB110002, 0x28, "addscs.w r0, r1, r2"),
        (0xEE300A81, 0xC8, "vaddgt.f32 s0, s1, s2"),
        (0xBF1A, 0, "itte ne"),
        (0xBF0B, 0, "itete eq"),
        (0xE7FE, 0x18, "bne 0x100"),
        (0xB108, 0, "cbz r0, 0x106"),
        (0xBEAB, 0x08, "bkpt #0xab"),
        (0xDE01, 0, "udf #1"),
        (0xFFFFFFFF, 0, ".inst.w 0xffffffff"),
    ],
)
def test_text(encoding, mode, text):
    assert decode(encoding, mode=mode).text == text


def test_branch_targets_wrap_around_the_address_space():
    assert decode(0xE7FC, address=0).target == 0xFFFF_FFFC
    assert decode(0xE000, address=0xFFFF_FFFE).target == 2


@pytest.mark.parametrize(
    ("encoding", "kind", "flow"),
    [
        (0x46F7, "alu", Flow.JUMP),
        (0xBD10, "load_multiple", Flow.JUMP),
        (0xF85DFB04, "load", Flow.JUMP),
        (0x4770, "branch_register", Flow.JUMP),
        (0x4798, "branch_register", Flow.CALL),
        (0xF000F800, "branch", Flow.CALL),
    ],
)
def test_flow(encoding, kind, flow):
    instruction = decode(encoding)
    assert (instruction.kind, instruction.flow) == (kind, flow)
    assert (LR in members(instruction.writes)) == (flow is Flow.CALL)


def test_a_literal_has_a_constant_address():
    instruction = decode(0x4801, address=0x102)
    assert (instruction.access.address, instruction.access.base, instruction.reads) == (const(0x108), PC, 0)


def test_a_double_counts_once_but_moves_twice():
    access = decode(0xED2D8B04).access
    assert (access.register_count, access.registers, access.base) == (2, tuple(range(S0 + 16, S0 + 20)), SP)


@pytest.mark.parametrize(
    ("encoding", "index", "writeback", "post_indexed", "aligned"),
    [
        (0x5888, 2, False, False, False),
        (0xF8510B04, None, True, True, False),
        (0xF8510F04, None, True, False, False),
        (0xE9D20100, None, False, False, True),
        (0xBC10, None, True, True, True),
        (0xB410, None, True, False, True),
        (0xE8D10F5F, None, False, False, True),
        (0xED900A00, None, False, False, True),
    ],
)
def test_addressing(encoding, index, writeback, post_indexed, aligned):
    access = decode(encoding).access
    assert (access.index, access.writeback, access.post_indexed) == (index, writeback, post_indexed)
    assert access.aligned == aligned


def test_what_the_timing_model_and_the_engine_tell_apart():
    names = [decode(each).special_register for each in (0xF3EF8009, 0xF3808800, 0xF3808811, 0xB672, 0xEEF1FA10, 0x1888)]
    assert names == ["psp", "apsr", "basepri", "primask", "fpscr", None]
    assert [decode(each).shifted for each in (0xEB010082, 0xF8510022, 0xEB010002, 0x0088)] == [True, True, False, False]
    assert [decode(each).immediate for each in (0xBEAB, 0xDF07, 0x2007)] == [0xAB, 7, None]
