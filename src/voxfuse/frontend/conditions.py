"""What a recording's line, room and noise leave in it, which the front ends' normalisation throws away."""

import functools

import numpy as np

from voxfuse.arrays import Matrix, Vector, moving_average
from voxfuse.frontend.speech import DECISION_MS
from voxfuse.frontend.speech_network import BANDS, SILENT_POWER, band_energies

# The first values of a description, which can be put in words: what a lower one means, and a higher one.
MEASURES = (
    ("noisier", "less noisy"),
    ("more reverberant", "less reverberant"),
    ("narrower in band at the low end", "wider in band at the low end"),
    ("narrower in band at the high end", "wider in band at the high end"),
)
_CEPSTRA = 13
_LONGEST_PAUSE = 100  # Frames. A longer one may hold a sound from elsewhere, such as ringing.
_LEAST_FRAMES = 20
_PRINT_BANDS = 9


@functools.cache
def _cosines() -> Matrix:
    return np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(1, _CEPSTRA))).astype(np.float32) / BANDS


def energies_of(samples: Vector, rate: int, speech: Vector) -> tuple[Matrix, Vector]:
    """The telephone band's energies every 10 ms, and whether each frame is speech."""
    energies = band_energies(samples, rate, DECISION_MS)[: len(speech)]
    return energies, speech[: len(energies)].astype(bool)


def _with_pauses(speech: Vector) -> Vector:
    spoken = np.flatnonzero(speech)
    frames = np.arange(spoken[0], spoken[-1] + 1)
    following = np.searchsorted(spoken, frames)
    return frames[speech[frames] | (spoken[following] - spoken[following - 1] <= _LONGEST_PAUSE)]


def describe(energies: Matrix, speech: Vector) -> Vector:
    """The seconds of speech; then MEASURES; then more values of the same kind. Gain changes none of them.

    It is empty if there is next to no speech.
    """
    if np.count_nonzero(speech) < _LEAST_FRAMES:
        return np.zeros(0, np.float32)
    energies = energies[_with_pauses(speech)]
    power = energies.sum(axis=1) + SILENT_POWER
    level = np.log(power)
    order = np.argsort(level)
    quiet, loud = order[: max(len(order) // 10, 5)], order[len(order) // 2 :]
    peak = level[order[len(order) * 98 // 100]]
    shapes = np.log(energies / power[:, None] + 1e-7)
    cepstra, colour = shapes @ _cosines(), shapes[loud].mean(axis=0)
    falls = level[:-4] - level[4:]
    middle = colour[8:32].mean()
    below_peak = np.log(peak - level[order[len(order) * np.array([5, 15, 30, 50]) // 100]] + 0.1)
    measures = (
        below_peak[0],
        np.log(np.quantile(falls, 0.95) + 0.1),
        colour[:3].mean() - middle,
        colour[-3:].mean() - middle,
    )
    spreads = np.concatenate([cepstra[quiet].std(axis=0), np.diff(cepstra, axis=0).std(axis=0)])
    seconds = np.count_nonzero(speech) * DECISION_MS / 1000
    parts = [seconds], measures, below_peak[1:], cepstra[quiet].mean(axis=0), cepstra[loud, :5].mean(axis=0)
    return np.concatenate([*parts, np.log(spreads + 1e-3)]).astype(np.float32)


def audio_print(energies: Matrix, speech: Vector) -> Matrix:
    """How the balance between neighbouring bands moves, every 20 ms: shape (frames, 8), and zero outside the speech.

    A copy keeps this through codecs, filters and noise. Saying the same words again does not.
    """
    if len(energies) < _LEAST_FRAMES:
        return np.zeros((0, 0), np.float32)
    bands = energies[:, 5 : 5 + 4 * _PRINT_BANDS].reshape(len(energies), _PRINT_BANDS, 4).sum(axis=2)
    balance = np.diff(np.log(bands + 0.01 * bands[speech].mean(axis=0) + 1) if speech.any() else bands, axis=1)
    moves = np.tanh(4 * (moving_average(balance, 1) - moving_average(balance, 3)))
    return (moves * speech[:, None])[::2].astype(np.float32)
