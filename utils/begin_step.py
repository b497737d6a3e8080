#!/usr/bin/env python3
"""Decide whether a step must run. If so, print a new folder to work in, which holds the jobs' shares of the data.

The command is what would make the output in one process; `&&` separates several. It is recorded, and the
output depends on its words. A word that names a file stands for that file's content.

Usage: utils/begin_step.py [options] <output> <command>...
See also: utils/submit.py, utils/end_step.py, steps/lib/step.sh
"""

import receipts

receipts.exit_if_nothing_has_changed()

from voxfuse.cli import run

from voxfuse.workflow.records import Step
from voxfuse.workflow.steps import BeginOptions, begin


def main(output: str, words: list[str], *, options: BeginOptions) -> None:
    work = begin(step := Step(output), output, words, options)
    receipts.write(work or receipts.home(output), receipts.heading(), step.relied_on)
    if work:
        print(work)


run(main, wraps_command=True)
