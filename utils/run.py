#!/usr/bin/env python3
"""Run a command, or an array of them, on this machine. It has the contract of Kaldi's run.pl.

It waits for every task, and fails if any task or any part of a pipeline fails. --mem is ignored.

Usage: utils/run.py [options] [JOB=1:N] <log> <command>...
 e.g.: utils/run.py JOB=1:4 log/mfcc.JOB.log compute-mfcc scp:wav.JOB.scp ark:raw.JOB.ark
See also: utils/slurm.py
"""

from voxfuse.cli import run

from voxfuse.workflow.jobs import JobOptions, parse_tasks
from voxfuse.workflow.local import run_locally


def main(words: list[str], *, options: JobOptions) -> None:
    run_locally(parse_tasks(words), options)


run(main, wraps_command=True)
