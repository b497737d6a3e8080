"""Running tasks on this machine."""

import contextlib
import os
import queue
import signal
import subprocess
import threading

from voxfuse.workflow.jobs import JobOptions, ProgressBar, Task, raise_failures


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(tasks: dict[int, Task], options: JobOptions) -> None:
    room = options.max_jobs_run or max(_cores() // options.num_threads, 1)
    waiting = sorted(tasks, reverse=True)
    running: dict[int, subprocess.Popen[bytes]] = {}
    statuses: dict[int, int] = {}
    ended: queue.SimpleQueue[tuple[int, int]] = queue.SimpleQueue()
    with contextlib.closing(ProgressBar(tasks)) as bar:
        try:
            while len(statuses) < len(tasks):
                while waiting and len(running) < room:
                    job = waiting.pop()
                    running[job] = subprocess.Popen(["bash", "-c", tasks[job].script() + "exit $status"])
                    threading.Thread(target=lambda n=job, p=running[job]: ended.put((n, p.wait())), daemon=True).start()
                try:
                    job, statuses[job] = ended.get(timeout=0.5)
                    del running[job]
                except queue.Empty:
                    bar.update(statuses)
        finally:
            for process in running.values():
                _stop(process.pid)
    raise_failures(tasks, {job: f"ended with status {status}" for job, status in statuses.items() if status})


def _stop(pid: int) -> None:
    """End a task's shell and all that it started. They share our process group, so that a kill of it takes them."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout
    parents = {int(child): int(parent) for child, parent in map(str.split, listing.splitlines())}
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    for member in family:
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, signal.SIGTERM)
