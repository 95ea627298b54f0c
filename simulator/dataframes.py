"""The tables of a result, for pandas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, get_args

from msgspec.structs import asdict

from simulator.analysis.memory_accesses import Accesses, memory_accesses
from simulator.detail import InstructionProfile
from simulator.errors import InputError
from simulator.result import FunctionProfile, Result
from simulator.suggest import suggest

if TYPE_CHECKING:
    from pandas import DataFrame

Table = Literal["functions", "listing", "accesses_by_function", "accesses_by_kind", "accesses_by_region"]


def to_dataframe(result: Result, table: Table = "functions") -> "DataFrame":
    """A column for each field of the JSON, but `stall_CAUSE` ones for `stalls`. All but "functions" need detail."""
    from pandas import DataFrame

    if table not in get_args(Table):
        raise InputError(f"unknown table {table!r}; {suggest(table, get_args(Table))}")
    if table == "functions":
        return _with_stalls(result.functions, FunctionProfile.__struct_fields__, result)
    if result.detail is None:
        raise InputError(f"the table {table} needs each instruction; make the Machine with detail=True")
    if table == "listing":
        listing = _with_stalls(result.detail.listing, InstructionProfile.__struct_fields__, result)
        return listing.astype({"target": "Int64"})  # not floats, although most instructions have none
    rows = memory_accesses(result.detail.listing)[table.removeprefix("accesses_by_")]
    return DataFrame([asdict(row) for row in rows], columns=list(Accesses.__struct_fields__))


def _with_stalls(
    rows: Sequence[FunctionProfile | InstructionProfile], fields: Sequence[str], result: Result
) -> "DataFrame":
    from pandas import DataFrame

    columns = {field: [getattr(row, field) for row in rows] for field in fields if field != "stalls"}
    return DataFrame(
        columns | {f"stall_{cause}": [row.stalls.get(cause, 0) for row in rows] for cause in result.stalls}
    )
