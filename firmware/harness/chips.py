"""What the harness writes to a chip's registers.

Addresses and bits are those of ST's CMSIS headers, limits those of its HAL drivers, and the UARTs those that pqm4 uses.
Every clock comes from the internal 16 MHz oscillator, so that no board needs a crystal. The chip idles and prints at
16 MHz, and runs at a benchmark's clock only while it measures.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

BAUD = 115_200
_MHZ = 1_000_000
_OSCILLATOR_HZ = 16 * _MHZ

# RCC_CR and RCC_CFGR have these in common on both chips.
_PLL_ON, _PLL_READY = 1 << 24, 1 << 25
_SOURCE, _SOURCE_STATUS, _AHB_PRESCALER = 0x3, 0xC, 0xF0
_AHB_DIVIDERS = {1: 0x00, 2: 0x80, 4: 0x90, 8: 0xA0, 16: 0xB0, 64: 0xC0, 128: 0xD0, 256: 0xE0, 512: 0xF0}


class Step(NamedTuple):
    """Give some bits of a register a value, or wait until they have it."""

    action: Literal["modify", "await"]
    address: int
    mask: int
    value: int


def _set(address: int, bits: int) -> Step:
    return Step("modify", address, bits, bits)


def _output_pin(port: int, pin: int, function: int) -> list[Step]:
    """GPIOx_AFRL, then GPIOx_MODER."""
    return [
        Step("modify", port + 0x20, 0xF << 4 * pin, function << 4 * pin),
        Step("modify", port, 0x3 << 2 * pin, 0x2 << 2 * pin),
    ]


@dataclass(frozen=True)
class Chip:
    board: str
    port: str
    """Where the log comes out, for people."""
    unique_id: int
    flash_acr: int
    most_wait_states: int
    rcc_cr: int
    rcc_cfgr: int
    rcc_pllcfgr: int
    pll_mask: int
    pll_settings: Mapping[int, int]
    """For each frequency that the PLL can give, the value of RCC_PLLCFGR."""
    oscillator_on: int
    oscillator_ready: int
    oscillator_source: int
    pll_source: int
    power_up: tuple[Step, ...]
    uart_set_up: tuple[Step, ...]
    uart_status: int
    uart_data: int

    def start(self) -> list[Step]:
        """Assumes little of the clocks, since a debugger may start the harness without a reset."""
        return [
            _set(self.rcc_cr, self.oscillator_on),
            Step("await", self.rcc_cr, self.oscillator_ready, self.oscillator_ready),
            *self.slow_down(),
            *self.power_up,
        ]

    def speed_up(self, clock_hz: int, settings: Mapping[str, int]) -> list[Step] | None:
        """None if the chip cannot make this clock. At 16 MHz any number of wait states is safe, so they come first."""
        divider = next((each for each in _AHB_DIVIDERS if clock_hz * each in self.pll_settings), None)
        if divider is None:
            return None
        switches = settings["prefetch"] << 8 | settings["instruction_cache"] << 9 | settings["data_cache"] << 10
        return [
            Step("modify", self.flash_acr, 0x70F, switches | settings["wait_states"]),
            Step("await", self.flash_acr, 0xF, settings["wait_states"]),
            Step("modify", self.rcc_pllcfgr, self.pll_mask, self.pll_settings[clock_hz * divider]),
            _set(self.rcc_cr, _PLL_ON),
            Step("await", self.rcc_cr, _PLL_READY, _PLL_READY),
            Step("modify", self.rcc_cfgr, _AHB_PRESCALER, _AHB_DIVIDERS[divider]),
            *self._switch(self.pll_source, divider),
        ]

    def slow_down(self) -> list[Step]:
        return [
            *self._switch(self.oscillator_source, 1),
            Step("modify", self.rcc_cr, _PLL_ON, 0),
            Step("await", self.rcc_cr, _PLL_READY, 0),
        ]

    def _switch(self, source: int, divider: int) -> list[Step]:
        """By way of half speed, which the STM32L4R5 needs to cross 80 MHz (as in HAL_RCC_ClockConfig)."""
        return [
            _set(self.rcc_cfgr, _AHB_DIVIDERS[2]),  # every larger divider has this bit already
            Step("modify", self.rcc_cfgr, _SOURCE, source),
            Step("await", self.rcc_cfgr, _SOURCE_STATUS, source << 2),
            Step("modify", self.rcc_cfgr, _AHB_PRESCALER, _AHB_DIVIDERS[divider]),
        ]


def _stm32f4_pll() -> Iterator[tuple[int, int]]:
    """1 MHz goes in, the VCO runs at 192 to 432 MHz, and the Q output stays within 48 MHz."""
    for n, p in product(range(192, 433), (2, 4, 6, 8)):
        if n * _MHZ % p == 0 and n <= 168 * p:
            yield n * _MHZ // p, 16 | n << 6 | (p // 2 - 1) << 16 | -(-n // 48) << 24


def _stm32l4_pll() -> Iterator[tuple[int, int]]:
    """4 MHz goes in, from HSI16 (source 2) over M = 4, and the VCO runs at 64 to 344 MHz."""
    for n, r in product(range(16, 87), (2, 4, 6, 8)):
        if 4 * n * _MHZ % r == 0 and 4 * n <= 120 * r:
            yield 4 * n * _MHZ // r, 2 | (4 - 1) << 4 | n << 8 | 1 << 24 | (r // 2 - 1) << 25


def _stm32f407() -> Chip:
    rcc, usart2, gpioa = 0x4002_3800, 0x4000_4400, 0x4002_0000
    return Chip(
        board="stm32f407",
        port="USART2, pin PA2",
        unique_id=0x1FFF_7A10,
        flash_acr=0x4002_3C00,
        most_wait_states=7,
        rcc_cr=rcc,
        rcc_cfgr=rcc + 0x08,
        rcc_pllcfgr=rcc + 0x04,
        pll_mask=0x0F43_7FFF,
        pll_settings=dict(_stm32f4_pll()),
        oscillator_on=1 << 0,
        oscillator_ready=1 << 1,
        oscillator_source=0,
        pll_source=2,
        # The regulator leaves reset in scale 1, which 168 MHz needs.
        power_up=(Step("modify", rcc + 0x08, 0xFC00, 0x9400),),  # APB1 / 4 and APB2 / 2: within 42 and 84 MHz
        uart_set_up=(
            _set(rcc + 0x30, 1 << 0),  # AHB1ENR: GPIOA
            _set(rcc + 0x40, 1 << 17),  # APB1ENR: USART2
            Step("modify", usart2 + 0x08, 0xFFFF, round(_OSCILLATOR_HZ / 4 / BAUD)),  # BRR
            _set(usart2 + 0x0C, 1 << 13 | 1 << 3),  # CR1: UE and TE
            *_output_pin(gpioa, 2, 7),
        ),
        uart_status=usart2,
        uart_data=usart2 + 0x04,
    )


def _stm32l4r5() -> Chip:
    rcc, pwr, lpuart1, gpiog = 0x4002_1000, 0x4000_7000, 0x4000_8000, 0x4800_1800
    return Chip(
        board="stm32l4r5",
        port="LPUART1, pin PG7, which is the Nucleo's virtual COM port",
        unique_id=0x1FFF_7590,
        flash_acr=0x4002_2000,
        most_wait_states=15,
        rcc_cr=rcc,
        rcc_cfgr=rcc + 0x08,
        rcc_pllcfgr=rcc + 0x0C,
        pll_mask=0x0700_7FF3,
        pll_settings=dict(_stm32l4_pll()),
        oscillator_on=1 << 8,
        oscillator_ready=1 << 10,
        oscillator_source=1,
        pll_source=3,
        power_up=(
            _set(rcc + 0x58, 1 << 28),  # APB1ENR1: PWR
            Step("modify", pwr + 0x80, 1 << 8, 0),  # CR5: from range 1, as at reset, to its boost mode
        ),
        uart_set_up=(
            _set(pwr + 0x04, 1 << 9),  # CR2: IOSV, without which port G is cut off from its supply
            _set(rcc + 0x4C, 1 << 6),  # AHB2ENR: GPIOG
            _set(rcc + 0x5C, 1 << 0),  # APB1ENR2: LPUART1
            Step("modify", lpuart1 + 0x0C, 0xF_FFFF, round(256 * _OSCILLATOR_HZ / BAUD)),  # BRR
            _set(lpuart1, 1 << 3 | 1 << 0),  # CR1: TE and UE
            *_output_pin(gpiog, 7, 8),
        ),
        uart_status=lpuart1 + 0x1C,
        uart_data=lpuart1 + 0x28,
    )


def chips() -> dict[str, Chip]:
    """By the name that a board gives its peripherals."""
    return {"stm32f4": _stm32f407(), "stm32l4": _stm32l4r5()}
