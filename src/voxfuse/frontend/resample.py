"""Changing the sample rate with a Kaiser-windowed sinc, as one matrix product."""

import functools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxfuse.arrays import Matrix, Vector

_ZERO_CROSSINGS = 32  # On each side; the band is flat to 90% of the lower Nyquist frequency.
_CUTOFF = 0.97
_KAISER_BETA = 7.0
_OUTPUTS = 64  # Output samples made by one row of the product.
_ROWS = 1024


@functools.lru_cache(maxsize=4)
def _filters(up: int, down: int) -> tuple[int, list[tuple[int, Matrix]]]:
    """The filter's reach and, for each run of outputs in one period, its first input and its weights."""
    cutoff = _CUTOFF * min(1, up / down)
    reach = math.ceil(_ZERO_CROSSINGS / cutoff)
    runs = []
    for first in range(0, up, _OUTPUTS):
        times = np.arange(first, min(first + _OUTPUTS, up)) * down / up
        start = int(times[0])
        lags = np.arange(start - reach, int(times[-1]) + reach + 1)[:, None] - times
        window = np.i0(_KAISER_BETA * np.sqrt(np.maximum(1 - (lags / reach) ** 2, 0))) * (np.abs(lags) < reach)
        weights = np.sinc(cutoff * lags) * window
        runs.append((start, (weights / weights.sum(0)).astype(np.float32)))
    return reach, runs


def resample(samples: Vector, rate: int, new_rate: int) -> Vector:
    if rate == new_rate or not len(samples):
        return samples
    divisor = math.gcd(rate, new_rate)
    repeats = max(_OUTPUTS * divisor // new_rate, 1)
    up, down = repeats * new_rate // divisor, repeats * rate // divisor
    reach, runs = _filters(up, down)
    output = np.empty((-(-len(samples) // down), up), np.float32)
    for row in range(0, len(output), _ROWS):
        rows = output[row : row + _ROWS]
        first, last = row * down - reach, (row + len(rows)) * down + reach + 1
        padded = np.zeros(last - first, np.float32)
        inside = samples[max(first, 0) : last]
        padded[max(-first, 0) :][: len(inside)] = inside
        for index, (start, weights) in enumerate(runs):
            inputs = sliding_window_view(padded[start:], len(weights))[::down][: len(rows)]
            rows[:, index * _OUTPUTS :][:, :_OUTPUTS] = np.ascontiguousarray(inputs) @ weights
    return output.ravel()[: -(-len(samples) * up // down)]
