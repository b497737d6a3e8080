"""Frames against every component of a GMM: Baum-Welch statistics, and the top components.

One float32 matrix product gives a block's log-likelihoods. A second product gives its statistics; or a
scan by bit masks finds each frame's top components.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, aligned_zeros, round_up
from voxfuse.errors import InputError
from voxfuse.gmm.model import DiagGmm, expand, row_width
from voxfuse.jit import helper, kernel
from voxfuse.jit.lanes import LANES, Lanes, bits, exp, fill, largest, load, lowest_bit, maximum, store, total, where

_NEVER = -1e30  # The log-likelihood of the components that only pad a row.
_MAX_FEATURE = 1e8
_WORD = 64  # Components are scanned one 64-bit mask at a time.
_BLOCK_VALUES = 2**20  # Log-likelihoods made by one matrix product.


@dataclass
class Stats:
    """Sums over frames of posterior × [o, 1] or posterior × [o, 1, o²], one row per component."""

    sums: Matrix
    dim: int
    log_likelihood: float = 0.0

    @classmethod
    def zeros(cls, gmm: DiagGmm, squares: bool) -> "Stats":
        return cls(np.zeros((gmm.size, row_width(gmm.dim, squares))), gmm.dim)

    @property
    def first(self) -> Matrix:
        return self.sums[:, : self.dim]

    @property
    def counts(self) -> Vector:
        return self.sums[:, self.dim]

    @property
    def second(self) -> Matrix:
        return self.sums[:, self.dim + 1 : 2 * self.dim + 1]

    @property
    def frames(self) -> int:
        return round(self.counts.sum())

    def __iadd__(self, other: "Stats") -> "Stats":
        self.sums += other.sums
        self.log_likelihood += other.log_likelihood
        return self


class Selection(NamedTuple):
    """A recording with the top components of each frame, best first."""

    rows: Matrix  # (frames, row width): the expanded frames
    components: Matrix  # (frames, top), int32
    log_posteriors: Matrix  # (frames, top): normalised among the top


@helper
def _lane_maxima(row: Vector) -> Lanes:
    best = load(row, 0)
    for start in range(0, len(row), _WORD):
        low = maximum(load(row, start), load(row, start + LANES))
        high = maximum(load(row, start + 2 * LANES), load(row, start + 3 * LANES))
        best = maximum(best, maximum(low, high))
    return best


@helper
def _collect(row: Vector, threshold: float, indices: Vector, values: Vector) -> int:
    """Copy out the entries that reach the threshold, and return their number."""
    found = 0
    for start in range(0, len(row), _WORD):
        mask = 0
        for offset in range(0, _WORD, LANES):
            mask |= bits(load(row, start + offset) >= threshold) << offset
        while mask:
            index = start + lowest_bit(mask)
            indices[np.uint64(found)] = index
            values[np.uint64(found)] = row[np.uint64(index)]
            found += 1
            mask &= mask - 1
    return found


@kernel
def _weigh(log_likelihoods: Matrix, rows: Matrix) -> float:
    """In place, make `log_likelihoods.T @ rows` the statistics. Returns the frames' log-likelihood."""
    log_likelihood = 0.0
    for t in range(len(rows)):
        row, frame = log_likelihoods[t], rows[t]
        best, mass = largest(_lane_maxima(row)), fill(np.float32(0))
        for start in range(0, len(row), LANES):
            likelihoods = exp(load(row, start) - best)
            store(row, start, likelihoods)
            mass += likelihoods
        log_likelihood += best + math.log(total(mass))
        for start in range(0, len(frame), LANES):  # Scaling the frame is cheaper than scaling its posteriors.
            store(frame, start, load(frame, start) / total(mass))
    return log_likelihood


@kernel
def _select(
    log_likelihoods: Matrix, components: Matrix, log_posteriors: Matrix, indices: Vector, values: Vector
) -> None:
    top = components.shape[1]
    for t in range(len(components)):
        # The top-th largest of the lanes' maxima is a bound that few components pass.
        maxima = _lane_maxima(log_likelihoods[t])
        for _ in range(top - 1):
            maxima = where(maxima >= largest(maxima), -np.inf, maxima)
        found = _collect(log_likelihoods[t], largest(maxima), indices, values)
        best = log_posteriors[t]
        for rank in range(top):
            winner = 0
            for n in range(1, found):
                winner = n if values[n] > values[winner] else winner
            components[t, rank], best[rank] = indices[winner], values[winner]
            values[winner] = -np.inf
        peak, mass = best[0], np.float32(1)
        for rank in range(1, top):
            mass += math.exp(best[rank] - peak)
        log_mass = math.log(mass)
        for rank in range(top):
            best[rank] = (best[rank] - peak) - log_mass


class Aligner:
    """A GMM made ready for frames. It owns scratch space, so each thread needs its own."""

    def __init__(self, gmm: DiagGmm) -> None:
        self.gmm = gmm
        padded = round_up(gmm.size, _WORD)
        self._natural = np.zeros((2 * gmm.dim + 1, padded), np.float32)
        self._natural[:, : gmm.size] = gmm.natural.T
        self._natural[gmm.dim, gmm.size :] = _NEVER
        self._block = aligned_zeros(min(max(_BLOCK_VALUES // padded, 64), 1024), padded)
        self._scratch = np.zeros(padded, np.int32), np.zeros(padded, np.float32)

    def _blocks(self, frames: Matrix) -> Iterator[tuple[slice, Matrix, Array]]:
        """Each block's place in `frames`, its expanded rows and its log-likelihoods."""
        self.gmm.check_dim(frames)
        if not len(frames):
            return
        if max(frames.max(), -frames.min()) > _MAX_FEATURE:
            raise InputError(f"a feature's size is beyond {_MAX_FEATURE:g}, which float32 cannot score")
        size = -(-len(frames) // -(-len(frames) // len(self._block)))
        for start in range(0, len(frames), size):
            rows = expand(frames[start : start + size], squares=True)
            product = np.matmul(rows[:, : len(self._natural)], self._natural, out=self._block[: len(rows)])
            yield slice(start, start + size), rows, product

    def pooled_stats(self, recordings: Iterable[Matrix], squares: bool = False) -> Stats:
        """Blocks add up in float64 and never span recordings, so their order and grouping hardly matter."""
        stats = Stats.zeros(self.gmm, squares)
        for frames in recordings:
            for _, rows, likelihoods in self._blocks(frames):
                stats.log_likelihood += _weigh(likelihoods, rows)
                stats.sums += likelihoods[:, : self.gmm.size].T @ rows[:, : stats.sums.shape[1]]
        return stats

    def stats(self, frames: Matrix, squares: bool = False) -> Stats:
        return self.pooled_stats([frames], squares)

    def select(self, frames: Matrix, top: int, squares: bool = False) -> Selection:
        shape = len(frames), min(top, self.gmm.size)
        selection = Selection(
            aligned_zeros(len(frames), row_width(self.gmm.dim, squares)),
            np.zeros(shape, np.int32),
            np.empty(shape, np.float32),
        )
        for block, rows, log_likelihoods in self._blocks(frames):
            _select(log_likelihoods, selection.components[block], selection.log_posteriors[block], *self._scratch)
            selection.rows[block] = rows[:, : selection.rows.shape[1]]
        # The kernels that index by these have no bounds checks.
        if selection.components.max(initial=0) >= self.gmm.size or not np.isfinite(selection.log_posteriors).all():
            raise InputError("the features' values are too large for this GMM")
        return selection
