"""The search for the fastest arithmetic."""

import pytest

from simulator.boards.loader import load_board
from simulator.firmware.m4 import field
from simulator.firmware.m4.field import Layout
from simulator.firmware.m4.reduction import Modulus
from simulator.firmware.sike.parameters import load_set
from simulator.firmware.sike.tuning import load_tuning
from simulator.studies.sike.search import Search, measure_steps


def test_the_search_finds_wider_bands_and_passes_over_those_that_do_not_fit():
    modulus = Modulus(2**250 * 3**35 - 1)
    axis = [{"width": width} for width in (1, 2, 5, 10)]
    found = Search([load_board("stm32f407")]).descend(Layout(1), [axis], lambda layout: field.fp_mul(modulus, layout))
    assert found == Layout(5)


def test_the_stored_costs_of_a_step_are_still_about_right():
    stored = load_tuning("p434")
    measured = measure_steps(load_set("p434"), stored, load_board("stm32f407"))
    assert [*measured.costs_a, *measured.costs_b] == pytest.approx([*stored.costs_a, *stored.costs_b], rel=0.03)
