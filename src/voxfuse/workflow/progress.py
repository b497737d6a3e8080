"""How far some tasks have come, and the time that is left: a bar on a terminal, and elsewhere a line now and then."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Collection
from typing import Any

from voxfuse.io.messages import PROGRESS_FILE, log
from voxfuse.workflow.jobs import Task

_FIRST_LINE, _MOST_BETWEEN_LINES = 30, 600  # Seconds.


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _program(command: str) -> str:
    """Its name. A path with a space in it stands in quotes."""
    words = re.findall(r"""'[^']*'|"[^"]*"|\S+""", command)
    return os.path.basename(words[0].strip("'\""))


class Progress:
    """It shows nothing until it is updated, nor inside another's task or launcher, whose own shows."""

    def __init__(self, tasks: dict[int, Task]) -> None:
        self._tasks = tasks
        names = list(dict.fromkeys(_program(task.command) for task in tasks.values()))
        self._name = ", ".join(names[:3]) + (", ..." if names[3:] else "")
        self._bar: Any = None
        self._started = time.monotonic()
        self._next_look, self._next_line = self._started + 0.4, self._started + _FIRST_LINE
        self._share = 0.0
        self._first_seen: tuple[float, float] | None = None  # A time and a share. The wait in a queue is before it.

    def _share_done(self, finished: Collection[int]) -> float:
        done = float(len(finished))
        for job in self._tasks.keys() - finished:
            with contextlib.suppress(OSError, ValueError), open(self._tasks[job].progress_file) as file:
                done += float(file.read())
        return done / len(self._tasks)

    def _outlook(self, now: float) -> str:
        if self._first_seen is None:
            return "no task has reported yet"
        then, share = self._first_seen
        if self._share == share:
            return "the time left is not known yet"
        return f"about {_duration((now - then) * (1 - self._share) / (self._share - share))} left"

    def update(self, finished: Collection[int]) -> None:
        if (now := time.monotonic()) < self._next_look or PROGRESS_FILE in os.environ:
            return
        self._next_look = now + max(0.4, len(self._tasks) / 50)  # Each task is a file to read, on a shared disk.
        self._share = max(self._share, self._share_done(finished))
        if self._share and self._first_seen is None:
            self._first_seen = now, self._share
        if sys.stderr.isatty():
            self._draw(self._outlook(now))
        elif now >= self._next_line:
            elapsed = now - self._started
            self._next_line = now + min(elapsed, _MOST_BETWEEN_LINES)
            log(f"{self._name}: {self._share:.0%} after {_duration(elapsed)}; {self._outlook(now)}")

    def _draw(self, outlook: str) -> None:
        if self._bar is None:
            from tqdm import tqdm

            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
            self._bar = tqdm(total=1, desc=self._name, bar_format=layout, leave=False)
        self._bar.n = self._share
        self._bar.set_postfix_str(outlook)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
