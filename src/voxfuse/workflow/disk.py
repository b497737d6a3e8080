"""Whether a disk has room for what is about to be written."""

import contextlib
import os
import shutil
from collections.abc import Collection

from voxfuse.errors import InputError


def in_units(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def bytes_under(folder: str, but: Collection[str] = ()) -> int:
    """The size of its files. Links are not followed, and the folders `but` are left out."""
    total = 0
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                total += entry.stat(follow_symlinks=False).st_size
            elif entry.path not in but:
                total += bytes_under(entry.path, but)
    return total


def free_bytes(folder: str) -> int:
    """On the disk that has this folder, or would have it."""
    folder = os.path.abspath(folder)
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return shutil.disk_usage(folder).free


def require_room(folder: str, size: float, what: str, advice: str = "Make room, or use another disk") -> None:
    if size > (free := free_bytes(folder)):
        raise InputError(
            f"{what} needs about {in_units(size)} more in {folder}, and {in_units(free)} is free. {advice}"
        )
