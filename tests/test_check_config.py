import re
from pathlib import Path

import pytest
from gates import BENCHMARK

from simulator.commands import run
from simulator.errors import InputError
from simulator.gate.config import read_config
from simulator.job import Job


@pytest.fixture
def read(tmp_path):
    def benchmarks(text, **how):
        (tmp_path / "boardless.toml").write_text(text, **how)
        return read_config(tmp_path).benchmarks

    return benchmarks


def test_a_benchmark_is_a_job(read, tmp_path):
    [benchmark] = read(BENCHMARK)
    assert (benchmark.name, benchmark.folder) == ("sum", tmp_path)
    assert benchmark.job == Job(files=["f.s"], board="stm32f407", call="f", args=["zeros:8", "random:32"])


def test_every_flag_of_run_is_a_key(read):
    options = [option for option in run.command.params if option.param_type_name == "option"]
    assert len(options) > 20
    for option in options:
        key = max(option.opts, key=len).removeprefix("--")
        value = "true" if option.is_flag else {"returns": '"i8"', "place": '"args=ccm"'}.get(key, "3")
        plain = '[[benchmark]]\nname = "n"\nfiles = "f.s"\n'
        assert read(f"{plain}{key} = {value}") == read(f"{plain}{key.replace('-', '_')} = {value}") != read(plain)


def test_a_file_reads_the_same_as_people_save_and_type_it(read):
    clean = read(
        BENCHMARK + 'max_cycles = 5000000\nplace = { stack = "ccm" }\ncflags = "-O3 -g"\nlimits.cycles = "+2%"'
    )
    typed = """
        # My benchmarks

        [Defaults]
        Board = 'stm32f407'
        Limits = { Cycles = "2 %" }

        [[Benchmarks]]
        NAME = " sum "
        file = "f.s"
        call = "f"
        arg = [
            "zeros:8",
            "random:32",
        ]
        max-cycles = 5e6
        place = "Stack = ccm"
        cflags = ["-O3", "-g"]"""
    assert read(typed, encoding="utf-8-sig", newline="\r\n") == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BENCHMARK + "warmpu = 1", "benchmark 'sum': unknown key 'warmpu'; did you mean warmup?"),
        (BENCHMARK + "limits.cylces = 1", "limits: unknown key 'cylces'; did you mean cycles?"),
        (BENCHMARK + "limits.stalls.laod = 1", "did you mean load?"),
        (BENCHMARK + "limits.functions.f.stack_bytes = 1", "functions.f: unknown key 'stack_bytes'"),
        (BENCHMARK + "cycles = 100", "put it under limits"),
        (BENCHMARK + "limits.cycles = +5", "in quotes"),
        (BENCHMARK + 'limits.cycles = "1,200"', "not a limit"),
        (BENCHMARK + 'limits.cycles = "1.000"', "not a limit"),
        (BENCHMARK + "limits.cycles = 0.02", "not a limit"),
        (BENCHMARK + "limits.cycles = nan", "not a limit"),
        (BENCHMARK + "runs = 0", "runs: expected a whole number from 1 up"),
        (BENCHMARK + 'reference = "yes"', "true or false"),
        (BENCHMARK + 'Call = "g"', "call is given twice"),
        (BENCHMARK + "constant_time = true", "list the secret arguments"),
        (BENCHMARK + "constant_time = [2]", "there is no argument 2"),
        (BENCHMARK + "constant_time = { secrets = [1], values.0 = [1, 2] }", "one of the secrets"),
        (BENCHMARK + BENCHMARK.replace("sum", "SUM"), "an earlier benchmark has this name"),
        (BENCHMARK.replace("[[benchmark]]", "[benchmark]"), "double brackets"),
        (BENCHMARK.replace("benchmark", "benchmrak"), "did you mean benchmark?"),
        (BENCHMARK.replace("[[benchmark]]", ""), "belongs under [[benchmark]]"),
        (BENCHMARK.replace('files = ["f.s"]', ""), "files is missing"),
        ("My benchmarks\n" + BENCHMARK, "(at line 1, column 4): 'My benchmarks'"),
        (BENCHMARK.replace("call =", "call\xa0="), r"'call\xa0="),
        ("schema = 2\n" + BENCHMARK, "reads schema 1"),
        ("", "no benchmarks"),
    ],
)
def test_a_mistake_is_named(read, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(text)


def test_the_manuals_files_and_our_own_are_valid(read):
    root = Path(__file__).parent.parent
    examples = re.findall(r"```toml\n(.*?)```", (root / "docs/ci.md").read_text(), re.DOTALL)
    assert all(read(text if "[[benchmark]]" in text else BENCHMARK + text) for text in examples if "schema" not in text)
    assert examples and read_config(root).baseline.exists()
