#!/usr/bin/env python3
"""Put a step's output in its final place. If the step did not write it, join it from the jobs' outputs.

Usage: utils/end_step.py <output> <work-dir>
See also: utils/begin_step.py, steps/lib/step.sh
"""

import os

from voxfuse.cli import run

from voxfuse.workflow.records import Step
from voxfuse.workflow.shards import merge


def main(output: str, work: str) -> None:
    step = Step(output)
    if not os.path.exists(made := os.path.join(work, step.name)) and os.path.isdir(os.path.join(work, "1")):
        merge(work, made)
    step.commit(work)


run(main)
