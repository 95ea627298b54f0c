"""What the decoder says of an instruction against what an emulated Cortex-M4 does with it."""

import random

import pytest
from isa_emulator import (
    ADDRESSES,
    Emulator,
    check,
    code_of,
    effect,
    members,
    random_state,
    random_value,
    random_wide_encoding,
    sampled_instructions,
)
from isa_examples import EXAMPLES, assemble
from msgspec.structs import replace

from simulator.isa.expression import const, evaluate, reg
from simulator.isa.instruction import UNDEFINED
from simulator.isa.thumb import KINDS, ThumbDecoder
from simulator.isa.thumb_registers import FPSCR, PC, SP, C, N, Q, V, Z
from simulator.isa.thumb_roles import mnemonics

DECODER = ThumbDecoder()


@pytest.fixture(scope="module")
def emulator():
    return Emulator()


@pytest.fixture(scope="module")
def codes(tmp_path_factory):
    return assemble([line for _, _, line in EXAMPLES], tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="module")
def examples(codes):
    return [DECODER.decode(code, ADDRESSES[0], 0) for code in codes]


def refuted(emulator, instructions, rng, rounds=1):
    failures = []
    for instruction in instructions:
        try:
            for _ in range(rounds):
                check(emulator, DECODER, instruction, rng)
        except AssertionError as error:
            failures.append(f"{instruction.encoding:x} {instruction.text}: {error}")
    return failures


def test_examples_have_their_kind_and_mnemonic(examples):
    assert [(each.kind, each.mnemonic, line) for each, (_, _, line) in zip(examples, EXAMPLES, strict=True)] == EXAMPLES


def test_examples_cover_every_kind_and_mnemonic():
    assert {kind for kind, _, _ in EXAMPLES} == set(KINDS) - {UNDEFINED}
    assert {mnemonic for _, mnemonic, _ in EXAMPLES} == mnemonics()


def test_examples_execute_as_decoded(emulator, examples):
    assert refuted(emulator, examples, random.Random(1), rounds=4) == []


def test_examples_execute_as_decoded_in_an_it_block(emulator, codes):
    rng = random.Random(2)
    decoded = [DECODER.decode(code, ADDRESSES[1], rng.randrange(14) << 4 | 8) for code in codes]
    assert refuted(emulator, [each for each in decoded if each.kind != UNDEFINED], rng, rounds=2) == []


def test_narrow_encodings_execute_as_decoded(emulator):
    rng = random.Random(3)
    instructions = sampled_instructions(DECODER, [*range(0, 0xE800, 53), *range(0x4000, 0x4800, 7)], rng)
    assert len(instructions) > 1200
    assert refuted(emulator, instructions, rng) == []


def test_wide_encodings_execute_as_decoded(emulator):
    rng = random.Random(4)
    instructions = sampled_instructions(DECODER, [random_wide_encoding(rng) for _ in range(6000)], rng)
    assert len(instructions) > 1500
    assert refuted(emulator, instructions, rng) == []


def test_fldmx_and_fstmx_step_over_an_extra_word(emulator):
    encodings = (0xECB00B05, 0xED300B05, 0xECA00B05, 0xED200B05)
    instructions = [DECODER.decode(code_of(each), ADDRESSES[0], 0) for each in encodings]
    assert [each.mnemonic for each in instructions] == ["vldm", "vldmdb", "vstm", "vstmdb"]
    assert refuted(emulator, instructions, random.Random(11)) == []


def test_every_it_leads_to_the_state_that_the_core_has(emulator):
    decoded = [DECODER.decode(code_of(0xBF00 | state), ADDRESSES[0], 0) for state in range(256) if state & 15]
    instructions = [each for each in decoded if each.kind == "it"]
    assert len(instructions) == 14 * 15 + 4
    instructions += [DECODER.decode(code_of(0x1840), ADDRESSES[0], each.next_mode) for each in instructions]
    assert refuted(emulator, instructions, random.Random(5)) == []


def test_every_condition_under_all_flags(emulator):
    for code in range(14):
        branch = DECODER.decode(code_of(0xD004 | code << 8), ADDRESSES[0], 0)
        state = random_state(branch, random.Random(6))
        for flags in range(16):
            state |= {flag: flags >> bit & 1 for bit, flag in enumerate((N, Z, C, V))}
            is_taken = emulator.run(branch, state).next_address == branch.target
            assert evaluate(branch.condition, state.get, emulator.load) == is_taken


def matters(emulator, instruction, number, rng):
    for _ in range(400):
        state = random_state(instruction, rng)
        other = state | {number: random_value(number, instruction, rng)}
        if other != state:
            first, second = emulator.run(instruction, state), emulator.run(instruction, other)
            if effect(instruction, first) != effect(instruction, second):
                return True
    return False


def test_each_register_that_is_read_can_change_the_outcome(emulator, examples):
    rng = random.Random(7)
    idle = [
        (instruction.text, number)
        for instruction in examples
        if instruction.kind != "preload"
        for number in members(instruction.reads)
        if not matters(emulator, instruction, number, rng)
    ]
    assert idle == []


def test_each_register_that_is_written_can_change(emulator, examples):
    rng = random.Random(8)
    unchanged = {}
    for instruction in examples:
        left = members(instruction.writes) - {PC}
        for _ in range(400):
            if not left:
                break
            state = random_state(instruction, rng)
            if instruction.reads >> Q & 1 and instruction.kind == "dsp" and rng.random() < 0.2:
                # Random operands all but never overflow a sum of two products.
                state |= dict.fromkeys(instruction.operands, 0x8000_8000)
            if instruction.reads >> FPSCR & 1:
                state[FPSCR] &= ~0xFF
            after = emulator.run(instruction, state).registers
            left = {number for number in left if after[number] == state[number]}
        if left:
            unchanged[instruction.text] = left
    # Sixteen bits always fit a single, so nothing is ever flagged.
    assert unchanged == {"vcvt.f32.s16 s1, s1, #4": {FPSCR}}


@pytest.mark.parametrize(
    ("encoding", "control"), [(0xF3818808, 0), (0xF3818809, 2), (0xF3818814, 0)], ids=["msp", "psp", "control"]
)
def test_a_write_to_a_special_register_may_move_sp(encoding, control):
    emulator, rng = Emulator(), random.Random(9)
    select = DECODER.decode(code_of(0xF3818814), ADDRESSES[0], 0)
    emulator.run(select, random_state(select, rng) | {1: control})
    emulator.reset = emulator.uc.context_save()
    instruction = DECODER.decode(code_of(encoding), ADDRESSES[0], 0)
    state = random_state(instruction, rng) | {1: 0x102, SP: 0x4000}
    assert emulator.run(instruction, state).registers[SP] != 0x4000
    assert members(instruction.writes) == {SP}


def test_integer_results_need_no_hook(examples):
    """What feeds addresses and conditions has a formula, since a missing one costs only speed and would go unseen."""
    kinds = ("alu", "multiply", "multiply_accumulate", "branch", "branch_register", "fp_transfer", "fp_transfer_pair")
    missing = {
        each.mnemonic
        for each in examples
        if (each.access or each.kind in kinds) and set(DECODER.results(each)) != members(each.writes) - {PC}
    }
    assert missing == {"rbit", "ssat", "usat", "strex", "strexb", "strexh"}


def test_the_check_notices_a_wrong_account(emulator):
    adcs, load = (DECODER.decode(code_of(encoding), ADDRESSES[0], 0) for encoding in (0x4148, 0x6848))
    wrong = [
        replace(adcs, reads=adcs.reads & ~(1 << C)),
        replace(adcs, writes=adcs.writes & ~(1 << V)),
        replace(adcs, condition=reg(Z)),
        replace(adcs, mnemonic="sbc"),
        replace(adcs, next_mode=8),
        replace(load, access=replace(load.access, address=const(0x4000))),
        replace(load, access=replace(load.access, unit_bytes=2)),
    ]
    assert len(refuted(emulator, wrong, random.Random(10), rounds=20)) == len(wrong)
