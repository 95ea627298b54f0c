"""One run, from its first instruction to its end: limits, the counted window, interrupts, sleep and faults."""

from typing import NamedTuple

from msgspec.structs import replace

from simulator.engine import semihosting
from simulator.engine.calls import MOST_CONTEXTS, CallTree
from simulator.engine.codes import FLOW_NONE, IDLES, MAY_SKIP_FP, NEVER, STEP, UNMASKS, USES_FP, Effect
from simulator.engine.driver import Driver
from simulator.engine.exceptions import EXC_RETURN, Exceptions
from simulator.engine.faults import with_place
from simulator.engine.host import DeviceHost, OutputSeen
from simulator.engine.idle import PATIENCE_SECONDS
from simulator.engine.protocol import Controls, Ending, Run, Step
from simulator.engine.recorder import Recorder
from simulator.engine.timekeeper import Ledger, Stretch
from simulator.errors import FirmwareError
from simulator.isa.instruction import Flow, Instruction
from simulator.program.image import Program
from simulator.timing import SLEEP

_POLL_CYCLES, _REFERENCE_POLL_CYCLES = 1 << 22, 1 << 11
"""Between looks at progress, Ctrl-C and idleness: a few hundredths of a second."""
_SVCALL = 11


class _Ended(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class _BeforeIdle(NamedTuple):
    """The result as it stood on reaching an empty loop, which stands if the handlers that follow do nothing visible."""

    run: Run
    cycle: int
    loop: range


class Session:
    def __init__(
        self,
        driver: Driver,
        host: DeviceHost,
        calls: CallTree,
        program: Program,
        controls: Controls,
        *,
        reference: bool,
    ) -> None:
        self._driver, self._core, self._host, self._calls = driver, driver.core, host, calls
        self._program, self._controls, self._reference = program, controls, reference
        self._interrupts = host.devices.interrupts
        self._exceptions = Exceptions(driver, self._interrupts, calls)
        self._semihosting = semihosting.Semihosting(driver.memory, host)
        self._first_cycle = self._core.now
        self._limit = NEVER if controls.max_cycles is None else min(NEVER, self._core.now + controls.max_cycles + 1)
        self._counting = controls.count_from is None
        self._recorder = Recorder(controls.tracing)
        self._stepping = range(0)
        self._held_back = False
        """An exception is pending but for the masks."""
        self._has_event = False
        self._must_return = False
        self._is_patient = (controls.max_cycles, controls.until_output, controls.count_to) != (None, None, None)
        """The user has said where the run ends, so idling does not end it while a timer runs."""
        self._before_idle: _BeforeIdle | None = None
        self._may_end_at_idle = not self._is_patient

    def run(self, address: int, return_address: int, *, must_return: bool) -> Run:
        driver, host, controls = self._driver, self._host, self._controls
        self._must_return = must_return
        self._set_halts()
        self._forget_counts()
        self._calls.restart()
        host.output, host.warnings = bytearray(), {}
        host.until_output = controls.until_output.encode() if controls.until_output else None
        host.idle.note_progress()
        driver.last = None
        driver.jump(address)
        driver.pipeline.start(address, driver.facts)
        driver.settle(arriving=True)
        self._core.deadline, self._core.poll = 0, self._core.now + self._poll_cycles
        exit_code = None
        try:
            try:
                self._run_until_end(return_address)
            except _Ended as end:
                ending = end.ending
            except OutputSeen:
                ending = "output"
            except semihosting.FirmwareExit as end:
                ending, exit_code = "exit", end.status
            self._finish(ending)
        except FirmwareError as error:
            located = with_place(error, driver, self._program, self._calls.return_addresses())
            located.output, located.warnings = bytes(host.output), list(host.warnings)
            raise located from None
        if ending == "idle" and self._before_idle:
            return replace(self._before_idle.run, warnings=list(host.warnings))
        return self._so_far(ending, exit_code)

    def _so_far(self, ending: Ending, exit_code: int | None = None) -> Run:
        driver, host = self._driver, self._host
        driver.memo.fold(driver.ledger)
        return Run(
            charges=dict(driver.ledger.charges),
            tallies=driver.ledger.tallies(),
            accesses=dict(driver.ledger.accesses),
            steps=list(self._recorder.steps),
            contexts=self._calls.contexts(),
            stack_bytes=driver.stacks.deepest_bytes,
            output=bytes(host.output),
            ending=ending,
            exit_code=exit_code,
            warnings=list(host.warnings),
        )

    @property
    def _poll_cycles(self) -> int:
        return _REFERENCE_POLL_CYCLES if self._reference else _POLL_CYCLES

    def _forget_counts(self) -> None:
        self._core.take_counts()
        self._calls.forget_counts()
        self._driver.ledger = Ledger()

    def _run_until_end(self, return_address: int) -> None:
        driver, core = self._driver, self._core
        while True:
            if self._interrupts.active and driver.pc in EXC_RETURN:
                self._return_from_exception()
            elif driver.pc == return_address:
                raise _Ended("return")
            self._check_arrival()
            if core.now >= core.poll:
                self._poll()
            if (core.now >= core.deadline or self._held_back) and self._attend_to_time():
                continue
            if self._reference or driver.pc in self._stepping or (self._counting and self._recorder.sees_everything):
                self._step()
            else:
                self._stepping = driver.run_blocks()

    def _check_arrival(self) -> None:
        driver = self._driver
        if not driver.memory.read_code(driver.pc, 2):
            if driver.last and driver.last.address + driver.last.size == driver.pc:
                raise FirmwareError(f"execution ran off the end of the code at {driver.pc:#010x}; is a return missing?")
            raise FirmwareError(f"wild jump to {driver.pc:#010x}, where there is no code")
        if not driver.cpu.can_execute:
            raise FirmwareError(f"jump to the even address {driver.pc:#010x}; a pointer to Thumb code has bit 0 set")

    def _step(self) -> None:
        driver, controls = self._driver, self._controls
        if self._counting and driver.pc == controls.count_to:
            raise _Ended("window")
        if not self._counting and driver.pc == controls.count_from:
            self._open_window()
        flags = self._core.stop_flags & driver.flags(driver.code.at(driver.pc, driver.mode))
        if flags & USES_FP:
            self._exceptions.preserve_fp()
        is_recorded, cycle = self._counting and self._recorder.wants(driver.pc), self._core.now - self._first_cycle
        instruction, executed = driver.step()
        if is_recorded:
            address = driver.facts.address() if executed and instruction.access else None
            self._recorder.steps.append(Step(instruction, executed, cycle, driver.last_charges, address))
        if controls.tracing:
            self._set_halts()
        if flags & (USES_FP | MAY_SKIP_FP) or driver.cpu.switches_stack(instruction):
            self._core.deadline = 0  # the FP context may have changed
        if instruction.flow is not Flow.NEXT or flags & USES_FP:
            self._stepping = range(0)
        if flags & IDLES:
            self._reach_empty_loop(instruction)
        if executed and driver.cpu.is_done_by_host(instruction):
            self._do_for_core(instruction)

    def _open_window(self) -> None:
        driver = self._driver
        self._counting = True
        self._forget_counts()
        driver.opens_window = True
        driver.stacks.forget_depth(driver.cpu["sp"])
        self._set_halts()

    def _set_halts(self) -> None:
        controls = self._controls
        self._driver.halt_at(None if self._counting else controls.count_from, controls.count_to, *self._recorder.halts)

    def _do_for_core(self, instruction: Instruction) -> None:
        cpu = self._driver.cpu
        if instruction.kind == "breakpoint":
            if instruction.immediate != semihosting.BREAKPOINT:
                raise _Ended("breakpoint")
            if (result := self._semihosting.call(cpu["r0"], cpu["r1"], cpu["sp"])) is not None:
                cpu["r0"] = result
        elif instruction.kind == "svc":
            self._interrupts.set_pending(_SVCALL)
            if self._exceptions.preempting() is None:
                raise FirmwareError("a supervisor call while its priority is masked, which is a hard fault")
            self._core.deadline = 0
        elif instruction.mnemonic == "sev":
            self._has_event = True
        elif instruction.mnemonic == "wfe" and self._has_event:
            self._has_event = False
        elif instruction.kind == "wait":
            self._sleep()

    # Time

    def _attend_to_time(self) -> bool:
        """Take an exception if one is due, and tell so. Otherwise tell the C core when to stop next."""
        core, interrupts = self._core, self._interrupts
        if core.now >= self._limit:
            self._driver.settle(arriving=True)
            raise self._past_limit(self._driver.pc)
        if core.deadline and core.now >= core.deadline:
            self._stepping = range(0)
        interrupts.advance(core.now)
        self._held_back = interrupts.pending() is not None
        if self._held_back and (number := self._exceptions.preempting()) is not None:
            self._exceptions.enter(number)
            self._has_event, self._stepping, core.deadline = True, range(0), 0
            return True
        event = interrupts.next_event()
        core.deadline = min(self._limit, NEVER if event is None else event)
        core.stop_flags = (
            STEP
            | (IDLES if self._nothing_can_interrupt or (self._may_end_at_idle and not self._before_idle) else 0)
            | (UNMASKS if self._held_back else 0)
            | (0 if self._exceptions.unsaved_fp_frame is None else USES_FP)
            # Unicorn opens an FP context only at the first FP instruction of a block, even if IT skips that one.
            | (0 if self._driver.cpu.has_fp_context else MAY_SKIP_FP)
        )
        return False

    @property
    def _nothing_can_interrupt(self) -> bool:
        return self._held_back or self._interrupts.next_event() is None

    def _past_limit(self, address: int | None) -> FirmwareError:
        return FirmwareError(f"the run is past --max-cycles {self._controls.max_cycles:,}", address)

    def _return_from_exception(self) -> None:
        self._exceptions.leave()
        self._has_event, self._core.deadline = True, 0
        if (before := self._before_idle) and not self._interrupts.active:
            if self._driver.pc not in before.loop:  # a scheduler is at work, so the loop is only its idle thread
                self._before_idle, self._may_end_at_idle = None, False
            elif len(self._host.output) > len(before.run.output):
                self._before_idle = None
            elif self._core.now - before.cycle > PATIENCE_SECONDS * self._driver.memory.board.clock_hz:
                self._host.warn(
                    f"the counts stop where the firmware reached an empty loop; its interrupts printed nothing in "
                    f"{PATIENCE_SECONDS} more simulated seconds. To count them, end the run with --to"
                )
                raise _Ended("idle")
        if self._interrupts.sleep_on_exit and not self._interrupts.active:
            self._sleep()

    def _sleep(self) -> None:
        """Skip to the next exception. PRIMASK keeps it from being taken, not from waking the core."""
        driver, core, interrupts = self._driver, self._core, self._interrupts
        masks = 0, driver.cpu["basepri"], driver.cpu["faultmask"]
        interrupts.advance(core.now)
        event = interrupts.next_event()
        if interrupts.pending(*masks) is None and event is not None:
            interrupts.advance(event)
            assert driver.last
            cycles = min(event, self._limit) - core.now if interrupts.pending(*masks) is not None else 0
            if cycles > 0:
                address = driver.last.address if driver.last.kind == "wait" else driver.pc
                effect = Effect(cycles, 0, 0, 0, address, 0, FLOW_NONE)
                driver.commit(Stretch((), (), (), (), ((address, SLEEP, cycles),), effect, ()))
        if interrupts.pending(*masks) is None:
            self._end_idle()
        core.deadline = 0

    def _poll(self) -> None:
        driver, core, controls, idle = self._driver, self._core, self._controls, self._host.idle
        core.poll = core.now + self._poll_cycles
        if controls.progress:
            controls.progress(core.now - self._first_cycle)
        driver.make_room()
        has_timer = self._interrupts.next_event() is not None
        patient = self._is_patient or self._before_idle is not None
        registers = driver.pc, driver.cpu.snapshot()
        in_handler = bool(self._interrupts.active)
        if idle.is_stuck(core.now, registers, has_timer=has_timer, in_handler=in_handler, patient=patient):
            driver.settle(arriving=True)
            if idle.polled:
                raise FirmwareError(f"the firmware waits for ever: {idle.polled}", driver.pc)
            self._host.warn(
                f"the run was ended after {PATIENCE_SECONDS} simulated seconds in an idle loop with a timer running, "
                "which the counts include; --until-output, --to or --max-cycles choose another end"
                if has_timer
                else "the run was ended in a loop that nothing can leave; the counts include some turns of it"
            )
            self._end_idle()

    # Endings

    def _reach_empty_loop(self, branch: Instruction) -> None:
        if self._nothing_can_interrupt:
            self._end_idle()
        if self._must_return or self._interrupts.active:
            self._may_end_at_idle = False
        else:
            loop = range(self._driver.pc, branch.address + branch.size)
            self._before_idle = _BeforeIdle(self._so_far("idle"), self._core.now, loop)
        self._core.deadline = 0

    def _end_idle(self) -> None:
        self._before_idle = None
        if self._must_return:
            raise FirmwareError("the function idles for good and never returns")
        if self._interrupts.active:
            self._host.warn(f"the firmware idles inside the handler of exception {self._interrupts.active[-1]}")
        raise _Ended("idle")

    def _finish(self, ending: Ending) -> None:
        driver, controls = self._driver, self._controls
        driver.pipeline.finish(driver.facts)
        driver.settle()
        if self._core.now >= self._limit:
            raise self._past_limit(None)
        if controls.count_from is not None and not self._counting:
            raise FirmwareError(f"the run ended before it reached {controls.count_from:#010x}, where --from points")
        if controls.count_to is not None and ending != "window":
            self._host.warn(f"the run ended before it reached {controls.count_to:#010x}, where --to points")
        if controls.until_output and ending not in ("output", "window"):
            self._host.warn(f"the run ended before the firmware printed {controls.until_output!r}")
        if self._calls.overflowed:
            self._host.warn(f"more than {MOST_CONTEXTS:,} chains of calls: inclusive cycles leave out the rest")
