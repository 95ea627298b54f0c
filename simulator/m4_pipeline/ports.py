"""The memory map, as the core's buses see it."""

from typing import NamedTuple

from simulator.boards.schema import Board, Region
from simulator.m4_pipeline.flash import DataRead

INSTRUCTION_BUS, DATA_BUS, SYSTEM_BUS, PRIVATE_BUS = range(4)
BIT_BAND_WRITE_CYCLES = 3
"""Extra cycles of a write to a bit-band alias, which reads its word first."""

SYSTEM_SPACE = 0x2000_0000
_PRIVATE_SPACE = range(0xE000_0000, 0xE010_0000)
_BIT_BANDS = {0x2200_0000: 0x2000_0000, 0x4200_0000: 0x4000_0000}
"""Each alias with the start of what it stands for."""


class Port(NamedTuple):
    bus: int
    bank: int
    """Transfers overlap only within one."""
    is_flash: bool = False
    wait_states: int = 0
    select_cycles: int = 0
    turnaround_cycles: int = 0
    is_bit_band: bool = False


NOWHERE = Port(INSTRUCTION_BUS, -1)
"""The fetch unit runs ahead, also past the end of memory."""


class Transfer(NamedTuple):
    port: Port
    is_write: bool
    parts: int = 1
    """The bus splits an unaligned transfer, and holds the core until the last part is done."""
    reads: tuple[DataRead, ...] = ()
    """One for each part, from flash with wait states."""

    @property
    def is_reworked(self) -> bool:
        """The core's bus matrix turns it into several."""
        return self.parts > 1 or self.port.is_bit_band


def data_port(board: Board, region: Region) -> Port:
    start = region.start
    if start in _BIT_BANDS and region.kind == "device" and (target := board.region_at(_BIT_BANDS[start])):
        return data_port(board, target)._replace(is_bit_band=True)
    bus = DATA_BUS if start < SYSTEM_SPACE else PRIVATE_BUS if start in _PRIVATE_SPACE else SYSTEM_BUS
    return Port(bus, start, region.kind == "flash", region.wait_states, region.select_cycles, region.turnaround_cycles)


def fetch_port(board: Board, address: int) -> Port:
    region = board.region_at(address)
    if region is None or region.kind == "device":
        return NOWHERE
    port = data_port(board, region)
    return port._replace(bus=INSTRUCTION_BUS) if port.bus == DATA_BUS else port
