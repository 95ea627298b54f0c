"""Turns the files that a user names into a program."""

from collections.abc import Sequence
from pathlib import Path

from simulator.boards.schema import Board
from simulator.errors import InputError
from simulator.files import read_bytes, read_text
from simulator.program.build import LANGUAGES, Input, build, build_texts
from simulator.program.flat import read_hex, read_raw
from simulator.program.image import Program
from simulator.program.placement import placed, raw_image_address

__all__ = ["build_texts", "load_program"]

MAX_FILE_BYTES = 256 << 20
_HEX_SUFFIXES = (".hex", ".ihex", ".ihx")
_RAW_SUFFIXES = (".bin", ".img", ".raw", ".rom")
_LINKABLE_MAGIC = (b"!<arch>\n", b"!<thin>\n", b"BC\xc0\xde")
_ELF_MAGIC = b"\x7fELF"
_ELF_RELOCATABLE = b"\x01\x00"


def load_program(
    paths: str | Path | Sequence[str | Path],
    board: Board,
    *,
    cc: str | None = None,
    cflags: str | Sequence[str] = (),
    data_region: str | None = None,
) -> Program:
    """Load one ELF, HEX or raw image, or build any mix of sources, objects and archives."""
    if isinstance(paths, str | Path):
        paths = [paths]
    if not paths:
        raise InputError("no program given: name an ELF, HEX or raw image, or sources and objects to build")
    inputs = [Input(path, _read(path)) for path in dict.fromkeys(map(Path, paths))]
    images = [file for file in inputs if not _is_buildable(file)]
    if not images:
        return build(inputs, board, cc=cc, cflags=cflags, data_region=data_region)
    program = _read_image(images[0], board)
    if len(inputs) > 1:
        raise InputError(f"{images[0].path} is a whole program and cannot be linked with other files; give it alone")
    return placed(program, board)


def _read(path: Path) -> bytes:
    try:
        if path.is_char_device() or path.is_block_device():
            raise InputError(f"{path} is a device, not a file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}{_near_files(path)}") from error
    data = read_bytes(path)
    if not data and path.suffix not in LANGUAGES:
        raise InputError(f"{path} is empty")
    return data


def _near_files(path: Path) -> str:
    from difflib import get_close_matches

    try:
        near = get_close_matches(path.name, [sibling.name for sibling in path.parent.iterdir()], 1, 0.75)
    except OSError:
        return ""
    return f"; did you mean {path.with_name(near[0])}?" if near and near[0] != path.name else ""


def _is_buildable(file: Input) -> bool:
    if file.data.startswith(_ELF_MAGIC):
        return file.data[16:18] == _ELF_RELOCATABLE
    return file.data.startswith(_LINKABLE_MAGIC) or file.path.suffix in (*LANGUAGES, ".h")


def _read_image(file: Input, board: Board) -> Program:
    name, suffix = str(file.path), file.path.suffix.lower()
    if file.data.startswith(_ELF_MAGIC):
        from simulator.program.elf import read_elf

        return read_elf(name, file.data)
    if suffix in _HEX_SUFFIXES or file.data.startswith(b":0"):
        return read_hex(name, read_text(file.path))
    if suffix in _RAW_SUFFIXES:
        return read_raw(name, file.data, raw_image_address(name, file.data, board))
    if suffix == ".ld":
        raise InputError(f"{name} is a linker script; pass it as --cflags '-T {name}'")
    raise InputError(
        f"{name} is not an ELF file, an object or an archive, and its name is not that of "
        "a source (.c, .s, .S), Intel HEX (.hex) or a raw image (.bin)"
    )
