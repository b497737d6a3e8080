"""Frames against a model adapted from a UBM, on the UBM's top components alone.

An adapted component's log-likelihood is the UBM's plus the inner product of the expanded frame with the
difference of their natural parameters. So the UBM is evaluated once, however many models there are.
"""

import math

import numpy as np

from voxfuse.arrays import Matrix, Vector, aligned_zeros
from voxfuse.errors import InputError
from voxfuse.gmm.model import DiagGmm, row_width, unpack_model
from voxfuse.gmm.posteriors import Selection, Stats
from voxfuse.jit import Constant, helper, kernel
from voxfuse.jit.lanes import LANES, Lanes, exp, fill, load, maximum, store, total

MAX_TOP = 64
RUN = 16  # Sums of at most MAX_TOP are multiplied this many at a time, to spare logarithms.


@kernel
def _mean_differences(means: Matrix, ubm_means: Matrix, precisions: Matrix, rows: Matrix) -> None:
    """Fill `rows` with a mean-adapted model's natural parameters, less the UBM's.

    means, ubm_means, precisions: (components, dim)
    rows: (components, dim + 1 or more)
    """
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
def _accumulate(
    rows: Matrix, components: Matrix, log_posteriors: Matrix, model: Matrix,
    values: Matrix, pair: Matrix, sums: Matrix, width: Constant, top: Constant,
) -> float:  # fmt: skip
    """Add the statistics under the model's own posteriors to `sums`, and return its log-likelihood ratio.

    rows: (frames, width or more), the expanded frames
    components, log_posteriors: (frames, top), under the UBM
    model: (components, width), from `differences`
    values, pair: (top, 16·(RUN + 1)) and (1, 16), scratch
    sums: (components, width), or no rows for the ratio alone
    """
    ratio = 0.0
    for first in range(0, len(rows), RUN * LANES):
        count = min(RUN * LANES, len(rows) - first)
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
        for n in range(count if len(sums) else 0):
            t = np.uint64(first + n)
            for rank in range(top):
                target, posterior = sums[np.uint32(components[t, rank])], values[rank, n]
                for start in range(0, width, LANES):
                    store(target, start, load(target, start) + load(rows[t], start) * posterior)
    return ratio


def _run(selection: Selection, model: Matrix, sums: Matrix) -> float:
    top = selection.components.shape[1]
    scratch = np.empty((top, (RUN + 1) * LANES), np.float32), np.empty((1, LANES), np.float32)
    return _accumulate(*selection, model, *scratch, sums, model.shape[1], top)


def log_likelihood_ratio(selection: Selection, model: Matrix) -> float:
    """The sum over frames of log p(o | model) − log p(o | UBM). `model` is a result of `differences`."""
    return _run(selection, model, sums=model[:0])


def adapted_stats(selection: Selection, model: Matrix, dim: int) -> Stats:
    """Float32 statistics under a model's own posteriors. `log_likelihood` is its ratio to the UBM's."""
    sums = aligned_zeros(*model.shape)
    return Stats(sums, dim, _run(selection, model, sums))
