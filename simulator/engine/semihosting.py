"""Arm's semihosting calls, as far as a console and an exit need them. None reaches the host's files or commands."""

from collections.abc import Callable

from simulator.boards.devices import Host
from simulator.engine.memory import Memory

BREAKPOINT = 0xAB

_APPLICATION_EXIT = 0x20026
_FAILED = 0xFFFFFFFF
_CONSOLE, _FEATURES = 1, 2
_FEATURE_BYTES = b"SHFB\x03"
"""An exit carries its status, and standard output and error can be opened apart."""
_ENOENT = 2
_LONGEST_NAME = 256


class FirmwareExit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Semihosting:
    def __init__(self, memory: Memory, host: Host) -> None:
        self._memory, self._host = memory, host
        self._feature_offset = 0

    def call(self, operation: int, parameter: int, stack_pointer: int) -> int | None:
        """The result for r0, if the call has one."""
        clock_hz = self._memory.board.clock_hz

        def field(index: int) -> int:
            return self._memory.read_integer(parameter + 4 * index)

        calls: dict[int, Callable[[], int | None]] = {
            0x01: lambda: self._open(self._memory.read(field(0), min(field(2), _LONGEST_NAME))),  # SYS_OPEN
            0x02: lambda: 0,  # SYS_CLOSE
            0x03: lambda: self._host.print(self._memory.read(parameter, 1)),  # SYS_WRITEC
            0x04: lambda: self._host.print(self._string(parameter)),  # SYS_WRITE0
            0x05: lambda: self._write(field(0), field(1), field(2)),  # SYS_WRITE
            0x06: lambda: self._read(field(0), field(1), field(2)),  # SYS_READ
            0x07: lambda: _FAILED,  # SYS_READC: there is no input
            0x08: lambda: field(0) >> 31,  # SYS_ISERROR
            0x09: lambda: int(field(0) == _CONSOLE),  # SYS_ISTTY
            0x0A: lambda: self._seek(field(1)),  # SYS_SEEK
            0x0C: lambda: len(_FEATURE_BYTES) if field(0) == _FEATURES else 0,  # SYS_FLEN
            0x10: lambda: self._host.now() * 100 // clock_hz,  # SYS_CLOCK
            0x11: lambda: self._host.now() // clock_hz,  # SYS_TIME: the chip starts at the epoch
            0x13: lambda: _ENOENT,  # SYS_ERRNO
            0x15: lambda: self._fill(field(0), b"\0") or self._fill(parameter + 4, bytes(4)),  # SYS_GET_CMDLINE
            0x16: lambda: self._describe_memory(field(0), stack_pointer),  # SYS_HEAPINFO
            0x18: lambda: self._exit(parameter, 0),  # SYS_EXIT
            0x20: lambda: self._exit(field(0), field(1)),  # SYS_EXIT_EXTENDED
            0x30: lambda: self._fill(parameter, self._host.now().to_bytes(8, "little")),  # SYS_ELAPSED
            0x31: lambda: clock_hz,  # SYS_TICKFREQ
        }
        if operation in calls:
            return calls[operation]()
        self._host.warn(f"semihosting call {operation:#x} fails: firmware gets a console and an exit, not the host")
        return _FAILED

    def _open(self, name: bytes) -> int:
        if name == b":tt":
            return _CONSOLE
        if name == b":semihosting-features":
            self._feature_offset = 0
            return _FEATURES
        self._host.warn(f"opening {name.decode(errors='replace')!r} fails: firmware cannot reach the host's files")
        return _FAILED

    def _write(self, handle: int, address: int, size_bytes: int) -> int:
        if handle == _FAILED:
            return size_bytes
        self._host.print(self._memory.read(address, size_bytes))
        return 0

    def _read(self, handle: int, address: int, size_bytes: int) -> int:
        data = _FEATURE_BYTES[self._feature_offset :][:size_bytes] if handle == _FEATURES else b""
        self._feature_offset += len(data)
        self._fill(address, data)
        return size_bytes - len(data)

    def _describe_memory(self, address: int, stack_pointer: int) -> int:
        """The stack stays where it is; zeroes leave the heap to the linker script."""
        return self._fill(address, bytes(8) + (stack_pointer & ~7).to_bytes(4, "little") + bytes(4))

    def _seek(self, offset: int) -> int:
        self._feature_offset = offset
        return 0

    def _fill(self, address: int, data: bytes) -> int:
        self._host.write_memory(address, data)
        return 0

    def _string(self, address: int) -> bytes:
        text = bytearray()
        while byte := self._memory.read_integer(address + len(text), 1):
            text.append(byte)
        return bytes(text)

    def _exit(self, reason: int, status: int) -> None:
        raise FirmwareExit((status ^ 1 << 31) - (1 << 31) if reason == _APPLICATION_EXIT else 1)
