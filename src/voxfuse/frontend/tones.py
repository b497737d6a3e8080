"""Finding mains hum and other steady tones, and subtracting them.

A notch filter would also take the speech at each tone's frequency, and smear the rest. Here a tone's amplitude and
phase are measured where speech is weak, and carried across the places where it is strong.
"""

import functools
import itertools
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxfuse.arrays import Matrix, Vector, moving_average
from voxfuse.jit import kernel
from voxfuse.options import Range

_PIECE_SECONDS = 30  # Each piece has its own tones, so they may come and go in a long call.
_WINDOW_SECONDS = 0.512  # Of the spectra in which a tone is a peak.
_LEAST_WINDOWS, _GLANCE_WINDOWS, _MOST_WINDOWS = 3, 13, 61
_FLANK = np.arange(3, 12)  # The bins on each side of a peak that it must stand above.
_MOST_TONES = 200
_HOP_SECONDS = 0.04  # Between measurements of a tone.
_TURNING_HOPS, _GATE_HOPS = 40, 8
_LEAST_GAIN = 0.1  # By how much subtracting a tone must lower the mean log power at its frequency.


@dataclass(frozen=True)
class ToneOptions:
    min_level: Annotated[
        float, "Leave audio as it is if its tones are weaker than this, in dB against the whole", Range(-100, 0)
    ] = -30


@functools.cache
def _hann(size: int) -> Vector:
    """Windows half their size apart add up to 1."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def _peaks(samples: Vector, rate: int, most_windows: int) -> tuple[Vector, Vector]:
    """The frequencies, in cycles a sample, that stand out most of the time; and their powers."""
    size = 2 ** round(np.log2(_WINDOW_SECONDS * rate))
    count = min(2 * len(samples) // size - 1, most_windows)
    if count < _LEAST_WINDOWS:
        return np.zeros(0), np.zeros(0)
    windows = sliding_window_view(samples, size)[:: (len(samples) - size) // (count - 1)] * _hann(size)
    spectra = np.abs(np.fft.rfft(windows))
    spectra = spectra[spectra.max(axis=1) > 0]  # Digital silence says nothing.
    if len(spectra) < _LEAST_WINDOWS:
        return np.zeros(0), np.zeros(0)
    typical = np.sort(spectra.T.copy())[:, (len(spectra) - 1) // 2] + 1e-9
    bins = np.arange(_FLANK[-1], len(typical) - _FLANK[-1])
    bins = bins[(typical[bins] > typical[bins - 1]) & (typical[bins] >= typical[bins + 1])]
    flanks = np.sort(typical[bins[:, None, None] + [-_FLANK, _FLANK]])[:, :, len(_FLANK) // 2].max(axis=1)
    prominence_db = 7 + 30 / len(spectra)  # The median of a few windows has higher peaks by chance.
    bins = bins[typical[bins] > flanks * 10 ** (prominence_db / 20)]
    bins = np.sort(bins[np.argsort(-typical[bins])[:_MOST_TONES]])
    below, peak, above = (np.log(typical[bins + step].astype(float)) for step in (-1, 0, 1))
    offsets = (below - above) / (2 * np.minimum(below - 2 * peak + above, -1e-9))
    return (bins + offsets) / size, 8 * (typical[bins] / size) ** 2


@kernel
def _carry(measured: Matrix, weights: Matrix, drift: Vector, sums: Matrix, precisions: Matrix) -> None:
    """A Kalman filter for a random walk: after each hop, the estimate is `sums / precisions`.

    `drift` is (tones,), and the rest are (hops, tones).
    """
    for hop in range(len(measured)):
        for tone in range(len(drift)):
            sums[hop, tone] = weights[hop, tone] * measured[hop, tone]
            precisions[hop, tone] = weights[hop, tone]
            if hop:
                kept = 1 / (1 + drift[tone] * precisions[hop - 1, tone])
                sums[hop, tone] += kept * sums[hop - 1, tone]
                precisions[hop, tone] += kept * precisions[hop - 1, tone]


def _from_neighbours(measured: Matrix, weights: Matrix, drift: Vector) -> Matrix:
    """Each hop's amplitude as the other hops give it, so that it holds none of that hop's own speech."""
    total, precision = np.zeros_like(measured), np.full(measured.shape, 1e-30)
    for direction in slice(None), slice(None, None, -1):
        sums, precisions = np.empty_like(total), np.empty_like(precision)
        _carry(measured[direction].copy(), weights[direction].copy(), drift, sums, precisions)
        kept = 1 / (1 + 2 * drift * precisions[:-2])  # The next hop overlaps this one, so it is passed over too.
        total[direction][2:] += kept * sums[:-2]
        precision[direction][2:] += kept * precisions[:-2]
    return total / precision


def _rotations(amplitudes: Matrix) -> tuple[Matrix, Matrix]:
    """The turning of each amplitude, which is the error in its frequency: as a steady rate, and as one that drifts."""
    turns = amplitudes[1:] * amplitudes[:-1].conj()
    turns = np.vstack([turns[:1], turns])
    steady = np.outer(np.arange(len(turns)), np.angle(turns.sum(axis=0)))
    for _ in range(2):
        turns = moving_average(turns.view(float), _TURNING_HOPS).view(complex)
    return np.exp(1j * steady), np.exp(1j * np.cumsum(np.angle(turns), axis=0))


def _amplitudes(measured: Matrix) -> Matrix:
    """Each tone's complex amplitude at each hop, from measurements that hold speech too. Both are (hops, tones).

    Each tone takes the model that predicts it best: a rotation, and a variance of its change in one hop.
    """

    def left_over(amplitudes: Matrix | float) -> Matrix:
        return moving_average(np.abs(measured - amplitudes) ** 2, 2) + 1e-7 * tone_power

    tone_power = np.median(np.abs(measured) ** 2, axis=0) + 1e-6
    power = left_over(0)
    sounding = power > 0.1 * tone_power  # A tone may stop, or start late.
    best = _from_neighbours(measured, sounding / power, 1e-2 * tone_power)
    least_error = np.full(len(tone_power), np.inf)
    for _ in range(2):
        weights, (steady, drifting) = sounding / left_over(best), _rotations(best)
        for rotation, change in (steady, 1e-7), (steady, 1e-5), (drifting, 1e-5), (drifting, 1e-3), (drifting, 1e-2):
            amplitudes = _from_neighbours(measured * rotation.conj(), weights, change * tone_power) * rotation
            error = np.mean(np.log(left_over(amplitudes)) * sounding, axis=0)
            best = np.where(error < least_error, amplitudes, best)
            least_error = np.minimum(error, least_error)
    # Subtract a tone only if that leaves less, and only where it does.
    gain = np.log(power / left_over(best))
    return best * (np.mean(gain * sounding, axis=0) > _LEAST_GAIN) * (moving_average(gain, _GATE_HOPS) > -0.5)


def _tones(samples: Vector, rate: int, frequencies: Vector) -> Vector:
    """The sum of the tones near these frequencies."""
    hop = round(_HOP_SECONDS * rate)
    waves = _hann(2 * hop)[:, None] * np.exp(-2j * np.pi * np.outer(np.arange(2 * hop), frequencies))
    frames = sliding_window_view(samples, 2 * hop)[::hop]
    starts = np.arange(-1, len(frames) + 2) * hop  # Three more frames reach past the ends, to cover every sample.
    phases = np.exp(2j * np.pi * np.outer(starts, frequencies))
    basis = waves.astype(np.complex64).view(np.float32)  # Real and imaginary parts, side by side.
    measured = (np.ascontiguousarray(frames) @ basis).view(np.complex64) * (2 / hop) / phases[1:-2]
    amplitudes = np.pad(_amplitudes(measured), ((1, 2), (0, 0)), "edge") * phases
    pieces = amplitudes.astype(np.complex64).view(np.float32) @ basis.T
    return (pieces[:-1, hop:] + pieces[1:, :hop]).ravel()[: len(samples)]


def _pauses_raised(samples: Vector, rate: int) -> Vector:
    """The audio with its loud moments turned down, so that speech hides no tone that a pause would show."""
    hop = round(_HOP_SECONDS * rate)
    blocks = samples[: len(samples) // hop * hop].reshape(-1, hop)
    power = moving_average(np.square(blocks).mean(axis=1), 1) + 1e-6
    quiet = np.quantile(power[blocks.any(axis=1)], 0.1) if blocks.any() else 1
    gains = np.interp(np.arange(len(samples)) / hop - 0.5, np.arange(len(power)), np.minimum(quiet / power, 1))
    return samples * gains.astype(np.float32)


def _without_tones(samples: Vector, rate: int, options: ToneOptions) -> Vector | None:
    powers = _peaks(samples, rate, _GLANCE_WINDOWS)[1]  # Most audio has no tones, and needs no closer look.
    if not len(powers) or powers.sum() <= (least_power := samples.var() * 10 ** (options.min_level / 10)):
        return None
    frequencies = _peaks(samples, rate, _MOST_WINDOWS)[0]
    if not len(frequencies) or (tones := _tones(samples, rate, frequencies)).var() <= least_power:
        return None
    # With the loud tones gone, weaker ones show in the pauses.
    weaker = _peaks(_pauses_raised(samples - tones, rate), rate, _MOST_WINDOWS)[0]
    weaker = weaker[np.abs(weaker[:, None] - frequencies).min(axis=1) * rate > 1 / _HOP_SECONDS / 2]
    return samples - tones - (_tones(samples - tones, rate, weaker) if len(weaker) else 0)


def remove_tones(samples: Vector, rate: int, options: ToneOptions) -> Vector:
    """The audio less its steady tones, as float32; or `samples` itself, if it has none."""
    cleaned = samples
    edges = np.linspace(0, len(samples), -(-len(samples) // (_PIECE_SECONDS * rate)) + 1).astype(int)
    for start, end in itertools.pairwise(edges):
        piece = _without_tones(samples[start:end].astype(np.float32), rate, options)
        if piece is not None:
            if cleaned is samples:
                cleaned = samples.astype(np.float32)
            cleaned[start:end] = piece
    return cleaned
