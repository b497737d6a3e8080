#!/usr/bin/env python3
"""Run a command, or an array of them, through Slurm's sbatch. It has the contract of Kaldi's run.pl.

A task has succeeded only if it left a record that says so. Ctrl-C cancels the tasks.

Usage: utils/slurm.py [options] [JOB=1:N] <log> <command>...
 e.g.: utils/slurm.py --config conf/slurm.conf JOB=1:40 log/mfcc.JOB.log compute-mfcc scp:wav.JOB.scp ark:raw.JOB.ark
See also: utils/run.py
"""

from voxfuse.cli import run

from voxfuse.workflow.jobs import parse_tasks
from voxfuse.workflow.slurm import SlurmOptions, run_on_slurm


def main(words: list[str], *, options: SlurmOptions) -> None:
    run_on_slurm(parse_tasks(words), options)


run(main, wraps_command=True)
