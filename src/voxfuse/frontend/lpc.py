"""Kernels for linear prediction, on 16 frames at once: one frame in each lane."""

import numpy as np

from voxfuse.arrays import Array, Matrix, aligned_zeros, round_up
from voxfuse.jit import kernel
from voxfuse.jit.lanes import LANES, fill, load, maximum, store, where


@kernel
def _autocorrelate(windowed: Array, lags: Array) -> None:
    """Fill `lags` with each frame's autocorrelation.

    windowed: (groups, samples, 16)
    lags: (groups, a multiple of 4, 16)
    """
    size = windowed.shape[1]
    for group in range(len(windowed)):
        frames = windowed[group]
        for lag in range(0, lags.shape[1], 4):  # Four lags at once share their loads, and hide each other's latency.
            later = frames[lag:]
            sum0 = sum1 = sum2 = sum3 = back1 = back2 = back3 = fill(np.float32(0))
            for n in range(size - lag):
                current, value = load(frames[n], 0), load(later[n], 0)
                sum0, sum1, sum2, sum3 = (
                    sum0 + value * current,
                    sum1 + value * back1,
                    sum2 + value * back2,
                    sum3 + value * back3,
                )
                back1, back2, back3 = current, back1, back2
            store(lags[group, lag], 0, sum0)
            store(lags[group, lag + 1], 0, sum1)
            store(lags[group, lag + 2], 0, sum2)
            store(lags[group, lag + 3], 0, sum3)


def autocorrelation(windowed: Array, order: int) -> Array:
    """From (groups, samples, 16) to (groups, order + 1, 16)."""
    lags = np.empty((len(windowed), round_up(order + 1, 4), LANES), np.float32)
    _autocorrelate(windowed, lags)
    return lags[:, : order + 1]


@kernel
def _levinson_cepstra(lags: Array, predictor: Matrix, cepstra: Array) -> None:
    """Fill `cepstra`, with the prediction error in row 0 of each group.

    lags: (groups, order + 1, 16), float64
    predictor: (order + 1, 16), scratch
    cepstra: (groups, count, 16)
    """
    order = lags.shape[1] - 1
    for group in range(len(lags)):
        r, c = lags[group], cepstra[group]
        error = maximum(load(r[0], 0), 1e-20)
        for i in range(1, order + 1):
            residual = load(r[i], 0)
            for j in range(1, i):
                residual -= load(predictor[j], 0) * load(r[i - j], 0)
            reflection = residual / error
            # Rounding can take a pure tone's reflection past 1; the predictor so far is then final.
            reflection = where(reflection * reflection < 1.0, reflection, 0.0)
            error *= maximum(1.0 - reflection * reflection, 1e-5)
            for j in range(1, i // 2 + 1):
                low, high = load(predictor[j], 0), load(predictor[i - j], 0)
                store(predictor[j], 0, low - reflection * high)
                store(predictor[i - j], 0, high - reflection * low)
            store(predictor[i], 0, reflection)
        store(c[0], 0, error)
        for n in range(1, len(c)):
            value = load(predictor[n], 0) if n <= order else error * 0.0
            for k in range(max(1, n - order), n):
                value += load(c[k], 0) * load(predictor[n - k], 0) * (k / n)
            store(c[n], 0, value)


def lpc_cepstra(lags: Array, count: int) -> Array:
    """Levinson's recursion, then the cepstral one: (groups, 16, count), with the prediction error first."""
    cepstra = np.empty((len(lags), count, LANES))
    _levinson_cepstra(lags.astype(float), aligned_zeros(lags.shape[1], LANES, dtype=float), cepstra)
    return cepstra.transpose(0, 2, 1).astype(np.float32, order="C")
