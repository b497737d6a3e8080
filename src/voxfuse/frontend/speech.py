"""Where a recording holds speech, rather than tones, music, noise or silence."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.frontend import speech_network as network
from voxfuse.options import NON_NEGATIVE, Range

DECISION_MS = 10
_STEP_MS = network.FRAME_MS * network.FRAMES_PER_STEP
_BLOCK_STEPS = 1500  # A block's layers stay in cache.
_SURE = 6  # Log odds beyond this add no more evidence.


@dataclass(frozen=True)
class SpeechOptions:
    threshold: Annotated[float, "Log odds of speech above which a stretch begins", Range(-20, 20)] = 0
    min_evidence: Annotated[
        float, "What a stretch must add up to, in seconds times log odds above the threshold", NON_NEGATIVE
    ] = 1
    max_pause: Annotated[float, "Pauses of up to this many seconds are part of the speech", NON_NEGATIVE] = 0.2


def speech_log_odds(samples: Vector, rate: int, layers: list[Matrix]) -> Vector:
    """The network's answer for each step of 40 ms."""
    energies = network.band_energies(samples, rate)
    if not len(energies):
        return np.zeros(0, np.float32)
    inputs, reach = network.network_inputs(energies), sum(network.DILATIONS)
    blocks = []
    for start in range(0, len(inputs), _BLOCK_STEPS):
        lead = min(start, reach)
        blocks.append(
            network.log_odds(layers, inputs[start - lead : start + _BLOCK_STEPS + reach])[lead:][:_BLOCK_STEPS]
        )
    return np.concatenate(blocks)


def stretches(flags: Vector) -> Matrix:
    """The start and end of each run of true values, shape (runs, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def decide(odds: Vector, count: int, options: SpeechOptions) -> Vector:
    """`count` decisions, 10 ms apart, from the log odds of the steps."""
    speech = np.zeros(count, bool)
    if not count or not len(odds):
        return speech
    times = (np.arange(count) + 0.5) * (DECISION_MS / _STEP_MS) - 0.5
    evidence = np.interp(times, np.arange(len(odds)), odds) - options.threshold
    runs = stretches(evidence > 0)
    if not len(runs):
        return speech
    apart = (runs[1:, 0] - runs[:-1, 1]) * DECISION_MS > options.max_pause * 1000
    starts, ends = runs[np.append(True, apart), 0], runs[np.append(apart, True), 1]
    sums = np.append(0, np.cumsum(np.clip(evidence, 0, _SURE))) * (DECISION_MS / 1000)
    for start, end in zip(starts, ends, strict=True):
        speech[start:end] = sums[end] - sums[start] >= options.min_evidence
    return speech


def find_speech(samples: Vector, rate: int, layers: list[Matrix], options: SpeechOptions) -> Vector:
    """True for each 10 ms of speech. `samples` are on the 16-bit scale."""
    return decide(speech_log_odds(samples, rate, layers), len(samples) * 1000 // (rate * DECISION_MS), options)
