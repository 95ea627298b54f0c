"""Keeps the products of builds. An entry is one file, replaced whole and checked on reading, so it needs no lock."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import msgpack

from simulator.errors import InputError
from simulator.files import write_whole

_DIGEST_BYTES = hashlib.sha256().digest_size
_LARGE_FILE_BYTES = 1 << 20


def key_of(*parts: object) -> str:
    return hashlib.sha256(msgpack.encode(parts, enc_hook=os.fsencode)).hexdigest()


def fingerprint(path: Path) -> str:
    """Changes when the file does, or comes or goes. Compilers and their libraries are too large to read each time."""
    try:
        if not path.is_file():
            return ""
        if (status := path.stat()).st_size > _LARGE_FILE_BYTES:
            return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return ""


def fetch(key: str) -> bytes | None:
    """What was stored, unless it is damaged or a file that it depends on has changed."""
    try:
        entry = _path(key).read_bytes()
    except OSError:
        return None
    digest, body = entry[:_DIGEST_BYTES], entry[_DIGEST_BYTES:]
    if digest != hashlib.sha256(key.encode() + body).digest():
        return None
    dependencies, product = msgpack.decode(body, type=tuple[dict[bytes, str], bytes])
    unchanged = all(fingerprint(Path(os.fsdecode(path))) == known for path, known in dependencies.items())
    return product if unchanged else None


def store(key: str, product: bytes, dependencies: Mapping[Path, str]) -> None:
    """A cache that cannot be written costs only time, so that is no error."""
    body = msgpack.encode(({os.fsencode(path): known for path, known in dependencies.items()}, product))
    with suppress(OSError, InputError):
        _path(key).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_path(key), hashlib.sha256(key.encode() + body).digest() + body)


def _path(key: str) -> Path:
    folder = os.environ.get("BOARDLESS_CACHE_DIR")
    if not folder:
        from platformdirs import user_cache_dir

        folder = user_cache_dir("boardless")
    return Path(folder, "builds", key)
