"""A profile as one HTML file. Its script builds the page from JSON, and puts users' text only into text nodes."""

import hashlib
import html
from base64 import b64encode
from pathlib import Path

import msgspec

from simulator.files import read_text
from simulator.render.report import Report, heading
from simulator.render.text import one_line
from simulator.render.web.data import report_data

_SCRIPTS = ("elements.js", "flame.js", "pipeline.js", "listing.js", "page.js")


def to_html(report: Report) -> str:
    folder = Path(__file__).parent
    style, script = read_text(folder / "style.css"), "\n".join(read_text(folder / name) for name in _SCRIPTS)
    title = html.escape(one_line(heading(report.title, next(iter(report.results.values())))))
    data = msgspec.json.encode(report_data(report)).decode().replace("<", "\\u003c")
    # The browser then fetches nothing and runs nothing else, whatever the data holds.
    policy = f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{title}</h1></header>
<main><p>This report needs JavaScript. If a CI server shows it without, download it and open it.</p></main>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</body>
</html>
"""


def _digest(text: str) -> str:
    return f"sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
