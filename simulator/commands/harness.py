"""`boardless harness`."""

import shlex
from pathlib import Path

import click

from simulator.commands.options import warn
from simulator.commands.progress import progress_line
from simulator.errors import InputError
from simulator.files import write_whole
from simulator.render.text import harmless


@click.command("harness", short_help="Build firmware that times the benchmarks on a real board.")
@click.argument("file", default=".", metavar="[FILE]", type=click.Path(path_type=Path))
@click.option("--only", "names", multiple=True, metavar="NAME", help="Time only this benchmark; it may be repeated.")
@click.option("--board", metavar="NAME|FILE.toml", help="stm32f407 or stm32l4r5, if not the benchmarks' own.")
@click.option("--semihosting", is_flag=True, help="Print through the debugger, not the UART.")
@click.option(
    "-o",
    "--output",
    default="harness.elf",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="An .elf, .hex or .bin file, if not harness.elf.",
)
def command(file: Path, names: tuple[str, ...], board: str | None, semihosting: bool, output: Path) -> None:
    """Build firmware that times the benchmarks of FILE (boardless.toml) on a real board, and prints a log.

    `boardless validate LOG` then sets that log beside the predictions. The firmware has never run on a board, since we
    own none. Running it in the simulator tests the plumbing and not the accuracy.
    """
    from simulator.firmware.harness.chips import BAUD
    from simulator.gate.config import read_config
    from simulator.harness.choice import choose
    from simulator.harness.image import FORMATS, build_harness, image_file

    suffix = output.suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"-o {output}: the name must end in one of {', '.join(FORMATS)}")
    config = read_config(file)
    for benchmark in config.benchmarks:
        if any((benchmark.folder / name).resolve() == output.resolve() for name in benchmark.job.files):
            raise InputError(f"{output} is a file of the benchmark {benchmark.name!r}; give -o another name")
    with progress_line("predicting") as progress:
        choice = choose(config.select(names), board, progress)
    warn(f"{name} is left out: {reason}" for name, reason in choice.left_out.items())
    write_whole(output, image_file(build_harness(choice, semihosting), suffix))

    count = len(choice.predictions)
    port = "semihosting" if semihosting else f"{choice.chip.port}, at {BAUD} baud, 8N1"
    lines = [
        f"{output} times {count} benchmark{'s' * (count > 1)} on {choice.board.name}, and prints over {port}.",
        "Flash it, start saving what it prints, and reset the board. Then:",
        f"  {shlex.join(['boardless', 'validate', 'LOG', '--benchmarks', str(config.path)])}",
        "The harness has never run on a board, since we own none. Running it in the simulator tests the plumbing",
        "and not the accuracy.",
    ]
    click.echo(harmless("\n".join(lines)))
