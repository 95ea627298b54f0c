"""`boardless sidh`."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import asdict

from simulator.commands.isogeny_options import DEFAULT_SET, SETTINGS, Workload, chosen_seed, workload_options
from simulator.commands.options import emit, output_options, top_option, warn
from simulator.commands.progress import progress_line
from simulator.errors import CheckError
from simulator.firmware.sike.parameters import load_set
from simulator.render.sike import operation_rows, print_operations
from simulator.studies.sike.build import ARITHMETIC
from simulator.studies.sike.runs import run_exchange


@click.command("sidh", context_settings=SETTINGS)
@workload_options
@output_options
@top_option
def command(
    name: str | None, seed: str | None, output_format: str | None, output: Path | None, top: int, **options: Any
) -> None:
    """Build SIDH, then run, check and profile the four steps of an exchange.

    SET is p434 (the default), p503, p610 or p751, and the default board is stm32f407. SIDH was broken in 2022: it is
    only a workload here.
    """
    workload = Workload(**options)
    parameters = load_set(DEFAULT_SET if name is None else name)
    seed_bytes = chosen_seed(seed)
    title = f"SIDH{parameters.name}"
    new_machine = workload.build(parameters, seed_bytes)
    with progress_line(title) as progress:
        run = run_exchange(new_machine(progress=progress), parameters, seed_bytes)
    verdict = f"FAILED: {run.failures[0]}" if run.failures else "Alice and Bob arrive at the same secret"
    notes = [("Check", verdict), ("Arithmetic", ARITHMETIC[workload.arith])]
    warn(warning for result in run.operations.values() for warning in result.warnings)
    emit(
        output,
        output_format,
        json=lambda: {**asdict(run), "arith": workload.arith},
        csv=lambda: operation_rows(run.operations),
        table=lambda console: print_operations(console, title, run.operations, notes, top),
    )
    if run.failures:
        raise CheckError(f"{title} failed: {run.failures[0]}")
