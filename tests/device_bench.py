"""Devices on a host whose clock the test sets."""

from simulator import load_board
from simulator.boards.peripherals import build_devices
from simulator.timing import Events

RAM = 0x2000_0000


class Bench:
    def __init__(self, board="stm32f407", clock=None, seed=0):
        self.cycle = 0
        self.counted = Events()
        self.settings, self.invalidated, self.warnings = {}, [], []
        self.output = b""
        self.ram = bytearray(256)
        self.reschedules = 0
        self.devices = build_devices(load_board(board, clock), self, seed)
        self.interrupts = self.devices.interrupts

    def __getitem__(self, address):
        return self.devices.read(address, 4)

    def __setitem__(self, address, value):
        self.devices.write(address, 4, value)

    def now(self):
        return self.cycle

    def events(self):
        return self.counted

    def configure(self, settings):
        self.settings.update(settings)

    def invalidate_cache(self, cache):
        self.invalidated.append(cache)

    def read_memory(self, address, size_bytes):
        return bytes(self.ram[address - RAM : address - RAM + size_bytes])

    def write_memory(self, address, data):
        self.ram[address - RAM : address - RAM + len(data)] = data

    def print(self, data):
        self.output += data

    def warn(self, message):
        self.warnings.append(message)

    def reschedule(self):
        self.reschedules += 1
