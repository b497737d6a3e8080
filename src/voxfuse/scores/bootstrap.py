"""Uncertainty by resampling people. Trials that share a person are not independent, so trials are not the unit."""

from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Array, Vector, seeded_by
from voxfuse.scores.metrics import Costs, Ranking

REPLICATES = 1000


class People(NamedTuple):
    """For each trial, a number for the person behind its model and for the one who speaks its test."""

    of_models: Vector
    of_tests: Vector

    @property
    def size(self) -> int:
        return int(max(self.of_models.max(), self.of_tests.max())) + 1


def bootstrap(
    systems: list[Vector], targets: Vector, people: People, costs: Costs, replicates: int = REPLICATES
) -> Array:
    """EER and minDCF, shape (replicates, systems, 2). All systems see the same draws, so differences are paired."""
    rankings = [Ranking(scores, targets) for scores in systems]
    rng, results = seeded_by("bootstrap"), []
    for _ in range(replicates):
        drawn = rng.multinomial(people.size, np.full(people.size, 1 / people.size)).astype(float)
        weights = drawn[people.of_models] * np.where(targets, 1, drawn[people.of_tests])
        if 0 < weights @ targets < weights.sum():
            hulls = [ranking.roc(weights).hull() for ranking in rankings]
            results.append([(hull.eer(), hull.min_dcf(costs)) for hull in hulls])
    return np.array(results)


def interval(replicates: Array) -> Array:
    """The central 95%, along the first axis."""
    return np.quantile(replicates, [0.025, 0.975], axis=0)


def p_value(differences: Vector) -> float:
    """Two-sided, for the hypothesis that a paired difference is zero."""
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(2 * (rarer + 1) / (len(differences) + 1), 1.0)
