"""Pages as Markdown."""

import textwrap
from collections.abc import Mapping

from simulator.render.page import Page, Picture, Table


def to_markdown(page: Page, contents: Mapping[str, str] | None = None) -> str:
    """`contents` gives the titles of other pages by name, to be listed after the first paragraph."""
    blocks = [_block(block) for block in (*page.blocks, page.colophon)]
    if contents:
        lines = [
            f"| [{name}]({name}.md) | {title} | [CSV]({name}.csv), [LaTeX]({name}.tex) |"
            for name, title in contents.items()
        ]
        blocks.insert(1, "\n".join(["| Report | Subject | Also as |", "|---|---|---|", *lines]))
    return "\n\n".join([f"# {page.title}", *blocks]) + "\n"


def _block(block: str | Table | Picture) -> str:
    if isinstance(block, str):
        return textwrap.fill(block, 120, break_long_words=False, break_on_hyphens=False)
    if isinstance(block, Picture):
        return f"![{block.chart.title}]({block.file})\n\n{_block(block.caption)}"
    rule = ["--:" if numeric else "---" for numeric in block.numeric]
    rows = [[*block.labels, *block.columns], rule, *block.spell()]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n\n".join(filter(None, [f"## {block.title}", _block(block.legend), "\n".join(lines)]))
