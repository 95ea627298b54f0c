"""Says where a fault happened."""

from collections.abc import Sequence
from itertools import groupby

from simulator.engine.driver import Driver
from simulator.errors import FirmwareError
from simulator.program.image import Program

_MOST_FRAMES_SHOWN = 40


def with_place(error: FirmwareError, driver: Driver, program: Program, returns: Sequence[int]) -> FirmwareError:
    """Add the instruction, its function and source line, and the call stack. With no address, it is the last one."""

    def place(address: int) -> str:
        name, line = program.symbols.function_at(address).name, program.source_line(address)
        return f"{name} ({line})" if line else name

    last = driver.last
    address = error.address if error.address is not None else last.address if last else driver.pc
    message = f"{error}\nat {address:#010x} in {place(address)}"
    if driver.memory.read_code(address, 2):
        message += f": {driver.code.at(address, last.mode if last and last.address == address else 0).text}"
    frames = [program.symbols.function_at(address).name]
    for caller, group in groupby(returns):
        if len(frames) == _MOST_FRAMES_SHOWN:
            frames.append("...")
            break
        times = len(list(group))
        frames.append(place(caller - 1) + (f", {times:,} times" if times > 1 else ""))
    return FirmwareError(message, address, tuple(frames))
