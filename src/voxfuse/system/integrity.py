"""Whether a system's files are the ones that it was trained with.

Hashing them takes longer than verifying a call. So a check that passed is remembered in the user's cache, for as
long as neither the files nor this library change.
"""

import contextlib
import hashlib
import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxfuse.cache import cache_folder, file_stamp
from voxfuse.errors import InputError
from voxfuse.system.manifest import Manifest

Stamp = tuple[int, ...] | None


def sha256(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: str) -> Stamp:
    """None for anything but a regular file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return file_stamp(status) if stat.S_ISREG(status.st_mode) else None


def library_stamps() -> list[Stamp]:
    files = []
    for folder, subfolders, names in os.walk(Path(__file__).parents[1]):
        subfolders[:] = set(subfolders) - {"__pycache__"}
        files += [os.path.join(folder, name) for name in names]
    return [_stamp(file) for file in sorted(files)]


class Watched:
    """Some files, as they are now."""

    def __init__(self, folder: str, paths: Iterable[str]) -> None:
        self._folder = folder
        self._stamps = {path: _stamp(path) for path in paths}

    def changed(self, path: str = "") -> InputError:
        which = f" ({os.path.relpath(path, self._folder)})" if path else ""
        return InputError(
            f"the files in {self._folder} have changed since its recipe last finished{which}; run the recipe again"
        )

    def require_present(self) -> None:
        for path, stamp in self._stamps.items():
            if stamp is None:
                raise self.changed(path)

    def require_unchanged(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise InputError(f"{path} has changed since the system was loaded; load it again")

    def memo(self, manifest: Manifest) -> "Memo":
        state = repr([manifest, self._stamps, library_stamps(), np.__version__, sys.version])
        return Memo(hashlib.sha256(state.encode(errors="replace")).hexdigest()[:32])


class Memo:
    """An empty file in the cache, named after all that a check depends on."""

    def __init__(self, name: str) -> None:
        self._file = Path(cache_folder(), "checked", name)

    @property
    def passed(self) -> bool:
        return os.path.exists(self._file)

    def remember(self) -> None:
        with contextlib.suppress(OSError):  # With no cache to write to, every load checks again.
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.touch()
