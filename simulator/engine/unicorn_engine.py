"""The Unicorn back end: a Cortex-M4 chip with a program loaded."""

import weakref
from collections.abc import Mapping

from simulator.boards.schema import Board
from simulator.engine._core import Core
from simulator.engine.calls import CallTree
from simulator.engine.codes import PAGE_BYTES
from simulator.engine.cortex_m import CortexM
from simulator.engine.driver import Driver
from simulator.engine.host import DeviceHost
from simulator.engine.memory import Memory, fit_board
from simulator.engine.protocol import Controls, Run
from simulator.engine.session import Session
from simulator.errors import FirmwareError, InputError
from simulator.m4_pipeline.pipeline import M4Pipeline
from simulator.program.image import Program

_CALL_RETURN = 0xDFFFFFF0
"""In no memory, so that a return there stops Unicorn."""
_RESET_RETURN = 0xFFFFFFFE
"""The link register at reset. Some start-up code returns to it when main does."""


def _dismantle(driver: Driver, host: DeviceHost) -> None:
    """The parts refer to each other and hold megabytes that Python does not count, so it would be slow to free them."""
    driver.core.callbacks.clear()
    vars(driver).clear()
    vars(host).clear()


class UnicornEngine:
    def __init__(self, program: Program, board: Board, *, reference: bool, seed: int) -> None:
        self.board = board = fit_board(board, program)
        self._program, self._reference, self._seed = program, reference, seed
        self._memory = Memory(board, program)
        core = Core()
        self._driver = Driver(
            core, CortexM(core), self._memory, program, lambda code: M4Pipeline(board, code.at), reference=reference
        )
        self._calls = CallTree(core)
        self._finalizer: weakref.finalize[[Driver, DeviceHost], UnicornEngine] | None = None
        self._host = self._new_devices()
        self._has_run = self._has_data = False
        self._was_cut_short = False
        """The last run faulted or ended in a handler, so the devices are in no state to go on from."""
        self._entries: set[int] = set()

    def read(self, address: int, size_bytes: int) -> bytes:
        try:
            return self._memory.read(address, size_bytes)
        except FirmwareError as error:
            raise InputError(str(error)) from None

    def write(self, address: int, data: bytes) -> None:
        self._place_data()  # or a later first call would put the initial values back
        self._write(address, data)

    def register(self, name: str) -> int:
        return self._driver.cpu[name]

    def call(self, address: int, registers: Mapping[str, int], stack: range, controls: Controls, warm: bool) -> Run:
        driver = self._driver
        self._place_data()
        if address not in self._entries:  # a label may have become a function by being called
            self._entries.add(address)
            symbols, known = self._program.symbols, driver.timekeeper.functions
            if any(symbols.function_at(function.start) != function for function in known):
                known.clear()
                driver.forget_code()
        if self._was_cut_short:
            self._reset()
        if not warm:
            self._empty_caches()
        driver.cpu.reset(stack.stop, _CALL_RETURN)
        for name, value in registers.items():
            driver.cpu[name] = value
        driver.stacks.restart(stack.stop, stack.start)
        return self._run(address, _CALL_RETURN, controls)

    def boot(self, controls: Controls) -> Run:
        driver, program = self._driver, self._program
        if self._has_run:
            self._reset()
        if program.handlers:
            stack_pointer, address = self._memory.read_integer(self._vector_table) & ~3, program.handlers[0]
            self._has_data = True
        elif program.entry is not None:
            stack_pointer, address = self.board.region(self.board.main_region).end, program.entry
            self._place_data()
        else:
            raise InputError(f"{program.name} has no vector table, main or entry point; name a function with --call")
        driver.cpu.reset(stack_pointer, _RESET_RETURN)
        driver.stacks.restart(stack_pointer)
        return self._run(address, _RESET_RETURN, controls)

    @property
    def _vector_table(self) -> int:
        return min(segment.load_address for segment in self._program.segments if segment.data)

    def _new_devices(self) -> DeviceHost:
        host = DeviceHost(self._driver, self._seed)
        if self._program.handlers:  # as a boot loader would, if the program is linked behind one
            host.devices.interrupts.vector_table = self._vector_table
        if self._finalizer:
            self._finalizer.detach()
        self._finalizer = weakref.finalize(self, _dismantle, self._driver, host)
        self._finalizer.atexit = False
        return host

    def _reset(self) -> None:
        self._host = self._new_devices()
        self._driver.configure(self.board.initial_settings())
        self._empty_caches()

    def _run(self, address: int, return_address: int, controls: Controls) -> Run:
        self._has_run = self._was_cut_short = True
        session = Session(self._driver, self._host, self._calls, self._program, controls, reference=self._reference)
        run = session.run(address, return_address, must_return=return_address == _CALL_RETURN)
        self._was_cut_short = bool(self._host.devices.interrupts.active)
        return run

    def _empty_caches(self) -> None:
        for cache in range(len(self._driver.pipeline.caches)):
            self._driver.core.empty_cache(cache)

    def _place_data(self) -> None:
        if not self._has_data:
            self._has_data = True
            for segment in self._program.segments:
                if segment.run_address != segment.load_address:
                    self._write(segment.run_address, segment.data)

    def _write(self, address: int, data: bytes) -> None:
        if self.read(address, len(data)) == data:
            return
        self._memory.write(address, data)
        pages = range(address // PAGE_BYTES * PAGE_BYTES, address + len(data), PAGE_BYTES)
        region = self._memory.region_at(address)
        # Plans hold constants read from flash, and Unicorn does not see a write from here.
        if self._has_run and ((region and region.kind == "flash") or any(map(self._driver.core.has_code, pages))):
            self._driver.forget_code()
            self._driver.emulator.forget_all_translations()
