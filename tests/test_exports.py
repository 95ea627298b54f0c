import csv
import json
import re
import shutil
import subprocess
from collections import Counter
from html import unescape

import pytest
from awkward_program import NAMES, SHOWN, invoke, write_program
from markdown_it import MarkdownIt

from simulator.render.page_markdown import escape


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return write_program(tmp_path_factory.mktemp("exports"))


@pytest.fixture(scope="module")
def result(program):
    return json.loads(export(program, "json"))


def export(program, name, command="run", call="entry"):
    return invoke(command, program, "--call", call, "--format", name).stdout


def needs(tool):
    return pytest.mark.skipif(shutil.which(tool) is None, reason=f"{tool} is not installed")


@pytest.mark.parametrize(
    ("file", "opening"),
    [
        ("a.MD", "# entry on"),
        ("a.tex", "% A section"),
        ("a.html", "<!DOCTYPE html>"),
        ("callgrind.out.1", "# callgrind"),
        ("a.callgrind", "# callgrind"),
        ("a.speedscope.json", '{"$schema"'),
        ("a.json", '{\n  "schema"'),
        ("a.txt", "entry on"),
    ],
)
def test_the_name_of_the_file_chooses_the_format_and_runs_agree(program, tmp_path, file, opening):
    texts = []
    for _ in range(2):
        invoke("run", program, "--call", "entry", "-o", tmp_path / file)
        texts.append((tmp_path / file).read_text())
    assert texts[0].startswith(opening)
    assert texts[0] == texts[1]


@pytest.mark.parametrize(("command", "column"), [("run", "name"), ("annotate", "function")])
def test_csv_keeps_names_as_text(program, command, column):
    rows = list(csv.DictReader(export(program, "csv", command).splitlines()))
    assert {row[column] for row in rows} >= {f"'{name}" if name == "=1+1" else name for name in SHOWN}
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())


@pytest.mark.parametrize(("command", "tag"), [("run", "td"), ("annotate", "h2")])
def test_markdown_keeps_names_as_text(program, command, tag):
    html = MarkdownIt().enable(["table", "strikethrough"]).render(export(program, "markdown", command))
    assert {unescape(text) for text in re.findall(rf"<{tag}>([^<]*)</{tag}>", html)} >= set(SHOWN)
    assert set(re.findall(r"<(\w+)", html)) == {"h1", "h2", "p", "code", "table", "thead", "tbody", "tr", "th", "td"}


@pytest.mark.parametrize("name", NAMES)
def test_a_name_in_the_title_stays_text(program, name):
    title = MarkdownIt().render(export(program, "markdown", call=name).splitlines()[0])
    assert unescape(re.fullmatch("<h1>([^<]*)</h1>\n", title)[1]).startswith(f"{name} on ")


def test_markdown_escapes_what_github_adds_and_leaves_plain_names_alone():
    assert escape("@me #1 :smile: $x$ http://a\nb") == r"\@me \#1 \:smile: \$x\$ http\://a\\nb"
    assert escape("a::b::fp_mul(int) f.c:12") == "a::b::fp_mul(int) f.c:12"


@needs("pdflatex")
@needs("pdftotext")
def test_latex_compiles_and_keeps_names_as_text(program, tmp_path):
    sections = export(program, "latex", call=NAMES[-1]) + export(program, "latex", "annotate")
    packages = re.search(r"needs (.*)\.", sections)[1]
    (tmp_path / "a.tex").write_text(rf"\documentclass{{article}}{packages}\begin{{document}}{sections}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "-no-shell-escape", "a.tex"], cwd=tmp_path, check=True)
    text = subprocess.run(["pdftotext", "a.pdf", "-"], cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert all(name in text for name in ("<script>", "=1+1", "b%", "[bold]*x*|", "$z$&amp;#", "Fir<8>::step(float)"))


@needs("callgrind_annotate")
@pytest.mark.parametrize(("inclusive", "field"), [("no", "cycles_self"), ("yes", "cycles_inclusive")])
def test_callgrind_annotate_agrees_with_the_profile(program, result, monkeypatch, inclusive, field):
    monkeypatch.chdir(program.parent)
    invoke("run", program, "--call", "entry", "-o", "callgrind.out")
    command = ["callgrind_annotate", "--show=Cycles", "--threshold=100", "--show-percs=no", f"--inclusive={inclusive}"]
    done = subprocess.run([*command, "callgrind.out"], check=True, capture_output=True, text=True)
    functions = re.findall(r"^ *([\d,]+)  a_b%\.s:(.*)$", done.stdout, re.MULTILINE)
    assert sorted(int(cycles) for cycles, _ in functions) == sorted(each[field] for each in result["functions"])
    assert {name.partition(" [_Z")[0] for _, name in functions} >= set(SHOWN)
    assert re.search(r"180 +ldr r2, \[r1\] @", done.stdout)
    assert not done.stderr


def test_speedscope_samples_give_own_and_inclusive_cycles(program, result):
    document = json.loads(export(program, "speedscope"))
    names, [profile] = [frame["name"] for frame in document["shared"]["frames"]], document["profiles"]
    own, inclusive = Counter(), Counter()
    for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
        own[stack[-1]] += weight
        inclusive.update(dict.fromkeys(stack, weight))
    expected = [(each["cycles_self"], each["cycles_inclusive"]) for each in result["functions"]]
    assert [(own[frame], inclusive[frame]) for frame in range(len(names))] == expected
    assert profile["endValue"] == result["cycles"]
    assert len(set(names)) == len(names)
    assert {name.partition(" [_Z")[0] for name in names} >= set(SHOWN)


def test_sike_exports_each_operation():
    document = json.loads(invoke("sike", "--format", "speedscope").stdout)
    titles = [profile["name"].partition(":")[0] for profile in document["profiles"]]
    assert titles == ["Key generation", "Encapsulation", "Decapsulation"]
    assert all(sum(profile["weights"]) == profile["endValue"] > 0 for profile in document["profiles"])
