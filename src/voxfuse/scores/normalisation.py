"""What T-norm and its relatives subtract and divide by, and the composite that MMI-MAP scores against."""

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError


def cohort_moments(scores: Vector, top: int = 0) -> tuple[float, float]:
    """The mean and standard deviation of cohort scores, or of the `top` highest of them."""
    if 0 < top < len(scores):
        scores = np.sort(scores)[-top:]
    if len(scores) < 2 or (deviation := scores.std()) <= 1e-7 * np.abs(scores).max():
        raise InputError(f"the cohort has no spread: its {len(scores)} scores are all alike")
    return float(scores.mean()), float(deviation)


def composite(scores: Vector, sharpness: float) -> float:
    """The per-frame score of an equal mixture of models. `sharpness` is the acoustic scale times the frames."""
    peak = scores.max()
    return float(peak + np.log(np.mean(np.exp(sharpness * (scores - peak)))) / sharpness)
