"""Error rates and costs."""

import os
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from voxfuse.api.inputs import checked_options
from voxfuse.arrays import Vector
from voxfuse.io import trials
from voxfuse.scores import metrics
from voxfuse.scores.thresholds import USUAL_RATES, operating_points

__all__ = ["evaluate", "read_scores", "thresholds"]


def read_scores(scores_file: str | os.PathLike[str], trials_file: str | os.PathLike[str]) -> tuple[Vector, Vector]:
    """Each trial's score, and True where it is a target. The files are joined by key."""
    listed = trials.read_trials(os.fspath(trials_file))
    return trials.scores_for(listed, os.fspath(scores_file)), listed.labels()


def evaluate(scores: ArrayLike, labels: ArrayLike, **costs: Any) -> dict[str, float]:
    """The figures of `evaluate --json`. Labels are True or 1 for a target trial, and False or 0 for the others."""
    return metrics.evaluate(scores, labels, checked_options(metrics.Costs, costs))


def thresholds(
    scores: ArrayLike, labels: ArrayLike, false_alarms: Iterable[float] = USUAL_RATES
) -> list[dict[str, Any]]:
    """For each false-alarm rate, its entry in the `thresholds` of `evaluate --json`."""
    return [point.as_json() for point in operating_points(*metrics.checked_trials(scores, labels), false_alarms)]
