"""Calls, their arguments and their profiles."""

import struct

import pytest
from machines import assembled, by_name, compiled

from simulator import FirmwareError, InputError

SIGNATURES = {
    "words": ["i32"] * 7,
    "aligned_pair": ["i32", "i64", "i32", "i64"],
    "no_split": ["i32", "i32", "i32", "i64", "i32"],
    "back_filled": ["f32", "f64", "f32", "i32", "f64", "i8", "u16"],
    "many_floats": ["f32"] + ["f64"] * 8 + ["f32", "i32", "f32"],
}
C_TYPES = {"i8": "int8_t", "u16": "uint16_t", "i32": "int32_t", "i64": "int64_t", "f32": "float", "f64": "double"}
CODES = {"i8": "b", "u16": "H", "i32": "i", "i64": "q", "f32": "f", "f64": "d"}


def recorder(name, types):
    parameters = ", ".join(f"{C_TYPES[kind]} a{index}" for index, kind in enumerate(types))
    body = "".join(f"*({C_TYPES[kind]} *)&seen[{index}] = a{index};" for index, kind in enumerate(types))
    return f"void {name}({parameters}) {{ {body} }}\n"


@pytest.mark.parametrize("abi", ["hard", "softfp"])
def test_arguments_and_results_go_where_the_compiler_expects_them(abi):
    source = "uint64_t seen[16];\n" + "".join(recorder(*each) for each in SIGNATURES.items())
    source += "".join(f"{name} same_{kind}({name} x) {{ return x; }}\n" for kind, name in C_TYPES.items())
    machine = compiled(source, cflags=[f"-mfloat-abi={abi}", "-fno-strict-aliasing"])
    samples = {"i8": -100, "u16": 65000, "i32": -(1 << 30), "i64": -(5 << 40), "f32": 0.5, "f64": 1e100}
    for name, types in SIGNATURES.items():
        values = [
            samples[kind] * (index + 1) if kind == "f64" else samples[kind] + index for index, kind in enumerate(types)
        ]
        machine.call(name, *(f"{kind}:{value}" for kind, value in zip(types, values, strict=True)))
        seen = machine.read("seen", 128)
        assert [struct.unpack_from(CODES[kind], seen, 8 * index)[0] for index, kind in enumerate(types)] == values
    for kind, value in samples.items():
        assert machine.call(f"same_{kind}", f"{kind}:{value}", returns=kind).return_value == value


STATE = """
    uint32_t table[4] = {1, 2, 3, 4}, count;
    uint32_t first(uint32_t value) { return value; }
    uint32_t second(uint32_t other, uint32_t value) { return value; }
    uint32_t bump(uint8_t *byte) { ++*byte; return ++count; }
    void prepare(uint8_t *byte) { *byte = 100; }
    uint32_t apply(uint32_t (*function)(uint32_t), const uint32_t *value) { return function(*value); }
    __attribute__((naked)) void stack_pointer(void) { __asm__("mov r0, sp; bx lr"); }
"""


def test_buffers_symbols_and_lasting_memory():
    machine = compiled(STATE)
    assert machine.call("apply", "sym:first", "sym:table+8").return_value == 3
    machine.write("table+8", b"\7")
    assert machine.call("apply", "sym:first", "sym:table+8").return_value == 7
    kept = machine.allocate(b"\5")
    assert [machine.call("bump", kept).return_value for _ in range(2)] == [1, 2]
    assert machine.call("bump", b"\x10\x20", "hex:aa").buffers == ["1120", "aa"]
    assert machine.read(kept, 1) == b"\7"
    address = machine.call("first", b"x").return_value
    assert machine.call("second", b"x", "same:0+3").return_value == address + 3
    assert machine.call("second", b"x", b"y").return_value == address + 16


def test_setup_and_warmup_share_the_buffers_and_are_not_timed():
    machine = compiled(STATE)
    result = machine.call("bump", b"\0", setup="prepare", warmup=2)
    assert (result.buffers, result.return_value) == ([f"{103:02x}"], 3)
    assert result.functions == machine.call("bump", b"\0").functions


def test_caches_are_cold_unless_warmed():
    machine = assembled(".global f\nf: .rept 100; add.w r0, r0, #1; .endr; bx lr", "stm32f407", "168MHz")
    cold = machine.call("f").cycles
    assert machine.call("f", setup="f").cycles == cold
    assert machine.call("f", warm=True).cycles == machine.call("f", warmup=1).cycles < cold


def test_placement():
    machine = compiled(STATE, "stm32f407")
    assert machine.call("stack_pointer").return_value == 0x2001C000
    assert machine.call("stack_pointer", 1, 2, 3, 4, 5).return_value == 0x2001BFF8
    assert machine.call("first", b"x").return_value >= machine.call("first", "sym:count").return_value + 4 > 0x20001000
    with pytest.raises(InputError, match="does not fit in sram1"):
        machine.call("first", "zeros:114688")
    machine = compiled(STATE, "stm32f407", place={"Stack": "CCM", "args": "sram2"})
    assert machine.call("stack_pointer").return_value == 0x10010000
    assert machine.call("first", b"x").return_value == 0x2001D000


def test_a_heap_stays_clear_of_the_buffers():
    machine = compiled("""
        #include <stdlib.h>
        #include <string.h>
        void *volatile block;
        void *fill(void) { return memset(block = malloc(8000), 0xFF, 8000); }
    """)
    result = machine.call("fill", "zeros:64")
    assert result.return_value and result.buffers == ["00" * 64]


def test_the_stack_may_not_run_into_a_buffer():
    machine = assembled(".global f\nf: sub sp, #0x2000; add sp, #0x2000; bx lr", "stm32f407")
    assert machine.call("f", "zeros:100000").stack_bytes == 0x2000
    with pytest.raises(FirmwareError, match="stack overflow"):
        machine.call("f", "zeros:105000")


CALLS = """
    .global outer, tail, leaf, down, even, odd
    outer: push {r4, lr}; movs r4, #3
    again: bl tail; subs r4, #1; bne again
        bl leaf; pop {r4, pc}
    tail: adds r0, #1; b leaf
    leaf: push {r0-r3}; ldr r1, [sp]; adds r1, #1; cmp r0, r0; it ne; strne r1, [sp]; pop {r0-r3}; bx lr
    down: push {r4, lr}; subs r0, #1; beq 1f; bl down
    1:  bl leaf; pop {r4, pc}
    even: push {r4, lr}; cbz r0, 1f; subs r0, #1; bl odd
    1:  pop {r4, pc}
    odd: push {r4, lr}; subs r0, #1; bl even; pop {r4, pc}
"""


@pytest.mark.parametrize("reference", [False, True])
def test_tail_calls_and_untyped_assembly(reference):
    result = assembled(CALLS, reference=reference).call("outer")
    functions = by_name(result)
    assert {name: function.calls for name, function in functions.items()} == {"outer": 1, "tail": 3, "leaf": 4}
    outer, tail, leaf = functions["outer"], functions["tail"], functions["leaf"]
    assert outer.cycles_self + tail.cycles_self + leaf.cycles_self == outer.cycles_inclusive == result.cycles
    assert result.busy_cycles + sum(result.stalls.values()) == result.cycles
    assert tail.cycles_inclusive == tail.cycles_self + leaf.cycles_self * 3 // 4
    assert (leaf.instructions, leaf.loads, leaf.stores, leaf.load_use_pairs) == (4 * 8, 4 * 5, 4 * 4, 4)
    assert (result.load_instructions, result.store_instructions, result.stack_bytes) == (9, 5, 24)


def test_recursion_is_counted_once():
    machine = assembled(CALLS)
    result = machine.call("down", 50)
    down, leaf = by_name(result)["down"], by_name(result)["leaf"]
    assert (down.calls, leaf.calls, result.stack_bytes) == (50, 50, 50 * 8 + 16)
    assert (down.cycles_inclusive, leaf.cycles_inclusive) == (result.cycles, leaf.cycles_self)
    result = machine.call("even", 20)
    even, odd = by_name(result)["even"], by_name(result)["odd"]
    assert (even.calls, odd.calls, even.cycles_inclusive) == (11, 10, result.cycles)
    assert result.cycles - even.cycles_self / 5 < odd.cycles_inclusive < result.cycles


def test_a_local_label_can_be_called():
    result = assembled(".global f\nf: movs r0, #1\ninner: adds r0, #2; bx lr").call("inner", 5)
    assert (result.return_value, list(by_name(result))) == (7, ["inner"])
