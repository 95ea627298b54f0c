"""One image for all benchmarks. Each program is linked on its own, as for its prediction, and only moved in flash."""

import io
from contextlib import chdir
from pathlib import Path

from msgspec.structs import replace

from simulator.arguments import parse_argument
from simulator.boards.schema import Board, Region
from simulator.calling import Caller, Frame
from simulator.errors import InputError
from simulator.firmware.harness.chips import Chip
from simulator.firmware.harness.script import VECTOR_BYTES, Call, Timing, harness_files, timer_bytes
from simulator.gate.values import within
from simulator.harness.choice import Choice
from simulator.harness.prediction import Prediction
from simulator.program.build import Input, build
from simulator.program.image import Program
from simulator.program.linker_script import RESERVED_BYTES
from simulator.program.loader import load_program

FORMATS = (".elf", ".hex", ".bin")
_SLOT_BYTES = 1024
"""Programs move by multiples of this, which keeps their place in the lines of flash and of its caches."""
_OUR_LAYOUT = b"__boardless_entry\0"
"""A symbol that only our linker script defines."""
_ERASED = b"\xff"
_SPLIT = "build separate harnesses, choosing benchmarks with --only"


def build_harness(choice: Choice, semihosting: bool) -> Program:
    flash = _Flash(choice.board)
    for prediction in choice.predictions:
        if not _is_movable(prediction.program):
            with within(f"benchmark {prediction.benchmark.name!r}"):
                flash.add_fixed(prediction.program)
    moved: dict[bytes, Program] = {}
    timings = []
    for prediction in choice.predictions:
        with within(f"benchmark {prediction.benchmark.name!r}"), chdir(prediction.benchmark.folder):
            program = prediction.program
            if _is_movable(program):
                if program.image not in moved:
                    moved[program.image] = _relink(prediction, flash.free_part_of(prediction.board))
                    flash.add(moved[program.image])
                program = moved[program.image]
            timings.append(_timing(prediction, program, choice.chip, flash))
    files = harness_files(choice.chip, timings, bytes(flash.content[VECTOR_BYTES:]), semihosting)
    inputs = [Input(Path(name), data, generated=True) for name, data in files.items()]
    try:
        return build(inputs, choice.board, cc=None, cflags=(), data_region=None)
    except InputError as error:
        if "not fit" in str(error):  # in our words or the linker's
            raise InputError(
                f"the benchmarks and their arguments do not fit in flash; lower runs, or {_SPLIT}"
            ) from error
        raise


def image_file(harness: Program, suffix: str) -> bytes:
    if suffix == ".elf":
        return harness.image
    from intelhex import IntelHex

    memory, text = IntelHex(), io.StringIO()
    for segment in harness.segments:
        memory.puts(segment.load_address, segment.data)
    if suffix == ".bin":
        return bytes(memory.tobinarray())
    memory.write_hex_file(text)
    return text.getvalue().encode()


class _Flash:
    """What lies between the harness's vectors and its code."""

    def __init__(self, board: Board) -> None:
        self._board, self._region = board, board.region(board.code_region)
        self._fixed: Program | None = None
        self.content = bytearray(VECTOR_BYTES)

    def holds(self, address: int) -> bool:
        region = self._board.region_at(address)
        return region is not None and region.kind == "flash"

    def add_fixed(self, program: Program) -> None:
        if self._fixed and self._fixed.segments != program.segments:
            raise InputError(f"{program.name} and {self._fixed.name} are both linked for fixed addresses; {_SPLIT}")
        in_flash = [each.load_address for each in program.segments if each.data and self.holds(each.load_address)]
        in_the_way = any(self._offset(address) < VECTOR_BYTES for address in in_flash)
        named = filter(self.holds, (*program.handlers, *(label.address for label in program.labels)))
        if in_the_way and (not program.handlers or any(0 < self._offset(each) < VECTOR_BYTES for each in named)):
            raise InputError(
                f"{program.name} has more than vectors in the first {VECTOR_BYTES} bytes of flash, which the "
                "harness needs; give its sources or objects, or link it with a full vector table"
            )
        self._fixed = program
        self.add(program)

    def add(self, program: Program) -> None:
        for segment in program.segments:
            if segment.data and self.holds(segment.load_address):
                self.write(segment.load_address, segment.data)

    def write(self, address: int, data: bytes) -> None:
        start = self._offset(address)
        self.content += _ERASED * (start - len(self.content))
        self.content[start : start + len(data)] = data

    def free_part_of(self, board: Board) -> Board:
        """The board, with its flash beginning at the next free slot."""
        used = -(-len(self.content) // _SLOT_BYTES) * _SLOT_BYTES
        if used >= self._region.size_bytes:
            raise InputError(f"the benchmarks before it fill the flash; {_SPLIT}")
        free = replace(self._region, start=self._region.start + used, size_bytes=self._region.size_bytes - used)
        return replace(board, regions=tuple(free if each == self._region else each for each in board.regions))

    def _offset(self, address: int) -> int:
        """Through whichever view of flash."""
        region = self._board.region_at(address)
        assert region
        return address - region.start


def _is_movable(program: Program) -> bool:
    return program.toolchain is not None and _OUR_LAYOUT in program.image


def _relink(prediction: Prediction, board: Board) -> Program:
    job = prediction.benchmark.job
    return load_program(job.files, board, cc=job.cc, cflags=job.cflags or "", data_region=job.place.get("data"))


def _timing(prediction: Prediction, program: Program, chip: Chip, flash: _Flash) -> Timing:
    job, board = prediction.benchmark.job, prediction.board
    has_flash_buffers = job.call_place.get("args", "").lower() == board.code_region
    caller = Caller(program, flash.free_part_of(board) if has_flash_buffers else board, job.call_place, job.seed)
    arguments = [parse_argument(text) for text in job.args]
    frames = []
    for _ in range(job.runs):
        frames.append(caller.frame(arguments))
        if has_flash_buffers:  # the harness cannot write them, so each run has its own
            caller.keep_buffers()
            for address, data in frames[-1].buffers:
                flash.write(address, data)
    settings = board.initial_settings()
    speed_up = chip.speed_up(board.clock_hz, settings)
    assert speed_up and job.call
    function = caller.function(job.call)
    starts_with_miss = flash.holds(function) and settings["instruction_cache"] and not job.warmup
    rams = [region for region in board.regions if region.kind == "ram" and not region.alias_of]
    return Timing(
        name=prediction.benchmark.name,
        board=board.name,
        clock_hz=board.clock_hz,
        identity=prediction.identity,
        speed_up=speed_up,
        memories=[range(region.start, region.end) for region in rams],
        variables=[(each.run_address, each.data) for each in program.segments if not flash.holds(each.run_address)],
        timer_address=_timer_address(prediction, frames[0], board.region(board.main_region)),
        function=function,
        setup=None if job.setup is None else caller.function(job.setup),
        warmup=job.warmup,
        first_fetch_cycles=settings["wait_states"] if starts_with_miss else 0,
        calls=[
            Call(
                frame.registers,
                frame.stack.stop,
                frame.stack_arguments,
                contents=[] if has_flash_buffers else frame.buffers,
                buffers=[range(address, address + len(data)) for address, data in frame.buffers],
            )
            for frame in frames
        ],
    )


def _timer_address(prediction: Prediction, frame: Frame, ram: Region) -> int:
    """The end of the main RAM's first 4 KB if those are free; else the middle of a gap, far from heap and stack."""
    stack_bytes = max(result.stack_bytes for result in prediction.results)
    taken = [
        *prediction.program.static_ranges,
        *(range(address, address + len(data)) for address, data in frame.buffers),
        range(frame.stack.stop - stack_bytes, frame.stack.stop + len(frame.stack_arguments)),
        range(ram.end, ram.end + 1),
    ]
    needed, start = timer_bytes(len(frame.stack_arguments)) + 16, ram.start
    for span in sorted(taken, key=lambda span: span.start):
        stop = min(span.start, ram.end)
        if start == ram.start and stop >= start + RESERVED_BYTES >= start + needed:
            return (start + RESERVED_BYTES - needed + 15) & -16
        if stop - start >= needed:
            return ((start + stop - needed) // 2 + 15) & -16
        start = max(start, span.stop)
    raise InputError(f"it leaves no {needed} bytes of {ram.name} free for the harness's timer")
