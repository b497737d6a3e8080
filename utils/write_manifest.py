#!/usr/bin/env python3
"""Make a finished experiment a trained system: write its manifest.json, from the commands behind its final scores.

One of the evaluation's trials is then done as for new audio, and must get the recipe's score.

Usage: utils/write_manifest.py [options] <exp-dir> <final-scores>
 e.g.: utils/write_manifest.py exp/custom exp/custom/scores/eval/fusion.txt
See also: steps/enroll.sh, steps/verify.sh, docs/formats.md
"""

from typing import Annotated

from voxfuse.cli import run, warn

from voxfuse.system.writing import write_manifest

_ONLY_OUTSIDE_PARTS = (
    "all its vectors and scores came from elsewhere. To have it make embeddings itself, train it with --embedding-model"
)


def main(
    exp: str,
    final_scores: str,
    *,
    only_outside_parts: Annotated[bool, "No part of it was made from audio, so write only that"] = False,
) -> None:
    if unusable := write_manifest(exp, final_scores, _ONLY_OUTSIDE_PARTS if only_outside_parts else ""):
        warn(f"{exp} cannot take new audio: {unusable}")


run(main)
