"""Unit tests of firmware with the `boardless` fixture. Run `pytest examples`."""

import random
import struct

import pytest


@pytest.fixture(scope="module")
def chip(boardless):
    return boardless("dot_product.c", board="stm32f407", clock="168MHz", max_cycles=100_000)


@pytest.mark.parametrize("function", ["dot_plain", "dot_dsp"])
@pytest.mark.parametrize("length", [0, 4, 256])
def test_it_agrees_with_python(chip, function, length):
    generator = random.Random(length)
    a, b = ([generator.randint(-999, 999) for _ in range(length)] for _ in range(2))
    result = chip.call(function, struct.pack(f"<{length}h", *a), struct.pack(f"<{length}h", *b), length, returns="i32")
    assert result.return_value == sum(x * y for x, y in zip(a, b, strict=True))


def test_dsp_instructions_halve_the_cycles(chip):
    plain, dsp = (chip.call(function, "random:512", "random:512", 256) for function in ("dot_plain", "dot_dsp"))
    assert dsp.cycles < plain.cycles / 2
