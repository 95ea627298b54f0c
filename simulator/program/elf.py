"""Reads ELF executables. Importing this is slow, because importing pyelftools is."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import pairwise
from typing import Any, Literal

from elftools.elf.constants import E_FLAGS, P_FLAGS, SH_FLAGS
from elftools.elf.descriptions import describe_e_machine
from elftools.elf.elffile import ELFFile

from simulator.errors import InputError
from simulator.program.functions import Label, LabelKind
from simulator.program.image import MAX_PROGRAM_BYTES, REBUILD_AS_THUMB, Program, Segment

_STT_NOTYPE, _STT_FUNC, _STT_SECTION, _STT_FILE = 0, 2, 3, 4
_BINDINGS: dict[int, Literal["global", "weak", "local"]] = {0: "local", 2: "weak"}
# Values of build attributes (Addenda to the ABI for the Arm Architecture, 3.3.5).
_ARMV7E_M = 13
_FPV5 = 7
_UNLOADED_CODE = 'the section {} holds code but is not loaded; declare it with the flags "ax"'


def read_elf(name: str, image: bytes) -> Program:
    with _opened(name, image) as elf:
        if elf["e_type"] not in ("ET_EXEC", "ET_DYN") or any(elf.iter_segments("PT_INTERP")):
            raise InputError(f"{name} is not a bare-metal executable; link it statically with arm-none-eabi-gcc")
        sections = list(elf.iter_sections())
        for section in sections:
            if section["sh_type"] != "SHT_NOBITS":
                _slice(name, image, section["sh_offset"], section["sh_size"])
        allocated = [section for section in sections if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]]
        segments = tuple(_segments(name, image, elf, allocated))
        _check_layout(name, segments)
        if sum(section["sh_size"] for section in allocated) > MAX_PROGRAM_BYTES:
            raise InputError(f"{name} is too large: its sections pass the limit of {MAX_PROGRAM_BYTES >> 20} MB")
        attributes = _attributes(elf)
        hard_float = _declared_hard_float(attributes)
        if hard_float is None:  # assembly that names an FPU is taken to use it for arguments, as in our own builds
            hard_float = "TAG_FP_ARCH" in attributes or bool(elf["e_flags"] & E_FLAGS.EF_ARM_ABI_FLOAT_HARD)
        labels, unloaded_code = _labels(sections)
        code = [_span(section) for section in allocated if _holds_code(section, labels)]
        static = [_span(section) for section in allocated if not _only_reserves(section)]
        filled = [(segment, (segment.run_address, segment.run_address + len(segment.data))) for segment in segments]
        arm_spans = tuple(_arm_spans(labels, code))
        return Program(
            name=name,
            entry=elf["e_entry"] & ~1 if elf["e_entry"] else None,
            segments=segments,
            image=image,
            warnings=(
                *_core_warnings(name, attributes),
                *_arm_warnings(labels, arm_spans),
                *map(_UNLOADED_CODE.format, sorted(unloaded_code)),
            ),
            hard_float=hard_float,
            section_spans=tuple(static or (span for _, span in filled)),
            code_spans=tuple(code or (span for segment, span in filled if segment.executable)),
            arm_spans=arm_spans,
            labels=labels,
        )


def object_uses_hard_float(name: str, data: bytes) -> bool | None:
    """The float ABI of an object, or of an archive's first; None if it does not say, as assembly seldom does."""
    return _declared_hard_float(_object_attributes(name, data))


def object_warnings(name: str, data: bytes) -> list[str]:
    """Linking hides an object's core behind that of the libraries. Assembly names only the least core that it needs."""
    attributes = _object_attributes(name, data)
    return [] if _declared_hard_float(attributes) is None else list(_core_warnings(name, attributes))


def _object_attributes(name: str, data: bytes) -> dict[str, Any]:
    start = data.find(b"\x7fELF")
    if start < 0:
        return {}
    with _opened(name, data[start:]) as elf:
        return _attributes(elf)


def _declared_hard_float(attributes: dict[str, Any]) -> bool | None:
    if attributes.get("TAG_ABI_VFP_ARGS") == 1:
        return True
    return False if "TAG_ABI_FP_NUMBER_MODEL" in attributes else None


@contextmanager
def _opened(name: str, image: bytes) -> Iterator[Any]:
    try:
        elf = ELFFile(BytesIO(image))
        if elf["e_machine"] != "EM_ARM" or elf.elfclass != 32 or not elf.little_endian:
            built_for = f"{elf.elfclass}-bit {'' if elf.little_endian else 'big-endian '}"
            raise InputError(
                f"{name} is for another architecture ({built_for}{describe_e_machine(elf['e_machine'])}); "
                "build it for the Cortex-M4, as with arm-none-eabi-gcc -mcpu=cortex-m4"
            )
        yield elf
    except InputError:
        raise
    except Exception as error:  # pyelftools reports damaged files with errors of any type
        raise InputError(f"{name} is a truncated or damaged ELF file ({error}); build or copy it again") from error


def _slice(name: str, image: bytes, offset: int, size_bytes: int) -> bytes:
    if size_bytes and offset + size_bytes > len(image):
        raise InputError(
            f"{name} is truncated or damaged: it has {len(image):,} bytes, but its headers describe "
            f"{offset + size_bytes:,}; build or copy it again"
        )
    return image[offset : offset + size_bytes]


def _span(section: Any) -> tuple[int, int]:
    return section["sh_addr"], section["sh_addr"] + section["sh_size"]


def _holds_code(section: Any, labels: Sequence[Label]) -> bool:
    """Functions that start-up code copies to RAM often sit in a section that is marked only as data."""
    start, end = _span(section)
    return bool(section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR) or any(
        start <= label.address < end and label.kind in ("function", "code_mark") for label in labels
    )


def _only_reserves(section: Any) -> bool:
    return not section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR and bool(re.search("(?i)stack|heap", section.name))


def _segments(name: str, image: bytes, elf: Any, allocated: Sequence[Any]) -> Iterator[Segment]:
    total_bytes = 0
    for header in elf.iter_segments("PT_LOAD"):
        address, size_bytes = header["p_vaddr"], header["p_memsz"]
        total_bytes += size_bytes
        if total_bytes > MAX_PROGRAM_BYTES:
            raise InputError(
                f"{name} is too large: with its segment of {size_bytes:,} bytes at {address:#010x} "
                f"it passes the limit of {MAX_PROGRAM_BYTES >> 20} MB"
            )
        if (
            header["p_filesz"] > size_bytes
            or max(address + size_bytes, header["p_paddr"] + header["p_filesz"]) > 1 << 32
        ):
            raise InputError(f"{name} is damaged: the segment at {address:#010x} has impossible sizes")
        data = _slice(name, image, header["p_offset"], header["p_filesz"])
        skip = 0
        if header["p_offset"] == 0 and allocated:  # linkers pad the first segment back to the file's own headers
            starts = (section["sh_addr"] - address for section in allocated if section["sh_addr"] >= address)
            skip = min(starts, default=size_bytes)
        if skip < size_bytes:
            writable, executable = (bool(header["p_flags"] & flag) for flag in (P_FLAGS.PF_W, P_FLAGS.PF_X))
            yield Segment(
                header["p_paddr"] + skip, address + skip, data[skip:], size_bytes - skip, writable, executable
            )


def _check_layout(name: str, segments: Sequence[Segment]) -> None:
    if not any(segment.data for segment in segments):
        raise InputError(f"{name} holds no code or data to load")
    loaded = [(segment.load_address, len(segment.data)) for segment in segments if segment.data]
    running = [(segment.run_address, segment.size_bytes) for segment in segments if segment.data]
    for spans in (loaded, running):
        for (start, size_bytes), (following, _) in pairwise(sorted(spans)):
            if following < start + size_bytes:
                raise InputError(
                    f"{name} has segments that overlap, at {start:#010x} and {following:#010x}; check its linker script"
                )


def _labels(sections: Sequence[Any]) -> tuple[tuple[Label, ...], set[str]]:
    """The symbols, and the names of sections that hold code but are not loaded."""
    table = next((section for section in sections if section["sh_type"] == "SHT_SYMTAB"), None)
    if table is None:
        return (), set()
    unloaded = {index for index, section in enumerate(sections) if not section["sh_flags"] & SH_FLAGS.SHF_ALLOC}
    strings = table.stringtable.data()
    labels, unloaded_code, file = [], set(), ""
    # Unpacked here because pyelftools takes many times as long over a symbol table.
    for offset, value, size_bytes, info, _, index in struct.iter_unpack("<IIIBBH", table.data()):
        name = strings[offset : strings.index(0, offset)].decode(errors="replace")
        symbol_type, binding = info & 15, _BINDINGS.get(info >> 4, "global")
        if symbol_type == _STT_FILE:
            file = name.rpartition("/")[2]
        elif name and index and symbol_type != _STT_SECTION:
            kind = _kind(name, symbol_type, in_section=index < len(sections) and index not in unloaded)
            if kind == "code_mark" and index in unloaded:
                unloaded_code.add(sections[index].name)
            elif kind != "data_mark" or index not in unloaded:
                address = value & ~1 if kind == "function" else value
                labels.append(Label(name, address, size_bytes, kind, binding, file if binding == "local" else ""))
    return tuple(labels), unloaded_code


def _kind(name: str, symbol_type: int, in_section: bool) -> LabelKind:
    if name.partition(".")[0] in ("$t", "$d", "$a"):
        return "code_mark" if name[1] == "t" else "data_mark"
    if symbol_type == _STT_FUNC:
        return "function"
    return "untyped" if symbol_type == _STT_NOTYPE and in_section else "data"


def _arm_spans(labels: Sequence[Label], code: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """From each mapping symbol $a to the next mapping symbol."""
    marks = [label for label in labels if label.kind in ("code_mark", "data_mark")]
    starts = {mark.address for mark in marks if mark.name[1] == "a"}
    starts -= {mark.address for mark in marks if mark.kind == "code_mark"}
    ends = sorted({mark.address for mark in marks} | {end for _, end in code})
    for start in sorted(starts):
        if any(low <= start < high for low, high in code):
            yield start, ends[bisect_right(ends, start)]


def _arm_warnings(labels: Sequence[Label], spans: Sequence[tuple[int, int]]) -> Iterator[str]:
    functions = [label for label in labels if label.kind == "function"]
    if names := [label.name for start, end in spans for label in functions if start <= label.address < end]:
        yield f"{min(names, key=len)} is Arm (A32) code, which a Cortex-M4 cannot run; {REBUILD_AS_THUMB}"


def _attributes(elf: Any) -> dict[str, Any]:
    return {
        attribute.tag: attribute.value
        for section in elf.iter_sections("SHT_ARM_ATTRIBUTES")
        for vendor in section.iter_subsections("aeabi")
        for scope in vendor.iter_subsubsections("TAG_FILE")
        for attribute in scope.iter_attributes()
    }


def _core_warnings(name: str, attributes: dict[str, Any]) -> Iterator[str]:
    core = attributes.get("TAG_CPU_NAME", "")
    architecture = attributes.get("TAG_CPU_ARCH", _ARMV7E_M)
    if core.lower().startswith("cortex-") and core.lower() != "cortex-m4":
        other = core
    elif architecture != _ARMV7E_M:
        other = f"Arm architecture {core or architecture}"
    elif attributes.get("TAG_FP_ARCH", 0) >= _FPV5:
        other = "one with an FPv5 unit, such as the Cortex-M7"
    else:
        return
    yield f"{name} was built for another core ({other}); it is timed here as a Cortex-M4 would run it"
