"""Checks that a loaded program takes 1,000 short calls a second, which optimisers need. Wants a quiet machine.

python benchmarks/calls.py [--rounds N]
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import click
from speed import HERE, Row

from simulator import Machine, load_board, load_program

CALLS, TARGET = 1000, 1000


def calls_a_second(call: Callable[[], object], rounds: int) -> float:
    """By processor time, in the quickest of several rounds."""
    seconds = []
    for _ in range(rounds):
        began = time.process_time()
        for _ in range(CALLS):
            call()
        seconds.append(time.process_time() - began)
    return CALLS / min(seconds)


def rows(rounds: int) -> Iterator[Row]:
    for name, clock in (("cortex-m4", None), ("stm32f407", "168MHz")):
        board = load_board(name, clock)
        machine = Machine(load_program(HERE.parent / "examples" / "dot_product.c", board), board)
        call = partial(machine.call, "dot_plain", "random:32", bytes(32), 16)
        cycles, rate = call().cycles, calls_a_second(call, rounds)
        what = f"Calls of {cycles} cycles with two buffers, `{name}`"
        yield Row(what, f"{rate:,.0f} a second", f"at least {TARGET:,}", rate >= TARGET)


@click.command(help=__doc__)
@click.option("--rounds", default=3, type=click.IntRange(1))
def main(rounds: int) -> None:
    measured = list(rows(rounds))
    click.echo("| Case | Measured | Target |\n|---|---|---|")
    for row in measured:
        click.echo(f"| {row.what} | {row.figure} | {row.target}{'' if row.met else ': missed'} |")
    sys.exit(0 if all(row.met for row in measured) else 1)


if __name__ == "__main__":
    main()
