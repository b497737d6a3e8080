"""Where the user's cache is, and how a cache knows that a file is still the same."""

import os


def chosen_cache_folder() -> str:
    return os.environ.get("VOXFUSE_CACHE", "")


def cache_folder() -> str:
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return chosen_cache_folder() or os.path.join(user_cache, "voxfuse")


def file_stamp(status: os.stat_result) -> tuple[int, ...]:
    """What changes whenever a file does."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
