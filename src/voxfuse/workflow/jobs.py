"""What the launchers share: Kaldi's `$cmd` contract, each task's script, progress, and the failing log's end."""

import contextlib
import os
import re
import shlex
import sys
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from voxfuse.errors import InputError
from voxfuse.io.messages import PROGRESS_FILE
from voxfuse.options import AT_LEAST_ONE, NON_NEGATIVE

_SHOWN_LINES = 12


@dataclass(frozen=True)
class JobOptions:
    mem: Annotated[str, "Memory for each task, such as 2G"] = ""
    num_threads: Annotated[int, "Cores for each task", AT_LEAST_ONE] = 1
    max_jobs_run: Annotated[int, "Tasks at once; 0 for as many as there is room for", NON_NEGATIVE] = 0


def _quoted(word: str) -> str:
    """Kaldi's rule: the shell reads a word as it is, so that `|` works, unless it holds a space."""
    return word if re.fullmatch(r"\S+", word) else f"'{word}'" if '"' in word else f'"{word}"'


class Task(NamedTuple):
    log: str
    command: str

    @property
    def progress_file(self) -> str:
        return f"{self.log}.progress"

    def script(self) -> str:
        """Bash that runs the command into its log, and leaves its exit status in $status."""
        return (
            f"exec > {shlex.quote(self.log)} 2>&1 < /dev/null\n"
            f"printf '# %s\\n' {shlex.quote(self.command)} \"Started on $HOSTNAME at $(date)\"\n"
            f"export {PROGRESS_FILE}={shlex.quote(self.progress_file)}\n"
            f"( set -o pipefail; eval {shlex.quote(self.command)} )\n"
            "status=$?\n"
            f'[ ! -e "${PROGRESS_FILE}" ] || rm -f "${PROGRESS_FILE}"\n'
            'echo "# Ended (code $status) after $SECONDS s"\n'
        )


def parse_tasks(words: list[str]) -> dict[int, Task]:
    """From `[JOB=1:N] LOG command…`, by job number. Each log's folder is made."""
    name, first, last = "", 1, 1
    if array := re.fullmatch(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?", words[0]):
        name, first, last, words = array[1], int(array[2]), int(array[3] or array[2]), words[1:]
    if len(words) < 2 or not 1 <= first <= last:
        raise InputError("expected [JOB=1:N] LOG command..., with 1 <= N")
    if last > first and name not in words[0]:
        raise InputError(f"the tasks would share one log; put {name} in '{words[0]}'")
    texts = os.path.abspath(words[0]) if not name else words[0], " ".join(map(_quoted, words[1:]))
    tasks = {
        job: Task(*(text.replace(name, str(job)) if name else text for text in texts)) for job in range(first, last + 1)
    }
    for task in tasks.values():
        os.makedirs(os.path.dirname(task.log) or ".", exist_ok=True)
    return tasks


class ProgressBar:
    """One bar for all the tasks. It shows only on a terminal, and only once it is first updated."""

    def __init__(self, tasks: dict[int, Task]) -> None:
        self._tasks = tasks
        self._bar: Any = None

    def update(self, finished: Collection[int]) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from tqdm import tqdm

            name = os.path.basename(next(iter(self._tasks.values())).command.split()[0])
            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
            self._bar = tqdm(total=len(self._tasks), desc=name, bar_format=layout, leave=False)
        done = float(len(finished))
        for job in self._tasks.keys() - finished:
            with contextlib.suppress(OSError, ValueError), open(self._tasks[job].progress_file) as file:
                done += float(file.read())
        self._bar.n = max(done, self._bar.n)
        self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _excerpt(log: Iterable[str]) -> list[str]:
    """A log's last lines, after its first ERROR line if they leave that out."""
    error, last = "", deque[str](maxlen=_SHOWN_LINES)
    for line in log:
        if not error and line.startswith("ERROR"):
            error = line
        if not line.startswith("# "):
            last.append(line)
    return [error, "...", *last] if error and error not in last else list(last)


def raise_failures(tasks: dict[int, Task], reasons: dict[int, str]) -> None:
    """Fail with an excerpt of the first failed task's log, if any task failed."""
    if not reasons:
        return
    job, ending = min(reasons), ""
    with contextlib.suppress(OSError), open(tasks[job].log, errors="replace") as log:
        ending = "".join(f"\n  {line.rstrip()}" for line in _excerpt(log))
    raise InputError(
        f"{len(reasons)} of {len(tasks)} tasks failed; task {job} {reasons[job]}. Its log is {tasks[job].log}{ending}"
    )
