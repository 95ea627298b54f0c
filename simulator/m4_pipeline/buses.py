"""The core's buses, and the memories behind them.

A transfer has an address phase, which lasts until the bus accepts it, and then a data phase. The next address phase
overlaps that data phase. An address stays on the bus until it is accepted, even if nobody wants its data any more.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from simulator.boards.schema import Board, Region
from simulator.m4_pipeline import causes
from simulator.m4_pipeline.flash import DataRead, FlashController
from simulator.timing import Facts

INSTRUCTION_BUS, DATA_BUS, SYSTEM_BUS, PRIVATE_BUS = range(4)
_SYSTEM_SPACE = 0x2000_0000
_PRIVATE_SPACE = range(0xE000_0000, 0xE010_0000)
_BIT_BANDS = {0x2200_0000: 0x2000_0000, 0x4200_0000: 0x4000_0000}
"""Each alias with the start of what it stands for."""
BIT_BAND_WRITE_CYCLES = 3
"""Extra cycles of a write to an alias, which reads its word first."""

_NEVER = 1 << 30
_FETCH, _DATA = 1, 2


class Port(NamedTuple):
    """A region, as a bus sees it."""

    bus: int
    bank: int
    is_flash: bool = False
    wait_states: int = 0
    select_cycles: int = 0
    is_bit_band: bool = False


_NOWHERE = Port(INSTRUCTION_BUS, -1)


class Transfer(NamedTuple):
    port: Port
    is_write: bool
    flash: DataRead | None = None


class Buses:
    def __init__(self, board: Board) -> None:
        self._board = board
        self.flash = FlashController(board.flash)
        self.data_port = cache(self._data_port)
        self.fetch_port = cache(self._fetch_port)
        """By kilobyte, since no region is finer."""
        self.fetch_ends = self.data_ends = -1
        """The last cycles of the latest data phases."""
        self._fetching = _NOWHERE
        self.fetch_wait: str | None = None
        """Why the latest fetch takes more than a cycle, if it does."""
        self.transfer: Transfer | None = None
        """The latest to be accepted."""
        self._granted = 0
        """Whose address waits on the code bus, where fetch and data share it."""

    def configure(self, settings: Mapping[str, int]) -> None:
        self.flash.configure(settings)

    def save(self, now: int) -> tuple[Any, ...]:
        fetch = (self.fetch_ends - now, self._fetching, self.fetch_wait) if self.fetch_ends >= now else None
        transfer = self.transfer
        data = (self.data_ends - now, transfer._replace(flash=None)) if transfer and self.data_ends >= now else None
        return fetch, data, self._granted, self.flash.save(now)

    def restore(self, state: tuple[Any, ...] = (None, None, 0, None)) -> None:
        """Times count from cycle 0 again. By default nothing is under way."""
        fetch, data, self._granted, flash = state
        self.fetch_ends, self._fetching, self.fetch_wait = fetch or (-1, _NOWHERE, None)
        if self.fetch_ends > _NEVER // 2:
            self.fetch_ends = _NEVER
        self.data_ends, self.transfer = data or (-1, None)
        self.flash.restore(flash)

    def earliest(self, transfer: Transfer, now: int) -> int:
        """When the data side lets `transfer` go, whatever the fetch unit does."""
        last = self.transfer
        if last is None or self.data_ends < now:
            return now
        must_drain = (
            last.port.bank != transfer.port.bank
            or (last.is_write and not transfer.is_write)
            or (transfer.is_write and transfer.port.is_bit_band)
        )
        return self.data_ends + must_drain

    def clock(self, now: int, fetch: int | None, transfer: Transfer | None, facts: Facts) -> tuple[bool, bool]:
        """One cycle, in which the core offers these addresses. Tells whether each is accepted."""
        fetch_goes = fetch is not None and self.fetch_ends <= now
        data_goes = False
        port = _NOWHERE if fetch is None else self.fetch_port(fetch >> 10)
        if fetch_goes and self.fetch_ends == now and port.bus != self._fetching.bus:
            fetch_goes = False
        if transfer:
            data_goes = self.earliest(transfer, now) <= now

        if self.fetch_ends == _NEVER:
            data_goes &= not self._release_registered_fetch(now, transfer, facts)
        elif (
            self._fetching.bus == SYSTEM_BUS and self.fetch_ends > now and transfer and transfer.port.bus == SYSTEM_BUS
        ):
            data_goes = False
        if self._board.flash.shared_line_buffer:
            fetch_goes, data_goes = self._arbitrate_code_bus(now, port, transfer, fetch_goes, data_goes)

        if data_goes:
            assert transfer
            self._begin_transfer(transfer, now, facts)
        if fetch_goes:
            assert fetch is not None
            self._begin_fetch(fetch, port, now, facts)
        return fetch_goes, data_goes

    def _arbitrate_code_bus(
        self, now: int, port: Port, transfer: Transfer | None, fetch_goes: bool, data_goes: bool
    ) -> tuple[bool, bool]:
        """Data goes first, unless the address of a fetch is on the bus already."""
        data_holds = self.data_ends >= now and self.transfer is not None and self.transfer.port.bus == DATA_BUS
        fetch_wants = port.bus == INSTRUCTION_BUS and port is not _NOWHERE
        data_wants = transfer is not None and transfer.port.bus == DATA_BUS and (data_holds or self.data_ends < now)
        if not self._granted:
            self._granted = _DATA if data_wants else _FETCH if fetch_wants else 0
        is_busy = (data_holds and self.data_ends > now) or (
            self.fetch_ends > now and self._fetching.bus == INSTRUCTION_BUS
        )
        if fetch_wants:
            fetch_goes = fetch_goes and self._granted == _FETCH and not is_busy
        if data_wants:
            data_goes = data_goes and self._granted == _DATA and not is_busy
        if (fetch_wants and fetch_goes) or (data_wants and data_goes):
            self._granted = 0
        return fetch_goes, data_goes

    def _release_registered_fetch(self, now: int, transfer: Transfer | None, facts: Facts) -> bool:
        """Put the fetch in the system bus's register on the bus. Tells whether it keeps `transfer` off it."""
        last = self.transfer
        if last and last.port.bus == SYSTEM_BUS and self.data_ends >= now:
            if self.data_ends == now and last.is_write:
                self.data_ends += 1
                self.transfer = last._replace(is_write=False)
            if self.data_ends > now:
                return transfer is not None and transfer.port.bus == SYSTEM_BUS
        self.fetch_ends = now + 1 + self._fetching.wait_states + self._fetching.select_cycles
        return transfer is not None and transfer.port.bus == SYSTEM_BUS

    def _begin_fetch(self, address: int, port: Port, now: int, facts: Facts) -> None:
        if port.bus == SYSTEM_BUS:
            self.fetch_ends, self.fetch_wait = _NEVER, causes.RAM_FETCH
        elif port.is_flash and self.flash.wait_states:
            self.fetch_ends = self.flash.fetch(address, now, facts)
            self.fetch_wait = causes.FLASH_FETCH if self.fetch_ends > now + 1 else None
        else:
            selects = self.fetch_ends < now or port != self._fetching
            self.fetch_ends = now + 1 + port.wait_states + selects * port.select_cycles
            self.fetch_wait = causes.RAM_FETCH if self.fetch_ends > now + 1 else None
        self._fetching = port

    def _begin_transfer(self, transfer: Transfer, now: int, facts: Facts) -> None:
        port = transfer.port
        if transfer.flash:
            ends = self.flash.read(transfer.flash, now, facts)
        else:
            ends = now + 1 + port.wait_states
            if self.data_ends < now:
                ends += port.select_cycles
            if port.is_bit_band and transfer.is_write:
                ends += BIT_BAND_WRITE_CYCLES
        self.data_ends, self.transfer = ends, transfer

    def _data_port(self, region: Region) -> Port:
        board, start = self._board, region.start
        if start in _BIT_BANDS and region.kind == "device" and (target := board.region_at(_BIT_BANDS[start])):
            return self._data_port(target)._replace(is_bit_band=True)
        bus = DATA_BUS if start < _SYSTEM_SPACE else PRIVATE_BUS if start in _PRIVATE_SPACE else SYSTEM_BUS
        is_flash = region.kind == "flash"
        return Port(bus, start, is_flash, region.wait_states, region.select_cycles)

    def _fetch_port(self, kilobyte: int) -> Port:
        region = self._board.region_at(kilobyte << 10)
        if region is None or region.kind == "device":
            return _NOWHERE
        port = self._data_port(region)
        return port._replace(bus=INSTRUCTION_BUS) if port.bus == DATA_BUS else port
