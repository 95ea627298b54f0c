"""A profile in speedscope's file format: a weighted sample for each calling context, in no order of time."""

import msgspec

from simulator.detail import CallContext
from simulator.render.report import Report, heading
from simulator.render.text import distinct_names

_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def to_speedscope(report: Report) -> str:
    names = distinct_names(function.name for result in report.results.values() for function in result.functions)
    frames = {symbol: index for index, symbol in enumerate(names)}
    document = {
        "$schema": _SCHEMA,
        "exporter": "boardless",
        "name": heading(report.title, next(iter(report.results.values()))),
        "shared": {"frames": [{"name": name} for name in names.values()]},
        "profiles": [
            _profile(f"{title}: predicted cycles", result.detail.contexts if result.detail else [], frames)
            for title, result in report.results.items()
        ],
    }
    return msgspec.json.encode(document).decode() + "\n"


def _profile(name: str, contexts: list[CallContext], frames: dict[str, int]) -> dict[str, object]:
    stacks: list[list[int]] = []
    for context in contexts:
        stacks.append([*([] if context.parent is None else stacks[context.parent]), frames[context.function]])
    samples = sorted(
        (stack, each.cycles_self) for stack, each in zip(stacks, contexts, strict=True) if each.cycles_self
    )
    return {
        "type": "sampled",
        "name": name,
        "unit": "none",
        "startValue": 0,
        "endValue": sum(cycles for _, cycles in samples),
        "samples": [stack for stack, _ in samples],
        "weights": [cycles for _, cycles in samples],
    }
