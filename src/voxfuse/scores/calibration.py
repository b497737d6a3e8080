"""From a score to a bounded likelihood ratio, for any length of speech on each side."""

from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.scores.bounds import elub
from voxfuse.scores.fusion import FusionOptions, train_fusion

LEAST_SECONDS = 2.0


def _shortness(seconds: Matrix, longest: Vector) -> Matrix:
    """Shape (trials, 4). Speech beyond the longest in training counts as no better than that."""
    model, test = np.sqrt(LEAST_SECONDS / np.clip(seconds, LEAST_SECONDS, longest)).T
    return np.column_stack([model, test, model * test, np.ones(len(seconds))])


class Calibration(NamedTuple):
    slopes: Vector  # The score's weight, and the offset, are each a weighted sum of `_shortness`.
    offsets: Vector
    longest: Vector  # Seconds of model and test.
    bounds: Vector
    # The development trials' log ratios, sorted and before the bounds. A system of an earlier release kept none.
    targets: Vector = np.zeros(0)
    nontargets: Vector = np.zeros(0)
    cut_nontargets: Vector = np.zeros(0)  # Those with a side that was cut short.

    def __call__(self, scores: Vector, seconds: Matrix) -> Vector:
        """Natural-log likelihood ratios. `seconds` is (trials, 2): the model's, then the test's."""
        shortness = _shortness(seconds, self.longest)
        slope = shortness @ self.slopes
        return np.clip(np.where(slope > 0, slope * scores + shortness @ self.offsets, 0), *self.bounds)


def train_calibration(scores: Vector, targets: Vector, seconds: Matrix, original: Vector) -> Calibration:
    """Only the `original` trials support the bounds, since cuts of the same calls are no further evidence."""
    longest = np.maximum(np.quantile(seconds, 0.99, axis=0), LEAST_SECONDS)
    shortness = _shortness(seconds, longest)
    inputs = np.hstack([shortness * scores[:, None], shortness[:, :-1]])
    weights = train_fusion(inputs, targets, None, FusionOptions()).weights
    unbounded = Calibration(weights[:4], weights[4:], longest, np.array([-np.inf, np.inf]))
    ratios = unbounded(scores, seconds)
    return unbounded._replace(
        bounds=np.array(elub(ratios[original], targets[original])),
        targets=np.sort(ratios[targets & original]),
        nontargets=np.sort(ratios[~targets & original]),
        cut_nontargets=np.sort(ratios[~targets & ~original]),
    )
