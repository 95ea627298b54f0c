"""The linker script for a board. GNU ld and lld both read it."""

import re

from simulator.boards.schema import Board, Region
from simulator.errors import InputError

RESERVED_BYTES = 4096
"""At the start of the main RAM, left for code that uses fixed addresses."""

_SCRIPT = """\
MEMORY {{
{memories}
}}
ENTRY(__boardless_entry)
SECTIONS {{
  .text : {{
    KEEP(*(.isr_vector .isr_vectors .vectors .vector_table .vector_table.* .vector .intvec .intvecs))
    *(.text .text.*)
  }} > {code}
  .rodata : {{ *(.rodata .rodata.* .ARM.extab*) }} > {code}
  .ARM.exidx : {{ PROVIDE(__exidx_start = .); *(.ARM.exidx*) PROVIDE(__exidx_end = .); }} > {code}
  .init_array : ALIGN(4) {{
    PROVIDE(__preinit_array_start = .); KEEP(*(.preinit_array)) PROVIDE(__preinit_array_end = .);
    PROVIDE(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
    PROVIDE(__init_array_end = .);
  }} > {code}
  .fini_array : ALIGN(4) {{
    PROVIDE(__fini_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*))) KEEP(*(.fini_array))
    PROVIDE(__fini_array_end = .);
  }} > {code}
{named_sections}
  .data : ALIGN(16) {{
    *(.ramfunc .ramfunc.* .RamFunc .RamFunc.* .ramtext .ramtext.* .ram_code .ramcode .fastcode .time_critical.*)
    *(.data .data.*)
    . = ALIGN(4);
  }} > {data}{load}
  .bss (NOLOAD) : ALIGN(4) {{ *(.bss .bss.* COMMON) . = ALIGN(4); }} > {data}
  .noinit (NOLOAD) : ALIGN(8) {{ *(.noinit .noinit.*) . = ALIGN(8); PROVIDE(end = .); PROVIDE(_end = .); }} > {data}
}}
__boardless_entry = ABSOLUTE({entry});
{symbols}
"""

# What start-up code needs to know, under the names that ST's, Arm's and newlib's use.
_SYMBOLS = {
    "LOADADDR(.data)": ("_sidata", "__etext", "__data_load__"),
    "ADDR(.data)": ("_sdata", "__data_start__"),
    "ADDR(.bss)": ("_edata", "__data_end__", "_sbss", "__bss_start__"),
    "ADDR(.bss) + SIZEOF(.bss)": ("_ebss", "__bss_end__"),
}
ENTRY_NAMES = ("Reset_Handler", "reset_handler", "_start")


def linker_script(board: Board, data_region: str | None) -> str:
    code, main = board.region(board.code_region), board.region(board.main_region)
    rams = [region for region in board.regions if region.kind == "ram"]
    data = main if data_region is None else _ram_named(board, rams, data_region)
    named = [region for region in rams if region not in (code, data) and region.alias_of is None]

    memories = []
    for region in dict.fromkeys((code, data, *named)):
        skip = RESERVED_BYTES if region == main and region != code and region.size_bytes > RESERVED_BYTES else 0
        memories.append(f"  {_memory(region)} : ORIGIN = {region.start + skip:#x}, LENGTH = {region.size_bytes - skip}")
    symbols = _SYMBOLS | {f"{main.end & ~7:#x}": ("_estack", "__StackTop", "__stack")}
    symbols[f"{data.end:#x} + 0"] = ("__heap_limit",)
    return _SCRIPT.format(
        memories="\n".join(memories),
        code=_memory(code),
        data=_memory(data),
        load="" if data == code else f" AT> {_memory(code)}",
        named_sections="\n".join(
            "  .{0} : {{ *(.{0} .{0}.* .{0}ram .{0}ram.*) }} > {1}".format(_word(region), _memory(region))
            for region in named
        ),
        entry="".join(f"DEFINED({name}) ? ABSOLUTE({name}) | 1 : " for name in ENTRY_NAMES) + "0",
        symbols="\n".join(f"PROVIDE({name} = {value});" for value, names in symbols.items() for name in names),
    )


def _ram_named(board: Board, rams: list[Region], name: str) -> Region:
    for region in rams:
        if region.name.lower() == name.lower():
            return region
    raise InputError(f"{board.name} has no RAM named {name}; choose from {', '.join(region.name for region in rams)}")


def _word(region: Region) -> str:
    return re.sub(r"\W", "_", region.name, flags=re.ASCII)


def _memory(region: Region) -> str:
    """The linker quotes this name when a program does not fit. The prefix keeps it clear of keywords."""
    return f"board_{_word(region)}"
