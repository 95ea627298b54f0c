"""Reads the harness's log out of whatever a terminal saved."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from simulator.errors import InputError
from simulator.files import read_bytes
from simulator.firmware.harness.script import LOG_MARK, LOG_VERSION

MOST_BYTES = 16 << 20
_TERMINAL_NOISE = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|[^\t\n\r -~]")
_RECORD = re.compile(rf"{LOG_MARK}(\d{{1,9}})\s", re.IGNORECASE)
_NAME, _NUMBER = r"[\w.~%-]+", r"\d{1,10}"
_FIELDS = {"name": _NAME, "board": _NAME, "clock": _NUMBER, "id": "[0-9a-f]{8}"}
_FIELDS |= dict.fromkeys(("run", "cycles", "overhead", "crc"), _NUMBER) | {"on": "chip|simulator"}
_RESULT = re.compile(
    r"\s+".join([r"\s*([1-9]\d{0,5})/([1-9]\d{0,5})", *(f"{key}=({value})" for key, value in _FIELDS.items())]),
    re.IGNORECASE,
)
_FAULT = re.compile(rf"\s*fault\s+name=({_NAME})?", re.IGNORECASE)
_BRACKET = re.compile(r"\s*(begin|end)", re.IGNORECASE)


class Reading(NamedTuple):
    position: int
    total: int
    name: str
    board: str
    clock_hz: int
    identity: str
    run: int
    cycles: int
    overhead: int
    checksum: int
    is_simulated: bool

    @property
    def firmware(self) -> tuple[object, ...]:
        """Equal in the readings that one image gives at one position."""
        return self.position, self.total, self.name.lower(), self.board.lower(), self.identity, self.is_simulated


class Log(NamedTuple):
    readings: list[list[Reading]]
    """For each result of the last image in the log, in order: what each pass through the image gave."""
    warnings: list[str]


def _text(path: Path) -> str:
    """The harness prints plain ASCII, so any other byte is the line's or the terminal's."""
    if path.is_char_device() or (path.is_file() and path.stat().st_size > MOST_BYTES):
        raise InputError(f"{path} is not a saved file of at most {MOST_BYTES >> 20} MB")
    return _TERMINAL_NOISE.sub(b"", read_bytes(path)).decode("ascii")


def is_log(path: Path) -> bool:
    """A pipe can be read only once, so it goes by its name."""
    suffix = path.suffix.lower()
    return suffix == ".log" or (suffix != ".csv" and path.is_file() and bool(_RECORD.search(_text(path))))


def read_log(path: Path) -> Log:
    text = _text(path)
    readings, damaged, fault = [], 0, None
    for record in _RECORD.finditer(text):
        if int(record[1]) != LOG_VERSION:
            raise InputError(f"{path} is a log of version {record[1]}, and this release reads version {LOG_VERSION}")
        if result := _RESULT.match(text, record.end()):
            readings.append(_reading(*result.groups()))
            fault = None
        elif faulted := _FAULT.match(text, record.end()):
            fault = f"the benchmark {unquote(faulted[1])!r}" if faulted[1] else "its start-up"
        elif not _BRACKET.match(text, record.end()):
            damaged += 1
    if fault:
        raise InputError(f"{path}: the harness took a fault or an exception in {fault}, and stopped")
    if not readings:
        raise InputError(
            f"{path} holds no whole result, like '{LOG_MARK}{LOG_VERSION} 1/5 name=... on=chip'; open the terminal at "
            "115200 baud with no line wrapping, start saving, and then reset the board"
        )
    last = readings[-1]
    latest = {each.position: each.firmware for each in readings if _same_image(each, last)}
    if missing := [position for position in range(1, last.total + 1) if position not in latest]:
        raise InputError(
            f"{path} lacks {len(missing)} of {last.total} results, from number {missing[0]}: it is cut short or "
            "damaged; start saving, reset the board, and wait for the line that says 'end'"
        )
    groups: dict[tuple[object, ...], list[Reading]] = {latest[each]: [] for each in range(1, last.total + 1)}
    for reading in readings:
        groups.get(reading.firmware, []).append(reading)
    others = len(readings) - sum(map(len, groups.values()))
    skipped = {"damaged lines": damaged, "results of an earlier harness": others}
    return Log(list(groups.values()), [f"{path}: {what} are ignored: {n}" for what, n in skipped.items() if n])


def _same_image(one: Reading, other: Reading) -> bool:
    return (one.total, one.board.lower(), one.is_simulated) == (other.total, other.board.lower(), other.is_simulated)


def _reading(position: str, total: str, name: str, board: str, clock: str, identity: str, *rest: str) -> Reading:
    run, cycles, overhead, checksum = map(int, rest[:-1])
    is_simulated = rest[-1].lower() == "simulator"
    head = int(position), int(total), unquote(name), unquote(board), int(clock), identity.lower()
    return Reading(*head, run, cycles, overhead, checksum, is_simulated)
