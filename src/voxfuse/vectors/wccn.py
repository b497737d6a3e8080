"""Within-class covariance normalisation, made gentle enough to do no harm in conditions unlike its background's."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.options import NON_NEGATIVE, POSITIVE
from voxfuse.vectors.plda import MAX_DIM

_LEAST_SPEAKERS = 10  # The mean of fewer is theirs, and not the extractor's.


@dataclass(frozen=True)
class WccnOptions:
    smoothing: Annotated[float, "Add this many times its mean eigenvalue to the covariance", POSITIVE] = 2
    max_mean: Annotated[
        float, "Shorten the mean to this many times the vectors' spread around it; 0 centres them", NON_NEGATIVE
    ] = 1


def _offset(vectors: Matrix, max_mean: float) -> Vector:
    """The part of the mean to subtract. All of it would leave other conditions' vectors with a shared offset."""
    mean, spread = vectors.mean(0), np.sqrt(vectors.var(0).sum())
    return mean * max(1 - max_mean * spread / max(np.linalg.norm(mean), 1e-20), 0)


def train_wccn(vectors: Matrix, speakers: list[list[int]], options: WccnOptions) -> Matrix:
    """An affine transform [A, b]. With no speaker whose recordings differ, A only scales."""
    if (dim := vectors.shape[1]) > MAX_DIM:
        raise InputError(f"WCCN takes at most {MAX_DIM} dimensions, got {dim}; use NAP for longer vectors")
    residuals = vectors.astype(float)
    offset = _offset(residuals, options.max_mean) if len(speakers) >= _LEAST_SPEAKERS else np.zeros(dim)
    for rows in speakers:
        residuals[rows] -= residuals[rows].mean(0)
    variances, axes = np.linalg.eigh(residuals.T @ residuals)
    relative = np.maximum(variances, 0) / (variances.mean() or 1)
    whiten = axes / np.sqrt(relative + options.smoothing) @ axes.T
    return np.column_stack([whiten, -whiten @ offset])
