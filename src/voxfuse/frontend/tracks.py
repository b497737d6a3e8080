"""Operations along time on each cepstral track. The kernels take rows padded to whole lanes."""

import functools

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.jit import Constant, kernel
from voxfuse.jit.lanes import LANES, fill, load, store, where

RASTA_POLE = 0.98


@kernel
def _rasta(tracks: Matrix, pole: float) -> None:
    for column in range(0, tracks.shape[1], LANES):
        # The first frame stands for all before it, so a constant offset gives no opening transient.
        back1 = back2 = back3 = back4 = load(tracks[0], column)
        output = fill(np.float32(0))
        for t in range(len(tracks)):
            current = load(tracks[t], column)
            output = output * pole + ((current - back4) * 0.2 + (back1 - back3) * 0.1)
            # Digital silence would let the output decay into denormals, which are very slow.
            output = where(output * output > 1e-30, output, 0.0)
            store(tracks[t], column, output)
            back1, back2, back3, back4 = current, back1, back2, back3


def rasta(tracks: Matrix) -> None:
    """Filter in place by 0.1·(2 + z⁻¹ − z⁻³ − 2z⁻⁴) / (1 − 0.98·z⁻¹)."""
    _rasta(tracks, RASTA_POLE)


@functools.cache
def delta_filters(order: int, window: int) -> Matrix:
    """One row of taps for each order from 0: regression over ±window frames, applied repeatedly."""
    slope = np.arange(-window, window + 1)
    taps = [np.ones(1)]
    for _ in range(order):
        taps.append(np.convolve(taps[-1], slope / (slope @ slope)))
    return np.array([np.pad(row, (order - n) * window) for n, row in enumerate(taps)], np.float32)


@kernel
def _filter_frames(tracks: Matrix, taps: Matrix, frames: Vector, spans: Matrix, output: Vector, size: Constant) -> None:
    position = 0
    for t in frames:
        for order in range(len(taps)):
            # A store may run past its span; the next one overwrites the excess.
            for column in range(spans[order, 0], spans[order, 1], LANES):
                value = fill(np.float32(0))
                for tap in range(size):
                    value += load(tracks[min(max(t + tap - size // 2, 0), len(tracks) - 1)], column) * taps[order, tap]
                store(output, position + column - spans[order, 0], value)
            position += spans[order, 1] - spans[order, 0]


def filter_frames(tracks: Matrix, taps: Matrix, frames: Vector, spans: Matrix) -> Matrix:
    """For the chosen frames, each row of taps applied to its span of columns, side by side.

    The end frames repeat outwards. The memory of `tracks` must go on for 16 values past its end.
    """
    width = sum(end - start for start, end in spans.tolist())
    output = np.empty(len(frames) * width + LANES, np.float32)
    _filter_frames(tracks, taps, frames, spans, output, taps.shape[1])
    return output[:-LANES].reshape(len(frames), width)


@kernel
def _subtract_sliding_mean(tracks: Matrix, window: int, output: Matrix) -> None:
    for column in range(0, tracks.shape[1], LANES):
        start, sums = -window, fill(np.float32(0))
        for t in range(len(tracks)):
            wanted = min(max(t - window // 2, 0), len(tracks) - window)
            if t % window == 0:  # Summing afresh keeps float32's rounding from building up.
                sums = fill(np.float32(0))
                for n in range(window):
                    sums += load(tracks[wanted + n], column)
            elif wanted > start:
                sums += load(tracks[start + window], column) - load(tracks[start], column)
            start = wanted
            store(output[t], column, load(tracks[t], column) - sums / window)


def subtract_sliding_mean(tracks: Matrix, window: int) -> Matrix:
    """Less the mean of a centred window, which shifts to stay inside the recording."""
    output = np.empty_like(tracks)
    _subtract_sliding_mean(tracks, min(window, len(tracks)), output)
    return output


@kernel
def _warp(tracks: Matrix, window: int, quantiles: Vector, output: Matrix) -> None:
    for t in range(len(tracks)):
        neighbours = tracks[min(max(t - window // 2, 0), len(tracks) - window) :]
        for column in range(0, tracks.shape[1], LANES):
            value, below, above = load(tracks[t], column), fill(np.float32(0)), fill(np.float32(0))
            for n in range(window):
                other = load(neighbours[n], column)
                below += where(other < value, fill(np.float32(1)), 0.0)
                above += where(other > value, fill(np.float32(1)), 0.0)
            store(output[t], column, below - above + (window - 1))  # Twice the rank; ties share the middle one.
        for column in range(tracks.shape[1]):
            output[t, column] = quantiles[np.uint32(output[t, column])]


@functools.lru_cache(maxsize=1024)
def _normal_quantiles(window: int) -> Vector:
    from statistics import NormalDist

    return np.array(list(map(NormalDist().inv_cdf, (np.arange(1, 2 * window) / (2 * window)).tolist())), np.float32)


def warp(tracks: Matrix, window: int) -> Matrix:
    """Each value replaced by the standard normal quantile of its rank in a sliding window."""
    window = min(window, len(tracks))
    output = np.empty_like(tracks)
    _warp(tracks, window, _normal_quantiles(window), output)
    return output
