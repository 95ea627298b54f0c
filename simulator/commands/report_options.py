"""How the commands that profile a run choose a format, gather what it needs and write it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import asdict, replace

from simulator.analysis.spread import spread_of
from simulator.commands.options import Command, apply_options, emit, output_option, warn, write_out
from simulator.commands.progress import progress_line
from simulator.detail import Trace
from simulator.render.formats import Row, result_rows
from simulator.render.report import Report, listing_of
from simulator.render.text import one_line, shown_name
from simulator.result import Result

if TYPE_CHECKING:
    from rich.console import Console

    from simulator.boards.schema import Board
    from simulator.job import Job
    from simulator.program.image import Program

FORMATS = ("table", "json", "csv", "markdown", "latex", "html", "callgrind", "speedscope")
_ENDINGS = {".speedscope.json": "speedscope", ".md": "markdown", ".tex": "latex", ".htm": "html"}
_USUAL_STEPS, _MOST_STEPS = 48, 1000

Results = Mapping[str, Result]


def report_options(command: Command) -> Command:
    """The fields of `Reporting`, but for `top`."""
    return apply_options(
        command,
        click.option(
            "--format",
            "output_format",
            type=click.Choice(FORMATS, case_sensitive=False),
            metavar="FORMAT",
            help=f"One of {', '.join(FORMATS)}. The default is a table, or what the name of -o says.",
        ),
        output_option,
        click.option("--memory", is_flag=True, help="Give loads and stores by function, instruction kind and region."),
        click.option("--detail", is_flag=True, help="Put each instruction and calling context in the JSON."),
        click.option("--pipeline", metavar="PLACE", help="Draw the cycles from this symbol or address, or from 'hot'."),
        click.option("--pipeline-skip", type=click.IntRange(min=0), metavar="N", help="Let N arrivals there pass."),
        click.option(
            "--pipeline-length", type=click.IntRange(1, _MOST_STEPS), metavar="N", help="Draw N instructions."
        ),
    )


@dataclass(frozen=True)
class Reporting:
    command: str = "run"
    output_format: str | None = None
    output: Path | None = None
    top: int = 20
    memory: bool = False
    detail: bool = False
    pipeline: str | None = None
    pipeline_skip: int | None = None
    pipeline_length: int | None = None

    @classmethod
    def take(cls, command: str, options: dict[str, Any]) -> "Reporting":
        """Remove its own flags from `options`."""
        return cls(command, **{field.name: options.pop(field.name) for field in fields(cls) if field.name in options})

    @property
    def format(self) -> str:
        name = self.output.name.lower() if self.output else ""
        endings = _ENDINGS | {f".{each}": each for each in FORMATS}
        implied = (each for ending, each in endings.items() if name.endswith(ending))
        return self.output_format or next(implied, "callgrind" if name.startswith("callgrind.out") else "table")

    @property
    def draws_pipeline(self) -> bool:
        is_asked = (self.pipeline, self.pipeline_skip, self.pipeline_length) != (None, None, None)
        return self.format == "html" or (is_asked and self.format in ("table", "json"))

    @property
    def needs_detail(self) -> bool:
        is_asked = self.detail or self.memory or self.draws_pipeline
        return is_asked or self.command == "annotate" or self.format in ("callgrind", "speedscope")

    def gather(self, title: str, run: Callable[[Trace | None], Results], functions: Iterable[str] = ()) -> Report:
        """`run` gives detailed results. Only a first run can tell where the hottest loop is, so that takes two."""
        from simulator.analysis.timeline import hottest_stretch

        chosen = frozenset(functions)
        trace: Trace | None = None
        results: Results = {}
        if self.draws_pipeline and self.pipeline is not None and self.pipeline.lower() != "hot":
            trace = Trace(start=self.pipeline, limit=_USUAL_STEPS)
        else:
            results = run(None)
            if self.draws_pipeline:
                listing = listing_of(max(results.values(), key=lambda result: result.cycles))
                trace = hottest_stretch([line for line in listing if not chosen or line.function in chosen])
        length = 0
        if trace:
            length, skip = self.pipeline_length or trace.limit, self.pipeline_skip
            results = run(replace(trace, limit=length + 1, skip=trace.skip if skip is None else skip))
            if not any(result.detail and result.detail.steps for result in results.values()):
                where = self.pipeline or "its hottest code"
                warn([f"no pipeline diagram: the run does not reach {where}{f' {skip + 1:,} times' if skip else ''}"])
        return Report(title=title, results=results, top=self.top, functions=chosen, pipeline_length=length)

    def measure(self, job: "Job", loaded: tuple["Program", "Board"], functions: Iterable[str] = ()) -> Report:
        program, board = loaded
        title = shown_name(job.call) if job.call else one_line(Path(job.files[0]).name)
        with progress_line(title) as progress:
            report = Report(title=title, results={}, top=self.top)
            if self.needs_detail:
                report = self.gather(
                    title,
                    lambda trace: {title: next(job.results(program, board, progress, detail=True, trace=trace))},
                    functions,
                )
            if job.runs > 1 or not self.needs_detail:
                result, cycles = job.measure(progress, loaded=loaded)
                result = replace(result, detail=report.results[title].detail if report.results else None)
                report = replace(report, results={title: result}, spread=spread_of(cycles) if job.runs > 1 else None)
        if self.command == "annotate" or self.format in ("html", "callgrind"):
            from simulator.program.sources import sources_at

            addresses = (line.address for line in listing_of(report.results[title]))
            report = replace(report, sources=sources_at(program, addresses, job.files))
        return report

    def write_result(self, report: Report) -> None:
        """As `run` does."""
        [result] = report.results.values()

        def table(console: "Console") -> None:
            from simulator.render.terminal import print_result

            print_result(console, result, report.title, report.top, report.spread)
            self.print_extras(console, report, result)

        self.write(
            report,
            json=lambda: self.document(report, result),
            csv=lambda: self.rows(report, result),
            table=table,
        )

    def write(
        self,
        report: Report,
        *,
        json: Callable[[], object],
        csv: Callable[[], Iterable[Row]],
        table: Callable[["Console"], None],
    ) -> None:
        if self.format in ("table", "json", "csv"):
            emit(self.output, self.format, json=json, csv=csv, table=table)
        else:
            write_out(self.output, self._export(report))

    def document(self, report: Report, result: Result) -> dict[str, Any]:
        document = asdict(result)
        if not (self.detail or self.draws_pipeline):
            document["detail"] = None
        if report.spread:
            document["runs"] = report.spread
        if self.memory:
            from simulator.analysis.memory_accesses import memory_accesses

            document["memory_accesses"] = memory_accesses(listing_of(result))
        return document

    def rows(self, report: Report, result: Result) -> list[Row]:
        if not self.memory:
            return result_rows(result, spread=report.spread)
        from simulator.render.sheets import memory_rows

        return memory_rows(result)

    def print_extras(self, console: "Console", report: Report, result: Result) -> None:
        """What --memory and --pipeline add to a table."""
        if self.memory:
            from simulator.render.sheets import memory_sheets
            from simulator.render.terminal import print_sheet

            for sheet in memory_sheets(result, report.top):
                print_sheet(console, sheet)
        if self.draws_pipeline:
            from simulator.render.listing import print_pipeline

            print_pipeline(console, report, result)

    def _export(self, report: Report) -> str:
        from simulator.render import callgrind, page_latex, page_markdown, sheets, speedscope
        from simulator.render.web.document import to_html

        match self.format:
            case "html":
                return to_html(report)
            case "callgrind":
                return callgrind.to_callgrind(report)
            case "speedscope":
                return speedscope.to_speedscope(report)
        page = sheets.report_page(report, self.command, self.memory)
        return page_latex.to_latex(page) if self.format == "latex" else page_markdown.to_markdown(page)
