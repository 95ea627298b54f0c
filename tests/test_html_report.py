import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest
from awkward_program import NAMES, SHOWN, invoke, write_program

CHROMIUM = shutil.which("chromium")
WIDTHS = (1280, 360)
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--allow-file-access-from-files",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return write_program(tmp_path_factory.mktemp("html"))


@pytest.fixture(scope="module")
def views(program):
    if CHROMIUM is None:
        pytest.skip("chromium is not installed")
    folder = program.parent
    invoke("run", program, "--call", "entry", "-o", folder / "report.html")
    driver = Path(__file__).with_name("html_report_driver.js").as_uri()
    frames = "".join(f'<iframe src="report.html" width="{width}" height="700"></iframe>' for width in WIDTHS)
    (folder / "driver.html").write_text(f'<!DOCTYPE html><script src="{driver}"></script><body>{frames}')
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--enable-logging=stderr", "--dump-dom"]
    done = subprocess.run([*command, (folder / "driver.html").as_uri()], capture_output=True, text=True, timeout=120)
    assert "CONSOLE" not in done.stderr
    return json.loads(unescape(re.search("<body>(.*)</body>", done.stdout)[1]))


@pytest.fixture(params=range(len(WIDTHS)), ids=WIDTHS)
def seen(views, request):
    return views[request.param]


def test_names_stay_text_and_nothing_is_fetched(seen):
    assert set(seen["names"]) == {*SHOWN, "entry", "middle"}
    assert (seen["foreign"], seen["scripts"], seen["fetched"]) == (0, 2, 0)


def test_the_page_fits_the_window(seen):
    assert seen["overflow"] == 0
    assert seen["regions"] == ["ram", "(total)"]


def test_functions_sort_both_ways(seen):
    assert seen["rising"] == sorted(seen["rising"]) == seen["falling"][::-1] != seen["falling"]


def test_the_flame_graph_is_to_scale_and_zooms(program, seen):
    result = json.loads(invoke("run", program, "--call", "entry", "--format", "json").stdout)
    assert seen["middle"] == pytest.approx(result["functions"][0]["cycles_inclusive"] / result["cycles"], abs=0.01)
    assert seen["zoomed"] == [1, 4]


def test_links_lead_to_the_stall_and_its_culprit(seen):
    assert seen["listing"] == ["ldr r1, [sp, #-0x4]", "bx lr"]
    assert seen["stalled"][1:4] == ["60", "180", "ldr r2, [r1]"]
    assert seen["stalled"][5].endswith("@ <b>stalls</b>")
    assert seen["culprit"] == "mov r1, sp"


def test_the_diagram_has_a_column_for_each_cycle_of_the_hottest_loop(seen):
    assert seen["diagram"][:2] == [[[0, ""]], [[1, "a"], [2, ""], [3, "l"]]]
    columns = [column for row in seen["diagram"] for column, _ in row]
    assert columns == list(range(len(columns)))


def test_the_file_holds_no_address_and_no_name_as_markup(program):
    text = invoke("run", program, "--call", NAMES[3], "--format", "html").stdout
    assert "://" not in text
    assert "<img" not in text
    assert text.count("</script>") == 2
