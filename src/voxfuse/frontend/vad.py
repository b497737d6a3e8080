"""Speech detection by energy, with a threshold between each recording's noise floor and its peak."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.options import FRACTION, NON_NEGATIVE, Range

_DECIBEL = math.log(10) / 10
_NOISE_QUANTILE = 0.1
_PEAK_FRAMES = 50  # The peak is a level that this many frames reach, or 1% of the frames if that is fewer.
_SYLLABLE_FRAMES = 11


@dataclass(frozen=True)
class VadOptions:
    threshold: Annotated[float, "Where speech starts, from the noise floor (0) to the peak (1)", FRACTION] = 0.3
    max_range: Annotated[float, "Frames more than this many dB below the peak are not speech", NON_NEGATIVE] = 45
    min_range: Annotated[float, "A level that varies by fewer dB than this holds no speech", NON_NEGATIVE] = 6
    silence_energy: Annotated[float, "Log energy below which a frame is digital silence"] = 4
    smoothing: Annotated[int, "Frames on each side that are averaged with each frame", Range(0, 100)] = 2


def _moving_average(values: Vector, reach: int) -> Vector:
    padded = np.concatenate([np.full(reach + 1, values[0]), values, np.full(reach, values[-1])])
    sums = np.cumsum(padded, dtype=float)
    return (sums[2 * reach + 1 :] - sums[: len(values)]) / (2 * reach + 1)


def _floor_and_peak(levels: Vector) -> tuple[float, float]:
    ranks = int(_NOISE_QUANTILE * len(levels)), len(levels) - 1 - min(len(levels) // 100, _PEAK_FRAMES)
    ordered = np.sort(levels)
    return ordered[ranks[0]], ordered[ranks[1]]


def detect_speech(log_energy: Vector, options: VadOptions) -> Vector:
    """True for each frame of speech. `log_energy` is a natural logarithm, on the 16-bit scale."""
    speech = log_energy > options.silence_energy
    audible = log_energy[speech]  # Digital silence says nothing about the noise floor.
    if not len(audible):
        return speech
    # Over a syllable's length, noise and tones are level, and speech is not.
    floor, peak = _floor_and_peak(_moving_average(audible, _SYLLABLE_FRAMES // 2))
    if peak - floor < options.min_range * _DECIBEL:
        return np.zeros_like(speech)
    levels = _moving_average(audible, options.smoothing)
    floor, peak = _floor_and_peak(levels)
    speech[speech] = levels > max(floor + options.threshold * (peak - floor), peak - options.max_range * _DECIBEL)
    return speech
