import pytest
from device_bench import Bench
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import FirmwareError
from simulator.timing import Events

DEMCR, DWT_CTRL, CYCCNT, TRCENA = 0xE000EDFC, 0xE0001000, 0xE0001004, 1 << 24
CSR, RVR, CVR = 0xE000E010, 0xE000E014, 0xE000E018
ISER, ICER, ISPR, ICPR, IABR, IPR = 0xE000E100, 0xE000E180, 0xE000E200, 0xE000E280, 0xE000E300, 0xE000E400
ICSR, VTOR, AIRCR, SHPR3, SHCSR, STIR = 0xE000ED04, 0xE000ED08, 0xE000ED0C, 0xE000ED20, 0xE000ED24, 0xE000EF00


def test_cyccnt_needs_both_enables_wraps_and_stops():
    bench = Bench()
    bench[DWT_CTRL] |= 1
    bench.cycle = 10
    assert bench[CYCCNT] == 0
    assert "TRCENA" in bench.devices.describe_stuck(CYCCNT)
    bench[DEMCR] = TRCENA
    bench.cycle = 25
    assert (bench[CYCCNT], bench.devices.describe_stuck(CYCCNT)) == (15, None)
    bench[CYCCNT] = 0xFFFFFFFE
    bench.cycle = 30
    bench[DWT_CTRL] = 0
    bench.cycle = 99
    assert (bench[CYCCNT], bench[DWT_CTRL], bench.warnings) == (3, 0x40000000, [])


def test_timing_with_a_counter_that_never_ran_is_warned_of_once():
    bench = Bench()
    assert [bench[CYCCNT] for _ in range(4)] == [0] * 4
    assert len(bench.warnings) == 1


@pytest.mark.parametrize(
    ("address", "bit", "field"),
    [
        (0xE0001008, 17, "extra_cycles"),
        (0xE000100C, 18, "exception_cycles"),
        (0xE0001014, 20, "memory_cycles"),
        (0xE0001018, 21, "folded_instructions"),
    ],
)
def test_event_counters_clear_when_enabled_and_have_eight_bits(address, bit, field):
    bench = Bench()
    bench[DEMCR], bench[address] = TRCENA, 77
    bench.counted = Events(**{field: 250})
    bench[DWT_CTRL] = 1 << bit
    bench.counted = Events(**{field: 4})
    assert bench[address] == 10
    bench[address] = 0xFF
    bench.counted = Events(**{field: 6})
    assert bench[address] == 1


class TickedSysTick:
    """The timer as the manual words it, one cycle at a time."""

    def __init__(self):
        self.cycle = self.control = self.reload = self.value = self.flag = 0
        self.exceptions = []

    def tick(self):
        self.cycle += 1
        if self.control & 1 and (self.control & 4 or self.cycle % 8 == 0):
            if self.value == 1:
                self.flag = 1
                self.exceptions += [self.cycle] if self.control & 2 else []
            self.value = self.value - 1 if self.value else self.reload


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 70), st.sampled_from([CSR, RVR, CVR]), st.none() | st.integers(0, 7))))
def test_systick_equals_a_timer_that_is_ticked(steps):
    bench, model = Bench(), TickedSysTick()
    for wait, address, value in [(0, RVR, 3), (0, CSR, 7), *steps]:
        for _ in range(wait):
            model.tick()
        bench.cycle = model.cycle
        if value is not None:
            bench[address] = value
            if address == CVR:
                model.value = model.flag = 0
            else:
                setattr(model, "control" if address == CSR else "reload", value)
        else:
            expected = {CSR: model.control | model.flag << 16, RVR: model.reload, CVR: model.value}
            assert bench[address] == expected[address]
            model.flag &= address != CSR
        if model.exceptions:
            assert bench.interrupts.next_event() == model.exceptions[0]
        bench.interrupts.advance(model.cycle)
        assert bench.interrupts.pending() == (15 if model.exceptions else None)
        bench[ICSR], model.exceptions = 1 << 25, []


def test_systick_without_an_external_clock_uses_the_core_clock():
    bench = Bench("nrf52840")
    bench[RVR], bench[CSR] = 0xFFFFFFFF, 3
    assert (bench[CSR], bench[RVR], bench.interrupts.next_event()) == (7, 0xFFFFFF, 1 << 24)


def test_icsr_shows_a_tick_that_is_masked():
    bench = Bench()
    bench[RVR], bench[CSR] = 9, 7
    bench.cycle = 9
    assert not bench[ICSR] & 1 << 26
    bench.cycle = 10
    assert bench[ICSR] & 0x41FF000 == 1 << 26 | 15 << 12


def test_an_interrupt_needs_its_enable_and_shows_as_active():
    bench = Bench()
    bench[STIR] = 33
    assert (bench[ISPR + 4], bench.interrupts.pending()) == (2, None)
    before = bench.reschedules
    bench[ISER + 4] = 2
    assert (bench.interrupts.pending(), bench.reschedules) == (49, before + 1)
    bench.interrupts.activate(49)
    assert (bench[ISPR + 4], bench[IABR + 4], bench[ICSR] & 0x1FF) == (0, 2, 49)
    bench.interrupts.deactivate()
    bench[ICER + 4] = 2
    assert (bench[IABR + 4], bench[ISER + 4]) == (0, 0)


@pytest.mark.parametrize(("board", "priority", "last"), [("stm32f407", 0xF0, 81), ("cc2652", 0xE0, 37)])
def test_only_the_chips_priority_bits_and_interrupts_exist(board, priority, last):
    bench = Bench(board)
    bench.devices.write(IPR + 1, 1, 0xFF)
    bench[SHPR3] = bench[ISER + last // 32 * 4] = 0xFFFFFFFF
    assert (bench[IPR], bench[SHPR3]) == (priority << 8, priority * 0x01010001)
    assert bench[ISER + last // 32 * 4].bit_length() == last % 32 + 1


def test_preemption_follows_group_priority_and_masks():
    bench = Bench()
    pending = bench.interrupts.pending
    bench[IPR], bench[ISER], bench[ISPR] = 0x00_40_40_50, 7, 7
    assert pending() == 17
    assert (pending(primask=1), pending(basepri=0x40), pending(basepri=0x50)) == (None, None, 17)
    assert pending(basepri=0x01) == 17
    bench.interrupts.activate(16)
    assert pending() == 17
    bench[AIRCR] = 0x500
    assert pending() == 17
    bench[AIRCR] = 0x05FA0500
    assert (pending(), bench[AIRCR]) == (None, 0xFA050500)
    bench[ICSR] = 1 << 31
    assert pending(primask=1, faultmask=1) == 2


def test_pendsv_is_set_and_cleared_through_icsr():
    bench = Bench()
    bench[ICSR] = 1 << 28
    assert bench.interrupts.pending() == 14
    bench[ICSR] = 1 << 27
    assert bench.interrupts.pending() is None
    bench.interrupts.activate(14)
    assert bench[SHCSR] == 1 << 10


def test_system_registers_reach_the_engine():
    bench = Bench("cortex-m4")
    bench[VTOR], bench[0xE000ED10], bench[0xE000EF34], bench[0xE000E008] = 0x2000_0281, 2, 1 << 31, 2
    interrupts = bench.interrupts
    assert (interrupts.vector_table, interrupts.sleep_on_exit, interrupts.lazy_fp_stacking) == (0x20000280, True, False)
    assert bench.settings == {"write_buffer": 0, "folding": 1}
    with pytest.raises(FirmwareError, match="asked for a reset"):
        bench[AIRCR] = 0x05FA0004


def test_mpu_regions_hold_values_and_enabling_warns():
    bench = Bench()
    bench[0xE000ED9C], bench[0xE000EDA0] = 0x2000_0013, 0x1234
    bench[0xE000EDA4], bench[0xE000EDA8] = 0x0800_0011, 0x5678
    bench[0xE000ED98] = 3
    assert (bench[0xE000ED9C], bench[0xE000EDA0], bench.warnings) == (0x2000_0003, 0x1234, [])
    bench[0xE000ED94] = 5
    assert "MPU" in bench.warnings[0]


def test_itm_port_0_prints_while_enabled():
    bench = Bench()
    assert bench[0xE0000000] == 1
    bench.devices.write(0xE0000000, 1, ord("a"))
    bench[0xE0000000], bench[0xE0000004] = int.from_bytes(b"bc", "little"), ord("x")
    bench[0xE0000E00] = 0
    bench[0xE0000000] = ord("y")
    assert bench.output == b"abc"


def test_an_exception_marked_active_holds_off_its_own_pending_request():
    bench = Bench()
    bench[SHCSR] = 1 << 15 | 1 << 7
    assert (bench.interrupts.pending(), bench[SHCSR]) == (None, 1 << 15 | 1 << 7)
    bench[SHCSR] = 1 << 15
    assert bench.interrupts.pending() == 11
