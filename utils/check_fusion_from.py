#!/usr/bin/env python3
"""Check that an earlier run's fusion and calibration hold for this run's raw scores.

The earlier run must be calibrated, and have the same stages and settings. Its data may differ.
The raw scores are the inputs of this run's last fusion.

Usage: utils/check_fusion_from.py <earlier-exp-dir> <exp-dir> <raw-scores>...
See also: utils/write_manifest.py
"""

from voxfuse.cli import run

from voxfuse.errors import located
from voxfuse.system.settings import check_fusion_source


def main(source: str, exp: str, raw_scores: list[str]) -> None:
    with located("--fusion-from"):
        check_fusion_source(source, exp, raw_scores)


run(main)
