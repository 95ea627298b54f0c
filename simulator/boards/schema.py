"""A board: its core, clock and memory map, as its TOML file gives them."""

from typing import Literal

from msgspec import Struct


class Region(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, cache_hash=True):
    name: str
    start: int
    size_bytes: int
    kind: Literal["flash", "ram", "device"]
    executable: bool = True
    alias_of: str | None = None
    """Another region whose bytes appear here too."""

    @property
    def end(self) -> int:
        return self.start + self.size_bytes


class Board(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    description: str = ""
    core: str
    clock_hz: int
    max_clock_hz: int | None = None
    regions: tuple[Region, ...]
    """Every address that does not fault, devices and the core's private bus included. None overlap."""
    code_region: str
    """Where sources are linked, and where the vector table is at reset."""
    main_region: str
    """The main RAM: data, stack and arguments go here unless placed elsewhere."""
    elastic: bool = False
    """Zero-wait memory appears wherever the program needs it."""
    peripherals: str | None = None
    """The name of a file in data/peripherals."""
    fixed_registers: dict[int, int] = {}
    """Addresses of device registers that always read as the given value."""

    def region(self, name: str) -> Region:
        return next(region for region in self.regions if region.name == name)

    def region_at(self, address: int) -> Region | None:
        return next((region for region in self.regions if region.start <= address < region.end), None)
