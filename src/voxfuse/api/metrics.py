"""Error rates and costs."""

import os
from typing import Any

from numpy.typing import ArrayLike

from voxfuse.api.inputs import checked_options
from voxfuse.arrays import Vector
from voxfuse.io import trials
from voxfuse.scores import metrics

__all__ = ["evaluate", "read_scores"]


def read_scores(scores_file: str | os.PathLike[str], trials_file: str | os.PathLike[str]) -> tuple[Vector, Vector]:
    """Each trial's score, and True where it is a target. The files are joined by key."""
    listed = trials.read_trials(os.fspath(trials_file))
    return trials.scores_for(listed, os.fspath(scores_file)), listed.labels()


def evaluate(scores: ArrayLike, labels: ArrayLike, **costs: Any) -> dict[str, float]:
    """The figures of `evaluate --json`. Labels are True or 1 for a target trial, and False or 0 for the others."""
    return metrics.evaluate(scores, labels, checked_options(metrics.Costs, costs))
