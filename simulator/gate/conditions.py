"""Describes what decides a benchmark's figures besides its code, so that a change there is not taken for one in it."""

import shlex
from io import BytesIO
from pathlib import Path

import msgspec

from simulator.analysis.model_digest import model_digest
from simulator.boards.clock import format_clock
from simulator.boards.schema import Board
from simulator.gate.baseline import Conditions
from simulator.gate.config import Benchmark
from simulator.job import Job
from simulator.program.build import LANGUAGES
from simulator.program.image import Program

_models: dict[bytes, str] = {}
"""By board. A digest takes longer than a small benchmark."""


def conditions_of(benchmark: Benchmark, program: Program, board: Board) -> Conditions:
    if (key := msgspec.json.encode(board)) not in _models:
        _models[key] = model_digest(board)
    return Conditions(
        flags=_flags(benchmark),
        board=board.name,
        clock_hz=board.clock_hz,
        model=_models[key],
        compiler=_compiler(benchmark.job, program),
    )


def changed_conditions(old: Conditions, new: Conditions) -> list[str]:
    changes = []
    if old.flags != new.flags:
        changes.append(f"the benchmark changed from `{old.flags}` to `{new.flags}`")
    if (old.board, old.clock_hz) != (new.board, new.clock_hz):
        was, now = (f"{each.board} at {format_clock(each.clock_hz)}" for each in (old, new))
        changes.append(f"the board changed from {was} to {now}")
    if old.model != new.model and old.board == new.board:
        cause = "by another release of Boardless, or an edit of the board's file"
        changes.append(f"the timing model changed from {old.model} to {new.model}, {cause}")
    if old.compiler != new.compiler:
        changes.append(f"the compiler changed from `{old.compiler or 'none'}` to `{new.compiler or 'none'}`")
    return changes


def _flags(benchmark: Benchmark) -> str:
    job = benchmark.job
    flags = [
        ("--call", job.call),
        *(("--arg", text.strip()) for text in job.args),
        ("--setup", job.setup),
        ("--warmup", job.warmup),
        ("--returns", benchmark.returns),
        ("--from", job.start),
        ("--to", job.stop),
        ("--until-output", job.until_output),
        ("--seed", job.seed),
        ("--runs", job.runs if job.runs > 1 else None),
        ("--place", ",".join(f"{what}={region.lower()}" for what, region in sorted(job.place.items()))),
    ]
    return shlex.join(part for flag, value in flags if value for part in (flag, str(value)))


def _compiler(job: Job, program: Program) -> str:
    """Any assembler gives the same code, so none counts. What was built elsewhere names its own compilers."""
    if program.toolchain and any(LANGUAGES.get(Path(file).suffix) == "c" for file in job.files):
        return program.toolchain
    names = []
    if b".comment" in program.image:
        from elftools.elf.elffile import ELFFile

        section = ELFFile(BytesIO(program.image)).get_section_by_name(".comment")
        names = section.data().decode(errors="replace").split("\0") if section else []
    compilers = sorted({name.strip() for name in names if name.strip() and not name.startswith("Linker:")})
    return " ".join(filter(None, ["; ".join(compilers), job.cflags]))
