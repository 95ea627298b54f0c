"""Pages as CSV: a line for each cell of each table."""

from collections.abc import Iterator
from decimal import Decimal

from simulator.render.formats import Row, to_csv
from simulator.render.page import Page, Table

_FIGURES = ("published", "ours", "difference", "difference_percent")


def page_to_csv(page: Page) -> str:
    tables = [block for block in page.blocks if isinstance(block, Table)]
    labels = list(dict.fromkeys(label for table in tables for label in table.labels))
    header = ["table", *map(str.lower, labels), "column", *_FIGURES, "text", "published_by", "ours_by", "compiler"]
    return to_csv([header, *(line for table in tables for line in _lines(table, labels, page.compiler))])


def _lines(table: Table, labels: list[str], compiler: str) -> Iterator[Row]:
    theirs, ours = (table.source, "count") if table.counted else (f"measurement: {table.source}", "prediction")
    for row in table.rows:
        given = dict(zip(table.labels, row.labels, strict=True))
        for column, cell in zip(table.columns, row.cells, strict=True):
            place = [table.title, *map(given.get, labels), column]
            if isinstance(cell, str):
                yield [*place, *[None] * len(_FIGURES), cell, None, None, None]
            elif cell != (None, None):
                figures = (cell.published, cell.ours, cell.difference, cell.percent)
                yield [
                    *place,
                    *(float(figure) if isinstance(figure, Decimal) else figure for figure in figures),
                    None,
                    None if cell.published is None else theirs,
                    *((None, None) if cell.ours is None else (ours, compiler)),
                ]
