"""The executions from which the reports take their figures."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from simulator.errors import CheckError
from simulator.firmware.m4.listing import Kernel, assembly_file
from simulator.firmware.sike.parameters import load_set
from simulator.machine import Machine
from simulator.program.image import Program
from simulator.program.loader import build_texts
from simulator.result import Result
from simulator.studies.kernels import product_kernel
from simulator.studies.sike.build import build_sike, sike_sources
from simulator.studies.sike.runs import run_exchange, run_kem
from simulator.studies.sike.vectors import official_seeds
from simulator.studies.tables.conditions import Conditions, board_under

COMPILER = "clang"
"""It comes with the package at a pinned version, so every machine arrives at the same figures."""
STALL_PREFIX = "stall_"
_FIELD_OPERANDS = {"fp_add": 3, "fp_sub": 3, "fp_mul": 3, "fp_sqr": 2, "fp_reduce": 2}

Figures = dict[str, int]
Progress = Callable[[int], None] | None
Outcome = tuple[Figures, str]
"""With the compiler and its flags."""

generated_kernel = cache(product_kernel)


@cache
def _sike_sources(name: str, arith: str) -> dict[str, str]:
    return sike_sources(load_set(name), arith)


def _machine(program: Program, conditions: Conditions, progress: Progress) -> Machine:
    place = dict.fromkeys(("stack", "args"), conditions.ram)
    return Machine(program, board_under(conditions), place=place, progress=progress)


@dataclass(frozen=True)
class ProductJob:
    """A product or a square of integers, timed on its second call, as a loop on a chip would time it."""

    bits: int
    method: str
    conditions: Conditions
    squaring: bool = False

    def __str__(self) -> str:
        return f"{'sqr' if self.squaring else 'mul'} {self.bits} {self.method} {self.conditions}"

    @property
    def kernel(self) -> Kernel:
        return generated_kernel(self.bits, self.method, self.squaring)

    def sources(self) -> Iterable[str]:
        return self.kernel.text, self.kernel.frame_text

    def execute(self, progress: Progress) -> Outcome:
        whole, frame = (self._call(text, progress) for text in self.sources())
        figures = {"stack": whole.stack_bytes}
        for name in ("cycles", "loads", "stores"):
            figures |= {name: getattr(whole, name), f"body_{name}": getattr(whole, name) - getattr(frame, name)}
        return figures, str(whole.toolchain)

    def _call(self, text: str, progress: Progress) -> Result:
        program = build_texts({"kernel.S": assembly_file([], [text])}, board_under(self.conditions), cc=COMPILER)
        buffers = map(bytes, self.kernel.argument_bytes)
        return _machine(program, self.conditions, progress).call(self.kernel.name, *buffers, warmup=1)


@dataclass(frozen=True)
class SikeJob:
    """In the image of SIKE: each "field" operation, timed on its second call, or the steps of "sike" or "sidh"."""

    kind: str
    name: str
    arith: str
    conditions: Conditions

    def __str__(self) -> str:
        return f"{self.kind} {self.name} {self.arith} {self.conditions}"

    def sources(self) -> Iterable[str]:
        return [part for file in sorted(_sike_sources(self.name, self.arith).items()) for part in file]

    def execute(self, progress: Progress) -> Outcome:
        parameters = load_set(self.name)
        program = build_sike(self.name, board_under(self.conditions), arith=self.arith, cc=COMPILER)
        machine = _machine(program, self.conditions, progress)
        figures: Figures = {}
        if self.kind == "field":
            double_length = bytes(8 * -(-parameters.fp_bytes // 4))
            results = {
                function: machine.call(function, *[double_length] * operands, warmup=1)
                for function, operands in _FIELD_OPERANDS.items()
                if function in program.symbols
            }
        else:
            seed = official_seeds()[0]
            run = run_kem(machine, parameters, seed) if self.kind == "sike" else run_exchange(machine, parameters, seed)
            if run.failures:
                raise CheckError(f"{self} gives wrong results, so no table shows it: {'; '.join(run.failures)}")
            results = run.operations
            for result in results.values():
                for cause, cycles in result.stalls.items():
                    figures[STALL_PREFIX + cause] = figures.get(STALL_PREFIX + cause, 0) + cycles
        for name, result in results.items():
            figures |= {name: result.cycles, f"{name}_stack": result.stack_bytes}
        return figures, str(result.toolchain)


Job = ProductJob | SikeJob
Look = Callable[[Job], Figures]
"""Gives the figures of a job, stored or newly executed."""
