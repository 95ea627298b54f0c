"""What a compiled function returns, from an ELF file's DWARF."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from elftools.elf.elffile import ELFFile

_QUALIFIERS = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type")
_SCOPES = ("DW_TAG_namespace", "DW_TAG_structure_type", "DW_TAG_class_type")
_FLOAT, _SIGNED, _UNSIGNED = 4, 5, 7
_TYPES = {(_FLOAT, 4): "f32", (_FLOAT, 8): "f64", (_SIGNED, 8): "i64", (_UNSIGNED, 8): "u64"}
"""By DWARF's encoding and size."""
_MOST_LINKS = 32


def declared_return(image: bytes, address: int) -> str | None:
    """`void`, or a type that r0 alone does not hold. None for any other, and where the file does not say."""
    try:
        elf = ELFFile(BytesIO(image))
        if elf.get_section_by_name(".debug_info") is None:
            return None
        for unit in elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False).iter_CUs():
            top = unit.get_top_DIE()
            if _may_hold(top, address):
                for function in _functions(top):
                    if "DW_AT_low_pc" in function.attributes and _value(function, "DW_AT_low_pc") & ~1 == address:
                        return _returned_by(function)
    except Exception:  # pyelftools reports damaged DWARF with errors of any type, and a run can do without it
        return None
    return None


def _value(entry: Any, name: str) -> Any:
    return entry.attributes[name].value if name in entry.attributes else None


def _may_hold(unit: Any, address: int) -> bool:
    """Reading a unit is slow, so those that plainly lie elsewhere are passed over."""
    start, length = _value(unit, "DW_AT_low_pc"), _value(unit, "DW_AT_high_pc")
    return start is None or length is None or bool(start & ~1 <= address < start + length)


def _functions(scope: Any) -> Iterator[Any]:
    for entry in scope.iter_children():
        if entry.tag == "DW_TAG_subprogram":
            yield entry
        elif entry.tag in _SCOPES:
            yield from _functions(entry)


def _returned_by(entry: Any) -> str | None:
    for _ in range(_MOST_LINKS):
        is_function = entry.tag == "DW_TAG_subprogram"
        if not is_function and entry.tag not in _QUALIFIERS:
            return _TYPES.get((_value(entry, "DW_AT_encoding"), _value(entry, "DW_AT_byte_size")))
        links = ("DW_AT_type", "DW_AT_abstract_origin", "DW_AT_specification")
        link = next((name for name in links if name in entry.attributes), None)
        if link is None:  # assembly and -g1 leave out every type, and with it the prototype
            return "void" if is_function and _value(entry, "DW_AT_prototyped") else None
        entry = entry.get_DIE_from_attribute(link)
    return None
