"""Checks the speed and memory targets, each as a ratio within this run. Needs qemu-system-arm and a quiet machine.

python benchmarks/speed.py [--rounds N] [CASE...]
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from simulator.boards.loader import load_board
from simulator.firmware.sike.parameters import load_set
from simulator.program.loader import load_program
from simulator.studies.sike.build import build_sources, sike_sources

HERE = Path(__file__).parent
BOARDLESS = [str(Path(sys.executable).with_name("boardless"))]
QEMU_MACHINES = {"mps2-an386": "mps2-an386", "stm32f407": "netduinoplus2"}
"""The Netduino's STM32F405 has the F407's flash and SRAM, so it runs the same ELF."""
SIKE_REPEATS, BRANCHY_ROUNDS = 9, 2200
"""Each makes a little over a billion instructions."""


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


class Row(NamedTuple):
    what: str
    figure: str
    target: str = ""
    met: bool = True


def use(command: Sequence[str]) -> Usage:
    """Processor time of the whole process, which other work on the machine disturbs less than it does the clock."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{' '.join(command)} failed")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


class Bench:
    def __init__(self, folder: Path, rounds: int) -> None:
        self._folder, self._rounds = folder, rounds

    def best(self, *commands: Sequence[str]) -> list[Usage]:
        """The quickest of several rounds for each, taken in turn so that they meet the same noise."""
        rounds = [[use(command) for command in commands] for _ in range(self._rounds)]
        return [min(usages) for usages in zip(*rounds, strict=True)]

    def save(self, image: bytes) -> str:
        path = self._folder / f"{len(list(self._folder.iterdir()))}.elf"
        path.write_bytes(image)
        return str(path)

    def sike(self, board: str, repeats: int = SIKE_REPEATS, tick_cycles: int | None = None) -> str:
        parameters = load_set("p434")
        sources = sike_sources(parameters, "fastest")
        if tick_cycles:
            sources["tick.c"] = f"#define TICK_CYCLES {tick_cycles}\n{(HERE / 'tick.c').read_text()}"
        return self.save(build_sources(sources, parameters, load_board(board), repeats=repeats).image)

    def branchy(self, board: str, rounds: int, tick_cycles: int | None = None) -> str:
        sources = [HERE / "branchy.c", HERE / "tick.c"] if tick_cycles else [HERE / "branchy.c"]
        flags = [f"-DROUNDS={rounds}", f"-DTICK_CYCLES={tick_cycles}"]
        return self.save(load_program(sources, load_board(board), cflags=flags).image)

    def against_qemu(self, what: str, elf: str, board: str, limit: float, *options: str) -> Iterator[Row]:
        qemu = ["qemu-system-arm", "-M", QEMU_MACHINES[board], "-nographic", "-semihosting", "-kernel", elf]
        ours, theirs = self.best(run(elf, board, *options), qemu)
        result, ratio = json.loads(ours.output), ours.seconds / theirs.seconds
        figure = (
            f"{ratio:.2f} times QEMU ({ours.seconds:.1f} s against {theirs.seconds:.1f} s); "
            f"{result['instructions'] / 1e9:.2f} G instructions at {result['cycles'] / ours.seconds / 1e6:.0f} MHz"
        )
        yield Row(what, figure, f"at most {limit} times", ratio <= limit and result["instructions"] >= 10**9)


def run(elf: str, board: str, *options: str) -> list[str]:
    return [*BOARDLESS, "run", elf, "--board", board, "--format", "json", *options]


def sike(bench: Bench) -> Iterator[Row]:
    yield from bench.against_qemu("SIKEp434", bench.sike("mps2-an386"), "mps2-an386", 2)


def branchy(bench: Bench) -> Iterator[Row]:
    yield from bench.against_qemu("Branchy C", bench.branchy("mps2-an386", BRANCHY_ROUNDS), "mps2-an386", 5)


def systick(bench: Bench) -> Iterator[Row]:
    elf = bench.sike("mps2-an386", tick_cycles=1 << 24)
    yield from bench.against_qemu("SIKEp434, SysTick at pqm4's period", elf, "mps2-an386", 2)


def caches(bench: Bench) -> Iterator[Row]:
    elf = bench.sike("stm32f407")
    yield from bench.against_qemu("SIKEp434, `stm32f407` at 168 MHz", elf, "stm32f407", 4, "--clock", "168MHz")


def tick(bench: Bench) -> Iterator[Row]:
    cycles_a_tick = 24_000
    workloads: dict[str, Callable[[int | None], str]] = {
        "SIKEp434": partial(bench.sike, "stm32f407", 1),
        "Branchy C": partial(bench.branchy, "stm32f407", 200),
    }
    for name, build in workloads.items():
        plain, ticking = bench.best(run(build(None), "stm32f407"), run(build(cycles_a_tick), "stm32f407"))
        cycles = json.loads(ticking.output)["cycles"]
        figure = (
            f"{(ticking.seconds - plain.seconds) / (cycles / cycles_a_tick) * 1000:.1f} ms a tick: "
            f"{ticking.seconds / plain.seconds:.1f} times the run without it, "
            f"at {cycles / ticking.seconds / 1e6:.0f} MHz"
        )
        yield Row(f"{name}, a 1 kHz tick at 24 MHz", figure)


def start_up(bench: Bench) -> Iterator[Row]:
    """Emulation is what one more repeat costs, so loading, decoding and filling the table all count as outside it."""
    command = [*BOARDLESS, "sike"]
    use(command)
    whole, once, often = bench.best(command, *(run(bench.sike("stm32f407", n), "stm32f407") for n in (1, 9)))
    outside = 1 - (often.seconds - once.seconds) / 8 / whole.seconds
    figure = f"{outside:.0%} of {whole.seconds:.2f} s"
    yield Row("`boardless sike` outside emulation, warm cache", figure, "under half", outside < 0.5)


def memory(bench: Bench) -> Iterator[Row]:
    short, long = (use(run(bench.sike("stm32f407", repeats), "stm32f407")).megabytes for repeats in (2, 20))
    figure = f"{short:.0f} MB, and {long:.0f} MB for a run ten times as long"
    yield Row("Peak memory", figure, "under 300 MB, within 2%", long < 300 and long < 1.02 * short)


CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    case.__name__.replace("_", "-"): case for case in (sike, branchy, systick, caches, tick, start_up, memory)
}


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--rounds", default=7, type=click.IntRange(1))
def main(cases: tuple[str, ...], rounds: int) -> None:
    if not shutil.which("qemu-system-arm"):
        raise click.ClickException("qemu-system-arm is not on PATH")
    for package in ("simulator", "firmware", "data"):  # as an installation does
        compileall.compile_dir(HERE.parent / package, quiet=1)
    click.echo("| Case | Measured | Target |\n|---|---|---|")
    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        for name in cases or CASES:
            for row in CASES[name](Bench(Path(folder), rounds)):
                click.echo(f"| {row.what} | {row.figure} | {row.target}{'' if row.met else ': missed'} |")
                all_met &= row.met
    sys.exit(0 if all_met else 1)


if __name__ == "__main__":
    main()
