"""`boardless check`."""

from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

import click

from simulator.commands.jobs_option import jobs_option
from simulator.commands.options import write_out
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.commands.report_options import Reporting
    from simulator.gate.config import Benchmark
    from simulator.gate.verdict import Report

_FORMATS = ("table", "json", "csv", "markdown", "junit", "benchmark")
_SUFFIXES = {".json": "json", ".csv": "csv", ".md": "markdown", ".xml": "junit"}
_FILE = click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path)
_EPILOG = """\b
A benchmark in boardless.toml takes the flags of `run` as keys:
  [[benchmark]]
  name = "mul"
  files = ["mul.S"]
  call = "mp_mul"
  args = ["zeros:64", "random:32", "random:32"]
  constant_time = [1, 2]         # secret arguments; a test, and no proof
  limits = { cycles = "+2%", stack_bytes = 256 }

\b
Exit status:
  1  a benchmark failed
  2  a file is wrong, or the baseline is missing or of another compiler, board or model
  3  the firmware faulted
"""


@click.command("check", short_help="Fail if a benchmark got slower: the CI gate.", epilog=_EPILOG)
@click.argument("file", default="boardless.toml", type=click.Path(readable=False, path_type=Path))
@click.option("--update", is_flag=True, help="Record the baseline.")
@click.option("--only", multiple=True, metavar="NAME", help="Run this benchmark alone; may be repeated.")
@jobs_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="The default is a table, or what the ending of -o says.",
)
@click.option("-o", "--output", type=_FILE, help="Write the report to this file.")
@click.option("--junit", type=_FILE, help="Also write JUnit XML.")
@click.option("--summary", type=_FILE, help="Also write Markdown, such as to $GITHUB_STEP_SUMMARY.")
@click.option("--benchmark-json", type=_FILE, help="Also write the JSON that github-action-benchmark reads.")
def command(
    file: Path,
    update: bool,
    only: tuple[str, ...],
    jobs: int,
    output_format: str | None,
    output: Path | None,
    junit: Path | None,
    summary: Path | None,
    benchmark_json: Path | None,
) -> None:
    """Run the benchmarks of FILE, by default boardless.toml, and hold them to their limits and baseline.

    With no limits, any rise in cycles, stalls or stack fails, and so does a change in what the code computes.
    """
    from simulator.gate.check import check
    from simulator.gate.config import read_config
    from simulator.render.check import explain

    config = read_config(file)
    extras = {"junit": junit, "markdown": summary, "benchmark": benchmark_json}
    outputs = [(output or Path("-"), output_format or _SUFFIXES.get(output.suffix.lower() if output else "", "table"))]
    outputs += [(path, name) for name, path in extras.items() if path]
    taken = {config.path.resolve(), config.baseline.resolve()}
    saving = [(each, _reporting(each)) for each in config.select(only) if "output" in each.reporting]
    for path in [path for path, _ in outputs] + [each.output for _, each in saving if each.output]:
        if path.resolve() in taken:
            raise InputError(f"cannot write a report to {path}: the check already uses it; choose another file")
        if path.is_dir() or not path.parent.is_dir():  # an unset variable gives the empty path, which is a folder
            raise InputError(f"cannot write {path}: name a file in a folder that exists")
        taken.add(path.resolve())

    report = check(config, only, update=update, jobs=jobs)
    for path, name in reversed(outputs):  # the files first, since a closed pipe ends the command
        write_out(None if path == Path("-") else path, _rendered(report, name))
    measured = {verdict.name for verdict in report.benchmarks if verdict.figures}
    for benchmark, reporting in saving:
        if benchmark.name in measured:
            with chdir(benchmark.folder):
                reporting.write_result(reporting.measure(benchmark.job, benchmark.job.load()))
    if not report.passed:
        is_shown = (Path("-"), "table") in outputs
        click.echo(f"boardless: error: {explain(report, in_full=not is_shown)}", err=True)
        raise click.exceptions.Exit(report.exit_status)


def _reporting(benchmark: "Benchmark") -> "Reporting":
    """The parser of `run` checks these keys, as it would its flags."""
    from simulator.commands import run
    from simulator.commands.report_options import Reporting

    keys = benchmark.reporting | {"output": benchmark.folder / benchmark.reporting["output"]}
    flags = {f"--{key.replace('_', '-')}": value for key, value in keys.items() if value is not False}
    words = [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]
    try:
        return Reporting.take("run", run.command.make_context("run", [*words, "FILE"]).params)
    except click.UsageError as error:
        raise InputError(f"benchmark {benchmark.name!r}: {error.format_message()}") from error


def _rendered(report: "Report", output_format: str) -> str:
    from simulator.render import check
    from simulator.render.formats import to_csv, to_json

    if output_format in ("json", "csv"):
        return to_json(report) if output_format == "json" else to_csv(check.report_rows(report))
    writers = {"markdown": check.to_markdown, "junit": check.to_junit, "benchmark": check.to_benchmark_json}
    return writers.get(output_format, check.to_text)(report)
