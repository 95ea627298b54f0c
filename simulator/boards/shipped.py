"""The descriptions that come with the package."""

from importlib import import_module
from pathlib import Path


def shipped_files(folder: str) -> dict[str, Path]:
    """The TOML files of a folder of data/, by name."""
    # importlib.resources would add 20 ms to every start.
    paths = (Path(import_module("simulator.data").__path__[0]) / folder).glob("*.toml")
    return {path.stem: path for path in sorted(paths)}
