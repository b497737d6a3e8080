"""Uncertainty by resampling people. Trials that share a person are not independent, so trials are not the unit."""

from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, seeded_by
from voxfuse.scores.metrics import Costs, Ranking

REPLICATES = 1000
_BLOCK_VALUES = 1 << 19  # Draws are taken in blocks that stay in cache,
_LEAST_DRAWS = 32  # but of enough to fill the CPU's vectors.


class People(NamedTuple):
    """For each trial, a number for the person behind its model and for the one who speaks its test."""

    of_models: Vector
    of_tests: Vector

    @property
    def size(self) -> int:
        return int(max(self.of_models.max(), self.of_tests.max())) + 1


class _Tally:
    """One system's trials, counted by corner of the ROC and by people, so that many draws cost two sparse products."""

    def __init__(self, scores: Vector, targets: Vector, people: People) -> None:
        from scipy.sparse import csr_array  # Slow to load, and most users of `People` do without.

        size = people.size
        corners = np.searchsorted(Ranking(scores, targets).corners(), scores)  # The first that rejects each trial.
        self._corners = int(corners.max()) + 1
        # A group is the trials of one class and corner against one person's models.
        groups, group_of = np.unique((corners + targets * self._corners) * size + people.of_models, return_inverse=True)
        rows, self._model_people = np.divmod(groups, size)
        self.size = len(groups)
        # A target trial has one person, so its test goes to an extra one who is always drawn once.
        tests = np.where(targets, size, people.of_tests)
        self._by_test = csr_array((np.ones(len(tests), np.float32), (group_of, tests)), (self.size, size + 1))
        members = np.ones(self.size, np.float32), (rows, np.arange(self.size))
        self._by_corner = csr_array(members, (2 * self._corners, self.size))

    def rejected(self, drawn: Matrix) -> Array:
        """Weight rejected of non-targets and targets, shape (2, draws, corners). `drawn` is (people + 1, draws)."""
        by_group = self._by_test @ drawn
        by_group *= drawn[self._model_people]
        by_corner = (self._by_corner @ by_group).reshape(2, self._corners, -1)
        return np.ascontiguousarray(by_corner.transpose(0, 2, 1), float).cumsum(2)


def _hull_eers(miss: Matrix, false_alarm: Matrix) -> Vector:
    """Each row's `Roc.hull().eer()`. A chord across the diagonal moves to the lowest point under it, until none is."""
    gaps, eers = miss - false_alarm, miss[:, 0].copy()
    rows = np.flatnonzero(gaps[:, 0] < 0)  # In the others, so many have no speech that the curve starts past it.
    right = (gaps[rows] >= 0).argmax(1)
    left = right - 1
    while len(rows):
        slope = (miss[rows, right] - miss[rows, left]) / (gaps[rows, right] - gaps[rows, left])
        eers[rows] = miss[rows, left] - slope * gaps[rows, left]
        heights = miss[rows] - slope[:, None] * gaps[rows]
        lowest = heights.argmin(1)
        moves = heights[np.arange(len(rows)), lowest] < eers[rows] - 1e-12
        is_left = gaps[rows, lowest] < 0
        rows, left, right = rows[moves], np.where(is_left, lowest, left)[moves], np.where(is_left, right, lowest)[moves]
    return np.maximum(eers, 0)


def _measure(rejected: Array, costs: Costs) -> Matrix:
    """EER and minDCF of each draw that has both classes."""
    nontargets, targets = rejected[:, (rejected[:, :, -1] > 0).all(0)]
    miss, false_alarm = targets / targets[:, -1:], 1 - nontargets / nontargets[:, -1:]
    return np.column_stack([_hull_eers(miss, false_alarm), costs.dcf(miss, false_alarm).min(1)])


def bootstrap(
    systems: list[Vector], targets: Vector, people: People, costs: Costs, replicates: int = REPLICATES
) -> Array:
    """EER and minDCF, shape (replicates, systems, 2). All systems see the same draws, so differences are paired."""
    tallies, size = [_Tally(scores, targets, people) for scores in systems], people.size
    step = max(_BLOCK_VALUES // max(size, *(tally.size for tally in tallies)), _LEAST_DRAWS)
    rng, results = seeded_by("bootstrap"), []
    for start in range(0, replicates, step):
        drawn = np.ones((size + 1, min(step, replicates - start)), np.float32)
        drawn[:size] = rng.multinomial(size, np.full(size, 1 / size), drawn.shape[1]).T
        results.append(np.stack([_measure(tally.rejected(drawn), costs) for tally in tallies], axis=1))
    return np.concatenate(results)


def interval(replicates: Array) -> Array:
    """The central 95%, along the first axis."""
    return np.quantile(replicates, [0.025, 0.975], axis=0)


def p_value(differences: Vector) -> float:
    """Two-sided, for the hypothesis that a paired difference is zero."""
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(2 * (rarer + 1) / (len(differences) + 1), 1.0)
