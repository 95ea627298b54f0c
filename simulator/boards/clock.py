"""Clock frequencies as people write them."""

import re

from simulator.errors import InputError

_SCALES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_SLOWEST_HZ = 1000
_FASTEST_HZ = 100 * 10**9


def parse_clock(clock: str | float) -> int:
    """Hertz from 168MHz, 32.768 kHz, 168e6 or 168_000_000."""
    match = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?)\s*([kmg]?)(?:hz)?", str(clock).strip().lower().replace("_", ""))
    if not match:
        raise InputError(f"{clock!r} is not a clock frequency; write it like 168MHz")
    hertz = float(match[1]) * _SCALES[match[2]]
    if not _SLOWEST_HZ <= hertz <= _FASTEST_HZ:
        raise InputError(f"a clock of {hertz:g} Hz is not between 1 kHz and 100 GHz; write it with a unit, like 168MHz")
    return round(hertz)


def format_clock(clock_hz: int) -> str:
    return f"{clock_hz / 1e6:g} MHz" if clock_hz >= 10**6 else f"{clock_hz / 1e3:g} kHz"
