"""The decoder's text and operands against those of binutils."""

import random
import re
import shutil
import subprocess

import pytest
from isa_emulator import code_of, random_wide_encoding, sampled_instructions

from simulator.isa.thumb import ThumbDecoder

OBJDUMP = shutil.which("arm-none-eabi-objdump")
pytestmark = pytest.mark.skipif(OBJDUMP is None, reason="needs arm-none-eabi-objdump")

SPELLINGS = (
    (r"#(?:\d+\s+@ 0x\w{8} +)?(-?\d+\.\d+(e...)?)$", lambda match: f"{float(match[1]):g}".replace(".", "_")),
    (r"\s*[@;<].*", ""),
    (r"\s+", " "),
    (r"\.[nw]\b", ""),
    (r"^(ldm|stm)ia", r"\1"),
    (r"^pop(\w*) ", r"ldm\1 sp!, "),
    (r"^push(\w*) ", r"stmdb\1 sp!, "),
    (r"^neg(\w* .*)", r"rsb\1, #0"),
    (r"^mul(\w*) (\w+), (\w+)$", r"mul\1 \2, \3, \2"),
    (r"^add(\w*) (\w+), sp, \2$", r"add\1 \2, sp"),
    (r"^adr(\w*) (\w+),", r"add\1 \2, pc,"),
    (r"^mov(s?\w*) (\w+, \w+), (lsl|lsr|asr|ror) ", r"\3\1 \2, "),
    (r"^mov(s?\w*) (\w+, \w+), rrx", r"rrx\1 \2"),
    (r"^mov(\w*) r8, r8$", r"nop\1"),
    (r"\bcpsr\b", "apsr"),
    # Objdump takes some literal loads for unprivileged ones, which have no literal form.
    (r"^(ldrs?[bh]?)t(\w* \w+, \[pc)", r"\1\2"),
    (r"#", ""),
    (r"(\[\w+)(, -?(0x)?0)?\]!?$", r"\1]"),
)


def normalised(text):
    """Without the differences of spelling between the two disassemblers."""
    text = text.lower()
    for pattern, replacement in SPELLINGS:
        text = re.sub(pattern, replacement, text)
    text = re.sub(
        r"([sd])(\d+)-[sd](\d+)", lambda m: ", ".join(m[1] + str(n) for n in range(int(m[2]), int(m[3]) + 1)), text
    )
    return re.sub(r"-?\b(0x[\da-f]+|\d+)\b", lambda m: str(int(m[0], 0) & 0xFFFF_FFFF), text)


def disagreements(instructions, path):
    """Lay them out, each in an IT block of its own if it had one, and list those that objdump reads otherwise."""
    decoder, code, placed = ThumbDecoder(), bytearray(), {}
    for instruction in instructions:
        # Objdump gives unallocated hints the names that other architectures have for them.
        if instruction.mnemonic in ("it", "nop"):
            continue
        mode = instruction.mode and instruction.mode & 0xF0 | 8
        code += code_of(0xBF00 | mode)
        placed[len(code)] = decoder.decode(code_of(instruction.encoding), len(code), mode)
        code += code_of(instruction.encoding)
    path.write_bytes(code)
    command = [OBJDUMP, "-D", "-z", "-b", "binary", "-m", "armv7e-m", "-M", "force-thumb,reg-names-std", path]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    theirs = {int(address, 16): text for address, text in re.findall(r"^ *(\w+):\t[^\t]*\t(.*)", listing, re.MULTILINE)}
    return [
        (ours, theirs[address])
        for address, ours in placed.items()
        if normalised(ours.text) != normalised(theirs[address])
    ]


def test_narrow_encodings_read_as_in_objdump(tmp_path):
    instructions = sampled_instructions(ThumbDecoder(), range(0, 0xE800, 7), random.Random(1))
    assert len(instructions) > 7000
    assert disagreements(instructions, tmp_path / "code.bin") == []


def test_wide_encodings_read_as_in_objdump(tmp_path):
    rng = random.Random(2)
    instructions = sampled_instructions(ThumbDecoder(), [random_wide_encoding(rng) for _ in range(25_000)], rng)
    assert len(instructions) > 5000
    assert disagreements(instructions, tmp_path / "code.bin") == []
