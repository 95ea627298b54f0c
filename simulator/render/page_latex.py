"""Pages as LaTeX: each a section to `\\input`, and the index a document that holds them all."""

import re
import textwrap
from collections.abc import Iterable

from simulator.render.page import Page, Picture, Table

_PACKAGES = r"\usepackage{booktabs,graphicx}"
_WRAPPED_CHARACTERS = 48
_SYMBOLS = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "→": r"$\to$", "²": "$^2$"}
    | {"⌈": r"$\lceil$", "⌉": r"$\rceil$", "⌊": r"$\lfloor$", "⌋": r"$\rfloor$"}
)


def to_latex(page: Page) -> str:
    return f"% A section to \\input. It needs {_PACKAGES}.\n{_section(page)}"


def latex_document(index: Page, names: Iterable[str]) -> str:
    preamble = [r"\documentclass{article}", r"\usepackage[a4paper,margin=2cm]{geometry}", _PACKAGES, r"\raggedbottom"]
    inputs = [rf"\clearpage\input{{{name}}}" for name in names]
    return "\n".join([*preamble, r"\begin{document}", _section(index), *inputs, r"\end{document}", ""])


def escape(text: str) -> str:
    text = re.sub(r"(?<=[ (])-(?=\d)", "$-$", text.translate(_SYMBOLS))
    return re.sub("`(.*?)`", lambda code: rf"\texttt{{{code[1].replace('--', '-{}-')}}}", text)


def _section(page: Page) -> str:
    return "\n\n".join([rf"\section*{{{escape(page.title)}}}", *map(_block, (*page.blocks, page.colophon))]) + "\n"


def _block(block: str | Table | Picture) -> str:
    if isinstance(block, str):
        return textwrap.fill(escape(block), 120, break_long_words=False, break_on_hyphens=False)
    if isinstance(block, Picture):
        lines = [rf"\includegraphics[width=\linewidth]{{{block.file}}}\par", _block(block.caption)]
    else:
        lines = [rf"\textbf{{{escape(block.title)}}}\par", _block(block.legend) + r"\par\smallskip", *_tabular(block)]
    # Tables do not float, since a page may have dozens, and its paragraphs speak of the next one.
    opening, closing = r"\medskip\noindent\begin{minipage}{\linewidth}\small", r"\end{minipage}\medskip"
    return "\n".join([opening, *lines, closing])


def _tabular(table: Table) -> list[str]:
    header, *rows = [[*table.labels, *table.columns], *table.spell()]
    alignment = "".join(
        "r" if numeric else "p{9cm}" if max(len(row[column]) for row in rows) > _WRAPPED_CHARACTERS else "l"
        for column, numeric in enumerate(table.numeric)
    )
    grouped = not all(row[0] for row in rows)
    return [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _row(header),
        r"\midrule",
        *(r"\addlinespace " * bool(grouped and number and row[0]) + _row(row) for number, row in enumerate(rows)),
        r"\bottomrule",
        r"\end{tabular}}",
    ]


def _row(cells: list[str]) -> str:
    return re.sub(r"\*\*(.*?)\*\*", r"\\textbf{\1}", " & ".join(map(escape, cells))) + r" \\"
