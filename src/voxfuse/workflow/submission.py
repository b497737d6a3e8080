"""Handing steps' commands to the user's launcher (`--cmd`), which may be ours or Kaldi's."""

import contextlib
import os
import re
import shlex
import sys
from typing import NamedTuple

from voxfuse.errors import InputError
from voxfuse.io.messages import log
from voxfuse.workflow.jobs import Task, failure
from voxfuse.workflow.local import cores, run_locally
from voxfuse.workflow.scripts import locate

THIS_MACHINE = "utils/run.py"  # Its work is done in this process, since starting it would slow every step.
SEAT = "VOXFUSE_SEAT"  # Set for a step that shares its submissions with others.
_SHOWN_WARNINGS = 3
_OF_ONE_PROCESS = {"_", "SHLVL", "PWD", "OLDPWD", SEAT}


class Submission(NamedTuple):
    """One command of a step, for JOB from 1 to `jobs`."""

    cmd: str
    mem: str
    threads: int
    jobs: int
    logs: str  # Each job's is this and `.JOB.log`.
    words: list[str]
    folder: str
    environment: dict[str, str]

    def tasks(self) -> list[Task]:
        """They run as the step would run them, even if another process starts them."""
        setup = [f"cd {shlex.quote(self.folder)} || exit"]
        for name in sorted({*self.environment, *os.environ} - _OF_ONE_PROCESS):
            if (value := self.environment.get(name)) != os.environ.get(name) and re.fullmatch(r"\w+", name, re.ASCII):
                setup.append(f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}")
        command = " ".join("&&" if word == "--and-then" else shlex.quote(word) for word in self.words)
        return [
            Task(f"{self.logs}.{job}.log", command.replace("JOB", str(job)), "\n".join(setup))
            for job in range(1, self.jobs + 1)
        ]


def carry_out(submissions: list[Submission], jobs: int) -> list[str]:
    """Run them with one call of the launcher for each kind of job that they ask for, in about `jobs` jobs.

    Returns why each one failed, or nothing for one that did not.
    """
    kinds: dict[tuple[str, str, int], dict[int, Task]] = {}
    numbered: list[dict[int, Task]] = []
    count = 0
    for each in submissions:
        os.makedirs(os.path.dirname(each.logs), exist_ok=True)
        numbered.append(dict(enumerate(each.tasks(), count + 1)))
        mem = "" if each.cmd == THIS_MACHINE else each.mem
        kinds.setdefault((each.cmd, mem, each.threads), {}).update(numbered[-1])
        count, jobs = count + each.jobs, max(jobs, each.jobs)

    statuses: dict[int, int] = {}
    unexplained = ""
    with contextlib.ExitStack() as stack:
        queued = []
        for (cmd, mem, threads), tasks in kinds.items():
            if cmd == THIS_MACHINE:
                statuses |= run_locally(tasks, max(min(jobs, cores()) // threads, 1))
            else:
                from voxfuse.workflow.queued import Queued

                queued.append(stack.enter_context(Queued(cmd, mem, threads, tasks, jobs)))
        for call in queued:
            statuses |= call.wait()
            unexplained = unexplained or call.complaint

    def why(tasks: dict[int, Task]) -> str:
        by_job = dict(enumerate(tasks.values(), 1))
        failed = {job: f"ended with status {statuses[n]}" for job, n in enumerate(tasks, 1) if statuses.get(n)}
        return failure(by_job, failed) or (unexplained if tasks.keys() - statuses.keys() else "")

    return list(map(why, numbered))


def _show_warnings(logs: str, jobs: int) -> None:
    """They would otherwise stay unseen in the logs."""
    warnings = []
    for job in range(1, jobs + 1):
        # A shared disk may not show a node's new file yet.
        with contextlib.suppress(FileNotFoundError), open(f"{logs}.{job}.log", errors="replace") as file:
            warnings += [line for line in file if line.startswith("WARNING")]
    sys.stderr.writelines(warnings[:_SHOWN_WARNINGS])
    if len(warnings) > _SHOWN_WARNINGS:
        log(f"{len(warnings) - _SHOWN_WARNINGS} more warnings are in {logs}.*.log")


def submit(cmd: str, jobs: int, logs: str, words: list[str], mem: str = "", threads: int = 1) -> None:
    """Run `words` for JOB from 1 to `jobs`, each with its log in `logs`.JOB.log. --and-then joins commands."""
    located = [locate(word) for word in words]
    submission = Submission(cmd, mem, threads, jobs, os.path.abspath(logs), located, os.getcwd(), dict(os.environ))
    if SEAT in os.environ:
        from voxfuse.workflow.together import hand_over

        (error,) = hand_over([submission], jobs)
    else:
        (error,) = carry_out([submission], jobs)
    if error is None:  # Another step has said why.
        sys.exit(1)
    if error:
        raise InputError(error)
    _show_warnings(logs, jobs)
