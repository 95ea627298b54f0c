"""A harness's log beside the predictions for the same benchmarks."""

from itertools import groupby
from pathlib import Path
from statistics import fmean, median_low

from simulator.analysis.validation import Case, Source, Validation
from simulator.boards.loader import load_board
from simulator.errors import InputError
from simulator.gate.config import DEFAULT_FILE, Benchmark, Config, read_config
from simulator.gate.values import within
from simulator.harness.choice import absolute, own_board
from simulator.harness.log import Reading, read_log
from simulator.harness.prediction import Prediction, moved_to, predict
from simulator.job import Progress

TOLERANCE_PERCENT = 2
_PLUMBING = "the harness ran in the simulator, so this tests the plumbing and not the accuracy"


def validate_log(path: Path, benchmarks: Path | None, board: str | None, progress: Progress = None) -> Validation:
    """`board` predicts in place of the one that the log names, so that a board file can be fitted to the log."""
    log = read_log(path)
    config = read_config(benchmarks or _find_config(path))
    first = log.readings[0][0]
    board = absolute(board) if board else _logged_board(config, first.board)
    cases, warnings = [], [*log.warnings, *[_PLUMBING] * first.is_simulated]
    for _, group in groupby(log.readings, lambda passes: passes[0].name.lower()):
        runs = list(group)
        [benchmark] = config.select([runs[0][0].name])
        with within(f"benchmark {benchmark.name!r}"):
            prediction = predict(moved_to(benchmark, board), progress)
            if len(runs) != len(prediction.results) or any(each[0].identity != prediction.identity for each in runs):
                raise InputError(
                    f"its code, compiler, arguments or clock are not those that {path} was measured with; go back to "
                    "them, or build the harness again"
                )
        cases.append(_case(path, prediction, runs))
        warnings += [f"{benchmark.name}: {doubt}" for doubt in _doubts(prediction, runs)]
    reference = _PLUMBING if first.is_simulated else "your own board, timed by the harness"
    source = Source(name=path.name, title=path.name, reference=reference)
    return Validation(sources=[source], cases=cases, warnings=warnings)


def _find_config(log: Path) -> Path:
    for folder in (log.parent, Path()):
        if (folder / DEFAULT_FILE).exists():
            return folder / DEFAULT_FILE
    raise InputError(f"no {DEFAULT_FILE} lies here or beside {log}; name the harness's file with --benchmarks")


def _logged_board(config: Config, name: str) -> str:
    """The file of a benchmark's own board of that name, or else one of ours."""

    def names_it(benchmark: Benchmark) -> bool:
        board = own_board(benchmark)
        return board is not None and board.name.lower() == name.lower()

    if benchmark := next(filter(names_it, config.benchmarks), None):
        return str(benchmark.job.board)
    with within("the log's board (--board names its file)"):
        return load_board(name).name


def _case(path: Path, prediction: Prediction, runs: list[list[Reading]]) -> Case:
    # The firmware subtracts modulo 2^32, so the sum is what the counter itself showed.
    if any(not each.cycles or not (each.cycles + each.overhead) % (1 << 32) for passes in runs for each in passes):
        raise InputError(f"{path}: the cycle counter did not run during {prediction.benchmark.name!r}")
    measured = round(fmean(median_low(reading.cycles for reading in passes) for passes in runs))
    return Case(
        source=path.name,
        name=prediction.benchmark.name,
        board=prediction.board.name,
        clock_hz=prediction.board.clock_hz,
        wait_states=prediction.board.initial_settings()["wait_states"],
        measured=measured,
        predicted=round(fmean(result.cycles for result in prediction.results)),
        tolerance_cycles=max(measured * TOLERANCE_PERCENT / 100, _edge_cycles(prediction)),
    )


def _edge_cycles(prediction: Prediction) -> int:
    """The call and the return overlap with a real function otherwise than with an empty one: by a fetch at most."""
    return 2 + prediction.board.initial_settings()["wait_states"]


def _doubts(prediction: Prediction, runs: list[list[Reading]]) -> list[str]:
    doubts = []
    spreads = [[reading.cycles for reading in passes] for passes in runs]
    if uneven := next((cycles for cycles in spreads if len(set(cycles)) > 1), None):
        doubts.append(f"the log's passes took from {min(uneven):,} to {max(uneven):,} cycles; their median is used")
    expected = zip(runs, prediction.checksums, strict=True)
    if any(reading.checksum != checksum for passes, checksum in expected for reading in passes):
        doubts.append(
            "its buffers ended otherwise than in the prediction, which is harmless only if they hold pointers"
        )
    return doubts
