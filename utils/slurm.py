#!/usr/bin/env python3
"""Run a command, or an array of them, through Slurm's sbatch. It has the contract of Kaldi's run.pl.

A task has succeeded only if it left a record that says so. Ctrl-C cancels the tasks.
Options may follow JOB=1:N too. Grid Engine's `-tc N` and `-pe smp N` are --max-jobs-run and --num-threads.

Usage: utils/slurm.py [options] [JOB=1:N] <log> <command>...
 e.g.: utils/slurm.py --config conf/slurm.conf JOB=1:40 log/mfcc.JOB.log compute-mfcc scp:wav.JOB.scp ark:raw.JOB.ark
See also: utils/run.py
"""

from voxfuse.cli import run

from voxfuse.workflow.jobs import launch
from voxfuse.workflow.launcher_options import rewrite_command_line
from voxfuse.workflow.slurm import SlurmOptions, run_on_slurm


def main(words: list[str], *, options: SlurmOptions) -> None:
    launch(words, options.pick, lambda tasks: run_on_slurm(tasks, options))


rewrite_command_line(main, queues=True)
run(main, wraps_command=True)
