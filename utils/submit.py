#!/usr/bin/env python3
"""Run one command of a step through the launcher: for each share of the data if it holds JOB, or else once.

Its logs go into log/ beside the step's output.

Usage: utils/submit.py [options] <work-dir> <command>...
See also: utils/begin_step.py, utils/run.py, utils/slurm.py
"""

from voxfuse.cli import run

from voxfuse.workflow.steps import SubmitOptions, run_jobs


def main(work: str, command: list[str], *, options: SubmitOptions) -> None:
    run_jobs(work, command, options)


run(main, wraps_command=True)
