"""256-bit multiplication and squaring: tables 3, 4 and 5."""

from collections import Counter
from itertools import product

from simulator.render.page import Comparison, Page, Row, Table
from simulator.studies.tables.conditions import CLOCKS_MHZ, RAMS, Conditions
from simulator.studies.tables.jobs import Look, ProductJob, generated_kernel
from simulator.studies.tables.listings import PARTIAL_RESULT, ROLES, WORD_OF_A, WORD_OF_B, registers_in_use
from simulator.studies.tables.papers import AUTHORS, ROUND2, citation, published
from simulator.studies.tables.wording import OTHERS_ALONE, SLOW_RAM, implementation

_BITS = 256
_OTHERS = ("Fujii and Aranha", "Haase and Labrique")


def registers_page(_look: Look) -> Page:
    paper = published(ROUND2, 3)
    moments = list(registers_in_use(generated_kernel(_BITS, "roc", False)))
    busiest = max(moments, key=lambda live: (sum(role in (WORD_OF_A, WORD_OF_B) for role in live.values()), len(live)))
    works = (*_OTHERS, AUTHORS)
    registers = [
        Row([labels["register"]], [*(labels[work] for work in works), busiest.get(int(labels["register"][1:]), "free")])
        for labels, _ in paper.rows
    ]
    counts = [Counter(row.labels[work].replace("temporary", PARTIAL_RESULT) for row in paper.rows) for work in works]
    roles = []
    for role in ROLES:
        most = max(Counter(live.values())[role] for live in moments)
        cells = map(Comparison, (count[role] for count in counts), (None, None, most))
        roles.append(Row([role.replace(PARTIAL_RESULT, f"{PARTIAL_RESULT}, or temporary")], list(cells)))
    return Page(
        title="Registers of 256-bit multiplication",
        blocks=[
            f"Table 3 of {citation(ROUND2)}.",
            "The paper gives each register one role. Our generator allots registers as values come and go, so we read "
            "its listing of refined operand caching: first where it holds the most operand words, then the most "
            f"registers that each role ever has at once. Those peaks need not coincide. {OTHERS_ALONE}",
            "The paper keeps the product on the stack, which saves a pointer. Ours writes it straight to the caller's "
            "buffer, and so holds that pointer too; on entry it has all three.",
            Table(
                title="The role of each register",
                labels=["Register"],
                columns=[*_OTHERS, "The paper", "Ours"],
                rows=registers,
                source=paper.source,
            ),
            Table(
                title="Registers in each role",
                labels=["Role"],
                columns=[*_OTHERS, "Refined operand caching"],
                rows=roles,
                source=paper.source,
                counted=True,
            ),
        ],
    )


def _timings(look: Look, number: int, squaring: bool, mhz: int) -> Table:
    paper = published(ROUND2, number)
    nothing = Comparison(None, None)
    rows = []
    for labels, theirs in paper.rows:
        if labels["work"] != AUTHORS:
            cells = labels["bits"], labels["scales"], Comparison(theirs["cycles"], None), nothing, nothing
            rows.append(Row((labels["work"], ""), cells))
            continue
        for method, ram in product(("roc", "fastest"), RAMS):
            ours = look(ProductJob(_BITS, method, Conditions(mhz, ram), squaring))
            bits = labels["bits"] if labels["bits"] == str(_BITS) else f"{labels['bits']} → {_BITS}"
            figures = map(
                Comparison, (theirs["cycles"], None, None), (ours["body_cycles"], ours["cycles"], ours["stack"])
            )
            name = implementation("paper" if method == "roc" else method)
            rows.append(Row((name, ram.upper()), (bits, labels["scales"], *figures)))
    return Table(
        title=f"Cycles at {mhz} MHz",
        labels=("Implementation", "Our RAM"),
        columns=("Bits", "Scales up", "Body", "Whole call", "Stack bytes"),
        rows=rows,
        source=paper.source,
    )


def _timings_page(look: Look, number: int, squaring: bool) -> Page:
    return Page(
        title=f"{_BITS}-bit {'squaring' if squaring else 'multiplication'}",
        blocks=[
            f"Table {number} of {citation(ROUND2)}.",
            "The paper states neither the clock nor what it timed. We set its figure beside the body at both clocks: "
            "the second call, less the same call with nothing between saving the registers and restoring them. "
            f"{OTHERS_ALONE}",
            SLOW_RAM,
            *(_timings(look, number, squaring, mhz) for mhz in CLOCKS_MHZ),
        ],
    )


def multiplication_page(look: Look) -> Page:
    return _timings_page(look, 4, squaring=False)


def squaring_page(look: Look) -> Page:
    return _timings_page(look, 5, squaring=True)
