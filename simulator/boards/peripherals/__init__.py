"""Everything memory-mapped that is not memory: the core's own devices in code, and each chip's as data."""

from simulator.boards.devices import Devices, Host
from simulator.boards.peripherals.bus import Bus
from simulator.boards.peripherals.chip import chip_registers
from simulator.boards.peripherals.description import load_chip
from simulator.boards.peripherals.dwt import Dwt
from simulator.boards.peripherals.itm import itm_registers
from simulator.boards.peripherals.mpu import Mpu
from simulator.boards.peripherals.nvic import Nvic
from simulator.boards.peripherals.scb import scb_registers
from simulator.boards.peripherals.systick import SysTick
from simulator.boards.schema import Board


def build_devices(board: Board, host: Host, seed: int) -> Devices:
    """The devices of `board`, as they are at reset. `seed` decides what its random number generator gives."""
    chip = load_chip(board.peripherals)
    systick = SysTick(host, chip)
    nvic = Nvic(host, chip, systick, board.region(board.code_region).start)
    registers = {
        **Dwt(host).registers(),
        **systick.registers(),
        **nvic.registers(),
        **scb_registers(host, nvic),
        **Mpu(host).registers(),
        **itm_registers(host),
        **chip_registers(chip, board, host, seed),
    }
    return Bus(board, chip, host, nvic, registers)
