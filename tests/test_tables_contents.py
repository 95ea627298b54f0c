"""What goes into the reports: published figures, formulas, executions and listings."""

from decimal import Decimal

import msgspec
import pytest

from simulator.boards.loader import load_board
from simulator.errors import CheckError
from simulator.firmware.sike.parameters import load_set
from simulator.studies.kernel_costs import measure_kernel
from simulator.studies.tables import jobs
from simulator.studies.tables.conditions import Conditions
from simulator.studies.tables.formulas import UNEXPLAINED, Accesses, explain, formula
from simulator.studies.tables.jobs import ProductJob, SikeJob, generated_kernel
from simulator.studies.tables.listings import POINTER, WORD_OF_A, WORD_OF_B, loads_by_role, registers_in_use
from simulator.studies.tables.papers import AUTHORS, EARLIER, ROUND2, published
from simulator.studies.tables.schedules import rhombus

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
