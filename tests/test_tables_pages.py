"""Every report in every format, on invented figures."""

import csv
import re
import shutil
import subprocess
from decimal import Decimal

import pytest

from simulator.render import figures
from simulator.render.charts import Lines
from simulator.render.page import Comparison, Page, Picture, Row, Table
from simulator.render.page_latex import escape
from simulator.studies.tables.catalogue import REPORTS, choose
from simulator.studies.tables.cells import read_cells, write_cells
from simulator.studies.tables.jobs import ProductJob, SikeJob, generated_kernel
from simulator.studies.tables.records import verdict
from simulator.studies.tables.update import check_reports, update_reports

STEPS = ("keygen", "encaps", "decaps")
EXCHANGE = ("keygen_alice", "keygen_bob", "shared_alice", "shared_bob")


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
            patch.setattr(job, "sources", lambda job: [])
        patch.setattr(ProductJob, "kernel", generated_kernel(64, "os", False))
        update_reports(folder, choose(["formulas"], []))
        cells = read_cells(folder)
        write_cells(folder, cells | {"of a report that is gone": next(iter(cells.values()))})
        update_reports(folder, choose([], []))
        assert check_reports(folder, choose([], [])) == []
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
        ("sike", "Millions of cycles at 168 MHz", "Encaps + decaps", "p503", paper, "SRAM2"): ("257", "132.0"),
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
    def look(job):
        missed = job.conditions.harsh and job.name == "p434"
        return dict.fromkeys(STEPS, 82_560_000 if missed else 20_640_000)

    assert re.search(r"24 of 24 .* to -50\.0%\. With the disputed .* 18 of 24 .* to \+100\.0%", verdict(look))


def test_every_report_is_written_linked_and_says_what_is_predicted(everything):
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
