"""Kernels from samples to filterbank energies, on 16 frames at once: one frame in each lane."""

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, aligned_zeros
from voxfuse.jit import helper, kernel
from voxfuse.jit.lanes import LANES, fill, load, store, transpose


@kernel
def window_frames(
    samples: Vector, shift: int, window: Vector, preemphasis: float, remove_dc: bool, raw_energy: bool,
    windowed: Array, energies: Matrix,
) -> None:  # fmt: skip
    """Fill `windowed` and `energies`. Rows past the window become zeros.

    samples: (samples,), padded for every lane of the last group, and 16 more
    window: (frame length,)
    windowed: (groups, frame length rounded up to 16, 16)
    energies: (groups, 16)
    """
    size = len(window)
    for group in range(len(windowed)):
        frames = windowed[group]
        for n in range(0, size, LANES):
            transpose(samples, group * LANES * shift + n, shift, frames[n:])
        for n in range(size, len(frames)):
            store(frames[n], 0, fill(np.float32(0)))
        mean, raw, shaped = fill(np.float32(0)), fill(np.float32(0)), fill(np.float32(0))
        if remove_dc:
            for n in range(size):
                mean += load(frames[n], 0)
            mean /= size
        previous = load(frames[0], 0) - mean
        for n in range(size):
            current = load(frames[n], 0) - mean
            value = (current - previous * preemphasis) * window[n]
            store(frames[n], 0, value)
            raw += current * current
            shaped += value * value
            previous = current
        store(energies[group], 0, raw if raw_energy else shaped)


@helper
def _fft(points: Array, twiddles: Matrix) -> None:
    """Radix-2 FFT in place, of `points` (n, 32): 16 real parts, then 16 imaginary. Input is bit-reversed."""
    count, span = len(points), 1
    while span < count:
        for k in range(span):
            cos, sin = twiddles[k * (count // span), 0], twiddles[k * (count // span), 1]
            for first in range(count // (2 * span)):
                even, odd = (points[np.uint64(2 * span * first + k)], points[np.uint64(2 * span * first + k + span)])
                real = load(odd, 0) * cos + load(odd, LANES) * sin
                imaginary = load(odd, LANES) * cos - load(odd, 0) * sin
                even_real, even_imaginary = load(even, 0), load(even, LANES)
                store(even, 0, even_real + real)
                store(even, LANES, even_imaginary + imaginary)
                store(odd, 0, even_real - real)
                store(odd, LANES, even_imaginary - imaginary)
        span *= 2


@kernel
def _filterbank(
    windowed: Array, order: Vector, twiddles: Matrix, weights: Matrix, spans: Matrix,
    points: Matrix, power: Matrix, energies: Array,
) -> None:  # fmt: skip
    """Fill `energies` with weighted sums of each frame's power spectrum. `half` is half the FFT's size.

    windowed: (groups, samples, 16)
    order: (half,), the bit-reversed indices
    twiddles: (half, 2), cosines and sines
    weights: (bands, half)
    spans: (bands, 2), the first bin of each band and the one after its last
    points, power: (half, 32) and (half, 16), scratch
    energies: (groups, bands, 16)
    """
    half, size = len(points), windowed.shape[1]
    zero = fill(np.float32(0))
    for group in range(len(windowed)):
        # Even samples as real parts and odd ones as imaginary: a real FFT from a complex one of half the size.
        for n in range(half):
            store(points[order[n]], 0, load(windowed[group, 2 * n], 0) if 2 * n < size else zero)
            store(points[order[n]], LANES, load(windowed[group, 2 * n + 1], 0) if 2 * n + 1 < size else zero)
        _fft(points, twiddles)
        for k in range(spans[0, 0], spans[-1, 1]):
            ahead, mirror = points[k], points[(half - k) & (half - 1)]
            odd_real, odd_imaginary = (load(ahead, LANES) + load(mirror, LANES), load(mirror, 0) - load(ahead, 0))
            cos, sin = twiddles[k, 0], twiddles[k, 1]
            real = load(ahead, 0) + load(mirror, 0) + odd_real * cos + odd_imaginary * sin
            imaginary = load(ahead, LANES) - load(mirror, LANES) + odd_imaginary * cos - odd_real * sin
            store(power[k], 0, (real * real + imaginary * imaginary) * 0.25)
        for band in range(len(weights)):
            energy = zero
            for k in range(spans[band, 0], spans[band, 1]):
                energy += load(power[k], 0) * weights[band, k]
            store(energies[group, band], 0, energy)


class Filterbank:
    """Weighted sums of the power spectrum. `weights` is (bands, FFT size / 2), with the bands in order."""

    def __init__(self, weights: Matrix) -> None:
        half = weights.shape[1]
        angles = np.pi * np.arange(half) / half
        self._tables = (
            np.array([int(f"{n:0{half.bit_length() - 1}b}"[::-1], 2) for n in range(half)], np.uint32),
            np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32),
            weights.astype(np.float32),
            np.array([np.flatnonzero(band)[[0, -1]] + [0, 1] for band in weights]),
            aligned_zeros(half, 2 * LANES),
            aligned_zeros(half, LANES),
        )
        self._bands = len(weights)

    def __call__(self, windowed: Array) -> Array:
        energies = np.empty((len(windowed), self._bands, LANES), np.float32)
        _filterbank(windowed, *self._tables, energies)
        return energies
