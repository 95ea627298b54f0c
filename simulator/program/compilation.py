"""The steps of a build that the cache does not have."""

import re
import shlex
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from simulator.boards.schema import Board
from simulator.errors import InputError
from simulator.program.build import LANGUAGES, Input
from simulator.program.dependencies import find_dependencies
from simulator.program.elf import object_uses_hard_float, read_elf
from simulator.program.image import Program
from simulator.program.placement import placed
from simulator.program.runtime import Runtime
from simulator.program.toolchain import Toolchain

_TARGET_FLAGS = ("-mcpu=cortex-m4", "-mthumb", "-mfpu=fpv4-sp-d16")


def compile_and_link(
    inputs: Sequence[Input], toolchain: Toolchain, tools_key: str, cflags: Sequence[str], script: str, board: Board
) -> tuple[Program, dict[Path, str] | None]:
    """The program, and the fingerprints of the other files that went into it if they are all known."""
    started_ns = time.time_ns()
    units = [file for file in inputs if _language(file) or not (file.generated or file.path.suffix == ".h")]
    if not units:
        raise InputError("nothing to build: give at least one .c, .s or .S source, object or archive")
    float_abi = _float_abi([file for file in units if not _language(file)], cflags)
    flags = [*_TARGET_FLAGS, f"-mfloat-abi={float_abi}", "-O2", "-g", *cflags]
    name = str(units[0].path)
    try:
        with TemporaryDirectory(prefix="boardless-") as folder:
            scratch = Path(folder).resolve()
            for file in inputs:
                if file.generated:
                    _write_generated(file, scratch / "0")
            objects = _compile_all(units, toolchain, flags, scratch)
            runtime = Runtime(toolchain, tools_key, [*_TARGET_FLAGS, f"-mfloat-abi={float_abi}"], scratch)
            (scratch / "board.ld").write_text(script)
            own_script = any(
                re.match(r"-T(?!text|data|bss)|-Wl,(.*,)?(-T(?!text|data|bss)|--script)", f) for f in cflags
            )
            link_flags = flags if own_script else [*flags, "-T", str(scratch / "board.ld")]

            # Only the linker can say what archives and link-time optimisation define, so it goes first.
            program = read_elf(name, runtime.link(objects, link_flags))
            if "main" in program.symbols and not _starts_itself(placed(program, board)):
                program = read_elf(name, runtime.link([runtime.start_up(), *objects], link_flags))
            sources = [_location(file, scratch) for file in units if _language(file)]
            dependencies = find_dependencies(sources, cflags, scratch, started_ns)
    except OSError as error:
        raise InputError(f"cannot build {name} in the temporary folder: {error.strerror}") from error
    described = f"{toolchain.version} {shlex.join(flags)}"
    return replace(program, toolchain=described, hard_float=float_abi == "hard"), dependencies


def _language(file: Input) -> str | None:
    return None if file.data.startswith(b"\x7fELF") else LANGUAGES.get(file.path.suffix)


def _location(file: Input, scratch: Path) -> Path:
    """Absolute, so that no tool takes it for an option."""
    return scratch / "0" / file.path if file.generated else file.path.absolute()


def _write_generated(file: Input, folder: Path) -> None:
    if file.path.is_absolute() or ".." in file.path.parts:
        raise InputError(f"the name of a generated source must stay inside its folder, unlike {file.path}")
    (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
    (folder / file.path).write_bytes(file.data)


def _float_abi(objects: Sequence[Input], cflags: Sequence[str]) -> str:
    """What the flags ask for, else what the objects were compiled with, else hard."""
    hard = {object_uses_hard_float(str(file.path), file.data) for file in objects}
    asked = [flag.partition("=")[2] for flag in cflags if re.fullmatch("-mfloat-abi=(hard|soft|softfp)", flag)]
    if asked:
        return asked[-1]
    if any(
        re.match(r"-mcpu=cortex-m(0|1|3|23)(?!\d)|-march=armv[67]s?-m|-m(cpu|arch)=.*\+nofp", flag) for flag in cflags
    ):
        return "soft"
    return "softfp" if False in hard and True not in hard else "hard"


def _compile_all(units: Sequence[Input], toolchain: Toolchain, flags: Sequence[str], scratch: Path) -> list[Path]:
    def object_of(number: int, file: Input) -> Path:
        source, language = _location(file, scratch), _language(file)
        if language is None:
            return source
        folder = scratch / str(number)
        folder.mkdir()
        own = ["-I", str(scratch / "0")] if file.generated else []
        own += ["-iquote" if language == "c" else "-I", str(source.parent)]
        if source.name.startswith(("@", "-")):  # compilers hand the bare name on to their own stages
            (folder / f"_{source.name}").symlink_to(source)
            source = folder / f"_{source.name}"
        output = folder / f"{source.stem}.o"
        own += ["-MD", "-MF", str(folder / "headers.d"), "-MT", "object", "-x", language]
        toolchain.compile(source, output, [*flags, *own], f"cannot build {file.path}", scratch)
        return output

    with ThreadPoolExecutor(cpu_count()) as pool:
        objects = list(pool.map(object_of, range(1, len(units) + 1), units))
    # GNU ld takes from an archive only what the files before it lack.
    return sorted(objects, key=lambda path: path.suffix == ".a")


def _starts_itself(program: Program) -> bool:
    return bool(program.handlers) or any(
        name in program.symbols for name in ("Reset_Handler", "reset_handler", "_start")
    )
