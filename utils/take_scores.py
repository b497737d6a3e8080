#!/usr/bin/env python3
"""Write the scores of one list of trials, from a file that may hold those of other trials too.

Usage: utils/take_scores.py <scores> <trials> <scores-out>
See also: fuse
"""

from voxfuse.cli import run

from voxfuse.io.trials import read_trials, scores_for, write_scores


def main(scores: str, trials_file: str, output: str) -> str:
    trials = read_trials(trials_file)
    return f"Took {write_scores(output, trials, scores_for(trials, scores))}"


run(main)
