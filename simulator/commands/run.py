"""`boardless run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from simulator.analysis.spread import Spread, spread_of
from simulator.arguments import TYPE_NAMES
from simulator.commands.options import (
    board_options,
    build_options,
    emit,
    machine_options,
    output_options,
    top_option,
    warn,
)
from simulator.commands.progress import progress_line
from simulator.errors import CheckError
from simulator.render.formats import result_rows
from simulator.result import Result

if TYPE_CHECKING:
    from rich.console import Console

_ARGUMENT_FORMS = """\b
Forms of --arg:
  42  -1  0x2a  u64:N  i64:N  f32:1.5  f64:1.5   a value
  hex:00ff  zeros:N  random:N  file:PATH         a pointer to a new buffer
  random:256:i16:0..3328                         the same, with values of a type and range
  sym:NAME  sym:NAME+8  same:0                   the address of a symbol or an earlier buffer

\b
Examples:
  boardless run firmware.elf --board stm32f407 --clock 168MHz
  boardless run mul.S --call mp_mul --arg zeros:64 --arg random:32 --arg random:32
"""


@click.command("run", short_help="Time firmware, or one function of it.", epilog=_ARGUMENT_FORMS)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@board_options
@click.option("--call", metavar="SYMBOL", help="Time this function, not the whole program.")
@click.option("--arg", "args", multiple=True, metavar="FORM", help="Its next argument.")
@click.option("--setup", metavar="SYMBOL", help="Call this first, untimed, with the same arguments.")
@click.option("--warmup", type=click.IntRange(min=0), default=0, metavar="N", help="Call it N times first, untimed.")
@click.option("--returns", type=click.Choice(TYPE_NAMES, False), default="u32", metavar="TYPE", help="Such as i32.")
@click.option("--from", "start", metavar="PLACE", help="Time a whole run from this symbol or address.")
@click.option("--to", "stop", metavar="PLACE", help="End it at this one.")
@click.option("--until-output", metavar="TEXT", help="End it when the firmware has printed this.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Of random: and the chip's RNG.")
@click.option("--runs", type=click.IntRange(min=1), default=1, metavar="N", help="Repeat with new random values.")
@machine_options
@build_options
@output_options
@top_option
def command(output_format: str | None, output: Path | None, top: int, **options: Any) -> None:
    """Time firmware: an ELF, HEX or raw image, or sources and objects to build.

    Without --call, the program runs from reset until it exits, hits a breakpoint or idles for good.
    """
    from simulator.job import Job

    job = Job(**options)
    title = job.call or Path(job.files[0]).name
    with progress_line(title) as progress:
        result, cycles = job.measure(progress)
    spread = spread_of(cycles) if job.runs > 1 else None
    warn(result.warnings)
    emit(
        output,
        output_format,
        json=lambda: {**msgspec.structs.asdict(result), "runs": spread} if spread else result,
        csv=lambda: result_rows(result, spread=spread),
        table=lambda console: _print(console, result, title, top, spread),
    )
    if result.exit_code:
        raise CheckError(f"the firmware exited with code {result.exit_code}")


def _print(console: "Console", result: Result, title: str, top: int, spread: Spread | None) -> None:
    from simulator.render.terminal import print_result

    print_result(console, result, title, top, spread)
