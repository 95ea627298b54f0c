"""Reading users' files, and writing files whole or not at all."""

import os
import uuid
from pathlib import Path

from simulator.errors import InputError


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    """UTF-8 with any line ends and an optional byte-order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error


def write_whole(path: Path, content: bytes | str) -> None:
    """Replace `path` in one step, so that a failure leaves the old file or none."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
