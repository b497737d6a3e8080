"""GMM supervectors, and the first-order statistics that linear scoring and i-vectors start from."""

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.gmm.adaptation import map_means
from voxfuse.gmm.model import DiagGmm
from voxfuse.gmm.posteriors import Stats


def supervector(ubm: DiagGmm, stats: Stats, relevance: float) -> Vector:
    """The MAP means' offsets from the UBM, scaled by √weight / σ."""
    return (
        mean_offsets(ubm, map_means(ubm, stats, relevance)).reshape(ubm.size, -1) * np.sqrt(ubm.weights)[:, None]
    ).ravel()


def mean_offsets(ubm: DiagGmm, means: Matrix) -> Vector:
    """(μ_model − μ_ubm) / σ."""
    if means.shape != ubm.means.shape:
        raise InputError(f"expected adapted means of shape {ubm.means.shape} for this UBM, got {means.shape}")
    return ((means - ubm.means) * ubm.inverse_deviations).ravel()


def centred_first_order(ubm: DiagGmm, stats: Stats) -> Vector:
    """Σ_t γ(t) (o_t − μ_ubm) / σ. With `mean_offsets`, its inner product is the first-order log-likelihood ratio."""
    return ((stats.first - stats.counts[:, None] * ubm.means) * ubm.inverse_deviations).ravel()
