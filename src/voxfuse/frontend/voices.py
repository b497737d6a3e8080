"""The best division of a recording's speech between two voices, and the evidence that there really are two."""

import math
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector, unit_length
from voxfuse.frontend import voice_network as network
from voxfuse.frontend.speech import DECISION_MS
from voxfuse.frontend.speech_network import FRAMES_PER_STEP
from voxfuse.frontend.two_groups import Division, divide, whitened

TWO_VOICES = 0.0  # The evidence that about one in a hundred of the development speakers' one-voice calls passes.
_BLOCK_STEPS = 3  # A block of 120 ms goes to one voice as a whole.
_BLOCK_SECONDS = _BLOCK_STEPS * network.STEP_MS / 1000
_STEP_DECISIONS = network.STEP_MS // DECISION_MS
_CEPSTRA = 20
_CHANGE, _CHANGE_AFTER_A_PAUSE = 0.015, 0.2  # The probability that a block has another voice than the one before.
_LEAST_SECONDS = 2  # Of a voice.
_LEAST_PACE = 0.3  # In changes of voice a second. Turns that are longer still count no further against two voices.


class Halves(NamedTuple):
    """The best division of some speech, whether or not it has two voices."""

    first: Vector  # For each 10 ms, the probability that the nearest speech is of the half that is heard first.
    evidence: float  # Log odds of two voices.
    likeness: float  # The cosine between the halves, as the network hears them.


def _speech_steps(speech: Vector) -> Matrix:
    """The numbers of the network's steps that are mostly speech, shape (blocks, _BLOCK_STEPS)."""
    by_step = speech[: len(speech) - len(speech) % _STEP_DECISIONS].reshape(-1, _STEP_DECISIONS)
    steps = np.flatnonzero(by_step.mean(axis=1) >= 0.5)
    return steps[: len(steps) - len(steps) % _BLOCK_STEPS].reshape(-1, _BLOCK_STEPS)


def _block_vectors(samples: Vector, rate: int, steps: Matrix, layers: list[Matrix]) -> tuple[Matrix, Matrix]:
    """The network knows what tells voices apart in general. The cepstra add whatever else differs in this call."""
    frames = steps.reshape(-1, 1) * FRAMES_PER_STEP + np.arange(FRAMES_PER_STEP)
    spectra = network.log_spectra(network.voice_energies(samples, rate)[frames.ravel()])
    voices, mean_spectra = (
        rows.reshape(len(steps), -1, rows.shape[1]).mean(axis=1)
        for rows in (network.step_vectors(layers, spectra), spectra)
    )
    return voices, mean_spectra @ network.cosines(_CEPSTRA).T


def evidence_of(division: Division) -> float:
    """Log odds of two voices, by a logistic regression on the development speakers.

    One voice can be divided too, by its pitch or effort. But that gains less, and the voice drifts between the halves
    where two people change places sharply. No measure grows with the recording's length.
    """
    first = division.shares > 0.5
    seconds = np.bincount(first, minlength=2) * _BLOCK_SECONDS
    if seconds.min() < _LEAST_SECONDS:
        return -math.inf
    per_second = np.sum(1 / seconds)  # Of each voice, so the one that says less counts most.
    gain = max(division.gain / seconds.sum(), -1.5)
    pace = max(np.count_nonzero(np.diff(first)) * per_second, _LEAST_PACE)
    doubt = np.minimum(division.shares, 1 - division.shares).sum() * _BLOCK_SECONDS * per_second
    return float(5.9 * math.log(gain + 2) + 3.2 * math.log(pace) - 17.5 * doubt - 5.4)


def divide_speech(samples: Vector, rate: int, speech: Vector, layers: list[Matrix]) -> Halves:
    steps = _speech_steps(speech)
    if len(steps) * _BLOCK_SECONDS < 2 * _LEAST_SECONDS:
        return Halves(np.ones(len(speech), np.float32), -math.inf, 1)
    after_pause = np.diff(steps[:, 1], prepend=steps[0, 1]) > _BLOCK_STEPS
    voices, cepstra = _block_vectors(samples, rate, steps, layers)
    vectors = whitened(np.hstack([unit_length(voices), cepstra]), alike=voices.shape[1])
    division = divide(vectors, np.where(after_pause, _CHANGE_AFTER_A_PAUSE, _CHANGE))
    shares = division.shares if division.shares[0] > 0.5 else 1 - division.shares
    middles = (steps[:, 1] + 0.5) * _STEP_DECISIONS
    nearest = np.searchsorted((middles[1:] + middles[:-1]) / 2, np.arange(len(speech)), "right")
    likeness = unit_length((shares > 0.5) @ voices) @ unit_length((shares <= 0.5) @ voices)
    return Halves(shares.astype(np.float32)[nearest], evidence_of(division), float(likeness))
