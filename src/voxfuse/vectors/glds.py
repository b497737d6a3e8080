"""The GLDS expansion: the average over frames of every monomial up to degree 3.

With x₀ = 1 in front of the features, the terms are x_i·x_j·x_k for i ≤ j ≤ k, in that order. So the
constant comes first, then degree 1, degree 2 and degree 3.
"""

import math

import numpy as np

from voxfuse.arrays import Matrix, Vector, aligned_zeros
from voxfuse.errors import InputError
from voxfuse.jit import Constant, kernel
from voxfuse.jit.lanes import LANES, load, store, total

MAX_TERMS = 1_000_000
_BLOCK = 256  # Frames; one block of all features fits the first-level cache.


def num_terms(dim: int, degree: int) -> int:
    return math.comb(dim + degree, degree)


@kernel
def _sum_monomials(frames: Matrix, tracks: Matrix, pair: Vector, sums: Vector, block: Constant) -> None:
    """Add each monomial of every frame to `sums`.

    frames: (frames, dim)
    tracks, pair: (dim + 1, block) and (block,), scratch
    sums: (terms,); their number sets the degree
    """
    for first in range(0, len(frames), block):
        count = min(block, len(frames) - first)
        for t in range(block):
            tracks[0, t] = t < count  # Frames past the end are all zeros.
            for d in range(frames.shape[1]):
                tracks[d + 1, t] = frames[np.uint64(first + t), d] if t < count else 0.0
        term = 0
        for i in range(len(tracks)):
            for j in range(i, len(tracks)):
                if term == len(sums):
                    break
                for start in range(0, block, LANES):
                    store(pair, start, load(tracks[i], start) * load(tracks[j], start))
                for k in range(j, len(tracks)):
                    track = tracks[np.uint64(k)]
                    products = load(pair, 0) * load(track, 0)
                    for start in range(LANES, block, LANES):
                        products += load(pair, start) * load(track, start)
                    sums[np.uint64(term)] += total(products)
                    term += 1


def sum_monomials(frames: Matrix, degree: int) -> Vector:
    """Each monomial summed over the frames, in float64. Term 0 is the number of frames."""
    dim = frames.shape[1]
    if (terms := num_terms(dim, degree)) > MAX_TERMS:
        raise InputError(f"{dim} dimensions give {terms} terms at degree {degree}; the limit is {MAX_TERMS}")
    sums = np.zeros(terms)
    _sum_monomials(frames, aligned_zeros(dim + 1, _BLOCK), aligned_zeros(_BLOCK), sums, _BLOCK)
    return sums


def scale_from_squares(summed_squares: Vector) -> Vector:
    """The diagonal metric: one over each term's root mean square. A term that is always 0 gets 0."""
    if summed_squares[0] <= 0 or summed_squares.min() < 0:
        raise InputError("expected summed squares of monomials, from glds-expand --squares")
    roots = np.sqrt(summed_squares / summed_squares[0])
    return np.divide(1, roots, out=np.zeros_like(roots), where=roots > 1e-15)
