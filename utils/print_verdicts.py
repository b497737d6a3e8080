#!/usr/bin/env python3
"""Print the table of steps/verify.sh: each trial's result, the speech behind it, and any reason for doubt.

Usage: utils/print_verdicts.py [options] <scores>
"""

import math
from typing import Annotated

from voxfuse.cli import run
from voxfuse.cli.durations import DurationOptions, read_seconds

from voxfuse.io.text import write_lines
from voxfuse.io.trials import read_scores
from voxfuse.report.tables import as_tsv


def main(
    scores_file: str,
    *,
    calibration: Annotated[str, "The experiment's fusion folder, if the scores are calibrated"] = "",
    durations: DurationOptions,
) -> None:
    trials, scores = read_scores(scores_file)
    ranges = {}
    for side in ("model", "test") if calibration else ():
        seen = [seconds for seconds in read_seconds(f"{calibration}/{side}_seconds").values() if seconds]
        ranges[side] = min(seen), max(seen)
    values = ["likelihood_ratio", "log_likelihood_ratio"] if calibration else ["uncalibrated_score"]
    rows: list[list[object]] = [["model", "test", *values, "model_seconds", "test_seconds", "note"]]
    seconds = durations.of(trials)
    for (model, test, _), score, own in zip(
        trials.rows(), scores.tolist(), [] if seconds is None else seconds.tolist(), strict=True
    ):
        if score == -math.inf:
            rows.append([model, test, *["no speech"] * len(values), *own, "no speech"])
            continue
        notes = [
            f"{side} duration is outside the calibrated range of {low:.1f} to {high:.1f} s"
            for (side, (low, high)), spoken in zip(ranges.items(), own, strict=False)
            if not low <= spoken <= high
        ]
        ratio = [float(f"{math.exp(min(score, 700)):.4g}")] * bool(calibration)
        rows.append([model, test, *ratio, score, *own, "; ".join(notes)])
    write_lines("-", as_tsv(rows))


run(main)
