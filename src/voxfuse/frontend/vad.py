"""Selecting frames by energy, with a threshold between each recording's noise floor and its peak."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Vector, moving_average
from voxfuse.errors import InputError
from voxfuse.frontend.speech import DECISION_MS
from voxfuse.options import FRACTION, NON_NEGATIVE, Range

_DECIBEL = math.log(10) / 10
_NOISE_QUANTILE = 0.1
_PEAK_FRAMES = 50  # The peak is a level that this many frames reach, or 1% of the frames if that is fewer.
_SYLLABLE_FRAMES = 11
_LONGEST_FRAME_MS = 250
_PAUSE_MS = 500  # The noise floor is taken from the speech, and from pauses up to this far from it.


@dataclass(frozen=True)
class VadOptions:
    threshold: Annotated[float, "Where speech starts, from the noise floor (0) to the peak (1)", FRACTION] = 0.3
    max_range: Annotated[float, "Frames more than this many dB below the peak are not speech", NON_NEGATIVE] = 45
    min_range: Annotated[
        float, "Without --speech, a level that varies by fewer dB than this holds no speech", NON_NEGATIVE
    ] = 6
    silence_energy: Annotated[float, "Log energy below which a frame is digital silence"] = 4
    smoothing: Annotated[int, "Frames on each side that are averaged with each frame", Range(0, 100)] = 2
    tolerance: Annotated[
        float, "Ignore --speech if energy alone selects no more than this many seconds far from it", NON_NEGATIVE
    ] = 0


def _floor(levels: Vector) -> float:
    return np.sort(levels)[int(_NOISE_QUANTILE * len(levels))]


def _peak(levels: Vector) -> float:
    return np.sort(levels)[-1 - min(len(levels) // 100, _PEAK_FRAMES)]


def _threshold(floor: float, peak: float, options: VadOptions) -> float:
    return max(floor + options.threshold * (peak - floor), peak - options.max_range * _DECIBEL)


def detect_speech(log_energy: Vector, options: VadOptions) -> Vector:
    """True for each loud frame, by energy alone. `log_energy` is a natural logarithm, on the 16-bit scale."""
    selected = log_energy > options.silence_energy
    audible = log_energy[selected]  # Digital silence says nothing about the noise floor.
    if not len(audible):
        return selected
    # Over a syllable's length, noise and tones are level, and speech is not.
    syllables = moving_average(audible, _SYLLABLE_FRAMES // 2)
    if _peak(syllables) - _floor(syllables) < options.min_range * _DECIBEL:
        return np.zeros_like(selected)
    levels = moving_average(audible, options.smoothing)
    selected[selected] = levels > _threshold(_floor(levels), _peak(levels), options)
    return selected


def _on_frames(decisions: Vector, frames: int, frame_shift: float) -> Vector:
    """From a decision for each 10 ms to one for each frame. The two cover the same audio, so their middles agree."""
    if np.count_nonzero(decisions * decisions != decisions):
        raise InputError("its speech decisions are not all 0 or 1")
    surplus = len(decisions) * DECISION_MS - frames * frame_shift
    if abs(surplus) > _LONGEST_FRAME_MS + frame_shift:
        raise InputError(
            f"its {frames} frames of {frame_shift:g} ms do not fit its {len(decisions)} speech decisions of 10 ms"
        )
    if not len(decisions):
        return np.zeros(frames, bool)
    middles = (np.arange(frames) + 0.5) * frame_shift + surplus / 2
    return decisions.take((middles / DECISION_MS).astype(int), mode="clip").astype(bool)


def select_within(decisions: Vector, log_energy: Vector, frame_shift: float, options: VadOptions) -> Vector:
    """True for the loud frames of the speech, which `decisions` marks every 10 ms. Audible speech always has some."""
    speech = _on_frames(decisions, len(log_energy), frame_shift)
    selected = log_energy > options.silence_energy
    spoken = speech[selected]
    if not spoken.any():
        return np.zeros_like(selected)
    nearby = moving_average(speech, round(_PAUSE_MS / frame_shift)) > 0
    if options.tolerance:
        by_energy = detect_speech(log_energy, options)
        foreign_seconds = np.count_nonzero(by_energy & ~nearby) * frame_shift / 1000
        if (by_energy & speech).any() and foreign_seconds <= options.tolerance:
            return by_energy
    levels = moving_average(log_energy[selected], options.smoothing)
    # The pauses count among the frames, as they do without the decisions, but no sound in them can be the peak.
    around = nearby[selected]
    peak = max(_peak(np.where(spoken, levels, -np.inf)[around]), levels[spoken].min())
    floor = min(_floor(levels[around]), _floor(levels[spoken]))
    selected[selected] = spoken & (levels >= min(_threshold(floor, peak, options), peak))
    return selected
