"""A measurement as the flags of `boardless run` describe it: what to build, what to time and how often."""

import gc
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from simulator.arguments import parse_argument
from simulator.boards.loader import load_board
from simulator.errors import InputError
from simulator.machine import Machine
from simulator.program.loader import load_program
from simulator.result import Result

DEFAULT_BOARD = "cortex-m4"


class Job(Struct, frozen=True, kw_only=True):
    files: Sequence[str]
    board: str | None = None
    clock: str | None = None
    cc: str | None = None
    cflags: str | None = None
    call: str | None = None
    args: Sequence[str] = ()
    setup: str | None = None
    warmup: int = 0
    returns: str = "u32"
    start: str | None = None
    stop: str | None = None
    until_output: str | None = None
    seed: int = 0
    runs: int = 1
    place: Mapping[str, str] = {}
    max_cycles: int | None = None
    reference: bool = False

    def measure(self, progress: Callable[[int], None] | None = None) -> tuple[Result, list[int]]:
        """The first run's result, with the warnings of all and the first failing exit code; and each run's cycles."""
        cycles: list[int] = []
        finished = 0
        results = self._results(progress and (lambda running: progress(finished + running)))
        first = None
        for result in results:
            cycles.append(result.cycles)
            finished += result.cycles
            if progress:
                progress(finished)
            first = first or result
            warnings = list(dict.fromkeys(first.warnings + result.warnings))
            first = replace(first, warnings=warnings, exit_code=first.exit_code or result.exit_code)
        if first is None:
            raise InputError("--runs must be at least 1")
        return first, cycles

    def _results(self, progress: Callable[[int], None] | None) -> Iterator[Result]:
        place = {what.lower(): region for what, region in self.place.items()}
        data_region = place.pop("data", None)
        self._check_flags(place)
        arguments = [parse_argument(text) for text in self.args]
        board = load_board(DEFAULT_BOARD if self.board is None else self.board, self.clock)
        program = load_program(self.files, board, cc=self.cc, cflags=self._split_cflags(), data_region=data_region)
        if program.toolchain is None and (self.cc or self.cflags or data_region):
            raise InputError(f"{program.name} is built already; --cc, --cflags and --place data= are for sources")
        new_machine = partial(
            Machine,
            program,
            board,
            reference=self.reference,
            place=place,
            max_cycles=self.max_cycles,
            progress=progress,
        )
        if self.call is None:
            for seed in range(self.seed, self.seed + self.runs):
                if seed > self.seed:
                    gc.collect()  # an engine is a cycle of objects, and holds megabytes that Python does not count
                yield new_machine(seed=seed).run(
                    until_output=self.until_output, start=self.start, stop=self.stop, returns=self.returns
                )
        else:
            machine = new_machine(seed=self.seed)
            for _ in range(self.runs):
                yield machine.call(self.call, *arguments, setup=self.setup, warmup=self.warmup, returns=self.returns)

    def _check_flags(self, place: Mapping[str, str]) -> None:
        if self.call is None:
            for flag, given in {"--arg": self.args, "--setup": self.setup, "--warmup": self.warmup}.items():
                if given:
                    raise InputError(f"{flag} needs --call SYMBOL, the function to time")
            if place:
                raise InputError(f"--place {min(place)}= needs --call: a whole program chooses its own stack")
        else:
            for flag, text in {"--from": self.start, "--to": self.stop, "--until-output": self.until_output}.items():
                if text is not None:
                    raise InputError(f"{flag} is for a whole run, and --call times one function; drop one of them")

    def _split_cflags(self) -> list[str]:
        try:
            return shlex.split(self.cflags or "")
        except ValueError as error:
            raise InputError(f"cannot read --cflags {self.cflags!r}: {str(error).lower()}") from error
