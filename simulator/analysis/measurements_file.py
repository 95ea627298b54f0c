"""A user's own measurements: the CSV format of docs/measurements.md."""

import csv
import difflib
import io
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from simulator.analysis.validation import Case, Source, Validation
from simulator.arguments import parse_argument
from simulator.boards.loader import load_board
from simulator.boards.schema import Board
from simulator.errors import BoardlessError, InputError
from simulator.files import read_text
from simulator.job import Job

SCHEMA = 1
DEFAULT_TOLERANCE = "2%"
MOST_ROWS = 10_000

_TEXT_FLAGS = {
    **{name: name for name in ("clock", "call", "setup", "cc", "cflags", "until_output")},
    **{"from": "start", "to": "stop"},
}
"""Columns that go to a Job as they are, with its names for them."""
_NUMBER_FLAGS = ("warmup", "seed", "runs", "max_cycles")
_COLUMNS = {
    *("schema", "name", "files", "board", "args", "place", "measured", "overhead", "tolerance"),
    *_TEXT_FLAGS,
    *_NUMBER_FLAGS,
}
_SYNONYMS = {
    "file": "files",
    "function": "call",
    "arg": "args",
    "arguments": "args",
    "cycles": "measured",
    "measured_cycles": "measured",
    "frequency": "clock",
}


class Measurement(NamedTuple):
    line: int
    name: str
    job: Job
    board: Board
    measured: int
    overhead: int
    tolerance_cycles: float


def validate_file(path: Path, board: str | None = None, progress: Callable[[int], None] | None = None) -> Validation:
    """Run each row. `board` keeps only its own rows, and is the board of those that name none."""
    rows, delimiter = _read_rows(path)
    chosen = None if board is None else load_board(board)
    if board is not None and board.strip().lower().endswith(".toml"):
        board = str(Path(board).resolve())
    cases = []
    unknown = sorted({column for _, row in rows for column in row} - _COLUMNS - {"note", "notes"})
    warnings = [f"{path}: the column {column} is not one of ours, and is ignored" for column in unknown]
    # Paths hide in arguments and compiler options too, and all are relative to the file.
    with chdir(path.parent):
        measurements = []
        for line, row in rows:
            with _blaming(path, line):
                measurements.append(_measurement(line, row, board, has_decimal_comma=delimiter == ";"))
        for each in measurements:
            if chosen is None or each.board.name == chosen.name:
                with _blaming(path, each.line):
                    result, cycles = each.job.measure(progress)
                    if result.exit_code:
                        raise InputError(f"the firmware exited with code {result.exit_code}")
                warnings += [f"{each.name}: {warning}" for warning in result.warnings]
                cases.append(_case(path.name, each, round(fmean(cycles)) + each.overhead))
    if not cases:
        raise InputError(f"{path} has no row for the board {board}")
    source = Source(name=path.name, title=path.name, reference="your own measurements")
    return Validation(sources=[source], cases=cases, warnings=warnings)


def _case(source: str, measurement: Measurement, predicted: int) -> Case:
    return Case(
        source=source,
        name=measurement.name,
        board=measurement.board.name,
        clock_hz=measurement.board.clock_hz,
        wait_states=measurement.board.initial_settings()["wait_states"],
        measured=measurement.measured,
        predicted=predicted,
        tolerance_cycles=measurement.tolerance_cycles,
    )


@contextmanager
def _blaming(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except BoardlessError as error:
        error.args = (f"{path}, line {line}: {error}",)
        raise


def _read_rows(path: Path) -> tuple[list[tuple[int, dict[str, str]]], str]:
    """Each row's line and its cells that are not empty, and the file's separator."""
    lines = io.StringIO(read_text(path)).readlines()
    start, delimiter, header = _find_header(path, lines)
    with _blaming(path, start):
        _check_header(header)
    rows = []
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            line, cells = start + reader.line_num, [cell.strip() for cell in cells]
            if not any(cells) or cells[0].startswith("#") or list(map(_column, cells)) == header:
                continue
            if any(cell and (index >= len(header) or not header[index]) for index, cell in enumerate(cells)):
                raise InputError(f"{path}, line {line}: a cell has no column; quote any that holds {delimiter!r}")
            rows.append((line, {column: cell for column, cell in zip(header, cells, strict=False) if cell}))
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: not valid CSV: {error}") from error
    if not 0 < len(rows) <= MOST_ROWS:
        raise InputError(f"{path} has {len(rows):,} rows below its header; give from 1 to {MOST_ROWS:,}")
    return rows, delimiter


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Its line, the separator that makes a header of that line, and the columns. Titles may stand above it."""
    for number, line in enumerate(lines, start=1):
        for delimiter in ",;\t|":
            header = [_column(cell) for cell in line.split(delimiter)]
            if {"files", "measured"} <= set(header):
                return number, delimiter, header
    raise InputError(f"{path} has no header with the columns files and measured; `boardless validate -h` shows one")


def _column(cell: str) -> str:
    name = re.sub(r"[\W_]+", "_", cell.lower()).strip("_")
    return _SYNONYMS.get(name, name)


def _check_header(header: list[str]) -> None:
    for column in filter(None, header):
        if column in _COLUMNS:
            if header.count(column) > 1:
                raise InputError(f"two columns give {column}")
        elif near := difflib.get_close_matches(column, [*_COLUMNS, *_SYNONYMS], n=1, cutoff=0.7):
            raise InputError(f"unknown column {column!r}; did you mean {near[0]}? If not, give it another name")


def _measurement(line: int, row: Mapping[str, str], default_board: str | None, has_decimal_comma: bool) -> Measurement:
    def number(column: str, default: int = 0) -> int:
        return _whole_number(column, row[column], has_decimal_comma) if column in row else default

    if number("schema", SCHEMA) != SCHEMA:
        raise InputError(f"this release reads measurements of schema {SCHEMA}, not {row['schema']}")
    for column in ("files", "measured"):
        if column not in row:
            raise InputError(f"{column} is empty")
    board = row.get("board", default_board)
    if board is None:
        raise InputError("no board is given; name it in the column board, or with --board")
    measured = number("measured")
    if not measured:
        raise InputError("measured must be at least 1 cycle")
    files = [name.replace("\\", "/") for name in _words(row["files"])]
    if not files or not all(files):
        raise InputError(f"files: {row['files']!r} names no file")
    arguments = _words(row.get("args", ""))
    for argument in arguments:
        parse_argument(argument)

    flags: dict[str, Any] = {field: row[column] for column, field in _TEXT_FLAGS.items() if column in row}
    flags |= {column: number(column) for column in _NUMBER_FLAGS if column in row}
    job = Job(files=files, board=board, args=arguments, place=_place(row.get("place", "")), **flags)
    name = row.get("name") or job.call or Path(files[0]).name
    tolerance = _tolerance_cycles(row.get("tolerance", DEFAULT_TOLERANCE), measured)
    return Measurement(line, name, job, load_board(board, job.clock), measured, number("overhead"), tolerance)


def _words(cell: str) -> list[str]:
    """Spaces, commas and semicolons separate them, outside quotes. A backslash is part of a Windows path."""
    words = shlex.shlex(cell, posix=True)
    words.whitespace += ",;\N{NO-BREAK SPACE}"
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    try:
        return list(words)
    except ValueError as error:
        raise InputError(f"cannot read {cell!r}: {str(error).lower()}") from error


def _place(cell: str) -> dict[str, str]:
    pairs = [word.partition("=") for word in _words(re.sub(r"\s*=\s*", "=", cell))]
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"place: {cell!r} should say what goes where, like stack=ccm args=sram2")
    return {what: region for what, _, region in pairs}


def _whole_number(column: str, cell: str, has_decimal_comma: bool) -> int:
    """1234567, with or without separators of thousands or a fraction of zeros."""
    # 1.234 may be a mean or a thousand, and so may 1,234 from a spreadsheet that separates cells by semicolons.
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) and ("." in cell or has_decimal_comma):
        raise InputError(f"{column}: {cell!r} may be thousands or a fraction; write a whole number with digits alone")
    match = re.fullmatch(
        r"(\d{1,18}|\d{1,3}([,.'\u2019_\s])\d{3}(?:\2\d{3}){0,4})(?:[.,]0+)?(?:\s*cycles?)?", cell.lower()
    )
    if not match:
        raise InputError(f"{column}: {cell!r} is not a whole number, like 1234")
    return int(re.sub(r"\D", "", match[1]))


def _tolerance_cycles(cell: str, measured: int) -> float:
    match = re.fullmatch(r"(?:±|\+/?-)?\s*(\d{1,18}(?:[.,]\d*)?|[.,]\d+)\s*(%|cycles?)?", cell.lower())
    amount = float(match[1].replace(",", ".")) if match else 0
    # A spreadsheet may save 2% as 0.02, so a bare number could mean three things.
    if not match or (amount and not match[2]) or (match[2] != "%" and not match[1].isdigit() and amount):
        raise InputError(f"tolerance: write {cell!r} as a percentage or as whole cycles, like 0.5% or 3 cycles")
    return measured * amount / 100 if match[2] == "%" else amount
