"""One call of a launcher, and so one wait in its queue, for any number of tasks.

The tasks are dealt to the jobs in turn. Each job is a script, so that every launcher gives them the same shell, logs
and progress.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from voxfuse.errors import InputError
from voxfuse.io.messages import PROGRESS_FILE
from voxfuse.workflow.jobs import Task, read_statuses
from voxfuse.workflow.progress import Progress
from voxfuse.workflow.scripts import RECIPE, locate


def _spelled(word: str) -> str:
    """Launchers hand their words to a shell. This is a word that stays the same text in any of them."""
    if re.fullmatch(r"[\w./:,=+@%-]+", word, re.ASCII):
        return word
    # Kaldi's queue.pl also echoes it through a here-document.
    return "$'" + re.sub(r"""[\\ \t\n"$'`]""", lambda special: f"\\x{ord(special[0]):02x}", word) + "'"


def _launcher(cmd: str) -> tuple[list[str], str | None]:
    """Its words, and the folder to start it in if that is not this one."""
    words = [locate(word) for word in ([cmd] if os.path.isfile(cmd) else cmd.split())] or [""]
    if not shutil.which(words[0]):
        raise InputError(f"--cmd: there is no {words[0]}; ours are utils/run.py and utils/slurm.py")
    if os.path.basename(words[0]) in ("run.py", "slurm.py"):
        return words, None
    # Kaldi's launchers source ./path.sh and read conf/.
    return [os.path.abspath(word) if os.path.isfile(word) else word for word in words], os.environ.get(RECIPE)


def _job_script(tasks: dict[int, Task], folder: Path) -> str:
    """A failed task does not stop the others, and a job that is run again skips those that succeeded."""
    lines = ["failed=0"]
    for number, task in tasks.items():
        record, log = folder / f"{number}.status", shlex.quote(task.log)
        lines += [
            f"if ! grep -qsx 0 {shlex.quote(str(record))}; then",
            f"echo Running the task whose log is {log}",
            f"(\n{task.script(record)}) || {{ failed=1; echo It failed; }}",
            "fi",
        ]
    return "\n".join([*lines, 'exit "$failed"\n'])


class Queued:
    def __init__(self, cmd: str, mem: str, threads: int, tasks: dict[int, Task], jobs: int) -> None:
        self._launcher, self._start_in = _launcher(cmd)
        if mem:
            self._launcher += ["--mem", mem]
        if threads > 1:
            self._launcher += ["--num-threads", str(threads)]
        self._tasks, self._jobs = tasks, min(jobs, len(tasks))
        self._logs = tasks[min(tasks)].log.removesuffix(".1.log") + ".queue"
        self.complaint = f"{os.path.basename(self._launcher[0])} failed; its logs are {self._logs}.*.log"

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory("", "jobs-", os.path.dirname(self._logs), ignore_cleanup_errors=True)
            self._folder = Path(stack.enter_context(scratch))
            if "JOB" in self._logs + self._folder.name:
                raise InputError(f"the path '{self._logs}' must not hold JOB, which launchers replace")
            for job in range(self._jobs):
                share = dict(list(self._tasks.items())[job :: self._jobs])
                (self._folder / f"{job + 1}.sh").write_bytes(os.fsencode(_job_script(share, self._folder)))
            # queue.pl puts a variable in the place of JOB, so that must stay outside the quotes.
            script = f"{_spelled(str(self._folder))}/JOB.sh"
            command = [*self._launcher, f"JOB=1:{self._jobs}", f"{self._logs}.JOB.log", "bash", script]
            quiet = os.environ | {PROGRESS_FILE: os.devnull}  # We show the progress, so our own launchers do not.
            self._process = subprocess.Popen(command, cwd=self._start_in, env=quiet, close_fds=False)
            stack.enter_context(self._process)
            stack.callback(self._process.terminate)
            self._undo = stack.pop_all()
        return self

    def __exit__(self, kind: object, *error: object) -> None:
        if kind is KeyboardInterrupt:  # The launcher has heard it too, and needs time to cancel its jobs.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(30)
        self._undo.close()

    def wait(self) -> dict[int, int]:
        """The exit status of each task that ended."""
        with contextlib.closing(Progress(self._tasks)) as progress:
            while self._process.returncode is None:
                try:
                    self._process.wait(1)
                except subprocess.TimeoutExpired:
                    progress.update([int(record.stem) for record in self._folder.glob("*.status")])
        return read_statuses(self._folder) if self._process.returncode else dict.fromkeys(self._tasks, 0)
