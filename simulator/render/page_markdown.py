"""Pages as Markdown."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from simulator.render.page import Page, Picture, Plain, Sheet, Table
from simulator.render.text import one_line

_MARKUP = r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:(?!:))(?<!::)"
"""GitHub's too: mathematics, mentions, links and emoji. An underscore inside a word marks nothing."""


def to_markdown(page: Page, contents: Mapping[str, str] | None = None) -> str:
    """`contents` gives the titles of other pages by name, to be listed after the first paragraph."""
    blocks = [_block(block) for block in (*page.blocks, page.colophon)]
    if contents:
        lines = [
            f"| [{name}]({name}.md) | {title} | [CSV]({name}.csv), [LaTeX]({name}.tex) |"
            for name, title in contents.items()
        ]
        blocks.insert(1, "\n".join(["| Report | Subject | Also as |", "|---|---|---|", *lines]))
    return "\n\n".join([f"# {escape(page.title) if isinstance(page.title, Plain) else page.title}", *blocks]) + "\n"


def escape(text: str) -> str:
    """Plain text, for one line or one cell."""
    return re.sub(_MARKUP, r"\\\g<0>", one_line(text))


def _block(block: str | Table | Sheet | Picture) -> str:
    if isinstance(block, Plain):
        return escape(block)
    if isinstance(block, Sheet):
        rows = [list(map(escape, row)) for row in block.spell()]
        return f"## {escape(block.title)}\n\n{_grid(block.columns, block.numeric, rows)}"
    if isinstance(block, str):
        return textwrap.fill(block, 120, break_long_words=False, break_on_hyphens=False)
    if isinstance(block, Picture):
        return f"![{block.chart.title}]({block.file})\n\n{_block(block.caption)}"
    grid = _grid([*block.labels, *block.columns], block.numeric, block.spell())
    return "\n\n".join(filter(None, [f"## {block.title}", _block(block.legend), grid]))


def _grid(header: Sequence[str], numeric: Sequence[bool], rows: Sequence[Sequence[str]]) -> str:
    rule = ["--:" if each else "---" for each in numeric]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
