"""A short cut past a step's check, which takes a third of the time that importing voxfuse does.

When a step is found current, or has just run, its receipt lists its command line, and the size, times and inode of
every path that the check went by. While all of those stay the same, so does the answer. Any doubt means the full check.
"""

import os
import sys
import time

_SETTINGS = "VOXFUSE_FORCE", "VOXFUSE_RECIPE", "PYTHONPATH"


def home(output: str) -> str:
    folder, name = os.path.split(os.path.abspath(output))
    return os.path.join(folder, "work", name)


def heading() -> str:
    return ascii([os.getcwd(), sys.executable, *map(os.environ.get, _SETTINGS), *sys.argv])


def _stamp(status: os.stat_result | None) -> str:
    return f"{status.st_size},{status.st_mtime_ns},{status.st_ctime_ns},{status.st_ino}" if status else "absent"


def _is_as_listed(entry: str) -> bool:
    stamp, _, path = entry.partition(" ")
    try:
        return _stamp(os.stat(path)) == stamp
    except OSError:
        return _stamp(None) == stamp


def _may_change_unseen(status: os.stat_result | None) -> bool:
    """A disk that keeps whole seconds would give the same time to another write in this second."""
    return status is not None and not status.st_ctime_ns % 10**9 and status.st_ctime > time.time() - 5


def read(folder: str) -> str:
    try:
        with open(os.path.join(folder, "receipt"), "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def write(folder: str, start: str, looks: dict[str, os.stat_result | None] | None) -> None:
    """`start` is a heading, or the receipt of the step's inputs."""
    if start and looks is not None and not any(map(_may_change_unseen, looks.values())):
        from voxfuse.io.streams import open_output

        os.makedirs(folder, exist_ok=True)
        with open_output(os.path.join(folder, "receipt")) as file:
            file.write(os.fsencode("\0".join([start, *(f"{_stamp(looks[path])} {path}" for path in looks)])))


def exit_if_nothing_has_changed() -> None:
    """For a command line whose first argument is the step's output."""
    output = next((word for word in sys.argv[1:] if not word.startswith("--")), "")
    start, *entries = read(home(output)).split("\0")
    if start == heading() and all(map(_is_as_listed, entries)):
        os._exit(0)
