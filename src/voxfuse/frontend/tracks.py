"""Operations along time on each cepstral track.

The kernels read whole lanes, so `filter_frames` and `subtract_sliding_mean` take only results of this module.
"""

import functools

import numpy as np

from voxfuse.arrays import Matrix, Vector, aligned_zeros, round_up
from voxfuse.jit import Constant, kernel
from voxfuse.jit.lanes import LANES, fill, load, store, where

RASTA_POLE = 0.98


def _rows(count: int, width: int) -> Matrix:
    """With spare memory after them. A kernel fills them in order, so each store's excess is overwritten."""
    return np.ndarray((count, width), np.float32, np.empty(count * width + LANES, np.float32))


def copied(frames: Matrix) -> Matrix:
    rows = _rows(*frames.shape)
    rows[:] = frames
    return rows


def _padded(frames: Matrix) -> Matrix:
    """A copy in whole lanes, for a kernel that works down the columns."""
    rows = aligned_zeros(len(frames) + 1, round_up(frames.shape[1], LANES))[:-1]
    rows[:, : frames.shape[1]] = frames
    return rows


@kernel
def _rasta(tracks: Matrix, pole: float) -> None:
    """Filter `tracks` (frames, a multiple of 16) in place."""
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


def rasta(frames: Matrix) -> Matrix:
    """Filtered by 0.1·(2 + z⁻¹ − z⁻³ − 2z⁻⁴) / (1 − 0.98·z⁻¹), and padded with columns of zeros."""
    _rasta(rows := _padded(frames), RASTA_POLE)
    return rows


@functools.cache
def _delta_filters(order: int, window: int) -> Matrix:
    """One row of taps for each order from 0: regression over ±window frames, applied repeatedly."""
    slope = np.arange(-window, window + 1)
    taps = [np.ones(1)]
    for _ in range(order):
        taps.append(np.convolve(taps[-1], slope / (slope @ slope)))
    return np.array([np.pad(row, (order - n) * window) for n, row in enumerate(taps)], np.float32)


@kernel
def _filter_frames(
    tracks: Matrix, taps: Matrix, frames: Vector, output: Matrix,
    dim: int, first_static: int, first_delta: int, orders: Constant, window: Constant,
) -> None:  # fmt: skip
    """Fill `output` with the chosen frames and their deltas.

    tracks: (frames, dim or more), with 16 spare values after it
    taps: (orders, 2·(orders − 1)·window + 1)
    frames: (chosen,), indices into `tracks`
    output: (chosen, the kept columns of every order), with 16 spare values after it
    """
    reach = (orders - 1) * window
    for n in range(len(frames)):
        position = 0
        for order in range(orders):
            first = first_delta if order else first_static
            for column in range(first, dim, LANES):
                value = fill(np.float32(0))
                for lag in range(-order * window, order * window + 1):
                    t = np.uint64(min(max(frames[n] + lag, 0), len(tracks) - 1))
                    value += load(tracks[t], column) * taps[order, reach + lag]
                store(output[n], position + column - first, value)
            position += dim - first


def filter_frames(tracks: Matrix, frames: Vector, dim: int, firsts: tuple[int, int], order: int, window: int) -> Matrix:
    """For the chosen frames, the tracks and then each order of deltas, side by side.

    `firsts` are the first column that is kept of the tracks and of their deltas. The end frames repeat outwards.
    """
    output = _rows(len(frames), dim - firsts[0] + order * (dim - firsts[1]))
    _filter_frames(tracks, _delta_filters(order, window), frames, output, dim, *firsts, order + 1, window)
    return output


@kernel
def _subtract_sliding_mean(tracks: Matrix, window: int, frames: Vector, sums: Vector, output: Matrix) -> None:
    """Fill `output` with the chosen frames, less the mean of the `window` frames around each.

    tracks: (frames, dim), with 16 spare values after it
    frames: (chosen,), rising indices into `tracks`
    sums: (dim + 16,), scratch
    output: (chosen, dim), with 16 spare values after it
    """
    start, age = -window, 0
    for n in range(len(frames)):
        wanted = min(max(frames[n] - window // 2, 0), len(tracks) - window)
        age += wanted - start
        for column in range(0, tracks.shape[1], LANES):
            if age >= window:  # Summing afresh keeps float32's rounding from building up.
                moving = fill(np.float32(0))
                for t in range(wanted, wanted + window):
                    moving += load(tracks[np.uint64(t)], column)
            else:
                moving = load(sums, column)
                for t in range(start, wanted):
                    moving += load(tracks[np.uint64(t + window)], column) - load(tracks[np.uint64(t)], column)
            store(sums, column, moving)
            store(output[n], column, load(tracks[np.uint64(frames[n])], column) - moving / window)
        start, age = wanted, age if age < window else 0


def subtract_sliding_mean(tracks: Matrix, window: int, frames: Vector) -> Matrix:
    """The chosen frames, less the mean of a centred window that shifts to stay inside the recording."""
    output, sums = _rows(len(frames), tracks.shape[1]), np.empty(tracks.shape[1] + LANES, np.float32)
    _subtract_sliding_mean(tracks, min(window, len(tracks)), frames, sums, output)
    return output


@kernel
def _warp(tracks: Matrix, window: int, quantiles: Vector, output: Matrix) -> None:
    """Fill `output` with the quantile of each value's rank among the `window` frames around it.

    tracks, output: (frames, a multiple of 16)
    quantiles: (2·window − 1,), one for each half rank
    """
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
    output = np.empty_like(rows := _padded(tracks))
    _warp(rows, window, _normal_quantiles(window), output)
    return output[:, : tracks.shape[1]]
