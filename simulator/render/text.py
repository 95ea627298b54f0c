"""Wording that several formats share, and text from users and their firmware made safe to show."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simulator.analysis.accuracy import MeasuredError


def harmless(text: str) -> str:
    """Spell out every character that could steer a terminal. Line ends and tabs stay."""
    lines = re.sub(r"\r+\n|\n\r", "\n", text)
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in lines)


def describe_error(error: "MeasuredError | None") -> str:
    return str(error) if error else "unknown: no measurement from a real chip tests this board and clock"
