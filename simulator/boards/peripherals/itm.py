"""Output through the Instrumentation Trace Macrocell (Arm DDI 0403, C1.7)."""

from simulator.boards.devices import Host
from simulator.boards.peripherals.register import WORD, Register, Registers

_PORTS = 32
_FIFO_READY = 1


def itm_registers(host: Host) -> Registers:
    """Port 0 is text, by CMSIS's convention. The unit starts enabled, as a debugger that listens would leave it."""
    enables = Register("ITM_TER", WORD)
    control = Register("ITM_TCR", 1, writable=0x007F_0F1F)

    def send(value: int, lanes: int) -> None:
        if control.value & enables.value & 1:
            data = value.to_bytes(4, "little")
            # A character written as a word is padded with zeros, which are no part of the text.
            host.print(data[:1] if lanes == 0xFF else data.rstrip(b"\0"))

    return {
        **dict.fromkeys(range(0xE000_0004, 0xE000_0000 + 4 * _PORTS, 4), Register("ITM_STIM", _FIFO_READY, writable=0)),
        0xE000_0000: Register("ITM_STIM0", _FIFO_READY, write=send),
        0xE000_0E00: enables,
        0xE000_0E80: control,
    }
