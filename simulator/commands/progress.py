"""A line on standard error that shows a long run moving."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simulator.render.text import harmless

_QUIET_SECONDS = 0.5
_REFRESH_SECONDS = 0.1
_LABEL_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress_line(label: str) -> Iterator[Callable[[int], None] | None]:
    """A callback that takes the cycles so far, or None if standard error is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    began = time.monotonic()
    due = began + _QUIET_SECONDS
    shown = False

    def show(cycles: int) -> None:
        nonlocal due, shown
        now = time.monotonic()
        if now >= due:
            due, shown = now + _REFRESH_SECONDS, True
            line = f"{harmless(label)[:_LABEL_WIDTH]}: {cycles:,} cycles, {now - began:.1f} s (Ctrl-C stops)"
            print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
