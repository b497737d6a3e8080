"""The largest and smallest likelihood ratios that a set of trials can support."""

import math

import numpy as np

from voxfuse.arrays import Vector

_STEP = math.log(10) / 100


def elub(log_ratios: Vector, targets: Vector) -> tuple[float, float]:
    """The empirical lower and upper bound (Vergeer et al., 2016), as natural logarithms.

    Within them, deciding by the ratios costs no more than ignoring them, even with one more misleading trial of
    each class.
    """
    same, different = np.sort(log_ratios[targets]), np.sort(log_ratios[~targets])

    def bound(reach: float, direction: int) -> float:
        thresholds = direction * _STEP * np.arange(math.floor(max(reach, 0) / _STEP) + 1)
        misses = (np.searchsorted(same, thresholds, "right") + 1) / (len(same) + 1)
        false_alarms = (len(different) - np.searchsorted(different, thresholds, "right") + 1) / (len(different) + 1)
        odds = np.exp(thresholds)
        useful = np.logical_and.accumulate(misses + odds * false_alarms <= np.minimum(odds, 1))
        return float(thresholds[useful][-1]) if useful.any() else 0.0

    lowest, highest = (
        min(-log_ratios.min(), math.log(len(same) + 1)),
        min(log_ratios.max(), math.log(len(different) + 1)),
    )
    return bound(lowest, -1), bound(highest, 1)
