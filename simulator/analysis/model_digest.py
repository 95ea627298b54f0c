"""A digest of all that decides a board's timing, by which stored predictions are known to be stale."""

import ast
import hashlib
from functools import cache

import msgspec

from simulator.analysis.accuracy import model_sources
from simulator.boards.schema import Board, Region
from simulator.files import read_text
from simulator.m4_pipeline.core import load_core

_WITHOUT_EFFECT = {"annotation", "returns", "type_comment", "type_ignores", "kind", "ctx"}
"""Fields of a syntax tree that change nothing at run time."""


def model_digest(board: Board) -> str:
    """Comments, layout, names of regions, citations and the clock are left out."""
    code = [canonical_code(read_text(path)) for path in model_sources()]
    memories = [_timing_of(region) for region in sorted(board.regions, key=lambda region: region.start)]
    content = [sorted(filter(None, code)), load_core(board), board.flash, memories]
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()[:12]


def _timing_of(region: Region) -> list[object]:
    """Any further field counts once it leaves its default, so that adding one makes no other board stale."""
    always = ("start", "size_bytes", "kind", "wait_states", "select_cycles")
    further = [
        (field.name, getattr(region, field.name))
        for field in msgspec.structs.fields(Region)
        if field.name not in (*always, "name", "executable", "alias_of")
        and getattr(region, field.name) != field.default
    ]
    return [*(getattr(region, name) for name in always), *further]


@cache
def canonical_code(source: str) -> str:
    """The same text for sources that differ only in comments, docstrings, annotations and layout."""
    return _spell(ast.parse(source).body)


def _spell(node: object) -> str:
    # ast.dump will not do: each release of Python adds fields, or changes which empty ones it shows.
    match node:
        case list():
            return ",".join(filter(None, map(_spell, node)))
        case ast.Expr(value=ast.Constant(value=str())):
            return ""
        case ast.JoinedStr(values=parts):
            kept = [part for part in parts if not (isinstance(part, ast.Constant) and part.value == "")]
            return f"JoinedStr({_spell(kept)})"
        case ast.Constant(value=value):
            return ascii(value)
        case ast.AST():
            fields = [(name, value) for name, value in ast.iter_fields(node) if name not in _WITHOUT_EFFECT]
            given = sorted(f"{name}=[{_spell(value)}]" for name, value in fields if value is not None and value != [])
            return f"{type(node).__name__}({','.join(given)})"
        case _:
            return ascii(node)
