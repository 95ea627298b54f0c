"""What we link beside a user's code: start-up code, the C library's basics and the compiler's helpers."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from simulator.errors import InputError
from simulator.program import cache
from simulator.program.toolchain import Toolchain, run_tool, runtime_folder, zig_binary

# No built-ins and no loop idioms, or the compiler would turn memcpy's loop into a call of memcpy.
_LIBRARY_FLAGS = ("-O2", "-ffreestanding", "-fno-strict-aliasing")


class Runtime:
    """Each part is built when a link first needs it, and is cached apart from any program."""

    def __init__(self, toolchain: Toolchain, tools_key: str, target_flags: Sequence[str], scratch: Path) -> None:
        self._toolchain = toolchain
        self._tools_key = tools_key
        self._target_flags = target_flags
        self._scratch = scratch
        self._libraries: list[Path] = []
        self._unused = [self._library]

    def link(self, objects: Sequence[Path], flags: Sequence[str]) -> bytes:
        output = self._scratch / "program.elf"
        while True:
            try:
                self._toolchain.link(objects, self._libraries, output, flags)
                return output.read_bytes()
            except InputError as error:
                if not self._unused or not re.search("undefined (hidden )?(symbol|reference)", str(error)):
                    raise
                self._libraries.append(self._unused.pop(0)())

    def start_up(self) -> Path:
        return self._cached("start_up.o", lambda output: self._compile(runtime_folder() / "start_up.S", output))

    def _library(self) -> Path:
        def make(output: Path) -> None:
            folders = ["system"] if self._toolchain.has_newlib else ["system", "libc"]
            sources = sorted(source for name in folders for source in (runtime_folder() / name).glob("*.[cS]"))
            objects = [self._scratch / f"{source.stem}.o" for source in sources]
            for source, compiled in zip(sources, objects, strict=True):
                self._compile(source, compiled)
            run_tool([zig_binary(), "ar", "rcs", "--format=gnu", output, *objects], "cannot archive the runtime")

        return self._cached("libboardless.a", make)

    def _compile(self, source: Path, output: Path) -> None:
        flags = [*self._target_flags, *_LIBRARY_FLAGS]
        self._toolchain.compile(source, output, flags, "cannot build the runtime", self._scratch)

    def _cached(self, name: str, make: Callable[[Path], None]) -> Path:
        path = self._scratch / name
        key = cache.key_of(self._tools_key, self._target_flags, self._toolchain.has_newlib, name)
        if product := cache.fetch(key):
            path.write_bytes(product)
        else:
            make(path)
            cache.store(key, path.read_bytes(), {})
        return path
