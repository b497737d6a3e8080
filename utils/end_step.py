#!/usr/bin/env python3
"""Put a step's output in its final place. If the step did not write it, join it from the jobs' outputs.

Usage: utils/end_step.py <work-dir>
See also: utils/begin_step.py, steps/lib/step.sh
"""

from voxfuse.cli import run

import receipts
from voxfuse.workflow.steps import end


def main(work: str) -> None:
    inputs, step = receipts.read(work), end(work)
    receipts.write(receipts.home(step.output), inputs, step.relied_on)


run(main)
