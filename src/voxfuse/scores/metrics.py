"""Detection metrics. Tied scores share one threshold, and a score of -inf is always a rejection."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxfuse.arrays import Vector
from voxfuse.errors import InputError
from voxfuse.options import PROBABILITY, Range


@dataclass(frozen=True)
class Costs:
    p_target: Annotated[float, "Prior probability of a target trial", PROBABILITY] = 0.01
    c_miss: Annotated[float, "Cost of a miss", Range(1e-9, 1e9)] = 10
    c_fa: Annotated[float, "Cost of a false alarm", Range(1e-9, 1e9)] = 1

    def dcf(self, miss: Vector | float, false_alarm: Vector | float) -> Vector:
        return np.add(self.c_miss * self.p_target * miss, self.c_fa * (1 - self.p_target) * false_alarm)

    @property
    def default_dcf(self) -> float:
        """The cost of the better of accepting everything and rejecting everything."""
        return float(min(self.dcf(1, 0), self.dcf(0, 1)))

    @property
    def threshold(self) -> float:
        """The Bayes threshold for natural-log likelihood ratios."""
        return math.log(self.dcf(0, 1) / self.dcf(1, 0))

    def __str__(self) -> str:
        return f"P_target {self.p_target:g}, C_miss {self.c_miss:g}, C_fa {self.c_fa:g}"


class Roc(NamedTuple):
    """Error rates as the threshold rises, from accepting every trial with speech to rejecting all."""

    miss: Vector
    false_alarm: Vector

    def hull(self) -> "Roc":
        miss, false_alarm = self
        distinct = np.append(True, (np.diff(miss) != 0) | (np.diff(false_alarm) != 0))
        miss, false_alarm = miss[distinct], false_alarm[distinct]
        while True:
            rise, fall = np.diff(miss), np.diff(false_alarm)
            convex = np.concatenate([[True], rise[:-1] * fall[1:] > fall[:-1] * rise[1:], [True]])[: len(miss)]
            if convex.all():
                return Roc(miss, false_alarm)
            miss, false_alarm = miss[convex], false_alarm[convex]

    def eer(self) -> float:
        """Where the curve meets the diagonal. Call it on the hull."""
        return float(np.interp(0, self.miss - self.false_alarm, self.miss))

    def min_dcf(self, costs: Costs) -> float:
        return float(costs.dcf(*self).min())

    def min_cllr(self) -> float:
        """Call it on the hull, each of whose edges is one bin of the best monotonic calibration."""
        masses = np.array([np.diff(self.miss), -np.diff(self.false_alarm)])
        shares = np.divide(masses, masses.sum(0), out=np.ones_like(masses), where=masses > 0)
        no_speech = self.miss[0] + 1 - self.false_alarm[0]  # These cost one bit each, as a ratio of 1 does.
        return float(no_speech - (masses * np.log2(shares)).sum()) / 2


def require_both_classes(targets: Vector) -> None:
    if targets.all() or not targets.any():
        raise InputError(f"expected both classes, got {targets.sum()} target and {(~targets).sum()} non-target trials")


class Ranking:
    """Each class's scores in order, and the thresholds at which a miss is added."""

    def __init__(self, scores: Vector, targets: Vector) -> None:
        require_both_classes(targets)
        self._targets, self._nontargets = np.sort(scores[targets]), np.sort(scores[~targets])
        self._levels = np.unique(np.append(self._targets, -np.inf))

    def _rejected(self, ordered: Vector) -> Vector:
        """With no speech; then just below and just above each target score; and last, all."""
        sides = [np.searchsorted(ordered, self._levels, side) for side in ("left", "right")]
        return np.append(np.column_stack(sides).ravel()[1:], len(ordered))

    def roc(self) -> Roc:
        targets, nontargets = self._rejected(self._targets), self._rejected(self._nontargets)
        return Roc(targets / targets[-1], 1 - nontargets / nontargets[-1])

    def corners(self) -> Vector:
        """The highest score that each corner of the ROC rejects. No weighting of the trials makes another corner."""
        rejected = self._rejected(self._nontargets)
        return np.unique(np.append(self._nontargets[rejected[rejected > 0] - 1], -np.inf))


def error_rates(scores: Vector, targets: Vector, threshold: float) -> tuple[float, float]:
    accepted = scores >= threshold
    return float(1 - accepted[targets].mean()), float(accepted[~targets].mean())


def cllr(scores: Vector, targets: Vector) -> float:
    """In bits. A trial with no speech counts as a likelihood ratio of 1."""
    ratios = np.where(np.isneginf(scores), 0, scores)
    losses = [np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))) for x in (-ratios[targets], ratios[~targets])]
    return float(losses[0].mean() + losses[1].mean()) / (2 * math.log(2))


def checked_trials(given_scores: ArrayLike, given_labels: ArrayLike) -> tuple[Vector, Vector]:
    """Float scores and boolean labels. As numbers, labels would pick scores by position."""
    scores, labels = np.asarray(given_scores), np.asarray(given_labels)
    if scores.ndim != 1 or labels.shape != scores.shape:
        raise InputError(f"expected a vector of scores and a label for each, got {scores.shape} and {labels.shape}")
    if scores.dtype.kind not in "iuf" or not (scores < np.inf).all():
        raise InputError("expected scores that are numbers, or -inf for no speech; not NaN, +inf or text")
    if labels.dtype != bool and (labels.dtype.kind not in "iuf" or not np.isin(labels, (0, 1)).all()):
        raise InputError("expected labels of True or 1 for target trials, and False or 0 for the others")
    return scores.astype(float, copy=False), labels.astype(bool, copy=False)


def evaluate(scores: ArrayLike, targets: ArrayLike, costs: Costs) -> dict[str, float]:
    scores, targets = checked_trials(scores, targets)
    hull = Ranking(scores, targets).roc().hull()
    actual = float(costs.dcf(*error_rates(scores, targets, costs.threshold)))
    return {
        "eer": hull.eer(),
        "min_dcf": hull.min_dcf(costs),
        "min_dcf_norm": hull.min_dcf(costs) / costs.default_dcf,
        "act_dcf": actual,
        "act_dcf_norm": actual / costs.default_dcf,
        "cllr": cllr(scores, targets),
        "min_cllr": hull.min_cllr(),
        "num_target": int(targets.sum()),
        "num_nontarget": int((~targets).sum()),
        "num_no_speech": int(np.isneginf(scores).sum()),
    }
