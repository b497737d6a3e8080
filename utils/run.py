#!/usr/bin/env python3
"""Run a command, or an array of them, on this machine. It has the contract of Kaldi's run.pl.

It waits for every task, and fails if any task or any part of a pipeline fails. Options may follow JOB=1:N too.
Grid Engine's `-tc N` and `-pe smp N` are --max-jobs-run and --num-threads. Its others, and --mem, are ignored.

Usage: utils/run.py [options] [JOB=1:N] <log> <command>...
 e.g.: utils/run.py JOB=1:4 log/mfcc.JOB.log compute-mfcc scp:wav.JOB.scp ark:raw.JOB.ark
See also: utils/slurm.py
"""

from voxfuse.cli import run

from voxfuse.workflow.jobs import JobOptions, Task, launch
from voxfuse.workflow.launcher_options import rewrite_command_line
from voxfuse.workflow.local import room_for, run_locally


def main(words: list[str], *, options: JobOptions) -> None:
    def run_here(tasks: dict[int, Task]) -> dict[int, str]:
        statuses = run_locally(tasks, room_for(options))
        return {job: f"ended with status {status}" for job, status in statuses.items() if status}

    launch(words, options.pick, run_here)


rewrite_command_line(main, queues=False)
run(main, wraps_command=True)
