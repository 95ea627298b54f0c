"""Which files a build read, or would have read had they been there."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from simulator.program.cache import fingerprint

# clang does not report what its assembler includes, so the directives are looked for in the text.
_DIRECTIVE = rb'(?i)(?<!\w)\.(include|incbin)\b(?:\s*\\?"([^"\\\n]+)\\?")?'


def find_dependencies(
    sources: Sequence[Path], cflags: Sequence[str], scratch: Path, started_ns: int
) -> dict[Path, str] | None:
    """Fingerprints by path; None if the build must not be cached, because some file is unknown or has just changed."""
    folders = list(dict.fromkeys([*(source.parent for source in sources), *_include_folders(cflags), Path.cwd()]))
    headers = {path for listing in scratch.glob("*/headers.d") for path in _compiler_listing(listing)}
    assembled = _assembler_includes([*sources, *headers], folders)
    if assembled is None:
        return None
    read = {*sources, *headers, *_linker_listing(scratch / "program.d")}
    if not all(path.exists() for path in read if not path.is_relative_to(scratch)):
        return None
    # A new header earlier on the search path would take the place of the one that was read.
    shadows = {folder / header.name for header in headers for folder in folders[:-1]}
    options = {Path(flag[1:]).absolute() for flag in cflags if flag.startswith("@")}
    paths = [path for path in read | assembled | shadows | options if not path.is_relative_to(scratch)]
    fingerprints = {path: fingerprint(path) for path in paths}
    if any(known and started_ns <= path.stat().st_mtime_ns <= time.time_ns() for path, known in fingerprints.items()):
        return None
    return fingerprints


def _include_folders(cflags: Sequence[str]) -> Iterator[Path]:
    for flag, following in zip(cflags, [*cflags[1:], ""], strict=False):
        if match := re.fullmatch(r"(?:-Wa,)?(?:-I|-iquote|-isystem|-idirafter),?(.*)", flag):
            yield Path(match[1] or following).absolute()


def _compiler_listing(listing: Path) -> Iterator[Path]:
    """The prerequisites of one rule in make's syntax."""
    rule = os.fsdecode(listing.read_bytes()).replace("\\\n", " ").partition("\n")[0].partition(":")[2]
    for word in re.findall(r"(?:\\ |\S)+", rule):
        yield _unescaped(word)


def _linker_listing(listing: Path) -> Iterator[Path]:
    """Linkers repeat each prerequisite as a target on a line of its own. GNU ld escapes nothing."""
    for line in os.fsdecode(listing.read_bytes()).splitlines()[1:]:
        if line.endswith(":"):
            yield Path(line[:-1]).absolute() if Path(line[:-1]).exists() else _unescaped(line[:-1])


def _unescaped(word: str) -> Path:
    return Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)).absolute()


def _assembler_includes(texts: Sequence[Path], folders: Sequence[Path]) -> set[Path] | None:
    """Every place where an included file could be; None if a macro makes up its name."""
    candidates: set[Path] = set()
    pending = list(dict.fromkeys(texts))
    while pending:
        text = pending.pop()
        for directive, name in re.findall(_DIRECTIVE, text.read_bytes() if text.is_file() else b""):
            places = {folder / os.fsdecode(name) for folder in (*folders, text.parent)}
            if not any(place.is_file() for place in places):
                return None
            if directive.lower() == b"include":
                pending += places - candidates
            candidates |= places
    return candidates
