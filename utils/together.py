#!/usr/bin/env python3
"""Run steps at once, so that their jobs share each submission. Each step's words follow their number.

Usage: utils/together.py <jobs> <count> <word>...
 e.g.: utils/together.py 8 3 steps/find_speech.sh data/a speech/a 3 steps/find_speech.sh data/b speech/b
See also: spawn, in steps/lib/step.sh
"""

import sys

from voxfuse.cli import run

from voxfuse.workflow.together import run_together


def main(jobs: str, words: list[str]) -> None:
    steps = []
    while words:
        end = int(words[0]) + 1
        steps.append(words[1:end])
        words = words[end:]
    if not run_together(steps, int(jobs)):
        sys.exit(1)  # The step that failed has said why.


run(main, wraps_command=True)
