#!/usr/bin/env python3
"""Do what begin_step.py, submit.py and end_step.py do, in one process, for a step whose jobs run one command.

In that command, @work@ stands for the folder to work in.

Usage: utils/run_step.py [options] <output> <command>... --each-job <command>...
See also: utils/begin_step.py, steps/lib/step.sh
"""

import receipts

receipts.exit_if_nothing_has_changed()

import site

site.main()  # Steps start Python with -S, since a current one need not find the installed packages.

from voxfuse.cli import run

from voxfuse.errors import InputError
from voxfuse.workflow.records import Step
from voxfuse.workflow.steps import BeginOptions, SubmitOptions, begin, end, run_jobs


def main(output: str, words: list[str], *, beginning: BeginOptions, submitting: SubmitOptions) -> None:
    if "--each-job" not in words[1:-1]:
        raise InputError("expected a command, --each-job, and another command")
    middle = words.index("--each-job")
    work = begin(step := Step(output), output, words[:middle], beginning)
    looks = step.relied_on
    if work:
        run_jobs(work, [word.replace("@work@", work) for word in words[middle + 1 :]], submitting)
        made = end(work).relied_on
        looks = None if looks is None or made is None else made | looks
    receipts.write(receipts.home(output), receipts.heading(), looks)


run(main, wraps_command=True)
