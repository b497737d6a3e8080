"""Slurm's commands: submitting arrays within its limits, asking after them, and bearing with a busy controller."""

import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from voxfuse.errors import InputError
from voxfuse.io.messages import warn

_PATIENCE = 1800  # Seconds for which the controller may keep failing.
_PASSING = re.compile(
    "Unable to contact slurm controller|Socket timed out|Zero Bytes were transmitted|Communication .* failure"
    "|standby mode|temporarily|Unexpected message received|Connection (refused|reset|timed out)|Transport endpoint"
)
_TOO_LARGE = "Invalid job array specification"
# These would hide our jobs from squeue, spare them from scancel, or make sbatch block or split one task.
_MISLEADING = re.compile("SQUEUE_.*|SCANCEL_.*|SBATCH_WAIT|SBATCH_ARRAY_INX")
_ENDED = "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT"


def has_ended(state: str) -> bool:
    return state in _ENDED.split()


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which(command[0]):
        raise InputError(f"{command[0]} is not on PATH; without Slurm, set cmd to utils/run.py")
    environment = {name: value for name, value in os.environ.items() if not _MISLEADING.fullmatch(name)}
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL, env=environment
    )


def _tries() -> Iterator[None]:
    """Yields at once, and then after longer and longer pauses, until our patience ends."""
    started = time.monotonic()
    yield
    while (waited := time.monotonic() - started) < _PATIENCE:
        time.sleep(min(0.5 + waited / 2, 60))
        yield


def _squeue(*options: str) -> list[str]:
    for _ in _tries():
        result = _run("squeue", "--states=all", *options)
        if not result.returncode or "Invalid job id" in result.stderr:  # Slurm forgets a job soon after its end.
            return result.stdout.splitlines()
    raise InputError(f"squeue keeps failing: {result.stderr.strip()}")


class Array(NamedTuple):
    id: str
    cluster: str  # Empty for this one.
    jobs: list[int]  # The task at each of its indices, which start from 1.

    def _where(self) -> list[str]:
        return [f"--clusters={self.cluster}"] if self.cluster else []

    def states(self) -> dict[int, str]:
        """Of each task that Slurm still knows, such as RUNNING or TIMEOUT."""
        lines = _squeue("--noheader", "--array", "--format=%K %T", f"--jobs={self.id}", *self._where())
        states: dict[int, str] = {}
        for index, state in (words for words in map(str.split, lines) if len(words) == 2 and words[0] != "CLUSTER:"):
            # A single job has no index, and nor have the tasks that were cancelled before they started.
            for job in [self.jobs[int(index) - 1]] if index.isdigit() else set(self.jobs) - states.keys():
                states[job] = state
        return states

    def cancel(self) -> None:
        _run("scancel", *self._where(), self.id)


def _accepted_after_all(script: Path, arguments: list[str]) -> tuple[str, str] | None:
    """The job and its cluster, if the controller took a submission and only its answer was lost."""
    named = re.findall(r"(?:^| )(?:--clusters?[= ]|-M ?)(\S+)", " ".join(arguments))
    clusters = named[-1] if named else os.environ.get("SBATCH_CLUSTERS")
    cluster = ""
    for line in _squeue("--all", f"--user={os.getuid()}", "--format=%F %o", *([f"-M{clusters}"] if clusters else [])):
        first, _, rest = line.strip().partition(" ")
        if first == "CLUSTER:":
            cluster = rest
        elif rest == str(script):
            return first, cluster
    return None


def _sbatch(script: Path, arguments: list[str]) -> tuple[str, str] | str:
    """The job and its cluster, or else why Slurm refused it."""
    error = ""
    for _ in _tries():
        if error and (found := _accepted_after_all(script, arguments)):
            return found
        result = _run("sbatch", "--parsable", *arguments, str(script))
        if not result.returncode:
            if not (answer := re.search(r"^(\d+)(?:;(\S+))?$", result.stdout, re.MULTILINE)):
                raise InputError(f"sbatch named no job; it printed '{(result.stdout + result.stderr).strip()}'")
            return answer[1], answer[2] or ""
        if not _PASSING.search(result.stderr):
            return result.stderr.strip()
        if not error:
            warn(f"trying again for up to {_PATIENCE // 60} minutes after: {result.stderr.strip()}")
        error = result.stderr.strip()
    return error


def _write_array_script(jobs: list[int], folder: Path) -> Path:
    script, index = folder / f"array-{jobs[0]}-{jobs[-1]}.sh", "SLURM_ARRAY_TASK_ID" if jobs[1:] else "1"
    lines = ["#!/usr/bin/env bash", f"tasks=(none {' '.join(map(str, jobs))})"]
    lines.append(f'. {shlex.quote(str(folder))}/"${{tasks[{index}]}}".sh\n')
    script.write_bytes(os.fsencode("\n".join(lines)))
    return script


def output_file(folder: Path, array: Array, job: int) -> Path:
    """Where Slurm writes what it has to say about a task."""
    return folder / f"array-{array.jobs[0]}.{array.jobs.index(job) + 1}.out"


def submit_arrays(jobs: list[int], folder: Path, arguments: list[str], at_once: int) -> Iterator[Array]:
    """Submit `folder`/N.sh for each N in `jobs`, as several arrays if one would be too large.

    MaxArraySize and max_array_tasks limit the size. A refused one is halved, which finds either on any cluster.
    """
    size, last = len(jobs), None
    while jobs:
        part = jobs[:size]
        output = f"{str(folder).replace('%', '%%')}/array-{part[0]}.{'%a' if part[1:] else 1}.out"
        settings = [f"--output={output}", f"--error={output}", *arguments]
        if part[1:]:
            settings.append(f"--array=1-{len(part)}" + (f"%{at_once}" if at_once else ""))
        if last and at_once:  # The limit is on each array, so they take turns.
            settings += [f"--dependency=afterany:{last.id}", *last._where()]
        result = _sbatch(_write_array_script(part, folder), settings)
        if not isinstance(result, str):
            yield (last := Array(*result, part))
            jobs = jobs[size:]
        elif _TOO_LARGE in result and part[1:]:
            size = (len(part) + 1) // 2
        else:
            raise InputError(f"sbatch refused the job: {result}")
