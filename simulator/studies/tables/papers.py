"""Published figures, from data/papers."""

import tomllib
from decimal import Decimal
from functools import cache
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from simulator.boards.shipped import shipped_files
from simulator.files import read_text
from simulator.render.page import Number

ROUND2, EARLIER, RECORDS, PQM4 = "sike-round2", "embedded-processors", "compressed-sike", "pqm4"
AUTHORS = "authors"
"""The label of a paper's own work, whose method we generate."""
_MISSING = "-"


class PublishedRow(NamedTuple):
    labels: dict[str, str]
    figures: dict[str, Number]


class PublishedTable(NamedTuple):
    source: str
    rows: list[PublishedRow]

    def where(self, **labels: str) -> "PublishedTable":
        """The rows with these labels. A label that the table lacks, such as a clock it does not state, keeps all."""
        rows = [row for row in self.rows if all(row.labels.get(name, value) == value for name, value in labels.items())]
        return self._replace(rows=rows)


class _Table(Struct, forbid_unknown_fields=True):
    labels: list[str]
    rows: list[list[Any]]
    figures: list[str] = []


class _Paper(Struct, forbid_unknown_fields=True):
    schema: Literal[1]
    authors: str
    title: str
    venue: str
    short: str
    tables: dict[str, _Table]


@cache
def _load(paper: str) -> _Paper:
    return msgspec.convert(tomllib.loads(read_text(shipped_files("papers")[paper]), parse_float=Decimal), _Paper)


def citation(paper: str) -> str:
    found = _load(paper)
    return f"{found.authors}, “{found.title}” ({found.venue})"


def published(paper: str, number: int | str) -> PublishedTable:
    """A table by its number, or by the name of its file."""
    table = _load(paper).tables[str(number)]
    count = len(table.labels)
    rows = [
        PublishedRow(
            dict(zip(table.labels, row[:count], strict=True)),
            {name: figure for name, figure in zip(table.figures, row[count:], strict=True) if figure != _MISSING},
        )
        for row in table.rows
    ]
    return PublishedTable(f"{_load(paper).short}, {'table ' * isinstance(number, int)}{number}", rows)
