"""`boardless diff`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from simulator.commands.job_options import timing_options
from simulator.commands.options import emit, machine_options, output_option, top_option, warn, write_out
from simulator.commands.progress import progress_line
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.gate.difference import Difference

_PAIRED = ("board", "clock", "cc", "cflags")
_EXAMPLES = """\b
Examples:
  boardless diff old.json new.json
  boardless diff firmware.elf --board stm32f407 --clock 24MHz --clock 168MHz
  boardless diff fir.c --call fir --arg random:64 --board stm32f407 --board stm32l4r5
"""


@click.command("diff", short_help="Compare two results, function by function.", epilog=_EXAMPLES)
@click.argument("files", nargs=-1, required=True, metavar="OLD.json NEW.json | FILE...")
@click.option("--board", multiple=True, metavar="NAME|FILE.toml", help="The board, or the old one and then the new.")
@click.option("--clock", multiple=True, metavar="168MHz", help="The core clock, once or twice.")
@click.option("--cc", multiple=True, metavar="COMPILER", help="The compiler for sources, once or twice.")
@click.option("--cflags", multiple=True, metavar="OPTIONS", help="Its options, once or twice.")
@timing_options
@machine_options
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv", "markdown"], case_sensitive=False),
    help="The default is a table, or what the ending of -o says.",
)
@output_option
@top_option
def command(files: tuple[str, ...], output_format: str | None, output: Path | None, top: int, **options: Any) -> None:
    """Compare two results that `run`, `sike` or `sidh` saved as JSON.

    Or run one program twice, with the flags of `run`: give --board, --clock, --cc or --cflags twice.
    """
    from simulator.render.difference import difference_rows, print_differences, to_markdown

    paired = {name: options.pop(name) for name in _PAIRED}
    if any(len(values) > 2 for values in paired.values()):
        raise InputError("give --board, --clock, --cc and --cflags at most twice: the old value, then the new")
    source_of = click.get_current_context().get_parameter_source
    if any(len(values) == 2 for values in paired.values()):
        differences = {"": _of_runs(files, paired, options)}
    elif len(files) == 2 and all(source_of(name) is ParameterSource.DEFAULT for name in (*paired, *options)):
        differences = _of_saved(*files)
    else:
        raise InputError("give two saved results alone, or one program with --board, --clock, --cc or --cflags twice")
    if output_format == "markdown" or (output_format is None and output and output.suffix.lower() == ".md"):
        write_out(output, to_markdown(differences, top))
        return
    emit(
        output,
        output_format,
        json=lambda: differences.get("") or {"schema": 1, "operations": differences},
        csv=lambda: difference_rows(differences),
        table=lambda console: print_differences(console, differences, top),
    )


def _of_saved(old_file: str, new_file: str) -> dict[str, "Difference"]:
    from simulator.gate.difference import difference, read_results

    old, new = read_results(Path(old_file)), read_results(Path(new_file))
    if old.keys() != new.keys():
        was, now = (", ".join(results) or "one run" for results in (old, new))
        raise InputError(f"{old_file} holds {was}, and {new_file} holds {now}; compare results of the same command")
    return {name: difference(old[name], new[name], (old_file, new_file)) for name in old}


def _of_runs(files: tuple[str, ...], paired: dict[str, tuple[str, ...]], options: dict[str, Any]) -> "Difference":
    from simulator.gate.difference import difference
    from simulator.job import Job

    title = options["call"] or Path(files[0]).name
    results = []
    for side in (0, -1):
        chosen: dict[str, Any] = {name: values[side] for name, values in paired.items() if values}
        job = Job(files=files, **chosen, **options)
        with progress_line(title) as progress:
            results.append(max(job.results(*job.load(), progress), key=lambda result: result.cycles))
    warn(warning for result in results for warning in result.warnings)
    return difference(results[0], results[1], (title, title))
