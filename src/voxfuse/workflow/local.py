"""Running tasks on this machine."""

import contextlib
import os
import queue
import signal
import subprocess
import threading

from voxfuse.workflow.jobs import JobOptions, Task
from voxfuse.workflow.progress import Progress


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _gpus() -> int:
    try:
        return subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.count(b"GPU ")
    except OSError:
        return 0


def room_for(options: JobOptions) -> int:
    """How many such tasks may run at once."""
    return options.max_jobs_run or max(_gpus() // options.gpu if options.gpu else cores() // options.num_threads, 1)


def run_locally(tasks: dict[int, Task], room: int) -> dict[int, int]:
    """Returns each task's exit status."""
    waiting = sorted(tasks, reverse=True)
    running: dict[int, subprocess.Popen[bytes]] = {}
    statuses: dict[int, int] = {}
    ended: queue.SimpleQueue[tuple[int, int]] = queue.SimpleQueue()
    with contextlib.closing(Progress(tasks)) as progress:
        try:
            while len(statuses) < len(tasks):
                while waiting and len(running) < room:
                    job = waiting.pop()
                    running[job] = subprocess.Popen(["bash", "-c", tasks[job].script()])
                    threading.Thread(target=lambda n=job, p=running[job]: ended.put((n, p.wait())), daemon=True).start()
                with contextlib.suppress(queue.Empty):
                    job, statuses[job] = ended.get(timeout=0.5)
                    del running[job]
                if len(statuses) < len(tasks):
                    progress.update(statuses)
        finally:
            for process in running.values():
                stop_family(process.pid)
    return statuses


def stop_family(pid: int) -> None:
    """End a process and all that it started. They share our process group, so that a kill of it takes them."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout
    parents = {int(child): int(parent) for child, parent in map(str.split, listing.splitlines())}
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    for member in family:
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, signal.SIGTERM)
