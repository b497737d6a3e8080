"""A score against the background of a reference population: other people, in the trial's own conditions."""

from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector

LEAST_REFERENCES = 10
_SAME_PERSON = 2.5  # Pooled spreads above the upper quartile.


class Impostors(NamedTuple):
    """For each row of scores against the references, where its impostors lie."""

    level: Vector  # The mean of the top quarter, which passes over the other gender.
    spread: Vector

    def normalise(self, scores: Vector, rows: Vector) -> Vector:
        return (scores - self.level[rows]) / self.spread[rows]


def pooled_spread(scores: Matrix) -> float:
    """The typical spread of a row. Scores that must not count are NaN."""
    return float(np.median(np.nanstd(scores, axis=1)))


def impostors(scores: Matrix, pooled: float) -> Impostors:
    """`scores` is (rows, references). One that scores far above the rest is the same person, and is left out."""
    quartile = np.nanquantile(scores, 0.75, axis=1, keepdims=True)
    others = np.where(scores <= quartile + _SAME_PERSON * pooled, scores, np.nan)
    ordered = -np.sort(-others, axis=1)
    quarter = np.count_nonzero(np.isfinite(others), axis=1, keepdims=True) / 4
    shares = np.clip(quarter - np.arange(scores.shape[1]), 0, 1)
    return Impostors(np.nansum(ordered * shares, axis=1) / quarter[:, 0], (np.nanstd(others, axis=1) + pooled) / 2)
