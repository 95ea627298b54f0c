"""The harness's clock set-up, replayed against the chips' limits, which the simulator does not enforce."""

import pytest

from simulator import load_board
from simulator.firmware.harness.chips import chips

MHZ = 1_000_000


def field(word, high, low):
    return word >> low & (1 << high - low + 1) - 1


def core_hz(system_hz, cfgr):
    return system_hz / ([1] * 8 + [2, 4, 8, 16, 64, 128, 256, 512])[field(cfgr, 7, 4)]


def apb_hz(hz, code):
    return hz / [1, 1, 1, 1, 2, 4, 8, 16][code]


class Stm32f407:
    key, name, fastest, cr, pllcfgr = "stm32f4", "stm32f407", 168, 0x4002_3800, 0x4002_3804
    reset = ((cr, 0x83), (pllcfgr, 0x2400_3010))

    def clock_hz(self, at):
        cfgr, pll, hz = at(0x4002_3808), at(self.pllcfgr), 16 * MHZ
        if field(cfgr, 1, 0):
            assert (field(cfgr, 1, 0), field(at(self.cr), 24, 24), field(pll, 22, 22), pll >> 28) == (2, 1, 0, 2)
            assert 1 * MHZ <= hz / field(pll, 5, 0) <= 2 * MHZ
            vco = hz / field(pll, 5, 0) * field(pll, 14, 6)
            assert 192 * MHZ <= vco <= 432 * MHZ
            assert vco / field(pll, 27, 24) <= 48 * MHZ
            hz = vco / (2 + 2 * field(pll, 17, 16))
        assert hz <= 168 * MHZ
        hz = core_hz(hz, cfgr)
        assert hz <= 30 * MHZ * (1 + field(at(0x4002_3C00), 2, 0))
        assert apb_hz(hz, field(cfgr, 12, 10)) <= 42 * MHZ
        assert apb_hz(hz, field(cfgr, 15, 13)) <= 84 * MHZ
        return hz

    def baud(self, at):
        assert field(at(0x4002_3830), 0, 0) and field(at(0x4002_3840), 17, 17)
        assert (field(at(0x4002_0000), 5, 4), field(at(0x4002_0020), 11, 8), at(0x4000_440C)) == (2, 7, 0x2008)
        return apb_hz(self.clock_hz(at), field(at(0x4002_3808), 12, 10)) / at(0x4000_4408)


class Stm32l4r5:
    key, name, fastest, cr, pllcfgr = "stm32l4", "stm32l4r5", 120, 0x4002_1000, 0x4002_100C
    reset = ((cr, 0x63), (pllcfgr, 0x1000), (0x4000_7080, 0x100), (0x4800_1800, 0xFFFF_FFFF))

    def clock_hz(self, at):
        cfgr, pll = at(0x4002_1008), at(self.pllcfgr)
        hz = 16 * MHZ if field(cfgr, 1, 0) else 4 * MHZ
        assert field(cfgr, 1, 0) == 0 or field(at(self.cr), 8, 8)
        if field(cfgr, 1, 0) > 1:
            assert (field(cfgr, 1, 0), field(at(self.cr), 24, 24), field(pll, 1, 0), field(pll, 24, 24)) == (3, 1, 2, 1)
            assert 4 * MHZ <= hz / (1 + field(pll, 7, 4)) <= 8 * MHZ
            vco = hz / (1 + field(pll, 7, 4)) * field(pll, 14, 8)
            assert 64 * MHZ <= vco <= 344 * MHZ
            hz = vco / (2 + 2 * field(pll, 26, 25))
        assert hz <= (80 if field(at(0x4000_7080), 8, 8) else 120) * MHZ
        hz = core_hz(hz, cfgr)
        assert hz <= 20 * MHZ * (1 + field(at(0x4002_2000), 3, 0))
        return hz

    def baud(self, at):
        assert field(at(0x4002_104C), 6, 6) and field(at(0x4002_105C), 0, 0) and field(at(0x4000_7004), 9, 9)
        assert (field(at(0x4800_1800), 15, 14), field(at(0x4800_1820), 31, 28), at(0x4000_8000)) == (2, 8, 9)
        return 256 * apb_hz(self.clock_hz(at), field(at(0x4002_1008), 10, 8)) / at(0x4000_800C)


@pytest.mark.parametrize("rules", [Stm32f407(), Stm32l4r5()], ids=lambda rules: rules.name)
def test_every_step_to_every_clock_and_back_stays_within_the_limits(rules):
    chip, registers = chips()[rules.key], dict(rules.reset)

    def at(address):
        return registers.get(address, 0)

    def replay(steps):
        for action, address, mask, value in steps:
            assert not value & ~mask
            if action == "modify":
                assert address != rules.pllcfgr or not field(at(rules.cr), 24, 24)
                before = rules.clock_hz(at)
                registers[address] = at(address) & ~mask | value
                slower, faster = sorted((before, rules.clock_hz(at)))
                assert faster <= max(80 * MHZ, 2 * slower) or rules.name == "stm32f407"
        return rules.clock_hz(at)

    replay([*chip.start(), *chip.uart_set_up])
    unreachable = []
    for mhz in [*range(1, rules.fastest + 1), 1]:
        steps = chip.speed_up(mhz * MHZ, load_board(rules.name, mhz * MHZ).initial_settings())
        if steps is None:
            unreachable.append(mhz)
        else:
            assert replay(steps) == mhz * MHZ
            replay(chip.slow_down())
            assert rules.baud(at) == pytest.approx(115_200, rel=0.01)
    assert unreachable == ([] if rules.name == "stm32f407" else list(range(87, 120, 2)))
