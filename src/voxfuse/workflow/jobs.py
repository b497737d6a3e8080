"""What the launchers share: Kaldi's `$cmd` contract, each task's script, and the failing log's end."""

import contextlib
import os
import re
import shlex
from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from voxfuse.errors import InputError
from voxfuse.io.messages import PROGRESS_FILE
from voxfuse.options import AT_LEAST_ONE, NON_NEGATIVE

JOB_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?")
_SHOWN_LINES = 12


@dataclass(frozen=True)
class JobOptions:
    mem: Annotated[str, "Memory for each task, such as 2G"] = ""
    num_threads: Annotated[int, "Cores for each task", AT_LEAST_ONE] = 1
    max_jobs_run: Annotated[int, "Tasks at once; 0 for as many as there is room for", NON_NEGATIVE] = 0
    gpu: Annotated[int, "GPUs for each task", NON_NEGATIVE] = 0
    pick: Annotated[
        Literal["all", "failed", "incomplete", "none"],
        "Going by their logs, run all tasks, those that have not succeeded, or (the last two) those that never ended",
    ] = "all"


def _quoted(word: str) -> str:
    """Kaldi's rule: the shell reads a word as it is, so that `|` works, unless it holds a space."""
    return word if re.fullmatch(r"\S+", word) else f"'{word}'" if '"' in word else f'"{word}"'


class Task(NamedTuple):
    log: str
    command: str
    setup: str = ""  # Bash to run first.

    @property
    def progress_file(self) -> str:
        return f"{self.log}.progress"

    def script(self, record: os.PathLike[str] | None = None) -> str:
        """Bash that runs the command into its log, and exits with its status, which it also writes to `record`."""
        lines = [
            f"exec > {shlex.quote(self.log)} 2>&1 < /dev/null",
            f"printf '# %s\\n' {shlex.quote(self.command)} \"Started on $HOSTNAME at $(date)\"",
            f"export {PROGRESS_FILE}={shlex.quote(self.progress_file)}",
            "SECONDS=0",
            f"( {self.setup}\nset -o pipefail; eval {shlex.quote(self.command)} )",
            "status=$?",
            f'[ ! -e "${PROGRESS_FILE}" ] || rm -f "${PROGRESS_FILE}"',
            'echo "# Accounting: time=$SECONDS threads=1"',  # Kaldi's scripts read this line.
            'echo "# Ended (code $status) after $SECONDS s"',
        ]
        if record:
            name = shlex.quote(os.fspath(record))
            lines.append(f"echo $status > {name}.tmp && mv {name}.tmp {name}")
        return "\n".join([*lines, "exit $status\n"])

    def logged_status(self) -> int | None:
        """Of an earlier run, by us or by Kaldi's run.pl, if that ended."""
        with contextlib.suppress(FileNotFoundError), open(self.log, errors="replace") as log:
            if ends := [end for line in log if (end := re.match(r"# Ended \(code (\d+)(; signal)?", line))]:
                return int(ends[-1][1]) or int(bool(ends[-1][2]))
        return None


def read_statuses(folder: os.PathLike[str], but: Collection[int] = ()) -> dict[int, int]:
    """From the records N.status that tasks have left."""
    statuses = {}
    for number, _, suffix in (name.partition(".") for name in os.listdir(folder)):
        if suffix == "status" and int(number) not in but:
            with contextlib.suppress(OSError, ValueError), open(os.path.join(folder, f"{number}.status")) as record:
                statuses[int(number)] = int(record.read())
    return statuses


def parse_tasks(words: list[str]) -> dict[int, Task]:
    """From `[JOB=1:N] LOG command…`, by job number. Each log's folder is made."""
    name, first, last = "", 1, 1
    if array := JOB_RANGE.fullmatch(words[0]):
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


def _excerpt(log: Iterable[str]) -> list[str]:
    """A log's last lines, after its first ERROR line if they leave that out."""
    error, last = "", deque[str](maxlen=_SHOWN_LINES)
    for line in log:
        if not error and line.startswith("ERROR"):
            error = line
        if not line.startswith("# "):
            last.append(line)
    return [error, "...", *last] if error and error not in last else list(last)


def failure(tasks: dict[int, Task], reasons: dict[int, str]) -> str:
    """A message with an excerpt of the first failed task's log, or nothing if no task failed."""
    if not reasons:
        return ""
    job, ending = min(reasons), ""
    with contextlib.suppress(OSError), open(tasks[job].log, errors="replace") as log:
        ending = "".join(f"\n  {line.rstrip()}" for line in _excerpt(log))
    count = f"{len(reasons)} of {len(tasks)} tasks failed"
    return f"{count}; task {job} {reasons[job]}. Its log is {tasks[job].log}{ending}"


def launch(words: list[str], pick: str, run: Callable[[dict[int, Task]], dict[int, str]]) -> None:
    """All that a launcher does, given the way to `run` tasks, which returns why each failed one failed."""
    tasks = parse_tasks(words)
    earlier = {job: None if pick == "all" else task.logged_status() for job, task in tasks.items()}
    picked = {job: tasks[job] for job, status in earlier.items() if status is None or (status and pick == "failed")}
    reasons = {job: f"had ended with status {earlier[job]}" for job in tasks.keys() - picked.keys() if earlier[job]}
    if message := failure(tasks, reasons | (run(picked) if picked else {})):
        raise InputError(message)
