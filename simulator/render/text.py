"""Wording that several formats share, and text from users and their firmware made safe to show."""

import re
from collections import Counter
from collections.abc import Iterable
from string import ascii_lowercase
from typing import TYPE_CHECKING

from simulator.program.names import readable

if TYPE_CHECKING:
    from simulator.analysis.accuracy import MeasuredError


def harmless(text: str) -> str:
    """Spell out every character that could steer a terminal. Line ends and tabs stay."""
    lines = re.sub(r"\r+\n|\n\r", "\n", text)
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in lines)


def one_line(text: str) -> str:
    """The same, with line ends and tabs spelt out too."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shown_name(symbol: str) -> str:
    return one_line(readable(symbol))


def distinct_names(symbols: Iterable[str]) -> dict[str, str]:
    """For tools that merge functions of one name. Instances of a Rust generic differ only in their symbols."""
    names = {symbol: shown_name(symbol) for symbol in symbols}
    uses = Counter(names.values())
    return {symbol: name if uses[name] == 1 else f"{name} [{one_line(symbol)}]" for symbol, name in names.items()}


def cause_letters(causes: Iterable[str]) -> dict[str, str]:
    """A different mark for each cause in a diagram: where it can, a letter of its name. The first choose first."""
    letters: dict[str, str] = {}
    for cause in dict.fromkeys(causes):
        free = (each for each in cause + ascii_lowercase if each.isalpha() and each not in letters.values())
        letters[cause] = {"busy": "#", "": "~"}.get(cause) or next(free)
    return dict(sorted(letters.items(), key=lambda item: item[1]))


def describe_error(error: "MeasuredError | None") -> str:
    return str(error) if error else "unknown: no measurement from a real chip tests this board and clock"
