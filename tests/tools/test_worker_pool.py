"""Data preparation's worker processes: whichever of them is killed, the run ends and leaves none behind."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import ROOT, environment

SCRIPT = """
import os, time
from voxfuse.cli import run
from calls import record_all

def work(job):
    open(f"started.{os.getpid()}.{job}", "w").close()
    while job == "busy" or len([name for name in os.listdir() if name.startswith("started")]) < 2:
        time.sleep(0.01)
    return []

run(lambda: record_all(work, ["busy", "idle"], 2))
"""


def worker(job):
    deadline = time.monotonic() + 60
    while not (marks := list(Path().glob(f"started.*.{job}"))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return int(marks[0].name.split(".")[1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("victim", "number"),
    [("busy", signal.SIGKILL), ("idle", signal.SIGKILL), ("group", signal.SIGTERM), ("parent", signal.SIGKILL)],
)
def test_a_killed_process_ends_the_run(victim, number):
    settings = environment(PYTHONPATH=os.pathsep.join([str(ROOT / "src"), str(ROOT / "local")]))
    command = sys.executable, "-c", SCRIPT
    with subprocess.Popen(command, env=settings, stderr=subprocess.PIPE, text=True, start_new_session=True) as parent:
        try:
            processes = {"busy": worker("busy"), "idle": worker("idle"), "parent": parent.pid, "group": -parent.pid}
            time.sleep(0.2)  # For the idle one to go back to its queue.
            os.kill(processes[victim], number)
            errors = parent.communicate(timeout=60)[1]  # It returns when every process has closed the pipe.
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)
    assert parent.returncode != 0
    assert "Traceback" not in errors
    assert victim not in ("busy", "idle") or "a worker process was killed" in errors
