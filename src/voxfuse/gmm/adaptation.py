"""MAP and MMI-MAP updates of a UBM."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.gmm.model import DiagGmm
from voxfuse.gmm.posteriors import Aligner, Stats
from voxfuse.options import AT_LEAST_ONE, Range

_NO_DATA = 1e-3  # Frames. Below this, a component's sums are mostly rounding.
_VARIANCE_FLOOR = 0.01  # As a share of the prior's variance.
Relevance = Annotated[float, "Relevance factor τ: the prior's weight, in frames", Range(0, 1e30)]


@dataclass(frozen=True)
class MapOptions:
    relevance: Relevance = 16
    num_iters: Annotated[int, "Iterations; the UBM stays the prior", AT_LEAST_ONE] = 1
    adapt_variances: Annotated[bool, "Adapt the variances too"] = False
    adapt_weights: Annotated[bool, "Adapt the weights too"] = False

    @property
    def means_only(self) -> bool:
        return not (self.adapt_variances or self.adapt_weights)


def _smoothed(sums: Matrix, counts: Vector, prior: Matrix, relevance: float) -> Matrix:
    """(sums + τ·prior) / (counts + τ). A component with no data keeps the prior, even at τ = 0."""
    weight = counts + relevance
    inverse = (weight > _NO_DATA) / np.maximum(weight, _NO_DATA)
    return prior + (sums - counts[:, None] * prior) * inverse[:, None]


def map_means(ubm: DiagGmm, stats: Stats, relevance: float) -> Matrix:
    """Relevance-MAP means, shape (components, dim)."""
    return _smoothed(stats.first, stats.counts, ubm.means, relevance)


def map_update(ubm: DiagGmm, stats: Stats, options: MapOptions) -> DiagGmm:
    weights, means, variances = ubm.weights, map_means(ubm, stats, options.relevance), ubm.variances
    if options.adapt_variances:
        squares = _smoothed(stats.second, stats.counts, ubm.variances + ubm.means**2, options.relevance)
        variances = np.maximum(squares - means**2, _VARIANCE_FLOOR * ubm.variances)
    if options.adapt_weights:
        share = stats.counts / np.maximum(stats.counts + options.relevance, _NO_DATA)
        weights = share * stats.counts / stats.counts.sum() + (1 - share) * ubm.weights
        weights /= weights.sum()
    return DiagGmm(weights, means, variances)


def map_adapt(ubm: Aligner, recordings: Callable[[], Iterable[Matrix]], options: MapOptions) -> tuple[DiagGmm, int]:
    """The model of the pooled recordings, which are read once for each iteration, and their frame count."""
    model = ubm.gmm
    for iteration in range(options.num_iters):
        stats = (Aligner(model) if iteration else ubm).pooled_stats(recordings(), squares=options.adapt_variances)
        if not stats.frames:
            break
        model = map_update(ubm.gmm, stats, options)
    return model, stats.frames


def mmi_means(means: Matrix, prior: Matrix, numerator: Stats, denominator: Stats, prior_weight: float) -> Matrix:
    """Longworth and Gales's equation 3, with D twice the denominator occupancy."""
    if prior_weight == np.inf:
        return prior
    smoothing = 2 * denominator.counts
    sums = numerator.first - denominator.first + smoothing[:, None] * means
    return _smoothed(sums, numerator.counts - denominator.counts + smoothing, prior, prior_weight)
