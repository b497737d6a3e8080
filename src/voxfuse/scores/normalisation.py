"""What T-norm and its relatives subtract and divide by, and the composite that MMI-MAP scores against."""

import numpy as np

from voxfuse.arrays import Array, Vector
from voxfuse.errors import InputError


def cohort_moments(scores: Array, top: int = 0) -> Array:
    """The mean and standard deviation of cohort scores, or of the `top` highest of them. Rows give rows."""
    if 0 < top < scores.shape[-1]:
        scores = np.partition(scores, -top)[..., -top:]
    scores, count = scores.astype(float), scores.shape[-1]
    if count < 2 or not ((deviation := scores.std(-1)) > 1e-7 * np.abs(scores).max(-1)).all():
        raise InputError(f"the cohort has no spread: its {count} scores are all alike")
    return np.stack([scores.mean(-1), deviation], axis=-1)


def composite(scores: Vector, sharpness: float) -> float:
    """The per-frame score of an equal mixture of models. `sharpness` is the acoustic scale times the frames."""
    peak = scores.max()
    return float(peak + np.log(np.mean(np.exp(sharpness * (scores - peak)))) / sharpness)
