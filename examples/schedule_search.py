"""A small optimiser: move one instruction at a time while that saves cycles and changes no result.

python examples/schedule_search.py [JOBS]
"""

import sys
from functools import partial

from simulator import Machine, build_texts, in_order, load_board

# out[0..1] = a * b + c in 64 bits, and out[2] = a + c, as one might first write it. r0 is out, and r1 is {a, b, c}.
FIRST_DRAFT = (
    "ldr r2, [r1]",
    "movs r5, #0",
    "ldr r3, [r1, #4]",
    "umull r3, r12, r2, r3",
    "ldr r4, [r1, #8]",
    "adds r3, r3, r4",
    "str r3, [r0]",
    "adc r12, r12, r5",
    "str r12, [r0, #4]",
    "add r2, r4",
    "str r2, [r0, #8]",
)
# Tests, and no proof: enough to throw out the orders that break a dependency.
INPUTS = [bytes.fromhex(text) for text in ("ff" * 12, "0123456789abcdef02468ace", "fedcba98765432100f000000")]

Order = tuple[str, ...]


def try_orders(orders: list[Order]) -> list[tuple[int, list[str]]]:
    """The cycles and the outputs of each. One build holds them all, since a build costs far more than a call."""
    lines = [".syntax unified"]
    for number, order in enumerate(orders):
        # Registers start alike in every call, so r5 is spoilt to expose a use before its `movs`.
        lines += [".balign 16", f".global f{number}", f"f{number}: push {{r4, r5, lr}}", "mvn r5, #0", *order]
        lines += ["pop {r4, r5, pc}"]
    board = load_board("stm32f407")
    machine = Machine(build_texts({"orders.s": "\n".join([*lines, ""])}, board), board)
    outcomes = []
    for number in range(len(orders)):
        results = list(map(partial(machine.call, f"f{number}", bytes(12)), INPUTS))
        outcomes.append((results[0].cycles, [result.buffers[0] for result in results]))
    return outcomes


def moves_of(order: Order, position: int) -> list[Order]:
    rest = order[:position] + order[position + 1 :]
    return [(*rest[:place], order[position], *rest[place:]) for place in range(len(order)) if place != position]


def search(order: Order, jobs: int) -> tuple[int, int, Order]:
    """The cycles before and after, and the best order. `jobs` could be any concurrent.futures.Executor too."""
    [(first, expected)] = try_orders([order])
    best = first
    while True:
        moves = sorted({move for position in range(len(order)) for move in moves_of(order, position)})
        batches = [moves[: len(moves) // 2], moves[len(moves) // 2 :]]
        outcomes = [outcome for batch in in_order(try_orders, batches, jobs) for outcome in batch]
        right = [(cycles, move) for move, (cycles, got) in zip(moves, outcomes, strict=True) if got == expected]
        if min(right)[0] >= best:
            return first, best, order
        best, order = min(right)


if __name__ == "__main__":
    before, after, found = search(FIRST_DRAFT, int(sys.argv[1]) if sys.argv[1:] else 1)
    print(f"{before} cycles predicted at first, and {after} in this order:", *found, sep="\n  ")
