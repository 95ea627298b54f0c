"""What we link beside a user's code: start-up code, the C library's basics and the compiler's helpers."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from simulator.program import cache
from simulator.program.toolchain import Toolchain, ToolError, run_tool, runtime_folder, zig_binary

# No built-ins and no loop idioms, or the compiler would turn memcpy's loop into a call of memcpy.
_LIBRARY_FLAGS = ("-O2", "-ffreestanding", "-fno-strict-aliasing")
_ZIG_FLAGS = ("-OReleaseFast", "-fstrip", "-fno-builtin", "-fno-compiler-rt", "-ffunction-sections", "-fdata-sections")
# What the compiler calls on its own, and the functions of include/math.h.
_HELPER = (
    r"__(aeabi|gnu|atomic|stack_chk)_\w+|__[a-z]+[hsdt][ifc]\d?|bcmp"
    r"|(sqrt|fabs|floor|ceil|trunc|round|fmod|fmin|fmax|fma|sin|cos|sincos|tan|exp|exp2|log|log2|log10)f?"
)


class Runtime:
    """Each part is built when a link first needs it, and is cached apart from any program."""

    def __init__(self, toolchain: Toolchain, tools_key: str, target_flags: Sequence[str], scratch: Path) -> None:
        self._toolchain = toolchain
        self._tools_key = tools_key
        self._target_flags = target_flags
        self._scratch = scratch
        self._libraries: list[Path] = []
        self._helper_names: set[str] = set()

    def link(self, objects: Sequence[str], flags: Sequence[str]) -> bytes:
        output = self._scratch / "program.elf"
        while True:
            try:
                self._toolchain.link(objects, self._libraries, output, flags)
                return output.read_bytes()
            except ToolError as error:
                missing = re.findall(r"undefined (?:hidden )?(?:symbol: |reference to `)([^'\s]+)", error.output)
                if not self._supply(missing):
                    raise

    def _supply(self, missing: Sequence[str]) -> bool:
        """Add whatever might define these symbols; False if there is nothing more to try."""
        if missing and not self._libraries:
            self._libraries = [self._library()]
            return True
        helpers = {name for name in missing if re.fullmatch(_HELPER, name)} - self._helper_names
        if not helpers or not self._toolchain.is_clang:
            return False
        self._helper_names |= helpers
        self._libraries[1:] = [self._helpers()]
        return True

    def _helpers(self) -> Path:
        """zig's compiler-rt is one object of 200 KB, so only the part that the program needs is cut out of it."""

        def make(output: Path) -> None:
            zig = zig_binary()
            abi = "eabihf" if "-mfloat-abi=hard" in self._target_flags else "eabi"
            command: list[str | Path] = [zig, "build-obj", zig.parent / "lib" / "compiler_rt.zig", *_ZIG_FLAGS]
            command += ["-target", f"thumb-freestanding-{abi}", f"-femit-bin={output}"]
            command += ["-mcpu", "cortex_m4+vfp4d16sp" if abi == "eabihf" else "cortex_m4"]
            command += ["--cache-dir", self._scratch / "zig", "--global-cache-dir", self._scratch / "zig"]
            run_tool(command, "cannot build the compiler's helpers", self._scratch)

        whole, part = self._cached("compiler_rt.o", make), self._scratch / "helpers.o"
        wanted = [f"--undefined={name}" for name in sorted(self._helper_names)]
        command: list[str | Path] = [zig_binary(), "ld.lld", "-r", "--gc-sections", *wanted, whole, "-o", part]
        run_tool(command, "cannot link the compiler's helpers", self._scratch)
        return part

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
