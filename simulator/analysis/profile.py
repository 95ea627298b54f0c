"""From the engine's counts by instruction and calling context to a result by function."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from simulator.boards.schema import Board
from simulator.engine.protocol import Context, Run
from simulator.program.image import Program
from simulator.program.symbols import Function, Symbols
from simulator.result import FunctionProfile, Result
from simulator.timing import BUSY


def profile(run: Run, program: Program, board: Board, return_value: int | float, buffers: Sequence[bytes]) -> Result:
    symbols = program.symbols
    cycles: defaultdict[Function, Counter[str]] = defaultdict(Counter)
    for (address, cause), charged in run.charges.items():
        cycles[symbols.function_at(address)][cause] += charged
    counts = _counts(run, symbols)
    calls, inclusive = _calls_and_inclusive_cycles(run.contexts, symbols)

    functions = [
        FunctionProfile(
            name=function.name,
            address=function.start,
            calls=calls[function],
            cycles_self=cycles[function].total(),
            cycles_inclusive=inclusive[function],
            instructions=counts[function]["instructions"],
            loads=counts[function]["loads"],
            stores=counts[function]["stores"],
            load_use_pairs=counts[function]["load_use_pairs"],
            stalls=_stalls(cycles[function]),
        )
        for function in {*cycles, *counts, *inclusive}
    ]
    functions.sort(key=lambda function: (-function.cycles_self, function.address))
    all_cycles, all_counts = sum(cycles.values(), Counter()), sum(counts.values(), Counter())
    return Result(
        board=board.name,
        clock_hz=board.clock_hz,
        toolchain=program.toolchain,
        cycles=all_cycles.total(),
        instructions=all_counts["instructions"],
        busy_cycles=all_cycles[BUSY],
        stalls=_stalls(all_cycles),
        loads=all_counts["loads"],
        stores=all_counts["stores"],
        load_instructions=all_counts["load_instructions"],
        store_instructions=all_counts["store_instructions"],
        load_use_pairs=all_counts["load_use_pairs"],
        stack_bytes=run.stack_bytes,
        return_value=return_value,
        buffers=[buffer.hex() for buffer in buffers],
        output=run.output.decode(errors="backslashreplace"),
        ending=run.ending,
        exit_code=run.exit_code,
        warnings=list(dict.fromkeys((*program.warnings, *run.warnings))),
        functions=functions,
    )


def _stalls(cycles: Counter[str]) -> dict[str, int]:
    return {cause: count for cause, count in sorted(cycles.items()) if cause != BUSY and count}


def _counts(run: Run, symbols: Symbols) -> defaultdict[Function, Counter[str]]:
    counts: defaultdict[Function, Counter[str]] = defaultdict(Counter)
    for instruction, tally in run.tallies.items():
        own = counts[symbols.function_at(instruction.address)]
        own["instructions"] += tally.reached
        own["load_use_pairs"] += tally.load_use_pairs
        if access := instruction.access:
            direction = "store" if access.is_store else "load"
            own[f"{direction}s"] += tally.executed * access.register_count
            own[f"{direction}_instructions"] += tally.executed
    return counts


def _calls_and_inclusive_cycles(
    contexts: Sequence[Context], symbols: Symbols
) -> tuple[Counter[Function], Counter[Function]]:
    """A context's cycles count once for each function on its chain, however often recursion puts it there."""
    calls: Counter[Function] = Counter()
    inclusive: Counter[int] = Counter()
    for context in contexts:
        calls[symbols.function_at(context.function)] += context.calls
        chain, link = {context.function}, context
        while link.parent is not None:
            link = contexts[link.parent]
            chain.add(link.function)
        for start in chain:
            inclusive[start] += context.cycles
    by_function: Counter[Function] = Counter()
    for start, cycles in inclusive.items():
        by_function[symbols.function_at(start)] += cycles
    return calls, by_function
