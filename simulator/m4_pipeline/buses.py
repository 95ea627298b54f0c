"""The core's buses, and the memories behind them.

A transfer has an address phase, which lasts until the bus accepts it, and then a data phase. The next address phase
overlaps that data phase. An address stays on the bus until it is accepted, even if nobody wants its data any more.
"""

from functools import cache
from typing import Any

from simulator.boards.schema import Board
from simulator.m4_pipeline import causes
from simulator.m4_pipeline.flash import FlashController
from simulator.m4_pipeline.ports import (
    BIT_BAND_WRITE_CYCLES,
    DATA_BUS,
    INSTRUCTION_BUS,
    NOWHERE,
    PRIVATE_BUS,
    SYSTEM_BUS,
    Port,
    Transfer,
    fetch_port,
)
from simulator.timing import Facts

_IN_REGISTER = 1 << 30
"""As the end of a fetch: the system bus takes fetches through a register, and this one has not left it."""
_NOBODY, _FETCH, _DATA = range(3)
_KILOBYTE_BITS = 10


class Buses:
    def __init__(self, board: Board, stores_overlap: bool) -> None:
        self._stores_overlap = stores_overlap
        self.flash = FlashController(board.flash)
        self._shares_code_bus = board.flash.shared_line_buffer
        self._port_of_kilobyte = cache(lambda number: fetch_port(board, number << _KILOBYTE_BITS))
        self.restore()

    def save(self, now: int) -> tuple[Any, ...]:
        fetch = data = None
        if self.fetch_ends >= now:
            ends = _IN_REGISTER if self.fetch_ends == _IN_REGISTER else self.fetch_ends - now
            fetch = ends, self._fetching, self.fetch_wait
        if self.transfer and self.data_ends >= now:
            data = self.data_ends - now, self.transfer, self._turns_round
        return fetch, data, self._granted, self.flash.save(now)

    def restore(self, state: tuple[Any, ...] = (None, None, _NOBODY, None)) -> None:
        """Times count from cycle 0 again. By default nothing is under way."""
        fetch, data = state[0] or (-1, NOWHERE, None), state[1] or (-1, None, False)
        self.fetch_ends: int = fetch[0]
        """The last cycle of the latest fetch."""
        self._fetching: Port = fetch[1]
        self.fetch_wait: str | None = fetch[2]
        """Why it takes more than a cycle, if it does."""
        self.data_ends: int = data[0]
        """The last cycle of the latest transfer."""
        self.transfer: Transfer | None = data[1]
        self._turns_round: bool = data[2]
        """It is a write that needs another cycle if a read follows."""
        self._granted: int = state[2]
        """Whose address waits on the code bus, where fetches and data share it."""
        self.flash.restore(state[3])

    def earliest(self, transfer: Transfer, now: int) -> int:
        """When the transfers before it let `transfer` go."""
        last = self.transfer
        if last is None or self.data_ends < now:
            return now
        if last.port.bank != transfer.port.bank:
            is_prolonged = self._turns_round and self.fetch_ends == _IN_REGISTER and last.port.bus == SYSTEM_BUS
            return self.data_ends + 1 + is_prolonged
        if transfer.is_write and transfer.port.is_bit_band:
            return self.data_ends + 1
        return self.data_ends + (self._turns_round and not (transfer.is_write and self._stores_overlap))

    def clock(self, now: int, address: int | None, transfer: Transfer | None, facts: Facts) -> tuple[bool, bool]:
        """One cycle, in which the core offers the address of a fetch, a transfer, or both. Tells which are accepted."""
        port, fetch_goes = NOWHERE, False
        if address is not None:
            port = self._port_of_kilobyte(address >> _KILOBYTE_BITS)
            fetch_goes = self.fetch_ends + (port.bus != self._fetching.bus) <= now
        if transfer is None and port.bus == self._fetching.bus == INSTRUCTION_BUS and not self._shares_code_bus:
            # The commonest cycle by far: nothing can be in the fetch's way.
            if address is not None and fetch_goes:
                self._begin_fetch(address, port, now, facts)
            return fetch_goes, False
        holds_system_bus = self._fetching.bus == SYSTEM_BUS and self.fetch_ends > now
        if self.fetch_ends == _IN_REGISTER:
            self._release_fetch(now)
        data_goes = (
            transfer is not None
            and self.earliest(transfer, now) <= now
            and not (holds_system_bus and transfer.port.bus == SYSTEM_BUS)
        )
        # Fetches for the system bus and reworked transfers take turns in one register.
        if transfer and transfer.is_reworked:
            data_goes = data_goes and not (self._fetching.bus == SYSTEM_BUS and self.fetch_ends >= now)
            fetch_goes = fetch_goes and port.bus != SYSTEM_BUS
        elif port.bus == SYSTEM_BUS and self.transfer and self.transfer.is_reworked and self.data_ends >= now:
            fetch_goes = False
        if self._shares_code_bus:
            fetch_goes, data_goes = self._arbitrate(now, port, transfer, fetch_goes, data_goes)

        if transfer and data_goes:
            self._begin_transfer(transfer, now, facts)
        if address is not None and fetch_goes:
            self._begin_fetch(address, port, now, facts)
        return fetch_goes, data_goes

    def _arbitrate(
        self, now: int, port: Port, transfer: Transfer | None, fetch_goes: bool, data_goes: bool
    ) -> tuple[bool, bool]:
        """One bus for code and data: data goes first, unless the address of a fetch is on the bus already."""
        data_is_on = self.data_ends >= now and self.transfer is not None and self.transfer.port.bus == DATA_BUS
        data_asks = transfer is not None and transfer.port.bus == DATA_BUS and (data_is_on or self.data_ends < now)
        fetch_asks = port.bus == INSTRUCTION_BUS and port != NOWHERE
        if self._granted == _NOBODY:
            self._granted = _DATA if data_asks else _FETCH if fetch_asks else _NOBODY
        is_waiting = (data_is_on and self.data_ends > now) or (
            self._fetching.bus == INSTRUCTION_BUS and self.fetch_ends > now
        )
        if fetch_asks:
            fetch_goes = fetch_goes and self._granted == _FETCH and not is_waiting
        if data_asks:
            data_goes = data_goes and self._granted == _DATA and not is_waiting
        if (fetch_asks and fetch_goes) or (data_asks and data_goes):
            self._granted = _NOBODY
        return fetch_goes, data_goes

    def _release_fetch(self, now: int) -> None:
        """The fetch in the register goes on the system bus as soon as that is free, ahead of any transfer."""
        if self.transfer and self.transfer.port.bus == SYSTEM_BUS:
            if self.data_ends == now and self._turns_round:
                self.data_ends, self._turns_round = now + 1, False
            if self.data_ends > now:
                return
        self.fetch_ends = now + 1 + self._fetching.wait_states + self._fetching.select_cycles

    def _begin_fetch(self, address: int, port: Port, now: int, facts: Facts) -> None:
        if port.is_flash and self.flash.wait_states:
            ends, cause = self.flash.fetch(address, now, facts), causes.FLASH_FETCH
        elif port.bus == SYSTEM_BUS:
            ends, cause = _IN_REGISTER, causes.RAM_FETCH
        else:
            selects = self.fetch_ends < now or port != self._fetching
            ends, cause = now + 1 + port.wait_states + selects * port.select_cycles, causes.RAM_FETCH
        self.fetch_ends, self._fetching, self.fetch_wait = ends, port, cause if ends > now + 1 else None

    def _begin_transfer(self, transfer: Transfer, now: int, facts: Facts) -> None:
        port, is_write, ends = transfer.port, transfer.is_write, now
        waits = 0
        if transfer.reads:
            for read in transfer.reads:
                ends = self.flash.read(read, ends, facts)
            transfer = transfer._replace(reads=())
        else:
            waits = transfer.parts * port.wait_states
            if self.data_ends < now:
                waits += port.select_cycles
            elif self.transfer and self.transfer.is_write and not is_write:
                waits += port.turnaround_cycles
            ends += transfer.parts + waits + (BIT_BAND_WRITE_CYCLES if is_write and port.is_bit_band else 0)
        self.data_ends, self.transfer = ends, transfer
        self._turns_round = is_write and not waits and port.bus != PRIVATE_BUS
