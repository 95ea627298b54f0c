"""Text from users and their firmware, made safe to show."""

import re


def harmless(text: str) -> str:
    """Spell out every character that could steer a terminal. Line ends and tabs stay."""
    lines = re.sub(r"\r+\n|\n\r", "\n", text)
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in lines)
