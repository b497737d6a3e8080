"""What is left of audio after the GSM 06.10 full-rate codec: the same samples as from libsndfile, several times faster.

No bits are packed. The encoder rebuilds the decoder's residual as it goes, so the decoder's first half is not repeated.
The arithmetic is the standard's: 16-bit integers that saturate, and fractions with 15 bits after the point.
"""

from typing import Any

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector
from voxfuse.jit import helper, kernel

_FRAME, _SUBFRAME, _ORDER, _PULSES = 160, 40, 8, 13
_SHORTEST_LAG, _LONGEST_LAG = 40, 120
_LAGS = 96  # Those that are searched, and some more to fill whole vector registers.
# A frame's filter moves from the last frame's to its own in four stretches.
_STRETCH_OF_SAMPLE = np.repeat(np.arange(4), [13, 14, 13, 120])
# For each log-area ratio: the slope and offset of its quantiser, the slope's inverse, and half its number of levels.
_SLOPES = np.array([20480, 20480, 20480, 20480, 13964, 15360, 8534, 9036])
_OFFSETS = np.array([0, 0, 2048, -2560, 94, -1792, -341, -1144])
_INVERSE_SLOPES = np.array([13107, 13107, 13107, 13107, 19223, 17476, 31454, 29708])
_HALF_LEVELS = np.array([32, 32, 16, 16, 8, 8, 4, 4])
_GAINS = np.array([[6554, 3277], [16384, 11469], [26214, 21299], [32767, 32767]])  # Upper bound, and level.
_LOW_PASS = np.array([-134, -374, 0, 2054, 5741, 8192, 5741, 2054, 0, -374, -134], np.int32)
_MARGIN = len(_LOW_PASS) // 2
# For each mantissa of a subframe's peak: what divides by it, and what multiplies by it.
_MANTISSAS = np.column_stack([[29128, 26215, 23832, 21846, 20165, 18725, 17476, 16384], np.arange(18431, 32768, 2048)])


@helper
def _times(first: Any, second: Any) -> Any:
    """The rounded product of fractions, or of arrays of them."""
    return (first * second + 16384) >> 15


@helper
def _saturated(value: int) -> int:
    return min(max(value, -32768), 32767)


@helper
def _bit_length(value: int) -> int:
    length = 0
    while value >> length:
        length += 1
    return length


def _bit_lengths(values: Array) -> Array:
    return np.frexp(values)[1].astype(np.int64)


@kernel
def _emphasise(samples: Vector) -> None:
    """Keep 13 bits, remove the offset and raise the high frequencies, in place."""
    last_input = last_output = centred = 0
    for n in range(len(samples)):
        current = samples[n] >> 3 << 2
        centred = ((current - last_input) << 15) + _times(centred, 32735)
        output = (centred + 16384) >> 15
        samples[n] = _saturated(output + _times(last_output, -28180))
        last_input, last_output = current, output


def _autocorrelations(frames: Matrix) -> Matrix:
    """Shape (9, frames), each scaled to fill 16 bits. Loud frames lose their low bits, in place."""
    peaks = np.maximum(frames.max(axis=1), -frames.min(axis=1).astype(int)).clip(max=32767)
    shifts = np.maximum(_bit_lengths(peaks) - 11, 0).astype(np.int32)[:, None]
    scaled = (frames + (1 << shifts >> 1)) >> shifts
    frames[:] = scaled << shifts
    sums = np.array([np.einsum("ij,ij->i", scaled[:, lag:], scaled[:, : _FRAME - lag]) for lag in range(_ORDER + 1)])
    return sums.astype(np.int64) << (31 - _bit_lengths(sums[0])) >> 16


def _reflections(lags: Matrix) -> Matrix:
    """Schur's recursion. Shape (frames, 8). A frame's coefficients are zero from the first that would pass 1."""
    forward, backward, stable, reflections = lags, lags[1:-1], lags[0] > 0, []
    for _ in range(_ORDER):
        size = np.abs(forward[1]).clip(max=32767)
        stable &= forward[0] >= size
        reflection = -np.sign(forward[1]) * np.minimum((size << 15) // np.maximum(forward[0], 1), 32767) * stable
        reflections.append(reflection)
        error, later = forward[0] + _times(forward[1], reflection), forward[2:]
        forward = np.vstack([error, later + _times(backward, reflection)]).clip(-32768, 32767)
        backward = (backward + _times(later, reflection))[:-1].clip(-32768, 32767)
    return np.column_stack(reflections)


def _filters(reflections: Matrix) -> Array:
    """The reflections as the decoder has them, after quantising as log-area ratios. Shape (frames, 4 stretches, 8)."""
    size = np.abs(reflections)
    ratios = np.sign(reflections) * np.select(
        [size < 22118, size < 31130], [size >> 1, size - 11059], size - 26112 << 2
    )
    codes = (((_SLOPES * ratios >> 15) + _OFFSETS + 256) >> 9).clip(-_HALF_LEVELS, _HALF_LEVELS - 1)
    new = 2 * _times(_INVERSE_SLOPES, 1024 * codes - 2 * _OFFSETS)
    old = np.vstack([np.zeros_like(new[:1]), new[:-1]])
    quarters = (old >> 2) + (new >> 2)
    ratios = np.stack([quarters + (old >> 1), (old >> 1) + (new >> 1), quarters + (new >> 1), new], axis=1)
    size = np.abs(ratios)
    size = np.select([size < 11059, size < 20070], [2 * size, size + 11059], (size >> 2) + 26112)
    return np.sign(ratios) * size.clip(max=32767)


@kernel
def _whiten(frames: Matrix, filters: Array, stretches: Vector, state: Vector) -> None:
    """Replace `frames` (frames, 160) by their residual, through a lattice. `state` is (8,), zeros."""
    for frame in range(len(frames)):
        for n in range(_FRAME):
            reflections = filters[frame, stretches[n]]
            forward = backward = frames[frame, n]
            for stage in range(_ORDER):
                delayed, state[stage] = state[stage], backward
                backward = _saturated(delayed + _times(reflections[stage], forward))
                forward = _saturated(forward + _times(reflections[stage], delayed))
            frames[frame, n] = forward


@helper
def _pitch(past: Vector, wanted: Vector, gains: Matrix, matches: Vector) -> tuple[int, int]:
    """Where in `past` the best match for `wanted` starts, and its gain."""
    peak = 0
    for n in range(_SUBFRAME):
        peak = max(peak, wanted[n], -wanted[n])  # abs() would stay in 16 bits.
    shift = max(_bit_length(min(peak, 32767)) - 9, 0)
    for start in range(len(matches)):
        matches[start] = 0
    for n in range(_SUBFRAME):  # Summed in float32 and in this order, as libsndfile does.
        weight, later = np.float32(wanted[n] >> shift), past[n:]
        for start in range(len(matches)):
            matches[start] += weight * later[start]
    best, most = _LONGEST_LAG - _SHORTEST_LAG, np.float32(0)
    for start in range(_LONGEST_LAG - _SHORTEST_LAG, -1, -1):
        if matches[start] > most:
            best, most = start, matches[start]
    match, power, level = 2 * int(most) >> (6 - shift), 0, 0
    for n in range(_SUBFRAME):
        eighth = int(past[best + n]) >> 3
        power += 2 * eighth * eighth
    if match > 0:
        scale = 31 - _bit_length(power)
        while level < 3 and (match >= power or match << scale >> 16 > (power << scale >> 16) * gains[level, 0] >> 15):
            level += 1
    return best, gains[level, 1]


@helper
def _strongest_grid(smooth: Vector) -> int:
    """Of the four ways to keep every third sample, the start of the one with most energy."""
    best = most = 0
    for first in range(4):
        energy = 0
        for pulse in range(_PULSES):
            quarter = smooth[first + 3 * pulse] >> 2
            energy += quarter * quarter
        if energy > most:
            best, most = first, energy
    return best


@helper
def _add_pulses(smooth: Vector, mantissas: Matrix, rebuilt: Vector) -> None:
    """Add every third sample of `smooth` to `rebuilt`, in 3 bits each against their peak, which has 6."""
    peak = 0
    for pulse in range(_PULSES):
        peak = max(peak, abs(smooth[3 * pulse]))
    peak = min(peak, 32767)
    exponent = _bit_length(peak >> 9)
    mantissa = peak >> (exponent + 5)
    while mantissa < 8:
        mantissa, exponent = 2 * mantissa + 1, exponent - 1
    shift, divisor, factor = 6 - exponent, mantissas[mantissa - 8, 0], mantissas[mantissa - 8, 1]
    for pulse in range(_PULSES):
        code = (smooth[3 * pulse] << shift) * divisor >> 27
        value = (_times(factor, (2 * code + 1) << 12) + (1 << shift >> 1)) >> shift
        rebuilt[3 * pulse] = _saturated(rebuilt[3 * pulse] + value)


@kernel
def _code_residual(
    subframes: Matrix, gains: Matrix, low_pass: Vector, mantissas: Matrix,
    history: Vector, matches: Vector, errors: Vector, smooth: Vector,
) -> None:  # fmt: skip
    """Replace `subframes` (subframes, 40) by what the decoder rebuilds: an echo of the past, and 13 pulses.

    history: (120 + all samples,), float32 zeros, which take the result too
    matches, errors, smooth: (96,) float32, (5 + 40 + 5,) and (40,), zeros
    """
    for index in range(len(subframes)):
        samples, past = subframes[index], history[index * _SUBFRAME :]
        start, gain = _pitch(past, samples, gains, matches)
        for n in range(_SUBFRAME):
            echo = _times(gain, int(past[start + n]))
            errors[_MARGIN + n], samples[n] = _saturated(samples[n] - echo), echo
        for n in range(_SUBFRAME):
            total = 4096
            for tap in range(2 * _MARGIN + 1):
                total += errors[n + tap] * low_pass[tap]
            smooth[n] = _saturated(total >> 13)
        first = _strongest_grid(smooth)
        _add_pulses(smooth[first:], mantissas, samples[first:])
        for n in range(_SUBFRAME):
            past[_LONGEST_LAG + n] = samples[n]


@kernel
def _synthesise(frames: Matrix, filters: Array, stretches: Vector, state: Vector) -> None:
    """Undo `_whiten` and the emphasis, in place. `state` is (9,), zeros."""
    output = 0
    for frame in range(len(frames)):
        for n in range(_FRAME):
            reflections, value = filters[frame, stretches[n]], frames[frame, n]
            for stage in range(_ORDER - 1, -1, -1):
                value = _saturated(value - _times(reflections[stage], state[stage]))
                state[stage + 1] = _saturated(state[stage] + _times(reflections[stage], value))
            state[0] = value
            output = _saturated(value + _times(output, 28180))
            frames[frame, n] = _saturated(2 * output) >> 3 << 3


def through_gsm(samples: Vector) -> Vector:
    """From int16 to as many int16."""
    signal = np.pad(samples, (0, -len(samples) % _FRAME))
    frames = signal.reshape(-1, _FRAME)
    _emphasise(signal)
    filters = _filters(_reflections(_autocorrelations(frames)))
    _whiten(frames, filters, _STRETCH_OF_SAMPLE, np.zeros(_ORDER, np.int64))
    _code_residual(
        signal.reshape(-1, _SUBFRAME), _GAINS, _LOW_PASS, _MANTISSAS,
        np.zeros(_LONGEST_LAG + len(signal), np.float32), np.zeros(_LAGS, np.float32),
        np.zeros(_SUBFRAME + 2 * _MARGIN, np.int32), np.zeros(_SUBFRAME, np.int32),
    )  # fmt: skip
    _synthesise(frames, filters, _STRETCH_OF_SAMPLE, np.zeros(_ORDER + 1, np.int64))
    return signal[: len(samples)]
