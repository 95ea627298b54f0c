"""Loads and stores of each multiplication method: tables 1 and 2, and the same for other sizes."""

from collections.abc import Sequence

from simulator.firmware.m4.builder import WORD_BITS
from simulator.render.charts import Lines
from simulator.render.page import Comparison, Page, Picture, Row, Table
from simulator.studies.tables.conditions import CLOCKS_MHZ, Conditions
from simulator.studies.tables.formulas import Accesses, explain, formula
from simulator.studies.tables.jobs import Look, ProductJob
from simulator.studies.tables.listings import POINTER, WORD_OF_A, WORD_OF_B, loads_by_role
from simulator.studies.tables.papers import EARLIER, ROUND2, citation, published

METHOD_NAMES = {
    "os": "Operand scanning",
    "ps": "Product scanning",
    "hs": "Hybrid scanning",
    "oc": "Operand caching",
    "roc": "Refined operand caching",
    "karatsuba": "Karatsuba",
    "fastest": "Our fastest",
}
_EVEN_BITS = 384
"""Twelve words, which blocks of 2, 3 and 4 all divide."""
_OTHER_BITS = (256, 1024)
_COUNTS = ("loads", "stores", "total")
_LABELS = ("Bits", "Method")
_BODY = (
    "We generate each method, execute it, and count the words that it moves. Like the formulas, these counts leave out "
    "the frame, which saves and restores the caller's registers and puts argument pointers on the stack."
)
_NO_FORMULA = "The papers have no formula for Karatsuba or for our fastest method, so ours stands alone there."


def _executed(look: Look, bits: int, method: str) -> Accesses:
    figures = look(ProductJob(bits, method, Conditions()))
    return Accesses(figures["body_loads"], figures["body_stores"])


def _by_formula(bits: int, method: str) -> Sequence[int | None]:
    expected = formula(method, bits // WORD_BITS)
    return (*expected, sum(expected)) if expected else [None] * len(_COUNTS)


def _counts(look: Look, sizes: Sequence[int], in_paper: bool) -> Table:
    paper = published(ROUND2, 2 if in_paper else 1)
    rows = []
    for bits in sizes:
        for method, name in METHOD_NAMES.items():
            found = paper.where(bits=str(bits), method=method).rows if in_paper else []
            theirs = [found[0].figures[count] for count in _COUNTS] if found else _by_formula(bits, method)
            ours = _executed(look, bits, method)
            rows.append(Row((str(bits), name), list(map(Comparison, theirs, (*ours, sum(ours))))))
    source = paper.source if in_paper else f"the formulas of {paper.source}"
    columns = [count.capitalize() for count in _COUNTS]
    return Table(title="Loads and stores", labels=_LABELS, columns=columns, rows=rows, source=source, counted=True)


def _disagreements(look: Look, sizes: Sequence[int]) -> Table:
    rows = []
    for bits in sizes:
        for method in filter(lambda method: formula(method, 1), METHOD_NAMES):
            pointers = loads_by_role(ProductJob(bits, method, Conditions()).kernel)[POINTER]
            for loads, stores, reason in explain(method, bits // WORD_BITS, _executed(look, bits, method), pointers):
                cells = Comparison(None, loads), Comparison(None, stores), reason
                rows.append(Row((str(bits), METHOD_NAMES[method]), cells))
    columns = ("More loads", "More stores", "Cause")
    return Table(title="Why ours differ from the formulas", labels=_LABELS, columns=columns, rows=rows, counted=True)


def _whole_calls(look: Look, sizes: Sequence[int]) -> list[Table]:
    counts, times = [], []
    for bits in sizes:
        for method, name in METHOD_NAMES.items():
            job = ProductJob(bits, method, Conditions())
            figures, roles = look(job), loads_by_role(job.kernel)
            operands = roles[WORD_OF_A] + roles[WORD_OF_B]
            loads = operands, figures["body_loads"] - operands - roles[POINTER], roles[POINTER]
            frame = (figures[count] - figures[f"body_{count}"] for count in ("loads", "stores"))
            cycles = (look(ProductJob(bits, method, Conditions(mhz)))["cycles"] for mhz in CLOCKS_MHZ)
            counts.append(Row((str(bits), name), [Comparison(None, count) for count in (*loads, *frame)]))
            times.append(Row((str(bits), name), [Comparison(None, count) for count in (*cycles, figures["stack"])]))
    kinds = ("Operand loads", "Partial result loads", "Pointer loads", "Frame loads", "Frame stores")
    costs = (*(f"Cycles at {mhz} MHz" for mhz in CLOCKS_MHZ), "Stack bytes")
    return [
        Table(
            title="What is loaded, and what the frame adds", labels=_LABELS, columns=kinds, rows=counts, counted=True
        ),
        Table(title="Whole calls, in SRAM1 with warm caches", labels=_LABELS, columns=costs, rows=times),
    ]


def _tables(look: Look, sizes: Sequence[int], in_paper: bool) -> list[Table]:
    return [_counts(look, sizes, in_paper), _disagreements(look, sizes), *_whole_calls(look, sizes)]


def _published_sizes() -> list[int]:
    return sorted({int(row.labels["bits"]) for row in published(ROUND2, 2).rows})


def formulas_page(look: Look) -> Page:
    paper = published(ROUND2, 1)
    rows = []
    for labels, _ in paper.rows:
        method = labels["method"]
        loads, stores = map(Comparison, _by_formula(_EVEN_BITS, method), _executed(look, _EVEN_BITS, method))
        rows.append(Row([METHOD_NAMES[method]], (labels["loads"], loads, labels["stores"], stores)))
    words = _EVEN_BITS // WORD_BITS
    columns = ("Loads", f"Loads at n = {words}", "Stores", f"Stores at n = {words}")
    return Page(
        title="Formulas for loads and stores",
        blocks=[
            f"Table 1 of {citation(ROUND2)}. It is also table 1 of {citation(EARLIER)}.",
            f"Operands have n words; d is 2 and e is 3. Every block size divides {words}, so nothing is rounded here.",
            _BODY,
            Table(title="Formulas", labels=["Method"], columns=columns, rows=rows, source=paper.source, counted=True),
            _disagreements(look, [_EVEN_BITS]),
        ],
    )


def accesses_page(look: Look) -> Page:
    return Page(
        title="Loads and stores of each multiplication method",
        blocks=[
            f"Table 2 of {citation(ROUND2)}. Without 640 bits it is also table 2 of {citation(EARLIER)}.",
            f"The published counts are the formulas of table 1, worked out on paper. {_BODY} {_NO_FORMULA}",
            *_tables(look, _published_sizes(), in_paper=True),
        ],
    )


def sizes_page(look: Look, sizes: Sequence[int], *pictures: Picture) -> Page:
    return Page(
        title=f"Loads and stores at {' and '.join(map(str, sizes))} bits",
        blocks=[
            f"Table 2 of {citation(ROUND2)}, for sizes of our choosing. Its formulas stand in for published counts.",
            f"{_BODY} {_NO_FORMULA}",
            *pictures,
            *_tables(look, sizes, in_paper=False),
        ],
    )


def other_sizes_page(look: Look) -> Page:
    sizes = sorted({*_published_sizes(), *_OTHER_BITS})
    series = {
        name: [look(ProductJob(bits, method, Conditions()))["cycles"] / (bits // WORD_BITS) ** 2 for bits in sizes]
        for method, name in METHOD_NAMES.items()
    }
    chart = Lines(
        title="What a multiplication costs by each method (predicted)",
        x_label="Bits of each operand",
        y_label="Cycles of the whole call / n², for operands of n words",
        xs=sizes,
        series=series,
    )
    caption = (
        f"At {Conditions().mhz} MHz in SRAM1. A word product takes one cycle, so all that lies above 1 is overhead, "
        "except that Karatsuba computes three quarters as many. `boardless tables --bits N` gives any other size."
    )
    return sizes_page(look, _OTHER_BITS, Picture("methods", caption, chart))
