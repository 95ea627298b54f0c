"""A profile in Valgrind's callgrind format, for callgrind_annotate and KCachegrind."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from simulator.detail import CallContext, InstructionProfile
from simulator.render.report import Report, heading, listing_of
from simulator.render.text import distinct_names, one_line
from simulator.result import Result

_UNKNOWN_FILE = "???"


def to_callgrind(report: Report) -> str:
    """Several results are summed. A call carries only cycles, since nothing else is counted by calling context."""
    results = list(report.results.values())
    causes = sorted({cause for result in results for cause in result.stalls})
    totals = [
        [each.cycles, each.instructions, each.loads, each.stores, *(each.stalls.get(cause, 0) for cause in causes)]
        for each in results
    ]
    writer = _Writer(report, causes)
    lines = [
        "# callgrind format",
        "version: 1",
        "creator: boardless",
        f"cmd: {one_line(heading(report.title, results[0]))}",
        "positions: instr line",
        f"events: {' '.join(['Cycles', 'Instructions', 'Loads', 'Stores', *(f'Stall_{each}' for each in causes)])}",
        f"summary: {' '.join(str(sum(column)) for column in zip(*totals, strict=True))}",
        *(line for result in results for line in writer.functions(result)),
    ]
    return "\n".join(lines) + "\n"


class _Writer:
    def __init__(self, report: Report, causes: Sequence[str]) -> None:
        self._sources, self._causes = report.sources, causes
        self._names = distinct_names(each.name for result in report.results.values() for each in result.functions)
        self._numbers: dict[tuple[str, str], int] = {}

    def functions(self, result: Result) -> Iterator[str]:
        lines: dict[str, list[InstructionProfile]] = defaultdict(list)
        for line in listing_of(result):
            lines[line.function].append(line)
        starts = {function.name: function.address for function in result.functions}
        homes = {
            name: next((self._place(line)[0] for line in lines[name] if line.source), _UNKNOWN_FILE) for name in starts
        }
        calls = _calls(result.detail.contexts if result.detail else [])
        for name, start in starts.items():
            yield from ("", f"fl={self._file(homes[name])}", f"fn={self._function(name)}")
            for line in lines[name]:
                yield f"{self._position(line, homes[name])} {' '.join(map(str, self._costs(line)))}"
            for callee, (count, cycles) in calls[name].items():
                sites = [line for line in lines[name] if line.target == starts[callee]]
                site = max(sites, key=lambda line: line.executed, default=None)
                yield from (f"cfi={self._file(homes[callee])}", f"cfn={self._function(callee)}")
                # To the tools, a call made 0 times is the caller's own cost. Callers of a timed stretch make such.
                yield f"calls={max(count, 1)} {starts[callee]:#x} 0"
                yield f"{self._position(site, homes[name]) if site else f'{start:#x} 0'} {cycles}"

    def _position(self, line: InstructionProfile, home: str) -> str:
        """Code inlined from another file gets no line: callgrind_annotate would cut the function up by file."""
        path, number = self._place(line)
        return f"{line.address:#x} {number if path == home else 0}"

    def _costs(self, line: InstructionProfile) -> list[int]:
        return [line.cycles, line.count, line.loads, line.stores, *(line.stalls.get(each, 0) for each in self._causes)]

    def _place(self, line: InstructionProfile) -> tuple[str, int]:
        if source := self._sources.get(line.address):
            return source.path, source.line
        file, _, number = (line.source or f"{_UNKNOWN_FILE}:0").rpartition(":")
        return file, int(number)

    def _file(self, path: str) -> str:
        """callgrind_annotate shortens a path in the working folder for a caller, but not for a callee."""
        return self._numbered("file", one_line(path.removeprefix(f"{Path.cwd()}/")))

    def _function(self, symbol: str) -> str:
        return self._numbered("function", self._names[symbol])

    def _numbered(self, space: str, name: str) -> str:
        """With its number before it, even a name that starts with a bracket is read as a name."""
        return f"({self._numbers.setdefault((space, name), len(self._numbers) + 1)}) {name}"


def _calls(contexts: Sequence[CallContext]) -> dict[str, dict[str, tuple[int, int]]]:
    """Calls and inclusive cycles, by caller and callee."""
    below: Counter[int] = Counter()
    calls: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    for index, context in reversed(list(enumerate(contexts))):
        if context.parent is not None:
            inclusive = below[index] + context.cycles_self
            below[context.parent] += inclusive
            callees = calls[contexts[context.parent].function]
            count, cycles = callees.get(context.function, (0, 0))
            callees[context.function] = count + context.calls, cycles + inclusive
    return calls
