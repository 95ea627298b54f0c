"""Routes accesses of any size to registers, and stands in for the peripherals that are not modelled."""

from simulator.boards.devices import Host, Interrupts
from simulator.boards.peripherals.description import Chip
from simulator.boards.peripherals.register import Registers, merge
from simulator.boards.schema import Board
from simulator.errors import FirmwareError

_BIT_BANDS = {"sram_bit_band": 0x2000_0000, "peripheral_bit_band": 0x4000_0000}
"""Each word of a region with such a name is one bit, from this address on (Arm DDI 0439D, 3.7)."""
_CORE_BLOCKS = [
    ("ITM", range(0xE000_0000, 0xE000_1000), True),
    ("DWT", range(0xE000_1000, 0xE000_2000), True),
    ("FPB", range(0xE000_2000, 0xE000_3000), False),
    ("SCS", range(0xE000_E000, 0xE000_F000), True),
    ("TPIU", range(0xE004_0000, 0xE004_1000), False),
    ("ETM", range(0xE004_1000, 0xE004_2000), False),
    ("the ROM table", range(0xE00F_F000, 0xE010_0000), False),
]
"""Names, addresses and whether they are modelled (Arm DDI 0403, C1.1)."""
_MOST_WARNINGS = 32


class Bus:
    def __init__(self, board: Board, chip: Chip, host: Host, interrupts: Interrupts, registers: Registers) -> None:
        self.interrupts = interrupts
        self._board = board
        self._chip = chip
        self._host = host
        self._registers = registers
        self._fixed = board.fixed_registers
        self._written: dict[int, int] = {}
        self._visited_blocks: set[int] = set()
        self._named: set[str] = set()
        self._bit_bands = [(region, _BIT_BANDS[region.name]) for region in board.regions if region.name in _BIT_BANDS]

    def read(self, address: int, size_bytes: int) -> int:
        if target := self._bit_of(address):
            return self._read_byte(target[0]) >> target[1] & 1
        offset = address % 4
        value = self._read_word(address - offset)
        for index in range(1, (offset + size_bytes + 3) // 4):
            value |= self._read_word(address - offset + 4 * index) << 32 * index
        return value >> 8 * offset & (1 << 8 * size_bytes) - 1

    def write(self, address: int, size_bytes: int, value: int) -> None:
        if target := self._bit_of(address):
            byte, bit = target
            self._write_byte(byte, merge(self._read_byte(byte), value << bit, 1 << bit))
            return
        lanes = (1 << 8 * size_bytes) - 1 << 8 * (address % 4)
        value = value << 8 * (address % 4) & lanes
        for word in range(address & ~3, address + size_bytes, 4):
            self._write_word(word, value & 0xFFFF_FFFF, lanes & 0xFFFF_FFFF)
            value, lanes = value >> 32, lanes >> 32

    def describe_stuck(self, address: int) -> str | None:
        if target := self._bit_of(address):
            address = target[0]
            if not self._is_device(address):
                return f"it waits on bit {target[1]} of the byte at {address:#010x}, which nothing changes"
        address &= ~3
        register = self._registers.get(address)
        block, modelled = self._block_at(address)
        place = f"{register.name} ({address:#010x})" if register else f"{address:#010x} in {block}"
        if address in self._fixed:
            return f"it waits on {place}, which fixed_registers holds at {self._fixed[address]:#x}; change that value"
        if register and register.moves():
            return None
        if register and register.advice:
            return f"it waits on {place}, but {register.advice}"
        reason = "which only the firmware changes here" if register or modelled else "which is not modelled"
        other_board = "" if self._board.peripherals or modelled else "choose the firmware's chip with --board, or "
        return (
            f"it waits on {place}, {reason} and reads {self._read_word(address):#x} for ever; {other_board}give the "
            f"register its value in a board file, with the line `{address:#010x} = VALUE` under [fixed_registers]"
        )

    def _bit_of(self, address: int) -> tuple[int, int] | None:
        """The byte and the bit that an address stands for, if it is in a bit-band region."""
        for region, base in self._bit_bands:
            if 0 <= (offset := address - region.start) < region.size_bytes:
                return base + offset // 32, offset // 4 % 8
        return None

    def _is_device(self, address: int) -> bool:
        region = self._board.region_at(address)
        if region is None:
            raise FirmwareError(f"a bit-band access reached {address:#010x}, where {self._board.name} has no memory")
        return region.kind == "device"

    def _read_byte(self, address: int) -> int:
        return self.read(address, 1) if self._is_device(address) else self._host.read_memory(address, 1)[0]

    def _write_byte(self, address: int, value: int) -> None:
        if self._is_device(address):
            self.write(address, 1, value)
        else:
            self._host.write_memory(address, bytes([value]))

    def _read_word(self, address: int) -> int:
        if address in self._fixed:
            return self._fixed[address]
        if register := self._registers.get(address):
            return register.read()
        self._visit(address)
        return self._written.get(address, 0)

    def _write_word(self, address: int, value: int, lanes: int) -> None:
        if register := self._registers.get(address):
            register.write(value, lanes)
        elif address not in self._fixed:
            self._visit(address)
            self._written[address] = merge(self._written.get(address, 0), value, lanes)

    def _visit(self, address: int) -> None:
        """Name an unmodelled peripheral the first time that it is touched."""
        if address >> 10 in self._visited_blocks or len(self._named) >= _MOST_WARNINGS:
            return
        self._visited_blocks.add(address >> 10)
        block, modelled = self._block_at(address)
        if not modelled and block not in self._named:
            self._named.add(block)
            self._host.warn(f"{block} is not modelled: it reads back what was written (first at {address:#010x})")

    def _block_at(self, address: int) -> tuple[str, bool]:
        """The name of the peripheral at an address, and whether it is modelled."""
        size_bytes = self._chip.block_bytes
        blocks = list(_CORE_BLOCKS)
        for device in self._chip.devices:
            blocks += [(name, range(start, start + size_bytes), True) for name, start in device.at.items()]
        for name, place in self._chip.unmodelled.items():
            start, size = (place, size_bytes) if isinstance(place, int) else place
            blocks.append((name, range(start, start + size), False))
        unknown = (f"the peripheral at {address - address % size_bytes:#010x}", False)
        return next(((name, modelled) for name, addresses, modelled in blocks if address in addresses), unknown)
