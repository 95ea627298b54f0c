"""Generates the harness: a straight line of calls to the routines of routines.inc, and the data that they copy."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import quote

from simulator.firmware.harness.chips import Chip, Step

LOG_MARK, LOG_VERSION = "boardless/", 1
VECTOR_BYTES = 64
EMPTY_FUNCTION_CYCLES = 3
"""Its own `movs` and `bx lr`, which are no part of the overhead."""
_TIMER_BYTES = 192
_FRAME_REGISTERS = (*(f"r{number}" for number in range(4)), *(f"s{number}" for number in range(16)))
_FRAME = struct.Struct(f"<2I{len(_FRAME_REGISTERS)}I")

Block = tuple[int, bytes]
"""An address and what goes there."""


class Call(NamedTuple):
    registers: Mapping[str, int]
    stack_pointer: int
    stack_arguments: bytes
    contents: Sequence[Block]
    """Copied to RAM first."""
    buffers: Sequence[range]
    """Summed afterwards."""


class Timing(NamedTuple):
    """One benchmark, with every address settled."""

    name: str
    board: str
    clock_hz: int
    identity: str
    speed_up: Sequence[Step]
    memories: Sequence[range]
    """Zeroed first, as the simulator's are."""
    variables: Sequence[Block]
    timer_address: int
    function: int
    setup: int | None
    warmup: int
    first_fetch_cycles: int
    """The wait for the function's first line, which precedes what we predict, and which the warm empty one lacks."""
    calls: Sequence[Call]


def timer_bytes(stack_argument_bytes: int) -> int:
    """The RAM that the timer needs."""
    return _TIMER_BYTES + _FRAME.size + stack_argument_bytes


def harness_files(chip: Chip, timings: Sequence[Timing], programs: bytes, semihosting: bool) -> dict[str, bytes]:
    """By name. `programs` is what flash holds behind the vectors."""
    script = _Script()
    definitions = {
        "SEMIHOSTING": int(semihosting),
        "VECTOR_BYTES": VECTOR_BYTES,
        "TIMER_BYTES": _TIMER_BYTES,
        "FLASH_ACR": chip.flash_acr,
        "UNIQUE_ID": chip.unique_id,
        "UART_STATUS": chip.uart_status,
        "UART_DATA": chip.uart_data,
    }
    script.lines += [f"#define {name} {value:#x}" for name, value in definitions.items()]
    script.lines.append('#include "routines.inc"')
    script.subroutine("slow_down", chip.slow_down())
    speeds = {steps: f"speed_up_{number}" for number, steps in enumerate(dict.fromkeys(map(_speed, timings)))}
    for steps, name in speeds.items():
        script.subroutine(name, steps)

    script.add("function run_script", f"constant r0, {script.text('')}", "msr psp, r0")
    script.steps([*chip.start(), *(() if semihosting else chip.uart_set_up)])
    script.print(f"\r\n{LOG_MARK}{LOG_VERSION} begin\r\n")
    total, done = sum(len(timing.calls) for timing in timings), 0
    for timing in timings:
        script.load(timing)
        for run, call in enumerate(timing.calls, start=1):
            done += 1
            script.measure(timing, call, speeds[_speed(timing)])
            script.report(timing, f"{done}/{total}", run)
    script.print(f"{LOG_MARK}{LOG_VERSION} end\r\n")
    script.add("b.w finish")
    script.lines += ["fault_text:", f'    .asciz "\\r\\n{LOG_MARK}{LOG_VERSION} fault name="']
    for content, offset in script.offsets.items():  # a label each, since a MOVW relocation has room for no far offset
        script.lines.append(f'data_{offset}: .incbin "data.bin", {offset}, {len(content)}')
    return {
        "harness.S": "\n".join([*script.lines, ""]).encode(),
        "routines.inc": files(__package__).joinpath("routines.inc").read_bytes(),
        "programs.bin": programs,
        "data.bin": bytes(script.data),
    }


def _speed(timing: Timing) -> tuple[Step, ...]:
    return tuple(timing.speed_up)


class _Script:
    """Users' names reach the assembler only as bytes of `data`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.data = bytearray()
        self.offsets: dict[bytes, int] = {}

    def add(self, *instructions: str) -> None:
        self.lines += [f"    {instruction}" for instruction in instructions]

    def invoke(self, routine: str, *arguments: int | str) -> None:
        self.add(
            ", ".join([f"invoke {routine}", *(hex(each) if isinstance(each, int) else each for each in arguments)])
        )

    def stored(self, content: bytes) -> str:
        if content not in self.offsets:
            self.offsets[content] = len(self.data)
            self.data += content
        return f"data_{self.offsets[content]}"

    def text(self, text: str) -> str:
        return self.stored(text.encode("ascii") + b"\0")

    def print(self, text: str) -> None:
        self.invoke("print", self.text(text))

    def steps(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self.invoke(*step)

    def subroutine(self, name: str, steps: Iterable[Step]) -> None:
        self.add(f"function {name}", "mov r7, lr")
        self.steps(steps)
        self.add("bx r7")

    def copy(self, blocks: Iterable[Block]) -> None:
        for address, content in blocks:
            if content:
                self.invoke("copy", address, self.stored(content), len(content))

    def load(self, timing: Timing) -> None:
        self.add(f"constant r0, {self.text(quote(timing.name, safe=''))}", "msr psp, r0")
        for memory in timing.memories:
            self.invoke("clear", memory.start, memory.stop)
        self.copy(timing.variables)
        self.invoke("copy", timing.timer_address, "timer", _TIMER_BYTES)

    def measure(self, timing: Timing, call: Call, speed_up: str) -> None:
        """Leaves the overhead in r8, the cycles in r9 and the buffers' checksum in r10."""
        registers = (call.registers.get(name, 0) for name in _FRAME_REGISTERS)
        frame = _FRAME.pack(call.stack_pointer, len(call.stack_arguments), *registers) + call.stack_arguments
        self.copy([*call.contents, (timing.timer_address + _TIMER_BYTES, frame)])
        self.add(f"bl {speed_up}")
        self.invoke("time_calls", "empty", 2, timing.timer_address)
        self.add(f"sub r8, r0, #{EMPTY_FUNCTION_CYCLES}", f"add r8, #{timing.first_fetch_cycles}")
        if timing.setup is not None:
            self.invoke("time_calls", timing.setup, 1, timing.timer_address)
        self.invoke("time_calls", timing.function, timing.warmup + 1, timing.timer_address)
        self.add("sub r9, r0, r8", "bl slow_down", "mov r10, #0")
        for buffer in call.buffers:
            self.invoke("checksum", buffer.start, len(buffer))

    def report(self, timing: Timing, position: str, run: int) -> None:
        name, board = quote(timing.name, safe=""), quote(timing.board, safe="")
        self.print(f"{LOG_MARK}{LOG_VERSION} {position}")
        self.print(f" name={name} board={board} clock={timing.clock_hz} id={timing.identity} run=")
        self.print(str(run))
        for field, register in (("cycles", "r9"), ("overhead", "r8"), ("crc", "r10")):
            self.print(f" {field}=")
            self.add(f"mov r0, {register}", "bl print_number")
        self.add("bl print_origin")
