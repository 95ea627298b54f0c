"""`boardless sidh`."""

from typing import Any

import click
from msgspec.structs import asdict

from simulator.commands.isogeny_options import (
    DEFAULT_SET,
    SETTINGS,
    Workload,
    chosen_seed,
    workload_options,
    write_operations,
)
from simulator.commands.options import top_option
from simulator.commands.progress import progress_line
from simulator.commands.report_options import Reporting, report_options
from simulator.errors import CheckError
from simulator.firmware.sike.parameters import load_set
from simulator.studies.sike.build import ARITHMETIC
from simulator.studies.sike.runs import run_exchange


@click.command("sidh", context_settings=SETTINGS)
@workload_options
@report_options
@top_option
def command(name: str | None, seed: str | None, **options: Any) -> None:
    """Build SIDH, then run, check and profile the four steps of an exchange.

    SET is p434 (the default), p503, p610 or p751, and the default board is stm32f407. SIDH was broken in 2022: it is
    only a workload here.
    """
    reporting = Reporting.take("sidh", options)
    workload = Workload(**options)
    parameters = load_set(DEFAULT_SET if name is None else name)
    seed_bytes = chosen_seed(seed)
    title = f"SIDH{parameters.name}"
    new_machine = workload.build(parameters, seed_bytes)
    with progress_line(title) as progress:
        run = run_exchange(new_machine(progress=progress), parameters, seed_bytes)
    verdict = f"FAILED: {run.failures[0]}" if run.failures else "Alice and Bob arrive at the same secret"
    notes = [("Check", verdict), ("Arithmetic", ARITHMETIC[workload.arith])]
    document = {**asdict(run), "arith": workload.arith}
    write_operations(
        reporting,
        title,
        document,
        notes,
        new_machine,
        lambda machine: run_exchange(machine, parameters, seed_bytes).operations,
    )
    if run.failures:
        raise CheckError(f"{title} failed: {run.failures[0]}")
