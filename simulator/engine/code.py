"""The program's instructions, decoded once."""

from simulator.engine.memory import Memory
from simulator.isa.instruction import Decoder, Instruction

_LONGEST_BYTES = 4


class Code:
    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self.decoder = decoder
        self._memory = memory
        self._in_flash: dict[tuple[int, int], Instruction] = {}
        self._in_ram: dict[tuple[int, int, bytes], Instruction] = {}

    def at(self, address: int, mode: int) -> Instruction:
        """What is there now: code in RAM may change."""
        if instruction := self._in_flash.get((address, mode)):
            return instruction
        code = self._memory.read_code(address, _LONGEST_BYTES)
        if instruction := self._in_ram.get((address, mode, code)):
            return instruction
        instruction = self.decoder.decode(code, address, mode)
        region = self._memory.region_at(address)
        if region and region.kind == "flash":
            self._in_flash[address, mode] = instruction
        else:
            self._in_ram[address, mode, code] = instruction
        return instruction

    def forget(self) -> None:
        self._in_flash.clear()
        self._in_ram.clear()
