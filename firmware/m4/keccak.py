"""Keccak-f[1600] as a loop over one round, which moves the state between the caller's buffer and the stack."""

from simulator.firmware.keccak import rotations, round_constants
from simulator.firmware.m4.builder import Function, Instruction, Memory, Number, Value
from simulator.firmware.m4.listing import finish

_WORDS = 50
Lane = tuple[Value, Value]


def _rotate(function: Function, lane: Lane, count: int) -> Lane:
    low, high = lane[::-1] if count >= 32 else lane
    if (count := count % 32) == 0:
        return low, high

    def half(own: Value, other: Value) -> Value:
        shifted = function.compute("lsl", own, tail=f"#{count}")
        return function.compute("orr", shifted, other, tail=f"lsr #{32 - count}", role="b")

    return half(low, high), half(high, low)


def _theta(function: Function, state: Number, effect: Number) -> None:
    """What theta adds to each lane of a column."""
    function.section("theta: the parity of each column")
    parity = []
    for word in range(10):
        total = function.load(state[word])
        for row in (10, 30):
            for value in [function.load(state[word + row + step]) for step in (0, 10)]:
                total = function.compute("eor", total, value, role="c")
        parity.append(total)
    for word in range(10):
        following = (word + 2) % 10
        value = function.compute("eor", parity[word - 2], parity[following], tail="lsl #1")
        function.store(function.compute("eor", value, parity[following ^ 1], tail="lsr #31"), effect[word])


def _plane(function: Function, y: int, state: Number, effect: Number, target: Number) -> None:
    function.section(f"rho, pi and chi: plane {y}")
    lanes = []
    for x in range(5):
        column = (x + 3 * y) % 5
        lane = column + 5 * x
        words = [(function.load(state[2 * lane + half]), function.load(effect[2 * column + half])) for half in (0, 1)]
        low, high = (function.compute("eor", *pair) for pair in words)
        lanes.append(_rotate(function, (low, high), rotations()[lane]))
    for half in (0, 1):
        for x in range(5):
            masked = function.compute("bic", lanes[(x + 2) % 5][half], lanes[(x + 1) % 5][half])
            function.store(function.compute("eor", masked, lanes[x][half]), target[2 * (x + 5 * y) + half])


def keccak_f1600() -> str:
    function = Function("keccak_f1600", "The permutation of FIPS 202. Lane (x, y) is words 2(x + 5y) and the next.")
    function.argument("state", _WORDS, written=True)
    spare, effect = function.local("spare", _WORDS), function.local("d", 10)
    source_slot, target_slot, constant_slot = (function.local(name, 1)[0] for name in ("pa", "pe", "prc"))

    def at(name: str, pointer: Value, words: int = _WORDS) -> list[Memory]:
        return [Memory(name, index, pointer, 4 * index) for index in range(words)]

    def address(symbol: str) -> Value:
        value = function.compute("movw", tail=f"#:lower16:{symbol}", role="prc")
        function.emit(Instruction("movt", (value,), tail=f"#:upper16:{symbol}"))
        return value

    # Nothing stays in a register from one round to the next.
    function.store(function.arguments[0], source_slot)
    function.store(function.compute("addw", tail=f"sp, #{spare[0].offset}", role="pe"), target_slot)
    function.store(address("keccak_round_constants"), constant_slot)
    function.emit(Instruction(".Lkeccak_round:"))
    source = function.load(source_slot)
    _theta(function, at("a", source), effect)
    target = function.load(target_slot)
    for y in range(5):
        _plane(function, y, at("a", source), effect, at("e", target))

    function.section("iota, and the buffers change places: the number of rounds is even")
    constants = function.load(constant_slot)
    for word, constant in zip(at("e", target, 2), at("rc", constants, 2), strict=True):
        function.store(function.compute("eor", function.load(word), function.load(constant)), word)
    function.store(source, target_slot)
    function.store(target, source_slot)
    following = function.compute("addw", constants, tail="#8", role="prc")
    function.store(following, constant_slot)
    function.emit(Instruction("cmp", inputs=(following, address("keccak_round_constants_end"))))
    function.emit(Instruction("bne.w", tail=".Lkeccak_round"))

    table = [
        '    .section .rodata.keccak_round_constants, "a"',
        "    .balign 8",
        "keccak_round_constants:",
        *(f"    .quad   {lane:#018x}" for lane in round_constants()),
        "keccak_round_constants_end:",
        "",
    ]
    return "\n".join([finish(function).text, *table])
