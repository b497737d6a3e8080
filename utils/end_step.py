#!/usr/bin/env python3
"""Put a step's output in its final place. If the step did not write it, join it from the jobs' outputs.

Usage: utils/end_step.py <work-dir>
See also: utils/begin_step.py, steps/lib/step.sh
"""

import os

from voxfuse.cli import run

from voxfuse.workflow.records import Step, output_of
from voxfuse.workflow.shards import job_folders, merge


def main(work: str) -> None:
    step = Step(output_of(work))
    if not os.path.exists(made := os.path.join(work, step.name)) and job_folders(work):
        merge(work, made)
    step.commit(work)


run(main)
