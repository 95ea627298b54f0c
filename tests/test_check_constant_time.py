import pytest
from gates import BENCHMARK, Project, function

from simulator.gate import constant_time

SECRET = BENCHMARK + "constant_time = { secrets = [1], runs = 4 }\n"


def outcome(tmp_path, lines, config=SECRET):
    project = Project(tmp_path).write(function("f", *lines), config)
    return project, *project.verdict("--update")


def test_conditional_moves_and_public_or_carried_state_pass_as_a_test_and_no_proof(tmp_path):
    moves = ["ldr r2, [r1]", "cmp r2, #0", "ite mi", "movmi r2, #1", "movpl r2, #2"]
    public = ["ldrb r2, [r0]", "adds r2, #1", "1: subs r2, #1", "bne 1b"]
    first_call = ["ldr r3, =seen", "ldr r2, [r3]", "cbnz r2, 2f", "str r3, [r3]", "2: bx lr", ".data", "seen: .word 0"]
    _, status, verdict = outcome(tmp_path, moves + public + first_call, SECRET.replace("zeros:8", "random:8"))
    assert status == 0 and "no proof" in verdict["notes"][0]


LOAD = ["ldr r2, [r1]", "ldr r3, [r1, #4]"]
LEAKS = {
    "a branch": ([*LOAD, "lsls r2, #31", "bmi 1f", "nop", "1: bx lr"], "bmi 1f", None),
    "only all zeros": ([*LOAD, "cbz r2, 1f", "nop", "1: bx lr"], "cbz r2, 1f", None),
    "only all ones": ([*LOAD, "adds r2, #1", "beq 1f", "nop", "1: bx lr"], "beq 1f", None),
    "a division": ([*LOAD, "movs r3, #7", "udiv r0, r2, r3", "nop", "bx lr"], "udiv r0, r2, r3", "divide"),
    "a conditional load": (
        [*LOAD, "cmp r2, #0", "it mi", "ldrdmi r2, r3, [r0]", "bx lr"],
        "ldrdmi r2, r3, [r0]",
        "multiple",
    ),
    "the alignment of an address": (
        [*LOAD, "and r2, #1", "nop", "ldr r2, [r0, r2]", "bx lr"],
        "ldr r2, [r0, r2]",
        "unaligned",
    ),
    "a jump table with paths of equal length": (
        [*LOAD, "and r2, #1", "tbb [pc, r2]", ".byte 1, 3", "nop", "bx lr", "nop", "bx lr"],
        "tbb [pc, r2]",
        None,
    ),
    "the first in time, not in memory": (
        [*LOAD, "b 2f", "1: cbz r3, 3f", "nop", "3: bx lr", "2: cbz r2, 4f", "nop", "4: b 1b"],
        "2: cbz r2, 4f",
        None,
    ),
    "late in a long run": (
        ["ldr r3, =50000", "1: subs r3, #1", "bne 1b", *LOAD, "cbz r2, 2f", "nop", "2: bx lr"],
        "cbz r2, 2f",
        None,
    ),
}


@pytest.mark.parametrize(("lines", "leak", "cause"), LEAKS.values(), ids=LEAKS)
def test_a_leak_fails_at_its_instruction(tmp_path, lines, leak, cause):
    project, status, verdict = outcome(tmp_path, lines)
    [place] = verdict["places"]
    assert (status, place["source"], place["cause"]) == (1, project.source(leak), cause)
    assert verdict["problems"][0].startswith("not constant time")


@pytest.mark.parametrize(("limit", "words"), [(300, "the first instruction"), (20, "an earlier instruction's may too")])
def test_the_end_of_a_loop_is_traced_or_else_found_by_its_counts(tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(constant_time, "_SEARCHES", ((10, 1), (limit, 1)))
    project, _, verdict = outcome(tmp_path, ["ldrb r3, [r1]", "adds r3, #30", "1: subs r3, #1", "bne 1b", "bx lr"])
    [place] = verdict["places"]
    assert place["source"] == project.source("bne 1b") and words in place["explanation"]


def test_a_comparison_meets_equal_operands(tmp_path):
    lines = ["ldr r2, [r0]", "ldr r3, [r1]", "cmp r2, r3", "bne 1f", "nop", "1: bx lr"]
    _, status, verdict = outcome(tmp_path, lines, SECRET.replace("zeros:8", "random:32"))
    assert status == 1 and "argument 1 equal to argument 0" in verdict["problems"][0]


@pytest.mark.parametrize(
    ("argument", "settings", "expected"),
    [
        ("1", "[1]", 1),
        ("1", "{ secrets = [1], values.1 = [0, 1] }", 0),
        ("1", "{ secrets = [1], values.1 = [0, 1, 99] }", 1),
        ("same:0", "[1]", 2),
    ],
)
def test_a_secret_passed_by_value_takes_any_value_or_the_listed_ones(tmp_path, argument, settings, expected):
    config = BENCHMARK.replace("random:32", argument) + f"constant_time = {settings}"
    assert outcome(tmp_path, ["cmp r1, #1", "bhi 1f", "nop", "1: bx lr"], config)[1] == expected


@pytest.mark.parametrize(("bounds", "expected"), [("5..9", 0), ("0..30000", 1), ("5..5", 2)])
def test_secrets_keep_to_their_range_and_reach_its_ends(tmp_path, bounds, expected):
    lines = ["ldrsh r2, [r1]", "cmp r2, #0", "ble 1f", "nop", "1: bx lr"]
    assert outcome(tmp_path, lines, SECRET.replace("random:32", f"random:4:i16:{bounds}"))[1] == expected


def test_a_fault_names_the_secret_that_caused_it(tmp_path):
    _, status, verdict = outcome(tmp_path, [*LOAD, "cbnz r2, 1f", "udf #0", "1: bx lr"])
    assert status == 3 and "all zeros" in verdict["problems"][0]
