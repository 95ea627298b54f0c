"""The registers of the Memory Protection Unit (Arm DDI 0403, B3.5). They hold their values and protect nothing."""

from simulator.boards.devices import Host
from simulator.boards.peripherals.register import Register, Registers, merge

_REGIONS = 8
_VALID = 1 << 4


class Mpu:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._number = Register("MPU_RNR", writable=_REGIONS - 1)
        self._bases = [0] * _REGIONS
        self._attributes = [0] * _REGIONS
        self._warned = False

    def registers(self) -> Registers:
        base = Register("MPU_RBAR", read=self._read_base, write=self._write_base)
        attributes = Register("MPU_RASR", read=self._read_attributes, write=self._write_attributes)
        return {
            0xE000_ED90: Register("MPU_TYPE", _REGIONS << 8, writable=0),
            0xE000_ED94: Register("MPU_CTRL", writable=7, changed=self._control_changed),
            0xE000_ED98: self._number,
            # The pair is followed by three aliases of it.
            **dict.fromkeys(range(0xE000_ED9C, 0xE000_EDBC, 8), base),
            **dict.fromkeys(range(0xE000_EDA0, 0xE000_EDC0, 8), attributes),
        }

    def _control_changed(self, value: int) -> None:
        if value & 1 and not self._warned:
            self._warned = True
            self._host.warn("the firmware enabled the MPU, which is not modelled: no access is checked against it")

    def _read_base(self) -> int:
        return self._bases[self._number.value] | self._number.value

    def _write_base(self, value: int, lanes: int) -> None:
        if value & _VALID:
            self._number.write(value & 0xF, 0xFF)
        self._bases[self._number.value] = merge(self._bases[self._number.value], value, lanes & ~0x1F)

    def _read_attributes(self) -> int:
        return self._attributes[self._number.value]

    def _write_attributes(self, value: int, lanes: int) -> None:
        self._attributes[self._number.value] = merge(self._read_attributes(), value, lanes)
