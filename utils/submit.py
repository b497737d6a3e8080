#!/usr/bin/env python3
"""Run one command of a step through the launcher: for each share of the data if it holds JOB, or else once.

Its logs go into log/ beside the step's output.

Usage: utils/submit.py [options] <work-dir> <command>...
See also: utils/begin_step.py, utils/run.py, utils/slurm.py
"""

import os
from typing import Annotated

from voxfuse.cli import run

from voxfuse.options import AT_LEAST_ONE
from voxfuse.workflow.records import output_of
from voxfuse.workflow.shards import job_folders
from voxfuse.workflow.submission import submit


def main(
    work: str,
    command: list[str],
    *,
    cmd: Annotated[str, "Job launcher, with its options"] = "utils/run.py",
    mem: Annotated[str, "Memory for each job, such as 4G"] = "",
    threads: Annotated[int, "Cores for each job", AT_LEAST_ONE] = 1,
    label: Annotated[str, "Added to the logs' names, in a step of several commands"] = "",
) -> None:
    folder, name = os.path.split(output_of(work))
    jobs = len(job_folders(work)) if any("JOB" in word for word in command) else 1
    submit(cmd, max(jobs, 1), os.path.join(folder, "log", f"{name}.{label}" if label else name), command, mem, threads)


run(main, wraps_command=True)
