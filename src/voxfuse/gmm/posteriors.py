"""Frames against every component of a GMM: Baum-Welch statistics, and the top components.

One float32 matrix product gives a block's log-likelihoods. While they are in cache, a second product gives
its statistics; or a scan by bit masks finds each frame's top components.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, aligned_zeros, round_up
from voxfuse.errors import InputError
from voxfuse.gmm.model import DiagGmm, expand, num_terms, row_width
from voxfuse.jit import helper, kernel
from voxfuse.jit.lanes import (
    LANES,
    Lanes,
    bits,
    exp,
    fill,
    largest,
    load,
    load_wide,
    lowest_bit,
    maximum,
    store,
    total,
    where,
    wide_lanes,
)
from voxfuse.jit.tiles import TILE_ROWS, tile

_NEVER = -1e30  # The log-likelihood of the components that only pad a row.
_MAX_FEATURE = 1e8
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_PANEL = 64  # Components that are stored together, and scanned by one 64-bit mask.
_BLOCK_FRAMES = 16 * TILE_ROWS  # Their log-likelihoods stay in the second-level cache.
_CHUNK_FRAMES = 32 * _BLOCK_FRAMES  # Summed in float32.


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
def _log_likelihoods(rows: Matrix, count: int, natural: Array, block: Matrix) -> None:
    for panel in range(len(natural)):
        for t in range(0, count, TILE_ROWS):
            for column in range(0, _PANEL, wide_lanes()):
                for n, sums in enumerate(tile(rows[t:], natural[panel], column, load_wide)):
                    store(block[np.uint64(t + n)], panel * _PANEL + column, sums)


@helper
def _maxima(row: Vector) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """For each of the 64 places in a panel, the largest entry of any panel."""
    a = b = c = d = fill(np.float32(-np.inf))
    for start in range(0, len(row), _PANEL):
        a, b = maximum(a, load(row, start)), maximum(b, load(row, start + LANES))
        c, d = maximum(c, load(row, start + 2 * LANES)), maximum(d, load(row, start + 3 * LANES))
    return a, b, c, d


@helper
def _lane_maxima(row: Vector) -> Lanes:
    a, b, c, d = _maxima(row)
    return maximum(maximum(a, b), maximum(c, d))


@helper
def _weigh(row: Vector, frame: Vector) -> float:
    """In place, make `row` times `frame` the frame's statistics. Returns its log-likelihood."""
    best, mass = largest(_lane_maxima(row)), fill(np.float32(0))
    for start in range(0, len(row), LANES):
        likelihoods = exp(load(row, start) - best)
        store(row, start, likelihoods)
        mass += likelihoods
    for start in range(0, len(frame), LANES):  # Scaling the frame is cheaper than scaling its posteriors.
        store(frame, start, load(frame, start) * (1 / total(mass)))
    return best + math.log(total(mass))


@kernel
def _accumulate(
    rows: Matrix, natural: Array, block: Matrix, partial: Array, order: Vector, sums: Matrix, terms: int
) -> float:
    """Add the first `terms` columns of the statistics to `sums`, and return the frames' log-likelihood.

    rows: (frames + 6, row width), the expanded frames and spare rows; overwritten
    natural: (panels, 2·dim + 1, 64), the GMM's natural parameters
    block: (96, 64·panels or more), scratch
    partial: (panels, 2·dim + 1 rounded up to 6, 64), scratch
    order: (components,), the GMM's own index of each component in `natural`
    sums: (components, terms or more), or no rows for the log-likelihood alone
    """
    log_likelihood, frames, width = 0.0, len(rows) - TILE_ROWS, len(natural) * _PANEL
    for first in range(0, frames, _BLOCK_FRAMES):
        count, own = min(_BLOCK_FRAMES, frames - first), rows[first:]
        _log_likelihoods(own, count, natural, block)
        for t in range(count):
            log_likelihood += _weigh(block[t][:width], own[t])
        for panel in range(len(natural)):
            for term in range(0, terms, TILE_ROWS):
                for column in range(0, _PANEL, wide_lanes()):
                    for n, part in enumerate(tile(own.T[term:], block[:count], panel * _PANEL + column, load_wide)):
                        target = partial[panel, np.uint64(term + n)]
                        store(target, column, load_wide(target, column) + part if first else part)
    for component in range(len(sums)):
        source = partial[np.uint64(component // _PANEL), :, np.uint64(component % _PANEL)]
        for term in range(terms):
            sums[np.uint32(order[component]), term] += source[term]
    return log_likelihood


@helper
def _bound(row: Vector, top: int, maxima: Vector) -> float:
    """A value that at least `top` entries reach, and few more do: the top-th largest of some groups' maxima."""
    groups, bound = LANES if top <= LANES // 2 else _PANEL, fill(np.float32(-np.inf))
    if groups == LANES:
        store(maxima, 0, _lane_maxima(row))
    else:
        for n, quarter in enumerate(_maxima(row)):
            store(maxima, n * LANES, quarter)
    for start in range(0, groups, LANES):
        reached_by = fill(np.float32(0))
        for group in range(groups):
            reached_by += where(maxima[group] >= load(maxima, start), fill(np.float32(1)), 0.0)
        bound = maximum(bound, where(reached_by >= top, load(maxima, start), -np.inf))
    return largest(bound)


@helper
def _collect(row: Vector, bound: float, masks: Matrix, indices: Vector, values: Vector) -> int:
    """Copy out the entries that reach the bound, and return their number. No branch depends on an entry."""
    panels = 0
    for start in range(0, len(row), _PANEL):
        mask = 0
        for offset in range(0, _PANEL, LANES):
            mask |= bits(load(row, start + offset) >= bound) << offset
        masks[np.uint64(panels), 0], masks[np.uint64(panels), 1] = mask, start
        panels += mask != 0
    found = panel = 0
    while panel < panels:
        mask, start = masks[np.uint64(panel), 0], masks[np.uint64(panel), 1]
        index = np.uint64(start + lowest_bit(mask))
        indices[np.uint64(found)], values[np.uint64(found)] = index, row[index]
        masks[np.uint64(panel), 0] = mask & (mask - 1)
        found, panel = found + 1, panel + (mask & (mask - 1) == 0)
    return found


@helper
def _choose(found: int, indices: Vector, values: Vector, components: Vector, best: Vector) -> None:
    """Take the largest of what was found, and normalise them. Overflow leaves a result that is not finite."""
    values[found] = -np.inf
    for rank in range(len(components)):
        winner, value = 0, values[0]
        for n in range(1, found):
            winner = n if values[n] > value else winner
            value = max(value, values[n])
        components[rank], best[rank] = indices[np.uint64(winner)], value
        values[np.uint64(winner)] = -np.inf
    peak, mass = best[0], np.float32(1)
    for rank in range(1, len(best)):
        mass += math.exp(best[rank] - peak)
    log_mass = math.log(mass)
    for rank in range(len(best)):
        best[rank] = (best[rank] - peak) - log_mass


@kernel
def _select(
    rows: Matrix, natural: Array, block: Matrix, components: Matrix, log_posteriors: Matrix,
    masks: Matrix, indices: Vector, values: Vector,
) -> None:  # fmt: skip
    """Fill `components` and `log_posteriors` with each frame's top components, best first.

    rows: (frames + 6, row width), the expanded frames and spare rows
    natural: (panels, 2·dim + 1, 64), the GMM's natural parameters
    block: (96, 64·panels or more), scratch
    components, log_posteriors: (frames, top)
    masks, indices, values: (panels, 2), (64·panels,) and (64·panels + 1,), scratch
    """
    for first in range(0, len(components), _BLOCK_FRAMES):
        count = min(_BLOCK_FRAMES, len(components) - first)
        _log_likelihoods(rows[first:], count, natural, block)
        for t in range(count):
            row = block[t][: len(indices)]
            found = _collect(row, _bound(row, components.shape[1], values), masks, indices, values)
            _choose(found, indices, values, components[first + t], log_posteriors[first + t])


class Aligner:
    """A GMM made ready for frames. It owns scratch space, so each thread needs its own."""

    def __init__(self, gmm: DiagGmm) -> None:
        self.gmm = gmm
        padded, terms = round_up(gmm.size, _PANEL), num_terms(gmm.dim, squares=True)
        # Splitting puts like components a power of two apart, and so in one lane, which would spoil `_bound`.
        self._order = np.argsort(np.arange(gmm.size) * _GOLDEN_RATIO % 1).astype(np.int32)
        natural = np.zeros((padded, terms), np.float32)
        natural[: gmm.size], natural[gmm.size :, gmm.dim] = gmm.natural[self._order], _NEVER
        self._natural = aligned_zeros(padded // _PANEL, terms, _PANEL)
        self._natural[:] = natural.reshape(-1, _PANEL, terms).transpose(0, 2, 1)
        self._partial = aligned_zeros(len(self._natural), round_up(terms, TILE_ROWS), _PANEL)
        # An odd number of panels to a row spreads the rows over all the sets of the cache.
        self._block = aligned_zeros(_BLOCK_FRAMES, padded | _PANEL)
        self._scratch = np.zeros((padded // _PANEL, 2), np.int64), np.zeros(padded, np.int32), aligned_zeros(padded + 1)

    def _chunks(self, frames: Matrix) -> Iterator[tuple[slice, Matrix]]:
        """Each chunk's place in `frames`, and its expanded rows, with spare ones for the last tile to read."""
        self.gmm.check_dim(frames)
        for start in range(0, len(frames), _CHUNK_FRAMES):
            own = frames[chunk := slice(start, start + _CHUNK_FRAMES)]
            if max(own.max(), -own.min()) > _MAX_FEATURE:
                raise InputError(f"a feature's size is beyond {_MAX_FEATURE:g}, which float32 cannot score")
            yield chunk, expand(own, spare=TILE_ROWS)

    def _pool(self, recordings: Iterable[Matrix], stats: Stats, terms: int) -> Stats:
        """Chunks add up in float64 and never span recordings, so their order and grouping hardly matter."""
        tables = self._natural, self._block, self._partial, self._order
        for frames in recordings:
            for _, rows in self._chunks(frames):
                stats.log_likelihood += _accumulate(rows, *tables, stats.sums, terms)
        return stats

    def log_likelihood(self, frames: Matrix) -> float:
        return self._pool([frames], Stats(np.zeros((0, 0)), self.gmm.dim), terms=0).log_likelihood

    def pooled_stats(self, recordings: Iterable[Matrix], squares: bool = False) -> Stats:
        return self._pool(recordings, Stats.zeros(self.gmm, squares), num_terms(self.gmm.dim, squares))

    def stats(self, frames: Matrix, squares: bool = False) -> Stats:
        return self.pooled_stats([frames], squares)

    def select(self, frames: Matrix, top: int, squares: bool = False) -> Selection:
        shape = len(frames), min(top, self.gmm.size)
        selection = Selection(
            aligned_zeros(len(frames), row_width(self.gmm.dim, squares)),
            np.zeros(shape, np.int32),
            np.empty(shape, np.float32),
        )
        for chunk, rows in self._chunks(frames):
            chosen = selection.components[chunk], selection.log_posteriors[chunk]
            _select(rows, self._natural, self._block, *chosen, *self._scratch)
            selection.rows[chunk] = rows[:-TILE_ROWS, : selection.rows.shape[1]]
        # The kernels that index by these have no bounds checks.
        if selection.components.max(initial=0) >= self.gmm.size or not np.isfinite(selection.log_posteriors).all():
            raise InputError("the features' values are too large for this GMM")
        return selection._replace(components=self._order[selection.components])
