"""What the engine does around timing: faults, changing code, call chains, stacks and endings. Each on both paths."""

import gc
import weakref

import pytest

from simulator.boards.loader import load_board
from simulator.engine import open_engine
from simulator.engine.protocol import Controls, Tracing
from simulator.errors import FirmwareError
from simulator.program.loader import build_texts

STACK = range(0x20008000, 0x20009000)


class Chip:
    def __init__(self, text, reference, board="stm32f407"):
        board = load_board(board)
        self.program = build_texts(
            {"test.s": ".syntax unified\n.thumb\n.text\n" + text.replace(";", "\n") + "\n"}, board
        )
        self.engine = open_engine(self.program, board, reference=reference)
        self.address = self.program.symbols.address_of

    def call(self, name="f", controls=None, **registers):
        return self.engine.call(self.address(name), registers, STACK, controls or Controls(), False)

    def chains(self, run):
        def chain(context):
            above = () if context.parent is None else chain(run.contexts[context.parent])
            return (*above, self.program.symbols.function_at(context.function).name)

        return {">".join(chain(context)): context.calls for context in run.contexts}


@pytest.fixture(params=[False, True], ids=["fast", "reference"])
def chip(request):
    return lambda text, **options: Chip(text, request.param, **options)


def function(name, body):
    return f".global {name}; .thumb_func; {name}: {body};"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("mov r0, #0x30000000; cmp r0, r0; it eq; bad: ldreq r1, [r0]", "read of 0x30000000"),
        ("mov r0, #0x30000000; uadd8 r0, r0, r3; ldr r2, [sp]; bad: ldr r1, [r0]; ldr r1, [r1]", "read of 0x30000000"),
        ("mov r0, #0x08000000; bad: strb r1, [r0, #1]", "write to 0x08000001, in flash"),
        ("sub r0, sp, #14; bad: ldm r0, {r1, r2}", "unaligned access"),
        ("ldr r0, =0x2001FFFC; bad: ldm r0, {r1, r2}", "no memory"),
        ("nop; bad: udf #1", "undefined instruction"),
        ("nop; bad: .inst.w 0xf921070f", "undefined instruction"),  # NEON, which Unicorn would run
        ("ldr r0, =0x30000001; bad: bx r0", "wild jump to 0x30000000"),
        ("ldr r0, =0x10000001; bad: blx r0", "wild jump to 0x10000000"),  # CCM holds data only
        ("adr r0, 1f; bad: bx r0; .balign 4; 1: nop", "even address"),
        ("bad: sub sp, #8192; add sp, #8192", "stack overflow"),
        ("cpsid i; bad: svc #0", "supervisor call"),
    ],
)
def test_fault_names_its_instruction_and_callers(chip, body, message):
    text = function("f", "push {lr}; bl g; pop {pc}") + function("g", f"nop; {body}; bx lr")
    device = chip(text)
    for _ in range(2):  # the second time from the table
        with pytest.raises(FirmwareError, match=message) as caught:
            device.call()
        assert caught.value.address == device.address("bad")
        assert [frame.split()[0] for frame in caught.value.call_stack] == ["g", "f"]


@pytest.mark.parametrize("board", ["cortex-m4", "mps2-an386"])
def test_a_missing_return_is_a_fault(chip, board):
    with pytest.raises(FirmwareError, match="is a return missing"):
        chip(function("f", "movs r0, #1; .hword 0, 0, 0"), board=board).call()


def test_skipped_instructions_do_not_fault(chip):
    run = chip(function("f", "movs r0, #0; itt ne; strne r0, [r0]; .inst.n 0xde00; bx lr")).call()
    assert [tally[:2] for tally in run.tallies.values()] == [(1, 1), (1, 1), (1, 0), (1, 0), (1, 1)]


def test_endless_recursion_is_one_line_of_the_call_stack(chip):
    with pytest.raises(FirmwareError, match="stack overflow") as caught:
        chip(function("f", "push {r0-r6, lr}; bl f")).call()
    assert len(caught.value.call_stack) == 2
    assert caught.value.call_stack[1].endswith("128 times")


def test_limit_is_exact(chip):
    device = chip(function("f", "1: subs r0, #1; bne 1b; bx lr"))
    cycles = sum(device.call(r0=40).charges.values())
    device.call(controls=Controls(max_cycles=cycles), r0=40)
    with pytest.raises(FirmwareError, match="max-cycles"):
        device.call(controls=Controls(max_cycles=cycles - 1), r0=40)


def test_code_that_rewrites_itself_is_timed_as_it_now_is(chip):
    patch = "push {r4, lr}; ldr r4, =g; bl g; ldr r1, =0x6800; strh r1, [r4, #-1]; dsb; isb; mov r0, sp; bl g"
    device = chip(function("f", f"{patch}; pop {{r4, pc}}") + function("g", "movs r0, #1; bx lr"), board="mps2-an386")
    run = device.call(r4=77)
    at_g = [
        (each.mnemonic, tally.reached) for each, tally in run.tallies.items() if each.address == device.address("g")
    ]
    assert sorted(at_g) == [("ldr", 1), ("mov", 1)]
    assert device.engine.register("r0") == 77


def test_constants_written_from_outside_are_seen(chip):
    device = chip(function("f", "ldr r1, pointer; ldr r0, [r1]; bx lr") + ".balign 4; pointer: .word 0x20002000")
    aligned = sum(device.call().charges.values())
    device.engine.write(device.address("pointer"), (0x20002002).to_bytes(4, "little"))
    assert sum(device.call().charges.values()) == aligned + 1


def test_call_chains_survive_tail_calls_recursion_and_long_jumps(chip):
    device = chip(
        function(
            "f", "push {r4, lr}; mov r4, sp; bl tail; movs r0, #4; bl even; bl thrower; caught: bl leaf; pop {r4, pc}"
        )
        + function("tail", "b.w leaf")
        + function("leaf", "bx lr")
        + function("even", "push {lr}; subs r0, #1; it pl; blpl odd; pop {pc}")
        + function("odd", "push {lr}; subs r0, #1; it pl; blpl even; pop {pc}")
        + function("thrower", "push {lr}; bl deeper")
        + function("deeper", "mov sp, r4; ldr r0, =caught + 1; bx r0")
    )
    assert device.chains(device.call()) == {
        **{"f": 1, "f>tail": 1, "f>tail>leaf": 1, "f>leaf": 1, "f>thrower": 1, "f>thrower>deeper": 1},
        **{"f>even": 1, "f>even>odd": 2, "f>even>odd>even": 2},
    }


def test_stack_depth_counts_a_dip_inside_one_block_and_not_a_switch(chip):
    switch = "ldr r0, =0x20003000; msr psp, r0; movs r1, #2; msr control, r1; push {r0}; movs r1, #0; msr control, r1"
    assert (
        chip(function("f", f"push {{r4, lr}}; sub sp, #400; add sp, #400; {switch}; pop {{r4, pc}}")).call().stack_bytes
        == 408
    )


def test_a_skipped_first_fp_instruction_does_not_lose_the_flags_of_the_next(chip):
    device = chip(
        function("f", "cmp r0, r0; it ne; vmovne s1, r0; vdiv.f32 s0, s0, s0; b 1f; 1: vmrs r0, fpscr; bx lr")
    )
    device.call()
    assert device.engine.register("r0") == 1  # 0 / 0 is an invalid operation


def test_load_use_pairs_cross_blocks(chip):
    text = function(
        "f", "b 1f; .balign 1024; .space 1022; 1: ldr r0, [sp]; adds r1, r0; ldr r0, [sp]; adds r1, r2; bx lr"
    )
    assert [tally.load_use_pairs for tally in chip(text).call().tallies.values()] == [0, 1, 0, 0, 0, 0]


def test_tracing_records_the_chosen_steps_and_changes_no_count(chip):
    device = chip(function("f", "nop; again: str r0, [sp, #-4]; count: subs r0, #1; bne again; bx lr"))
    plain = device.call(r0=9)
    stretch = Tracing(limit=4, start=device.address("count"), arrivals_skipped=2)
    run = device.call(controls=Controls(tracing=stretch), r0=9)
    assert [step.instruction.mnemonic for step in run.steps] == ["sub", "b", "str", "sub"]
    assert [step.access_address for step in run.steps] == [None, None, STACK.stop - 4, None]
    assert run.charges == plain.charges
    stores = device.call(controls=Controls(tracing=Tracing(limit=5, only=frozenset({device.address("again")}))), r0=9)
    assert stores.steps[3] == run.steps[2]
    assert len(stores.steps) == 5
    assert list(plain.accesses.items()) == [((stores.steps[0].instruction, "sram1"), 9)]


def test_window_counts_only_what_lies_between(chip):
    device = chip(
        function("_start", "ldr r0, [sp, #-8]; first: adds r0, #1; adds r0, #1; ldr r1, [sp, #-4]; last: nop; b .")
    )
    run = device.engine.boot(Controls(count_from=device.address("first"), count_to=device.address("last")))
    assert (run.ending, len(run.tallies), sum(run.charges.values())) == ("window", 3, 4)
    assert sum(context.cycles for context in run.contexts) == 4


@pytest.mark.parametrize("loop", ["b .", "1: wfi; b 1b", "sub r1, sp, #8; 1: ldr r0, [r1]; cmp r0, #0; beq 1b"])
def test_idle_loops_end_a_run_and_fail_a_call(chip, loop):
    device = chip(function("_start", f"nop; {loop}"))
    assert device.engine.boot(Controls()).ending == "idle"
    with pytest.raises(FirmwareError, match="never returns"):
        device.call("_start")


@pytest.mark.parametrize(("exits_at", "ending"), [(0, "idle"), (3, "exit")])
def test_an_empty_loop_with_a_timer_ends_the_counts_unless_a_handler_does_something(exits_at, ending):
    tick = "ldr r0, =0xE000E010; ldr r1, =1000000; str r1, [r0, #4]; movs r1, #7; str r1, [r0]"
    leave = "movs r0, #0x18; ldr r1, =0x20026; bkpt 0xab"
    device = Chip(
        function("main", f"movs r4, #0; {tick}; b .")
        + function("SysTick_Handler", f"adds r4, #1; cmp r4, #{exits_at}; it ne; bxne lr; {leave}"),
        reference=False,
    )
    run = device.engine.boot(Controls())
    assert run.ending == ending
    assert sum(run.charges.values()) // 1_000_000 == exits_at
    assert bool(run.warnings) == (ending == "idle")


def test_a_loop_whose_count_is_only_in_memory_is_not_idle():
    count = "ldr r0, [sp, #-4]; subs r0, #1; str r0, [sp, #-4]; cbz r0, 2f; movs r0, #0; b 1b; 2: bx lr"
    device = Chip(function("f", f"str r0, [sp, #-4]; movs r0, #0; 1: {count}"), reference=False)
    assert device.call(r0=4_000_000).ending == "return"


def test_start_up_code_can_take_its_stack_from_semihosting(chip):
    ask = "ldr r1, =0x20003000; add r4, r1, #16; str r4, [r1]; movs r0, #0x16; bkpt 0xab"
    run = chip(function("_start", f"{ask}; ldr sp, [r4, #8]; push {{r0}}; bkpt 0")).engine.boot(Controls())
    assert (run.ending, run.stack_bytes) == ("breakpoint", 4)


def test_a_dropped_engine_frees_its_memory_at_once():
    device = Chip(function("f", "bx lr"), reference=False)
    device.call()
    memory = weakref.ref(device.engine._memory)
    gc.disable()
    try:
        del device
        assert memory() is None
    finally:
        gc.enable()


def test_tracing_waits_for_the_window(chip):
    device = chip(function("_start", "nop; nop; first: adds r0, #1; b ."))
    run = device.engine.boot(Controls(count_from=device.address("first"), tracing=Tracing(limit=1)))
    assert [step.instruction.address for step in run.steps] == [device.address("first")]
