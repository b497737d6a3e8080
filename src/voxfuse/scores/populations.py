"""A score against the background of a reference population: other people, in the trial's own conditions."""

from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector

LEAST_REFERENCES = 10
_SAME_PERSON = 2.5  # Pooled spreads above the upper quartile.
_REPEATED = 4  # Spreads above the impostors' level, beyond which two references are of one person.


class Impostors(NamedTuple):
    """For each row of scores against the references, where its impostors lie."""

    level: Vector  # The mean of the top quarter, which passes over the other gender.
    spread: Vector

    def normalise(self, scores: Vector) -> Vector:
        """One score for each row."""
        return (scores - self.level) / self.spread


def pooled_spread(scores: Matrix) -> float:
    """The typical spread of a row. Scores that must not count are NaN."""
    return float(np.median(np.nanstd(scores, axis=1))) + 1e-9


def upper_quartiles(scores: Matrix) -> Matrix:
    """Of each row, less its NaNs, as a column. `np.nanquantile` loops in Python, and there is a row for each trial."""
    ordered, last = np.sort(scores, axis=1), np.count_nonzero(~np.isnan(scores), axis=1, keepdims=True) - 1
    below, above = (np.take_along_axis(ordered, place(0.75 * last).astype(int), 1) for place in (np.floor, np.ceil))
    return below + (above - below) * (0.75 * last % 1)


def impostors(scores: Matrix, pooled: float) -> Impostors:
    """`scores` is (rows, references). One that scores far above the rest is the same person, and is left out."""
    others = np.where(scores <= upper_quartiles(scores) + _SAME_PERSON * pooled, scores, np.nan)
    ordered = -np.sort(-others, axis=1)
    quarter = np.count_nonzero(np.isfinite(others), axis=1, keepdims=True) / 4
    shares = np.clip(quarter - np.arange(scores.shape[1]), 0, 1)
    return Impostors(np.nansum(ordered * shares, axis=1) / quarter[:, 0], (np.nanstd(others, axis=1) + pooled) / 2)


def distinct_people(among: Matrix, surely_same: float) -> Vector:
    """The rows of one reference of each person. `among` has their scores against each other, and NaN on its diagonal.

    People who come many times raise the level and spread of their own rows, so the lower ones are the measure.
    `surely_same` is a score that few target trials pass; it shows a reference that is all of one person.
    """
    among = (among + among.T) / 2
    if np.nanmedian(among) > surely_same:
        return np.zeros(1, int)
    spread = float(np.quantile(np.nanstd(among, axis=1), 0.25))
    limit = np.quantile(impostors(among, spread).level, 0.25) + _REPEATED * spread
    kept: list[int] = []
    for row in range(len(among)):
        if not (among[row, kept] > limit).any():
            kept.append(row)
    return np.array(kept)


def nearness(scores: Matrix, among: Matrix) -> Vector:
    """How much higher each row's impostors lie than the references' own do, in pooled spreads.

    It is far below 0 if they are of the other gender, say. Every impostor of the row's own kind would then stand out.
    """
    pooled = pooled_spread(among)
    return (impostors(scores, pooled).level - np.median(impostors(among, pooled).level)) / pooled
