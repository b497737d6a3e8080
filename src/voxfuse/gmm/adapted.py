"""Frames against models adapted from a UBM, on the UBM's top components alone.

An adapted component's log-likelihood is the UBM's plus the inner product of the expanded frame with the
difference of their natural parameters. So the UBM is evaluated once, however many models there are.
"""

import math

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, aligned_zeros, round_up
from voxfuse.errors import InputError
from voxfuse.gmm.model import DiagGmm, row_width, unpack_model
from voxfuse.gmm.posteriors import Selection, Stats
from voxfuse.jit import Constant, helper, kernel
from voxfuse.jit.lanes import LANES, Lanes, exp, fill, load, maximum, store, total, transpose

MAX_TOP = 64
_RUN = 16  # Sums of at most MAX_TOP are multiplied this many at a time, to spare logarithms.
_SCRATCH_VALUES = 2**21


@kernel
def _mean_differences(means: Matrix, ubm_means: Matrix, precisions: Matrix, rows: Matrix) -> None:
    dim = means.shape[1]
    for component in range(len(means)):
        constant = np.float32(0)
        for d in range(dim):
            rows[component, d] = (means[component, d] - ubm_means[component, d]) * precisions[component, d]
            constant += rows[component, d] * (means[component, d] + ubm_means[component, d])
        rows[component, dim] = -constant / 2


def differences(ubm: DiagGmm, packed: Matrix, squares: bool = False) -> Matrix:
    """A packed model's natural parameters less the UBM's, shape (components, row width)."""
    rows = aligned_zeros(ubm.size, row_width(ubm.dim, squares))
    if packed.shape == ubm.means.shape:
        _mean_differences(np.ascontiguousarray(packed, np.float32), *ubm.means_and_precisions, rows)
        return rows
    model = unpack_model(ubm, packed)
    if not squares:
        raise InputError("expected adapted means only, but it has variances and weights too")
    rows[:, : 2 * ubm.dim + 1] = model.natural - ubm.natural
    return rows


@helper
def _inner(first: Vector, second: Vector, width: int) -> float:
    products = load(first, 0) * load(second, 0)
    for start in range(LANES, width, LANES):
        products += load(first, start) * load(second, start)
    return total(products)


@helper
def _exponentiate(values: Matrix, start: int) -> tuple[Lanes, Lanes]:
    """In 16 columns, replace each value by exp(value − the column's peak). Returns the peaks and the sums."""
    peak, mass = load(values[0], start), fill(np.float32(0))
    for rank in range(1, len(values)):
        peak = maximum(peak, load(values[rank], start))
    for rank in range(len(values)):
        likelihoods = exp(load(values[rank], start) - peak)
        store(values[rank], start, likelihoods)
        mass += likelihoods
    return peak, mass


@kernel
def _interleave(models: Matrix, block: Matrix) -> None:
    """From 16 models' rows to one model in each lane."""
    for start in range(0, len(block), LANES):
        transpose(models, start, len(block), block[start:])


@kernel
def _add_ratios(
    rows: Matrix, components: Matrix, log_posteriors: Matrix, table: Array, blocks: Vector,
    starts: Vector, order: Vector, values: Array, pair: Matrix, sums: Vector, terms: Constant, top: Constant,
) -> None:  # fmt: skip
    """Add to `sums` the ratios of the 16 models in each of `blocks`. `table` is (blocks, components, row, 16)."""
    # A counting sort by component, so that each component's rows of the table are read once.
    for n in range(len(starts)):
        starts[n] = 0
    for t in range(len(rows)):
        for rank in range(top):
            starts[components[t, rank] + 1] += 1
    for n in range(1, len(starts)):
        starts[n] += starts[n - 1]
    for t in range(len(rows)):
        for rank in range(top):
            order[starts[components[t, rank]]] = t * top + rank
            starts[components[t, rank]] += 1

    for n in range(len(rows) * top):
        t, rank = order[n] // np.uint32(top), order[n] % np.uint32(top)
        frame, component, target = rows[t], np.uint32(components[t, rank]), values[t, rank]
        for place in range(len(blocks)):
            models = table[blocks[place], component]
            even, odd = fill(log_posteriors[t, rank]), fill(np.float32(0))
            for term in range(0, terms, 2):  # Rows are padded with zeros, so an odd count is safe.
                even += load(models[term], 0) * frame[term]
                odd += load(models[term + 1], 0) * frame[term + 1]
            store(target, place * LANES, even + odd)

    for first in range(0, len(rows), _RUN):
        for start in range(0, len(sums), LANES):
            peaks, product = fill(np.float32(0)), fill(np.float32(1))
            for t in range(first, min(first + _RUN, len(rows))):
                peak, mass = _exponentiate(values[t], start)
                peaks += peak
                product *= mass
            store(pair[0], 0, peaks)
            store(pair[1], 0, product)
            for lane in range(LANES):
                sums[start + lane] += np.float64(pair[0, lane]) + math.log(pair[1, lane])


class ModelBank:
    """Packed models, ready to be scored 16 at a time. Slots are filled in order, starting again from 0."""

    def __init__(self, ubm: DiagGmm, capacity: int, squares: bool) -> None:
        self._ubm, self._squares, width = ubm, squares, row_width(ubm.dim, squares)
        self._table = aligned_zeros(-(-capacity // LANES), ubm.size, width, LANES)
        self._waiting, self._unfinished = aligned_zeros(LANES, ubm.size * width), -1
        self._values = aligned_zeros(max(_SCRATCH_VALUES, MAX_TOP * round_up(capacity, LANES)))

    def _finish_block(self) -> None:
        if self._unfinished >= 0:
            _interleave(self._waiting, self._table[self._unfinished].reshape(-1, LANES))
        self._unfinished = -1

    def __setitem__(self, slot: int, packed: Matrix) -> None:
        if slot % LANES == 0:
            self._finish_block()
        self._waiting[slot % LANES] = differences(self._ubm, packed, self._squares).ravel()
        self._unfinished = slot // LANES

    def log_likelihood_ratios(self, selection: Selection, slots: Vector) -> Vector:
        """For each slot, the sum over frames of log p(o | model) − log p(o | UBM)."""
        self._finish_block()
        used = np.bincount(slots // LANES) > 0
        blocks = np.flatnonzero(used).astype(np.uint32)
        top, sums = selection.components.shape[1], np.zeros(len(blocks) * LANES)
        count = len(self._values) // (top * len(sums))
        values = self._values[: count * top * len(sums)].reshape(count, top, -1)
        scratch = np.empty(self._ubm.size + 1, np.uint32), np.empty(count * top, np.uint32), values
        pair, terms = np.empty((2, LANES), np.float32), self._ubm.dim * (1 + self._squares) + 1
        for start in range(0, len(selection.rows), count):
            rows, components, log_posteriors = (array[start : start + count] for array in selection)
            _add_ratios(rows, components, log_posteriors, self._table, blocks, *scratch, pair, sums, terms, top)
        return sums[(np.cumsum(used) - 1)[slots // LANES] * LANES + slots % LANES]


@kernel
def _accumulate(
    rows: Matrix, components: Matrix, log_posteriors: Matrix, model: Matrix,
    values: Matrix, pair: Matrix, sums: Matrix, width: Constant, top: Constant,
) -> float:  # fmt: skip
    ratio = 0.0
    for first in range(0, len(rows), _RUN * LANES):
        count = min(_RUN * LANES, len(rows) - first)
        for n in range(count):
            t = np.uint64(first + n)
            for rank in range(top):
                values[rank, n] = log_posteriors[t, rank] + _inner(
                    rows[t], model[np.uint32(components[t, rank])], width
                )
        for rank in range(top):  # Lanes past the last frame add nothing to the ratio.
            store(values[rank], count, fill(np.float32(-1e30 if rank else 0.0)))
        peaks, product = fill(np.float32(0)), fill(np.float32(1))
        for start in range(0, count, LANES):
            peak, mass = _exponentiate(values, start)
            peaks += peak
            product *= mass
            for rank in range(top):
                store(values[rank], start, load(values[rank], start) / mass)
        store(pair[0], 0, product)
        ratio += total(peaks)
        for lane in range(LANES):
            ratio += math.log(pair[0, lane])
        for n in range(count):
            t = np.uint64(first + n)
            for rank in range(top):
                target, posterior = sums[np.uint32(components[t, rank])], values[rank, n]
                for start in range(0, width, LANES):
                    store(target, start, load(target, start) + load(rows[t], start) * posterior)
    return ratio


def adapted_stats(selection: Selection, model: Matrix, dim: int) -> Stats:
    """Float32 statistics under a model's own posteriors. `log_likelihood` is its ratio to the UBM's.

    `model` is a result of `differences`.
    """
    top, sums = selection.components.shape[1], aligned_zeros(*model.shape)
    scratch = np.empty((top, (_RUN + 1) * LANES), np.float32), np.empty((1, LANES), np.float32)
    return Stats(sums, dim, _accumulate(*selection, model, *scratch, sums, model.shape[1], top))
