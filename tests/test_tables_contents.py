"""What the reports say: published figures, formulas, executed figures, and every page in every format."""

import csv
import re
import shutil
import subprocess
from decimal import Decimal

import msgspec
import pytest
from simulator.firmware.sike.parameters import load_set

from simulator.boards.loader import load_board
from simulator.errors import CheckError
from simulator.render import figures
from simulator.render.charts import Lines
from simulator.render.page import Comparison, Page, Picture, Row, Table
from simulator.render.page_latex import escape
from simulator.studies.kernel_costs import measure_kernel
from simulator.studies.tables import jobs
from simulator.studies.tables.catalogue import REPORTS, choose
from simulator.studies.tables.cells import read_cells, write_cells
from simulator.studies.tables.conditions import Conditions
from simulator.studies.tables.formulas import UNEXPLAINED, Accesses, explain, formula
from simulator.studies.tables.jobs import ProductJob, SikeJob, generated_kernel
from simulator.studies.tables.listings import POINTER, WORD_OF_A, WORD_OF_B, loads_by_role, registers_in_use
from simulator.studies.tables.papers import AUTHORS, EARLIER, ROUND2, published
from simulator.studies.tables.schedules import rhombus
from simulator.studies.tables.update import check_reports, update_reports

STEPS = ("keygen", "encaps", "decaps")
EXCHANGE = ("keygen_alice", "keygen_bob", "shared_alice", "shared_bob")


def test_our_formulas_give_every_figure_of_table_2():
    for labels, counts in published(ROUND2, 2).rows:
        loads, stores = formula(labels["method"], int(labels["bits"]) // 32)
        assert counts == {"loads": loads, "stores": stores, "total": loads + stores}


def test_the_published_tables_agree_with_their_own_totals_and_with_each_other():
    """A digit that was copied wrongly would break one of these."""
    sike = published(ROUND2, 8)
    for labels, row in sike.rows:
        assert abs(row["encaps"] + row["decaps"] - row["transfer"]) <= 1
        for step in (*STEPS, "transfer"):
            assert abs(row[f"{step}_seconds"] * int(labels["mhz"]) - row[step]) <= 2
        assert round(Decimal(row["decaps_stack"]) / 1920, 2) == row["ram_percent"]
    for number in (6, 7):
        for labels, row in published(ROUND2, number).rows:
            assert all(row.items() <= other.figures.items() for other in sike.where(mhz="168", **labels).rows)
    for number, steps in ((3, EXCHANGE), (4, STEPS)):
        for _, row in published(EARLIER, number).rows:
            assert sum(row[step] for step in steps) == row["total"]
    assert len(sike.where(mhz="168", set="p434", work=AUTHORS).rows) == 1


@pytest.mark.parametrize(("method", "words"), [("os", 3), ("hs", 5), ("oc", 7), ("roc", 6), ("roc", 8)])
def test_every_disagreement_between_execution_and_formula_is_explained(method, words):
    job = ProductJob(32 * words, method, Conditions())
    counted, _ = job.execute(None)
    roles = loads_by_role(job.kernel)
    assert sum(roles.values()) == counted["body_loads"]
    executed = Accesses(counted["body_loads"], counted["body_stores"])
    assert UNEXPLAINED not in [cause.reason for cause in explain(method, words, executed, roles[POINTER])]
    one_more = executed._replace(stores=executed.stores + 1)
    assert explain(method, words, one_more, roles[POINTER])[-1] == (0, 1, UNEXPLAINED)


def test_a_cell_is_what_the_kernel_study_measures_and_heeds_its_conditions():
    def cycles(**conditions):
        return ProductJob(256, "roc", Conditions(**conditions)).execute(None)[0]["body_cycles"]

    usual = cycles()
    assert usual == measure_kernel(generated_kernel(256, "roc", False), load_board("stm32f407"), "clang").body_cycles
    assert cycles(ram="sram2") > usual
    assert cycles(harsh=True) > usual
    assert cycles(mhz=168) == usual  # it fits the instruction cache, which the first call has filled


def test_a_protocol_is_timed_step_by_step_and_refused_if_its_results_are_wrong(monkeypatch):
    job = SikeJob("sidh", "p434", "fastest", Conditions())
    runs = []
    run_exchange = jobs.run_exchange
    monkeypatch.setattr(jobs, "run_exchange", lambda *given: runs.append(run_exchange(*given)) or runs[0])
    counted, compiler = job.execute(None)
    assert "clang" in compiler
    results = runs[0].operations
    assert [(counted[step], counted[f"{step}_stack"]) for step in EXCHANGE] == [
        (result.cycles, result.stack_bytes) for result in results.values()
    ]
    stalls = sum(cycles for name, cycles in counted.items() if name.startswith("stall_"))
    assert stalls == sum(result.cycles - result.busy_cycles for result in results.values())

    monkeypatch.setattr(jobs, "run_exchange", lambda *given: msgspec.structs.replace(runs[0], failures=["no match"]))
    with pytest.raises(CheckError, match="no match"):
        job.execute(None)
    field, _ = SikeJob("field", "p434", "fastest", Conditions()).execute(None)
    assert 0 < field["fp_sub"] < field["fp_sqr"] < field["fp_mul"]
    assert field["fp_mul"] > (load_set("p434").p.bit_length() // 32) ** 2


@pytest.mark.parametrize(("method", "cached"), [("oc", 3), ("roc", 4)])
def test_the_listing_shows_as_many_cached_words_as_the_method_has(method, cached):
    moments = [list(live.values()) for live in registers_in_use(generated_kernel(256, method, False))]
    assert [max(roles.count(role) for roles in moments) for role in (WORD_OF_A, WORD_OF_B)] == [cached, cached]
    assert moments[-1] == [POINTER] * 3


def test_a_rhombus_has_each_product_once_in_the_generator_s_order():
    scanning = rhombus("", generated_kernel(96, "os", False).products)
    assert scanning.products == [(i, i, j) for i in range(3) for j in range(3)]
    square = rhombus("", generated_kernel(256, "roc", True).products)
    assert (square.square, square.names, scanning.square) == (True, ("a", "d"), False)
    assert sorted(place[1:] for place in square.products) == [(i, j) for i in range(8) for j in range(i + 1)]


@pytest.mark.parametrize(
    ("published_figure", "ours", "counted", "text"),
    [
        (1011, 700, False, "1,011 → **700** (-30.8%)"),
        (Decimal("67.40"), Decimal("70.00"), False, "67.40 → **70.00** (+3.9%)"),
        (107, 109, True, "107 → **109** (+2, +1.9%)"),
        (28, 28, True, "28 → **28** (=)"),
        (239, None, False, "239"),
        (None, 0, False, "**0**"),
        (None, None, False, "-"),
    ],
)
def test_a_cell_shows_the_published_figure_ours_and_the_difference(published_figure, ours, counted, text):
    assert Comparison(published_figure, ours).spell(counted) == text


def test_latex_keeps_text_as_text():
    assert escape(r"\input{x} & 5% (-2) `--a_b`") == r"\textbackslash{}input\{x\} \& 5\% ($-$2) \texttt{-{}-a\_b}"


def test_a_figure_is_stale_when_its_data_change_and_not_when_its_pixels_do(tmp_path, monkeypatch):
    def builders(ys):
        chart = Lines(title="Title", x_label="x", y_label="y", xs=[1, 2], series={"one": ys})
        table = Table(title="Table", labels=["Label"], columns=["Column"], rows=[Row(["a"], [Comparison(1, 2)])])
        return {"page": lambda look: Page(title="Page", blocks=[Picture("lines", "Caption", chart), table])}

    with monkeypatch.context() as patch:
        patch.setattr(figures, "_WIDTH_INCHES", 5.0)
        update_reports(tmp_path, builders([1.0, 2.0]))
    assert check_reports(tmp_path, builders([1.0, 2.0])) == []
    stale = ["figures/lines.png: not what the cells render to"]
    assert check_reports(tmp_path, builders([1.0, 3.0])) == stale
    png = tmp_path / "figures" / "lines.png"
    png.write_bytes(png.read_bytes()[:1000])
    assert check_reports(tmp_path, builders([1.0, 2.0])) == stale


def invented(job, _progress):
    """Figures from which a test can tell the job, in place of minutes of execution."""
    conditions = job.conditions
    code = 1 + (conditions.ram == "sram2") + 2 * conditions.harsh + 4 * (conditions.mhz == 168)
    if isinstance(job, ProductJob):
        counts = dict.fromkeys(("loads", "stores", "body_loads", "body_stores", "stack"), 8)
        return counts | {"cycles": 200 + code, "body_cycles": 100 + code + 10 * job.squaring}, "a compiler"
    code += 10 * (job.arith == "paper")
    steps = {"field": ("fp_add", "fp_sub", "fp_mul", "fp_sqr"), "sike": STEPS, "sidh": EXCHANGE}[job.kind]
    scale = 1 if job.kind == "field" else 10**6
    cycles = {step: (20 * number + code) * scale for number, step in enumerate(steps, start=1)}
    return cycles | {f"{step}_stack": 1920 for step in steps} | {"stall_load": 10**6}, "a compiler"


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    with pytest.MonkeyPatch.context() as patch:
        for job in (ProductJob, SikeJob):
            patch.setattr(job, "execute", invented)
        update_reports(folder, choose(["formulas"], []))
        cells = read_cells(folder)
        write_cells(folder, cells | {"of a report that is gone": next(iter(cells.values()))})
        update_reports(folder, choose([], []))
    return folder


def cell(folder, report, table, column, *labels):
    with (folder / f"{report}.csv").open(encoding="utf-8") as file:
        (found,) = (
            line
            for line in csv.DictReader(file)
            if (line["table"], line["column"]) == (table, column) and set(labels) <= set(line.values())
        )
    return found["published"], found["ours"]


def test_each_published_figure_meets_the_right_execution(everything):
    paper, fastest = "The paper's method", "Our fastest"
    harsh = "Millions of cycles, with the disputed rules against us"
    expected = {
        ("squaring", "Cycles at 168 MHz", "Body", paper, "SRAM2"): ("136", "116"),
        ("multiplication", "Cycles at 24 MHz", "Body", "Haase and Labrique"): ("212", ""),
        ("field-products", "Cycles at 24 MHz", "Squaring", "p610", paper, "SRAM1"): ("1573", "91"),
        ("field-sums", "Cycles at 24 MHz", "Addition", "p434", "Our portable C", "SRAM1"): ("", "21"),
        ("sike", "Millions of cycles at 168 MHz", "The last two", "p503", paper, "SRAM2"): ("257", "132.0"),
        ("sike", "Seconds at 24 MHz", "Key generation", "p434", fastest, "SRAM1"): ("2.23", "0.875"),
        ("sike", "Stack in bytes, at any clock", "Percent of RAM", "p751", fastest): ("6.54", "1.0"),
        ("sike", "Millions of cycles at 24 MHz", "Decapsulation", "p434", "SIDH library 3.2, C"): ("1246", ""),
        ("earlier-sidh", "Millions of cycles at 24 MHz", "All four", "p751", fastest, "SRAM1"): ("977", "204.0"),
        ("earlier-sike", "Millions of cycles at 24 MHz", "All three", "p434", paper, "SRAM1"): ("326", "153.0"),
        ("records", "Millions of cycles", "Key generation", "p751", "SRAM1"): ("225", "21.0"),
        ("records", harsh, "Encapsulation", "p434", "SRAM2"): ("67.4", "44.0"),
    }
    assert {place: cell(everything, *place) for place in expected} == expected


def test_the_verdict_on_the_records_follows_from_the_cells():
    from simulator.studies.tables.records import verdict

    def look(job):
        missed = job.conditions.harsh and job.name == "p434"
        return dict.fromkeys(STEPS, 82_560_000 if missed else 20_640_000)

    assert re.search(r"24 of 24 .* to -50\.0%\. With the disputed .* 18 of 24 .* to \+100\.0%", verdict(look))


def test_every_report_is_written_linked_and_says_what_is_predicted(everything):
    assert check_reports(everything, choose([], [])) == []
    assert "of a report that is gone" not in read_cells(everything)
    pages = {path.stem: " ".join(path.read_text(encoding="utf-8").split()) for path in everything.glob("*.md")}
    linked = {target for page in pages.values() for target in re.findall(r"\]\((.*?)\)", page)}
    written = {path.relative_to(everything).as_posix() for path in everything.rglob("*.*")}
    assert written - linked == {"index.md", "index.tex", "cells.json"}
    assert linked <= written
    for name in pages.keys() - {"registers", "schedules"}:
        assert "built by a compiler" in pages[name]
    for name in pages.keys() - {"registers", "schedules", "formulas", "memory-accesses", "other-sizes"}:
        assert "a comparison and not a validation" in pages[name]


def test_the_first_eight_reports_are_the_tables_of_their_numbers(everything):
    for number in range(1, 9):
        (name,) = choose([str(number), f"TABLE{number}", f"table_{number}"], [])
        assert REPORTS[name].subject.startswith(f"Table {number}:")
        assert f"\nTable {number} of Seo" in (everything / f"{name}.md").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_latex_compiles(everything, tmp_path):
    command = ["pdflatex", "-halt-on-error", "-draftmode", f"-output-directory={tmp_path}", "index.tex"]
    done = subprocess.run(command, cwd=everything, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]
