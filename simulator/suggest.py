"""Help with a name that was mistyped."""

from collections.abc import Iterable


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message: the nearest of a few `known` names, or all of them."""
    import difflib

    names = sorted(known)
    near = difflib.get_close_matches(name.lower(), names, n=1)
    return f"did you mean {near[0]}?" if near else f"choose from {', '.join(names)}"
