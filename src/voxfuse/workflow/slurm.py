"""Running tasks on Slurm.

Each task writes its own exit status when it ends. One that leaves the queue without that record has failed,
whatever Slurm says: it was cancelled, ran out of time or memory, or lost its node.
"""

import contextlib
import math
import os
import shlex
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from voxfuse.errors import InputError
from voxfuse.io.messages import warn
from voxfuse.options import NON_NEGATIVE
from voxfuse.workflow.jobs import JobOptions, Task, read_statuses
from voxfuse.workflow.progress import Progress
from voxfuse.workflow.sbatch import Array, has_ended, output_file, submit_arrays

_LOST = "left the queue without a record (cancelled, or out of time or memory)"
_ENDED_BY_SLURM = {
    "TIMEOUT": "ran out of time; raise --time, or split the work into more jobs",
    "OUT_OF_MEMORY": "ran out of memory; raise --mem",
    "CANCELLED": "was cancelled",
    "DEADLINE": "missed its deadline",
    "PREEMPTED": "was preempted",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "lost its node",
}


@dataclass(frozen=True)
class SlurmOptions(JobOptions):
    partition: Annotated[str, "Partition"] = ""
    time: Annotated[str, "Time limit for each task, such as 4:00:00"] = ""
    sbatch_args: Annotated[str, "More options for sbatch, such as --account=speech; repeats add up"] = ""
    retries: Annotated[int, "Times to resubmit the tasks that failed", NON_NEGATIVE] = 0
    grace: Annotated[float, "Seconds that a task's record may take to show on a shared disk", NON_NEGATIVE] = 60


def _sbatch_arguments(name: str, options: SlurmOptions) -> list[str]:
    try:
        own = shlex.split(options.sbatch_args)
    except ValueError as error:
        raise InputError(f"--sbatch-args: {error}") from None
    sets_memory = any(word.startswith("--mem-per-") for word in own)  # Slurm refuses that beside --mem.
    settings = {
        "job-name": name,
        "export": "ALL",
        "cpus-per-task": str(options.num_threads),
        "mem": "" if sets_memory else options.mem,
        "gres": f"gpu:{options.gpu}" if options.gpu else "",
        "partition": options.partition,
        "time": options.time,
    }
    return [f"--{name}={value}" for name, value in settings.items() if value] + own


def _wait(arrays: list[Array], folder: Path, grace: float, progress: Progress, done: set[int]) -> dict[int, str]:
    """Until all have succeeded, or none is left in the queue: Slurm may requeue a task that seems to have failed.

    Returns the states that Slurm last gave.
    """
    jobs = {job for array in arrays for job in array.jobs}
    started = asked = time.monotonic()
    statuses: dict[int, int] = {}
    states: dict[int, str] = {}
    deadline = math.inf
    while True:
        succeeded = {job for job, status in statuses.items() if not status}
        statuses = dict.fromkeys(succeeded, 0) | read_statuses(folder, but=succeeded)
        now, explained = time.monotonic(), statuses.keys() | {job for job in states if states[job] in _ENDED_BY_SLURM}
        if statuses == dict.fromkeys(jobs, 0) or now >= deadline or (deadline < math.inf and explained >= jobs):
            return states
        progress.update(done | statuses.keys())
        # Short jobs are noticed quickly, and long ones do not pester the controller.
        time.sleep(min(0.02 + (now - started) / 50, 2))
        if now > asked + min(1 + (now - started) / 10, 60):
            states |= dict.fromkeys([job for job in states if not has_ended(states[job])], "COMPLETED")
            states |= {job: state for array in arrays for job, state in array.states().items()}
            asked = time.monotonic()
            deadline = min(deadline, asked + grace) if all(map(has_ended, states.values())) else math.inf


def _last_words(file: Path, log: str) -> bytes:
    """What Slurm said of a task, which is added to its log."""
    with contextlib.suppress(OSError), open(log, "ab") as sink:
        sink.write(words := file.read_bytes())
        return words
    return b""


def _attempt(tasks: dict[int, Task], options: SlurmOptions, progress: Progress, done: set[int]) -> dict[int, str]:
    """Run some tasks once, and return why each failed one failed."""
    first_log = Path(tasks[min(tasks)].log).absolute()
    with tempfile.TemporaryDirectory(prefix="q-", dir=first_log.parent, ignore_cleanup_errors=True) as name:
        folder, arrays = Path(name), list[Array]()
        for job, task in tasks.items():
            (folder / f"{job}.sh").write_bytes(os.fsencode(task.script(folder / f"{job}.status")))
        try:
            arguments = _sbatch_arguments(first_log.name, options)
            for array in submit_arrays(sorted(tasks), folder, arguments, options.max_jobs_run):
                arrays.append(array)
            states = _wait(arrays, folder, options.grace, progress, done)
        except BaseException:
            for array in reversed(arrays):
                array.cancel()
            raise
        statuses, reasons = read_statuses(folder), {}
        for array in arrays:
            for job in (job for job in array.jobs if statuses.get(job) != 0):
                said = _last_words(output_file(folder, array, job), tasks[job].log)
                # Without cgroups, Slurm kills a task that takes too much, and has no state for that.
                state = "OUT_OF_MEMORY" if b"exceeded memory limit" in said.lower() else states.get(job, "")
                own_reason = f"ended with status {statuses[job]}" if job in statuses else _LOST
                reasons[job] = _ENDED_BY_SLURM.get(state, own_reason)
    return reasons


def run_on_slurm(tasks: dict[int, Task], options: SlurmOptions) -> dict[int, str]:
    """Returns why each failed task failed."""
    with contextlib.closing(Progress(tasks)) as progress:
        reasons = _attempt(tasks, options, progress, set())
        for _ in range(options.retries):
            if reasons:
                warn(f"resubmitting {len(reasons)} of {len(tasks)} tasks; task {min(reasons)} {reasons[min(reasons)]}")
                done = tasks.keys() - reasons.keys()
                reasons = _attempt({job: tasks[job] for job in reasons}, options, progress, done)
    return reasons
