"""The reports by name, and their index."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from simulator.errors import InputError
from simulator.render.page import Page
from simulator.studies.tables import accesses, isogenies, products, records, schedules
from simulator.studies.tables.jobs import Look, generated_kernel
from simulator.studies.tables.papers import EARLIER, PQM4, RECORDS, ROUND2, citation
from simulator.studies.tables.wording import WORKLOAD
from simulator.suggest import suggest

INDEX = "index"


class Report(NamedTuple):
    subject: str
    build: Callable[[Look], Page]


# The first eight are the tables of eprint 2020/410, in its order.
_NUMBERED = 8
REPORTS = {
    "formulas": Report("Table 1: formulas for loads and stores", accesses.formulas_page),
    "memory-accesses": Report("Table 2: loads and stores of each multiplication method", accesses.accesses_page),
    "registers": Report("Table 3: the roles of registers", products.registers_page),
    "multiplication": Report("Table 4: 256-bit multiplication", products.multiplication_page),
    "squaring": Report("Table 5: 256-bit squaring", products.squaring_page),
    "field-products": Report("Table 6: modular multiplication and squaring", isogenies.field_products_page),
    "field-sums": Report("Table 7: modular addition and subtraction", isogenies.field_sums_page),
    "sike": Report("Table 8: SIKE, with its time and stack", isogenies.sike_page),
    "earlier-sidh": Report("Table 3 of the earlier paper: SIDH", isogenies.earlier_sidh_page),
    "earlier-sike": Report("Table 4 of the earlier paper: SIKE", isogenies.earlier_sike_page),
    "records": Report("Our fastest SIKE against the published records", records.records_page),
    "other-sizes": Report("Table 2 for sizes that the papers lack", accesses.other_sizes_page),
    "schedules": Report("The order of each method's word products", schedules.schedules_page),
}


def _index_page(look: Look) -> Page:
    return Page(
        title="Published Cortex-M4 tables, regenerated from executed code",
        blocks=[
            f"The numbered tables are those of {citation(ROUND2)}. The earlier paper is {citation(EARLIER)}. The "
            f"records also draw on {citation(RECORDS)}, and on {citation(PQM4)}.",
            "A cell reads published → ours (difference), with ours in bold. Published cycles were measured on an "
            "STM32F407 by their authors. Ours are predictions: our own code, executed under our model of that chip. "
            "That makes every pair a comparison and not a validation. `boardless validate` tests the model itself, on "
            "the code that was measured.",
            f"{records.verdict(look)} {WORKLOAD}",
            records.picture(look),
        ],
    )


def _named(text: str) -> str:
    name = re.sub(r"[\s_]+", "-", text.strip().lower())
    if number := re.fullmatch(rf"(?:table-?)?([1-{_NUMBERED}])", name):
        return list(REPORTS)[int(number[1]) - 1]
    if name not in REPORTS:
        raise InputError(f"unknown report {text!r}; {suggest(name, REPORTS)} (`boardless tables --help` lists them)")
    return name


def choose(names: Iterable[str], sizes: Iterable[int]) -> dict[str, Callable[[Look], Page]]:
    """The builders of the reports that are named, and of one for each size. With neither, of all and their index."""
    chosen = {name: REPORTS[name].build for name in map(_named, names)}
    for bits in sizes:
        generated_kernel(bits, "roc", False)  # refuses a size before any work is done
        chosen[f"bits-{bits}"] = partial(accesses.sizes_page, sizes=[bits])
    return chosen or {name: report.build for name, report in REPORTS.items()} | {INDEX: _index_page}
