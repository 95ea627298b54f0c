"""Firmware that times itself and takes exceptions, through the whole machine."""

import shutil
import subprocess
from pathlib import Path

import pytest
from machines import assembled, by_name

from simulator import Machine, load_board, load_program


def collatz(first):
    while first != 1:
        yield first
        first = 3 * first + 1 if first % 2 else first // 2


TERMS = [term for first in range(1, 30) for term in collatz(first)]
OUTPUTS = {
    "nesting": "ab3^A aAb2. n-b2.c b2.-c m\n",
    "ticks": f"masked: 0, pending: 1\nunmasked: 1\nslept: 3\nsteps: {len(TERMS)}, sum: {sum(TERMS)}\n",
    "threads": "1a3b5c7d\n",
}


def build(name, board):
    return load_program([Path(__file__).parent / "interrupt_programs" / f"{name}.c"], board)


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize(("board", "clock"), [("mps2-an386", None), ("stm32f407", "168MHz")])
def test_programs_print_their_trace_on_both_paths(name, board, clock):
    chip = load_board(board, clock)
    program = build(name, chip)
    result = Machine(program, chip, max_cycles=10**6).run()
    assert (result.output, result.exit_code, result.warnings) == (OUTPUTS[name], 0, [])
    assert sum(function.cycles_self for function in result.functions) == result.cycles
    assert all(function.cycles_self <= function.cycles_inclusive <= result.cycles for function in result.functions)
    assert Machine(program, chip, reference=True, max_cycles=10**6).run() == result


@pytest.mark.skipif(not shutil.which("qemu-system-arm"), reason="needs qemu-system-arm")
@pytest.mark.parametrize("name", OUTPUTS)
def test_qemu_prints_the_same(name, tmp_path):
    (tmp_path / "main.elf").write_bytes(build(name, load_board("mps2-an386")).image)
    command = ["qemu-system-arm", "-M", "mps2-an386", "-icount", "shift=4", "-display", "none", "-kernel", "main.elf"]
    command += ["-semihosting"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert (done.returncode, done.stdout.decode()) == (0, OUTPUTS[name])


START_COUNTER = """
    ldr r3, =0xE000EDFC; mov r1, #1 << 24; str r1, [r3]
    ldr r3, =0xE0001000; movs r1, #1; str r1, [r3]
    isb
"""


@pytest.mark.parametrize("reference", [False, True])
def test_cyccnt_is_exact_in_the_middle_of_a_block(reference):
    def measured(count):
        body = "adds r2, #1\n" * count
        text = f".global f\nf: {START_COUNTER}\n ldr r1, [r3, #4]\n {body} ldr r0, [r3, #4]\n subs r0, r1\n bx lr"
        return assembled(text, reference=reference).call("f").return_value

    assert measured(25) - measured(5) == 20


def test_cyccnt_and_systick_agree_with_the_profile():
    machine = assembled(f"""
        .global start, read, spin
        start: {START_COUNTER}
            ldr r3, =0xE000E010; mvn r1, #0; str r1, [r3, #4]; movs r1, #5; str r1, [r3]; bx lr
        spin: ldr r3, =0xE0001004; ldr r12, =0xE000E018
            push {{r4, r5}}; ldr r4, [r3]; ldr r5, [r12]
        1:  subs r0, #1; bne 1b
            ldr r0, [r3]; ldr r1, [r12]; subs r0, r4; subs r1, r5, r1; pop {{r4, r5}}; bx lr
    """)
    machine.call("start")
    short, long = (machine.call("spin", turns, returns="u64") for turns in (10, 100_000))
    assert divmod(long.return_value - short.return_value, 1 << 32) == (long.cycles - short.cycles,) * 2


HANDLERS = """
    .global main, IRQ0_Handler, IRQ1_Handler, pend
    .thumb_func; main: bx lr
    .thumb_func; IRQ0_Handler: bx lr
    .thumb_func; IRQ1_Handler: bx lr
    .balign 4
    pend: ldr r3, =0xE000E100; movs r1, #3; str r1, [r3]; str r0, [r3, #0x100]; dsb; isb
        nop; nop; nop; nop; bx lr
"""


def test_exceptions_cost_what_the_manual_says():
    """Entry 12, return 10 and a tail chain 6 (Arm DDI 0439D, 3.9.1), besides the handlers' one instruction."""
    machine = assembled(HANDLERS)
    one, two = machine.call("pend", 1), machine.call("pend", 3)
    assert by_name(one)["IRQ0_Handler"].cycles_self == 12 + 1 + 10
    assert two.cycles - one.cycles == 6 + 1
    assert (one.stack_bytes, by_name(two)["IRQ1_Handler"].calls) == (32, 1)
    assert by_name(two)["pend"].cycles_inclusive == by_name(two)["pend"].cycles_self


def test_sleep_lasts_until_the_tick():
    machine = assembled("""
        .global main, SysTick_Handler, nap
        .thumb_func; main: bx lr
        .thumb_func; SysTick_Handler: movs r1, #0; str r1, [r3]; bx lr
        nap: ldr r3, =0xE000E010; str r0, [r3, #4]; str r0, [r3, #8]; movs r1, #7; str r1, [r3]; wfi; bx lr
    """)
    short, long = machine.call("nap", 1000), machine.call("nap", 9_001_000)
    assert (long.cycles - short.cycles, long.instructions) == (9_000_000, short.instructions)
