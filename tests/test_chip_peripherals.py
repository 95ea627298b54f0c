from itertools import pairwise

import pytest
from device_bench import RAM, Bench

from simulator import FirmwareError
from simulator.boards.peripherals.description import load_chip
from simulator.boards.schema import DATA_CACHE, INSTRUCTION_CACHE
from simulator.boards.shipped import shipped_files

ACR = 0x40023C00


@pytest.mark.parametrize("name", shipped_files("peripherals"))
def test_descriptions_are_consistent(name):
    chip = load_chip(name)
    blocks = [(start, chip.block_bytes) for device in chip.devices for start in device.at.values()]
    blocks += [(place, chip.block_bytes) if isinstance(place, int) else place for place in chip.unmodelled.values()]
    assert all(start + size <= following for (start, size), (following, _) in pairwise(sorted(blocks)))
    for device in chip.devices:
        assert len({register.offset for register in device.registers.values()}) == len(device.registers)
        for register in device.registers.values():
            named = {*register.sets, *(register.prints_memory or ()), *(each.source for each in register.follows)}
            assert named - {None} <= device.registers.keys()


@pytest.mark.parametrize(
    ("board", "control", "enable", "status", "ready"),
    [
        ("stm32f407", 0x40023800, 1 << 16, 0x40023800, 1 << 17),
        ("stm32f407", 0x40023800, 1 << 24, 0x40023800, 1 << 25),
        ("stm32f407", 0x40023808, 2, 0x40023808, 8),
        ("stm32l4r5", 0x40021000, 1 << 8, 0x40021000, 1 << 10),
        ("stm32l4r5", 0x40021098, 1, 0x40021098, 2),
        ("stm32l4r5", 0x40008000, 8, 0x4000801C, 1 << 21),
        ("cc2652", 0x4008212C, 2, 0x40082140, 2),
        ("cc2652", 0x40082138, 1, 0x40082140, 4),
    ],
)
def test_ready_bits_follow_their_enables(board, control, enable, status, ready):
    bench = Bench(board)
    assert not bench[status] & ready
    bench[control] |= enable
    assert bench[status] & ready
    bench[control] &= ~enable
    assert not bench[status] & ready
    assert not bench.warnings


@pytest.mark.parametrize(
    ("board", "data", "status", "mask", "ready"),
    [
        ("stm32f407", 0x40004404, 0x40004400, 0xC0, 0xC0),
        ("stm32f407", 0x40011004, 0x40011000, 0xC0, 0xC0),
        ("stm32l4r5", 0x40008028, 0x4000801C, 0xC0, 0xC0),
        ("mps2-an386", 0x40004000, 0x40004004, 1, 0),
        ("cc2652", 0x40001000, 0x40001018, 0x28, 0),
        ("nrf52840", 0x4000251C, 0x4000211C, 1, 1),
    ],
)
def test_uarts_print_and_are_ready_again(board, data, status, mask, ready):
    bench = Bench(board)
    bench[status] = 0
    bench.devices.write(data, 1, ord("h"))
    bench[data] = ord("i")
    assert (bench.output, bench[status] & mask) == (b"hi", ready)


def test_nrf_tasks_raise_events_and_send_from_ram():
    bench = Bench("nrf52840")
    assert bench[0x40000100] == 0
    bench[0x40000000] = 1
    assert (bench[0x40000100], bench[0x4000040C]) == (1, 0x10001)
    bench.ram[4:9] = b"hello"
    bench[0x40002544], bench[0x40002548], bench[0x40002008] = RAM + 4, 4, 1
    assert (bench.output, bench[0x40002120], bench[0x4000254C]) == (b"hell", 1, 4)
    bench[0x40002544] = 0x100
    with pytest.raises(FirmwareError, match="only read RAM"):
        bench[0x40002008] = 1


def test_the_generator_follows_its_seed():
    def draw(seed):
        bench = Bench(seed=seed)
        assert bench[0x50060804] == 1
        return [bench[0x50060808] for _ in range(3)]

    assert draw(1) == draw(1) != draw(2)
    assert len(set(draw(1))) == 3


def test_flash_control_starts_as_the_clock_needs_and_obeys_writes():
    assert Bench()[ACR] == 0x700
    bench = Bench(clock="168MHz")
    assert bench[ACR] == 0x705
    bench[ACR] = 0x1F05
    assert (bench.settings, bench.invalidated) == ({}, [])
    bench.devices.write(ACR + 1, 1, 0x03)
    assert (bench.settings, bench.invalidated) == ({"data_cache": 0}, [])
    bench[ACR] = 0x1806
    assert bench.settings == {"data_cache": 0, "instruction_cache": 0, "prefetch": 0, "wait_states": 6}
    assert (bench.invalidated, bench.warnings) == ([INSTRUCTION_CACHE, DATA_CACHE], [])
    bench[ACR] = 4
    assert "too few for a real chip at 168 MHz" in bench.warnings[0]


def test_vims_switches_its_cache_and_line_buffers():
    bench = Bench("cc2652")
    assert bench[0x40034000] == 3
    bench[0x40034004] = 0x31
    assert (bench[0x40034000], bench[0x4268000C]) == (0x31, 0)
    assert (bench.settings, bench.invalidated) == ({"instruction_cache": 1, "line_buffer": 0}, [])
    bench[0x40034004] = 3
    assert (bench.settings, bench.invalidated) == ({"instruction_cache": 0, "line_buffer": 1}, [INSTRUCTION_CACHE])


def test_nvmc_switches_its_cache():
    bench = Bench("nrf52840")
    on = bench[0x4001E540]
    bench[0x4001E540] = on ^ 1
    assert bench.settings == {"instruction_cache": on ^ 1}


def test_bit_bands_reach_memory_and_peripherals():
    bench = Bench()
    bench.ram[5] = 0x81
    bench[0x22000000 + 5 * 32 + 2 * 4], bench[0x22000000 + 5 * 32] = 1, 2
    assert (bench.ram[5], bench[0x22000000 + 5 * 32 + 7 * 4]) == (0x84, 1)
    bench[0x42470060] = 1  # PLLON, as ST's HAL sets it
    assert (bench[0x42470064], bench[0x40023800]) == (1, 0x03000083)
    with pytest.raises(FirmwareError, match="0x200fffff"):
        bench[0x23FFFFFC]


def test_an_unmodelled_peripheral_reads_back_and_is_named_once():
    bench = Bench()
    bench[0x40013000] = 0x11223344
    bench.devices.write(0x40013003, 2, 0xBBAA)
    assert (bench[0x40013000], bench[0x40013004], bench.devices.read(0x40013002, 4)) == (0xAA223344, 0xBB, 0xBBAA22)
    assert [warning.split()[0] for warning in bench.warnings] == ["SPI1"]
    diagnosis = bench.devices.describe_stuck(0x42260104)
    assert all(part in diagnosis for part in ("SPI1", "not modelled", "0x40013008 = VALUE", "[fixed_registers]"))


def test_a_board_without_a_chip_suggests_choosing_one():
    assert "--board" in Bench("cortex-m4").devices.describe_stuck(0x40023800)
    assert "--board" not in Bench().devices.describe_stuck(0x40023800)


def test_fixed_registers_override_everything(tmp_path):
    (tmp_path / "b.toml").write_text('extends = "stm32f407"\n[fixed_registers]\n0x40013008 = 0x302\n0x50060808 = 4')
    bench = Bench(tmp_path / "b.toml")
    bench[0x40013008] = 0
    assert (bench.devices.read(0x40013009, 1), bench[0x50060808], bench.warnings) == (3, 4, [])
    assert "fixed_registers holds at 0x302" in bench.devices.describe_stuck(0x40013008)
