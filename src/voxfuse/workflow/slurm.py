"""Running tasks as a Slurm job array.

Each task writes its own exit status when it ends. One that leaves the queue without that record has failed,
whatever Slurm says: it was cancelled, ran out of time or memory, or lost its node.
"""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from voxfuse.errors import InputError
from voxfuse.io.messages import warn
from voxfuse.options import NON_NEGATIVE
from voxfuse.workflow.jobs import JobOptions, ProgressBar, Task, raise_failures

_CONTROLLER_PATIENCE = 1800  # Seconds for which squeue may keep failing.
_LOST = "left the queue without a record (cancelled, or out of time or memory)"


@dataclass(frozen=True)
class SlurmOptions(JobOptions):
    partition: Annotated[str, "Partition"] = ""
    time: Annotated[str, "Time limit for each task, such as 4:00:00"] = ""
    sbatch_args: Annotated[str, "More options for sbatch, such as --account=speech"] = ""
    retries: Annotated[int, "Times to resubmit the tasks that failed", NON_NEGATIVE] = 0
    grace: Annotated[float, "Seconds that a task's record may take to show on a shared disk", NON_NEGATIVE] = 60


def _slurm(*command: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which(command[0]):
        raise InputError(f"{command[0]} is not on PATH; without Slurm, set cmd to utils/run.py")
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def _submit(tasks: dict[int, Task], options: SlurmOptions, folder: Path) -> str:
    for job, task in tasks.items():
        record = shlex.quote(str(folder / f"{job}.status"))
        ending = f"echo $status > {record}.tmp && mv {record}.tmp {record}\nexit $status\n"
        (folder / f"{job}.sh").write_text(task.script() + ending)
    (folder / "array.sh").write_text(f'#!/usr/bin/env bash\n. {shlex.quote(str(folder))}/"$SLURM_ARRAY_TASK_ID".sh\n')
    span = f"{min(tasks)}-{max(tasks)}" if max(tasks) - min(tasks) == len(tasks) - 1 else ",".join(map(str, tasks))
    settings = {
        "array": span + (f"%{options.max_jobs_run}" if options.max_jobs_run else ""),
        "job-name": os.path.basename(tasks[min(tasks)].log),
        "output": f"{str(folder).replace('%', '%%')}/%a.slurm",
        "export": "ALL",
        "cpus-per-task": str(options.num_threads),
        "mem": options.mem,
        "partition": options.partition,
        "time": options.time,
    }
    arguments = [f"--{name}={value}" for name, value in settings.items() if value] + shlex.split(options.sbatch_args)
    result = _slurm("sbatch", "--parsable", *arguments, str(folder / "array.sh"))
    if result.returncode:
        raise InputError(f"sbatch refused the job: {result.stderr.strip()}")
    return result.stdout.strip().splitlines()[-1].partition(";")[0]


def _statuses(folder: Path) -> dict[int, str]:
    return {int(record.stem): record.read_text().strip() for record in folder.glob("*.status")}


def _wait(array: str, count: int, folder: Path, grace: float, bar: ProgressBar, done: set[int]) -> dict[int, str]:
    started = asked = answered = time.monotonic()
    deadline = float("inf")
    while len(statuses := _statuses(folder)) < count and (now := time.monotonic()) < deadline:
        # Short jobs are noticed quickly, and long ones do not pester the controller.
        time.sleep(min(0.02 + (now - started) / 50, 2))
        if deadline == float("inf") and now > asked + min(1 + (now - started) / 10, 30):
            asked, queue = now, _slurm("squeue", "--noheader", "--format=%i", f"--jobs={array}")
            if not queue.returncode or "Invalid job id" in queue.stderr:
                answered, deadline = now, deadline if queue.stdout.strip() else now + grace
            elif now > answered + _CONTROLLER_PATIENCE:
                raise InputError(f"squeue keeps failing: {queue.stderr.strip()}")
            bar.update(done | statuses.keys())
    return statuses


def _attempt(tasks: dict[int, Task], options: SlurmOptions, bar: ProgressBar, done: set[int]) -> dict[int, str]:
    """Run some tasks once, and return why each failed one failed."""
    with tempfile.TemporaryDirectory(
        prefix="q-", dir=Path(tasks[min(tasks)].log).absolute().parent, ignore_cleanup_errors=True
    ) as name:
        folder = Path(name)
        array = _submit(tasks, options, folder)
        try:
            statuses = _wait(array, len(tasks), folder, options.grace, bar, done)
        except BaseException:
            _slurm("scancel", array)
            raise
        failed = [job for job in tasks if statuses.get(job) != "0"]
        for job in failed:  # Slurm's own last words say which limit was passed.
            with contextlib.suppress(OSError), open(tasks[job].log, "ab") as log:
                log.write((folder / f"{job}.slurm").read_bytes())
    return {job: f"ended with status {statuses[job]}" if job in statuses else _LOST for job in failed}


def run_on_slurm(tasks: dict[int, Task], options: SlurmOptions) -> None:
    with contextlib.closing(ProgressBar(tasks)) as bar:
        reasons = _attempt(tasks, options, bar, set())
        for _ in range(options.retries):
            if reasons:
                warn(f"resubmitting {len(reasons)} of {len(tasks)} tasks; task {min(reasons)} {reasons[min(reasons)]}")
                reasons = _attempt({job: tasks[job] for job in reasons}, options, bar, tasks.keys() - reasons.keys())
    raise_failures(tasks, reasons)
