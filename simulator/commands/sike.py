"""`boardless sike`."""

from pathlib import Path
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
from simulator.commands.jobs_option import jobs_option
from simulator.commands.options import top_option
from simulator.commands.progress import progress_line
from simulator.commands.report_options import Reporting, report_options
from simulator.errors import CheckError, InputError
from simulator.firmware.sike.parameters import load_set
from simulator.studies.sike.build import ARITHMETIC
from simulator.studies.sike.runs import KemRun, run_kem, run_vectors
from simulator.studies.sike.vectors import Vector, read_vectors


@click.command("sike", context_settings=SETTINGS)
@workload_options
@click.option("--kat", type=click.Path(path_type=Path), metavar="FILE.rsp", help="Check every vector of this file.")
@jobs_option
@report_options
@top_option
def command(name: str | None, seed: str | None, kat: Path | None, jobs: int, **options: Any) -> None:
    """Build SIKE, then run, check and profile its three operations.

    SET is p434 (the default), p503, p610 or p751, and the default board is stm32f407. SIKE was broken in 2022: it is
    only a workload here.
    """
    if kat and seed is not None:
        raise InputError("--kat takes its seeds from the file; leave out --seed")
    reporting = Reporting.take("sike", options)
    workload = Workload(**options)
    parameters = load_set(DEFAULT_SET if name is None else name)
    vectors: list[Vector] = []
    if kat:
        parameters, vectors = read_vectors(kat, parameters if name else None)
    first_seed = vectors[0].seed if vectors else chosen_seed(seed)
    title = f"SIKE{parameters.name}"
    new_machine = workload.build(parameters, first_seed)
    with progress_line(title) as progress:
        if vectors:
            runs = run_vectors(new_machine, parameters, vectors, jobs, progress)
        else:
            runs = [run_kem(new_machine(progress=progress), parameters, first_seed)]
    run = runs[0]

    document = {**asdict(run), "arith": workload.arith}
    problems = run.failures
    verdict = _verdict(run)
    if vectors:
        checks = list(zip(vectors, (each.failures for each in runs), strict=True))
        document["vectors"] = [{"count": vector.count, "failures": failed} for vector, failed in checks]
        problems = [f"vector {vector.count}: {', '.join(failed)}" for vector, failed in checks if failed]
        verdict = f"{len(vectors) - len(problems)} of {len(vectors)} vectors of {kat} match; figures are for the first"
    notes = [("Check", verdict), ("Shared secret", run.shared_secret), ("Arithmetic", ARITHMETIC[workload.arith])]
    write_operations(
        reporting,
        title,
        document,
        notes,
        new_machine,
        lambda machine: run_kem(machine, parameters, first_seed).operations,
    )
    if problems:
        raise CheckError(f"{title} failed: {'; '.join(problems)}")


def _verdict(run: KemRun) -> str:
    if run.failures:
        return f"FAILED: {'; '.join(run.failures)}"
    if run.official_vector is None:
        return "both sides agree; we keep no official vector for this seed"
    return f"keys, ciphertext and shared secret match official vector {run.official_vector}"
