"""Where a recording holds speech, rather than tones, music, noise or silence."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.frontend import speech_network as network
from voxfuse.jit import kernel
from voxfuse.options import NON_NEGATIVE, Range

DECISION_MS = 10
_STEP_MS = network.FRAME_MS * network.FRAMES_PER_STEP
_BLOCK_STEPS = 1200  # A block's layers stay in cache.
_SURE = 6  # Log odds beyond this add no more evidence.


@dataclass(frozen=True)
class SpeechOptions:
    threshold: Annotated[float, "Log odds of speech above which a stretch begins", Range(-20, 20)] = 0
    min_evidence: Annotated[
        float, "What a stretch must add up to, in seconds times log odds above the threshold", NON_NEGATIVE
    ] = 1
    max_pause: Annotated[float, "Pauses of up to this many seconds are part of the speech", Range(0, 60)] = 0.2


def speech_log_odds(samples: Vector, rate: int, layers: list[Matrix]) -> Vector:
    """The network's answer for each step of 40 ms."""
    energies = network.band_energies(samples, rate)
    if not len(energies):
        return np.zeros(0, np.float32)
    inputs, reach = network.network_inputs(energies), sum(network.DILATIONS)
    blocks = []
    for start in range(0, len(inputs), _BLOCK_STEPS):
        lead = min(start, reach)
        values = network.activations(layers, inputs[start - lead : start + _BLOCK_STEPS + reach])
        blocks.append(network.log_odds(layers, values)[lead : lead + _BLOCK_STEPS])
    return np.concatenate(blocks)


@kernel
def _mark_stretches(evidence: Vector, max_pause: int, least: float, speech: Vector) -> None:
    """Set `speech` over each stretch whose positive evidence adds up to `least`."""
    start = end = 0
    total = 0.0
    for now in range(len(evidence) + 1):
        if now == len(evidence) or now - end > max_pause:
            for inside in range(start, end if total >= least else start):
                speech[inside] = 1
            start = end = now
            total = 0.0
        if now < len(evidence) and evidence[now] > 0:
            start, end = start if total else now, now + 1
            total += min(evidence[now], _SURE)


def decide(odds: Vector, count: int, options: SpeechOptions) -> Vector:
    """`count` decisions, 10 ms apart, from the log odds of the steps."""
    speech = np.zeros(count, np.uint8)
    if len(odds):
        middles = (np.arange(len(odds)) + 0.5) * (_STEP_MS / DECISION_MS) - 0.5
        evidence = np.interp(np.arange(count), middles, odds - options.threshold)
        each_second = 1000 / DECISION_MS
        _mark_stretches(evidence, round(options.max_pause * each_second), options.min_evidence * each_second, speech)
    return speech.view(bool)


def find_speech(samples: Vector, rate: int, layers: list[Matrix], options: SpeechOptions) -> Vector:
    """True for each 10 ms of speech. `samples` are on the 16-bit scale."""
    return decide(speech_log_odds(samples, rate, layers), len(samples) * 1000 // (rate * DECISION_MS), options)
