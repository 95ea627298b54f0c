"""Holds a measurement to its limits and its baseline, and finds the code that is to blame."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from simulator.analysis.advice import costliest_stalls
from simulator.detail import InstructionProfile
from simulator.errors import InputError
from simulator.gate.baseline import RECORD_AGAIN, FunctionRecord, Record
from simulator.gate.limits import NO_RISE, Limit, Limits
from simulator.gate.measure import Measurement
from simulator.gate.sites import NewStall, frame_bytes, mnemonic, new_stalls
from simulator.gate.verdict import Place, place_at
from simulator.program.names import symbols_called
from simulator.suggest import suggest

_NAMED_LINES = 4


class Breach(NamedTuple):
    message: str
    places: list[Place]


class Comparison:
    def __init__(self, measurement: Measurement, old: Record | None) -> None:
        self._sites, self._new = measurement.sites, measurement.record
        self._measurement = measurement
        self._old = old and replace(old, functions=_under_new_names(old.functions, self._new.functions))
        self._lines = {line.address: line for own in self._sites.values() for each in own.values() for line in each}
        stalls = [stall for name, own in self._sites.items() for stall in new_stalls(own, self._before(name))]
        self._stalls = sorted(stalls, key=lambda stall: (-stall.cycles, stall.line.address, stall.cause))

    def breaches(self, limits: Limits) -> Iterator[Breach]:
        """Without a baseline, only absolute limits apply."""
        for (given_name, figure), limit in limits.items():
            function = None if given_name is None else self._function_named(given_name)
            what, now = figure if function is None else f"{figure} of {function}", self._new.figures(function)[figure]
            if limit.kind == "absolute" and now > limit.amount:
                message = f"{what}: {now:,} is over the limit of {limit.amount:,}"
                places = self._places(function, figure) or Comparison(self._measurement, None)._places(function, figure)
                yield Breach(message, places)
            elif limit.kind in ("rise", "percent") and self._old:
                if (function, figure) == (None, "code_bytes") and self._old.code_bytes is None:
                    raise InputError(f"the baseline is older than the limit on code_bytes; {RECORD_AGAIN}")
                before = self._old.figures(function)[figure]
                if figure.startswith("stalls"):
                    apart = {name for scope, name in limits if scope == given_name and name != figure}
                    stalls = [each for each in self._stalls_in(function, figure) if f"stalls.{each.cause}" not in apart]
                    if (rise := sum(stall.cycles for stall in stalls)) > limit.allowed_rise(before):
                        change = f"{_cycles(rise)} of new stalls, and {before:,} -> {now:,} in all"
                        yield Breach(f"{what}: {change}{_allowing(limit)}", list(map(self._stall_place, stalls)))
                elif now - before > limit.allowed_rise(before):
                    message = f"{what}: {_change(before, now)}{_allowing(limit)}"
                    yield Breach(message, self._places(function, figure))

    def _before(self, function: str) -> FunctionRecord | None:
        return self._old.functions.get(function) if self._old else None

    def _function_named(self, name: str) -> str:
        known = self._new.functions
        found = [name] if name in known else [each for each in known if each.lower() == name.lower()]
        found = found or symbols_called(name, known)
        if len(found) > 1:
            raise InputError(f"limits: the function {name} is ambiguous; choose one of {', '.join(found)}")
        if not found:
            hint = suggest(name, sorted(known, key=lambda each: -known[each].cycles_inclusive)[:200])
            raise InputError(f"limits: no function {name} ran, perhaps because it was inlined; {hint}")
        return found[0]

    def _stalls_in(self, function: str | None, figure: str) -> list[NewStall]:
        cause = figure.partition(".")[2]
        return [each for each in self._stalls if function in (None, each.line.function) and cause in ("", each.cause)]

    def _places(self, function: str | None, figure: str) -> list[Place]:
        if figure == "cycles_inclusive":  # the record does not say which functions it calls
            function, figure = None, "cycles"
        stalls = self._stalls_in(function, figure) if figure == "cycles" or figure.startswith("stalls") else []
        found = [(stall.cycles, self._stall_place(stall)) for stall in stalls]
        for name in self._sites if function is None else [function]:
            if figure in ("cycles", "instructions") and self._old:
                found += self._more_instructions(name)
            elif figure == "stack_bytes":
                found += self._larger_frame(name)
            elif not figure.startswith("stalls"):
                found += self._more_of(name, figure)
        return [place for _, place in sorted(found, key=lambda each: -each[0])]

    def _stall_place(self, stall: NewStall) -> Place:
        line, cause = stall.line, stall.cause
        culprit = self._lines.get(line.caused_by[cause], line)
        explanation = f"{'+' if self._old else ''}{_cycles(stall.cycles)} of {cause} stall"
        if culprit is not line:
            explanation += f", caused by {_named(self._sourced(culprit))}"
        elif cause == "load" and (following := self._lines.get(line.address + line.size_bytes)):
            explanation += f", before {_named(self._sourced(following))}"
        return place_at(self._sourced(line), explanation, cause, self._advice[line.address, cause])

    @cached_property
    def _advice(self) -> dict[tuple[int, str], str]:
        return {(stall.address, stall.cause): stall.advice for stall in costliest_stalls(self._measurement.result)}

    def _more_instructions(self, function: str) -> Iterator[tuple[int, Place]]:
        before = self._before(function)
        for name, times in self._new.functions[function].instructions.items():
            if (rise := times - (before.instructions.get(name, 0) if before else 0)) > 0:
                lines = [
                    line for text, each in self._sites[function].items() if mnemonic(text) == name for line in each
                ]
                yield rise, self._one_of(lines, f"{rise:,} more {name} executed")

    def _more_of(self, function: str, figure: str) -> Iterator[tuple[int, Place]]:
        before, now = self._old.figures(function)[figure] if self._old else 0, self._new.figures(function)[figure]
        if now > before:
            lines = [line for each in self._sites[function].values() for line in each if getattr(line, figure, 0)]
            amount = _change(before, now) if self._old else f"{now:,}"
            yield now - before, self._one_of(lines, f"{figure} {amount}", function)

    def _one_of(self, lines: list[InstructionProfile], explanation: str, function: str | None = None) -> Place:
        if len(lines) == 1:
            return place_at(self._sourced(lines[0]), explanation)
        sources = (
            self._sourced(line).source or f"+{line.offset:#x}" for line in sorted(lines, key=lambda it: it.address)
        )
        names = list(dict.fromkeys(sources))
        where = f"; see {', '.join(names)}" if 0 < len(names) <= _NAMED_LINES else ""
        return Place(function=function or lines[0].function, explanation=explanation + where)

    def _sourced(self, line: InstructionProfile) -> InstructionProfile:
        return replace(line, source=self._measurement.program.source_line(line.address))

    def _larger_frame(self, function: str) -> Iterator[tuple[int, Place]]:
        before = self._before(function)
        if (now := self._new.functions[function].frame_bytes) > (was := before.frame_bytes if before else 0):
            lines = [line for each in self._sites[function].values() for line in each if frame_bytes(line)]
            yield (
                now - was,
                self._one_of(lines, f"its frame takes {now:,} bytes" + (f", not {was:,}" if before else "")),
            )


def changed_outputs(old: Record, new: Record) -> Iterator[str]:
    # A void function in C records no value, where the assembly that replaces it cannot say that it has none.
    unmatched = (old.computes.keys() ^ new.computes.keys()) & {"return_value"}
    for what in sorted((old.computes.keys() | new.computes.keys()) - unmatched):
        before, now = (record.computes.get(what, "nothing") for record in (old, new))
        if before != now:
            yield f"it computes something else: {what.replace('_', ' ')} was {before}, and is {now}"


def _change(before: int, now: int) -> str:
    share = f", {(now - before) / before:+.2%}" if before else ""
    return f"{before:,} -> {now:,} ({now - before:+,}{share})"


def _under_new_names(old: dict[str, FunctionRecord], new: dict[str, FunctionRecord]) -> dict[str, FunctionRecord]:
    """Compilers rename functions (mul.part.0, Rust's hashes), and those with no symbol are named for their address."""
    functions = dict(old)
    gone = sorted(old.keys() - new.keys())
    for name in sorted(new.keys() - old.keys()):
        if former := next((each for each in gone if old[each].instructions == new[name].instructions), None):
            gone.remove(former)
            functions[name] = functions.pop(former)
    return functions


def _named(line: InstructionProfile) -> str:
    return f"`{line.text}` at {line.source or f'{line.function}+{line.offset:#x}'}"


def _cycles(count: int) -> str:
    return "1 cycle" if count == 1 else f"{count:,} cycles"


def _allowing(limit: Limit) -> str:
    return "" if limit == NO_RISE else f"; the limit is {limit}"
