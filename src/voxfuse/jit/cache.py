"""Compiled kernels on disk.

A file appears by rename, and carries a checksum. So concurrent first runs cannot load half of one, and a cache
that cannot be written costs only the time to compile.
"""

import contextlib
import hashlib
import os
from pathlib import Path

from voxfuse.cache import cache_folder, chosen_cache_folder

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _folders() -> list[Path]:
    chosen = chosen_cache_folder()
    return [Path(chosen)] if chosen else [Path(__file__).with_name("__pycache__"), Path(cache_folder())]


def read(name: str) -> bytes | None:
    for folder in _folders():
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            code = stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(code).digest() == stored[:_CHECKSUM_BYTES]:
                return code
    return None


def write(name: str, code: bytes) -> None:
    for folder in _folders():
        partial = folder / f".{os.urandom(8).hex()}.tmp"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(hashlib.sha256(code).digest() + code)
            partial.replace(folder / name)
            return
        except OSError:
            with contextlib.suppress(OSError):
                partial.unlink()
