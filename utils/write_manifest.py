#!/usr/bin/env python3
"""Make a finished experiment a trained system: write its manifest.json, from the commands behind its final scores.

One of the evaluation's trials is then done as for new audio, and must get the recipe's score.

Usage: utils/write_manifest.py <exp-dir> <final-scores>
 e.g.: utils/write_manifest.py exp/custom exp/custom/scores/eval/fusion.txt
See also: steps/enroll.sh, steps/verify.sh, docs/formats.md
"""

from voxfuse.cli import run, warn

from voxfuse.system.writing import write_manifest


def main(exp: str, final_scores: str) -> None:
    if unusable := write_manifest(exp, final_scores):
        warn(f"{exp} cannot take new audio: {unusable}")


run(main)
