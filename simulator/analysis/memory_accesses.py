"""Loads and stores by function, by kind of instruction and by memory region."""

from collections.abc import Iterable

from msgspec import Struct

from simulator.detail import InstructionProfile


class Accesses(Struct, kw_only=True):
    """Its fields are JSON that scripts read, and mean what they do in a result."""

    name: str
    loads: int = 0
    stores: int = 0
    load_instructions: int = 0
    store_instructions: int = 0


def memory_accesses(listing: Iterable[InstructionProfile]) -> dict[str, list[Accesses]]:
    """Three tables with the same totals, each with its busiest row first."""
    tables: dict[str, dict[str, Accesses]] = {"function": {}, "kind": {}, "region": {}}
    for line in listing:
        for region, times in line.regions.items():
            for table, name in zip(tables.values(), (line.function, line.kind, region), strict=True):
                row = table.get(name) or table.setdefault(name, Accesses(name=name))
                row.loads += line.loads * times // line.executed
                row.stores += line.stores * times // line.executed
                row.load_instructions += times * bool(line.loads)
                row.store_instructions += times * bool(line.stores)
    return {
        by: sorted(table.values(), key=lambda row: (-row.loads - row.stores, row.name)) for by, table in tables.items()
    }
