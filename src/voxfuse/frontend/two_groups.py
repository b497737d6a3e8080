"""The best division of a sequence of vectors between two sources that take turns.

It is a two-state hidden Markov model. The states differ only in their means, which are learnt from the sequence itself.
"""

from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector
from voxfuse.jit import kernel

_LAG = 3  # Vectors this far apart are nearly independent, and nearly always from one source.
_PRIOR_SPREAD = 480  # So many vectors' worth of belief that the dimensions are uncorrelated.
_PRIOR_MEAN = 5  # So many vectors' worth of belief that a source is like the whole.
_WORTH = 0.7  # Of a vector's log-likelihood, since neighbours repeat some of each other.
_SUREST = 3  # The most log odds that one vector can give.
_SMOOTHING_REACH = 4
_ITERATIONS = 6


class Division(NamedTuple):
    shares: Vector  # The probability that each vector is from the first source.
    gain: float  # In log-likelihood over one source, with each vector judged by means that it had no part in.


def _sums_around(values: Array, reach: int) -> Array:
    """The sum of each row and the `reach` rows on either side of it."""
    sums = np.zeros((len(values) + 2 * reach + 1, *values.shape[1:]), values.dtype)
    sums[reach + 1 :][: len(values)] = values
    np.cumsum(sums, axis=0, out=sums)
    return sums[2 * reach + 1 :] - sums[: len(values)]


def _sums_elsewhere(values: Array) -> Array:
    return values.sum(axis=0) - _sums_around(values, _LAG)


def whitened(vectors: Matrix, alike: int) -> Matrix:
    """Centred, and scaled so that they vary equally in all directions within a turn.

    The first `alike` dimensions are on one scale already, and share a prior variance.
    """
    vectors = vectors - vectors.mean(axis=0)
    smooth = _sums_around(vectors, 1)
    changes = smooth[_LAG:] - smooth[:-_LAG]
    spread = changes.T @ changes / (6 * len(changes))
    prior = np.diag(spread) + 1e-9
    prior[:alike] = prior[:alike].mean()
    spread = (len(vectors) * spread + _PRIOR_SPREAD * np.diag(prior)) / (len(vectors) + _PRIOR_SPREAD)
    return vectors @ np.linalg.inv(np.linalg.cholesky(spread)).T.astype(np.float32)


@kernel
def _forward_backward(roots: Vector, changes: Vector, shares: Vector, totals: Vector) -> None:
    """Fill `shares` with the first state's posteriors, and `totals` with each vector's likelihood given the earlier.

    roots: the first state's likelihoods, scaled so that the second's are their inverses
    changes: the probability of a change of state before each vector
    """
    first = 0.5
    for now in range(len(roots)):
        first += changes[now] * (1 - 2 * first)
        totals[now] = first * roots[now] + (1 - first) / roots[now]
        first = shares[now] = first * roots[now] / totals[now]
    later = 0.5
    for now in range(len(roots) - 1, -1, -1):
        shares[now] = shares[now] * later / (shares[now] * later + (1 - shares[now]) * (1 - later))
        later = later * roots[now] / (later * roots[now] + (1 - later) / roots[now])
        later += changes[now] * (1 - 2 * later)


def posteriors(log_odds: Vector, changes: Vector) -> tuple[Vector, float]:
    """The first state's posteriors, and the sequence's log-likelihood if the states' are ±log_odds / 2."""
    shares, totals = np.empty(len(log_odds)), np.empty(len(log_odds))
    _forward_backward(np.exp(log_odds / 2, dtype=float), changes, shares, totals)
    return shares, float(np.log(totals).sum())


def _fit(vectors: Matrix, sums: Matrix, counts: Vector) -> Vector:
    """How much likelier each vector is about its own row's mean than about zero."""
    inverse = 1 / (counts + _PRIOR_MEAN)
    return _WORTH * inverse * (np.einsum("ij,ij->i", vectors, sums) - inverse / 2 * np.einsum("ij,ij->i", sums, sums))


def _refined(vectors: Matrix, changes: Vector, shares: Vector) -> Division:
    all_sums, all_counts = _sums_elsewhere(vectors), _sums_elsewhere(np.ones(len(vectors)))
    for _ in range(_ITERATIONS):
        sums, counts = _sums_elsewhere(shares.astype(np.float32)[:, None] * vectors), _sums_elsewhere(shares)
        first, second = _fit(vectors, sums, counts), _fit(vectors, all_sums - sums, all_counts - counts)
        log_odds = np.clip(first - second, -_SUREST, _SUREST)
        shares, log_likelihood = posteriors(log_odds, changes)
    cost_of_turns = (shares - 0.5) @ log_odds - log_likelihood
    return Division(shares, float(shares @ first + (1 - shares) @ second - cost_of_turns))


def divide(vectors: Matrix, changes: Vector) -> Division:
    """`vectors` are whitened. `changes` is the probability of a change of source before each."""
    smooth = _sums_around(vectors, _SMOOTHING_REACH)
    third, second, first = (smooth @ np.linalg.eigh(smooth.T @ smooth)[1][:, -3:]).T
    tail = first * np.sign(np.sum(first**3)) > first.std()  # A start for a source that has little of the sequence.
    starts = first > 0, second > 0, third > 0, tail
    return max((_refined(vectors, changes, start.astype(float)) for start in starts), key=lambda each: each.gain)
