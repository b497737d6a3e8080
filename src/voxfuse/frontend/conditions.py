"""What a recording's line, room and noise leave in it, which the front ends' normalisation throws away."""

import functools

import numpy as np

from voxfuse.arrays import Matrix, Vector, moving_average
from voxfuse.frontend.speech import DECISION_MS
from voxfuse.frontend.speech_network import BANDS, SILENT_POWER, TELEPHONE, Band, band_energies

# The first values of a description, which can be put in words: what a lower one means, and a higher one.
MEASURES = (
    ("noisier", "less noisy"),
    ("more reverberant", "less reverberant"),
    ("narrower in band at the low end", "wider in band at the low end"),
    ("narrower in band at the high end", "wider in band at the high end"),
    ("steadier in its noise", "less steady in its noise"),
)
_UPPER = Band(3700, 7800, 4)
_CEPSTRA = 13
_LONGEST_PAUSE = 100  # Frames. A longer one may hold a sound from elsewhere, such as ringing.
_LEAST_FRAMES = 20
_PRINT_BANDS = 9


@functools.cache
def _cosines() -> Matrix:
    return np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(1, _CEPSTRA))).astype(np.float32) / BANDS


def energies_of(samples: Vector, rate: int, speech: Vector, wide_band: bool = False) -> tuple[Matrix, Vector]:
    """Mel energies every 10 ms, and whether each frame is speech. The first BANDS are of the telephone band."""
    bands = [TELEPHONE, _UPPER] if wide_band else [TELEPHONE]
    parts = [band_energies(samples, rate, DECISION_MS, band) for band in bands]
    frames = min(len(speech), *map(len, parts))
    return np.hstack([part[:frames] for part in parts]), speech[:frames].astype(bool)


def _with_pauses(speech: Vector) -> Vector:
    spoken = np.flatnonzero(speech)
    frames = np.arange(spoken[0], spoken[-1] + 1)
    following = np.searchsorted(spoken, frames)
    return frames[speech[frames] | (spoken[following] - spoken[following - 1] <= _LONGEST_PAUSE)]


def _pace(level: Vector, shapes: Matrix, cepstra: Matrix) -> Vector:
    """How fast the louder half of the frames change, and how deep their harmonics are."""
    loud, ripple = level >= np.median(level), np.diff(shapes[:, 4:30], axis=1)

    def typical_change(values: Matrix, lag: int) -> float:
        changes = np.abs(values[lag:] - values[:-lag]).mean(axis=1)[loud[lag:] & loud[:-lag]]
        return float(np.median(changes)) if len(changes) else 0.0

    changes = [typical_change(*each) for each in ((cepstra, 1), (cepstra, 4), (ripple, 1), (level[:, None], 1))]
    return np.log(np.array([*changes, ripple[loud].std()]) + 1e-4)


def describe(energies: Matrix, speech: Vector) -> Vector:
    """The seconds of speech; MEASURES; the colour and spread of noise and speech; and last, 8 values of how it moves.

    Gain changes none of them. It is empty if there is next to no speech.
    """
    if np.count_nonzero(speech) < _LEAST_FRAMES:
        return np.zeros(0, np.float32)
    frames = _with_pauses(speech)
    energies, pauses = energies[frames], ~speech[frames]
    power = energies[:, :BANDS].sum(axis=1) + SILENT_POWER
    level, shapes = np.log(power), np.log(energies / power[:, None] + 1e-7)
    shapes, upper = shapes[:, :BANDS], shapes[:, BANDS:]
    cepstra, order = shapes @ _cosines(), np.argsort(level)
    quiet, loud = order[: max(len(order) // 10, 5)], order[len(order) // 2 :]
    peak, *lower = level[order[len(order) * np.array([98, 5, 15, 30, 50]) // 100]]
    floor_depth, *depths = np.log(peak - np.array(lower) + 0.1)
    fastest_falls = np.log(max(np.quantile(level[:-4] - level[4:], 0.95), 0) + 0.1)
    colour = shapes[loud].mean(axis=0)
    band_edges = np.array([colour[:3].mean(), colour[-3:].mean()]) - colour[8:32].mean()
    unsteadiness = np.ptp(np.quantile(level[pauses if pauses.sum() >= _LEAST_FRAMES else quiet], [0.2, 0.8]))
    parts = [
        [np.count_nonzero(speech) * DECISION_MS / 1000],
        [floor_depth, fastest_falls, *band_edges, np.log(unsteadiness + 0.5)],
        cepstra[quiet].mean(axis=0),
        cepstra[loud, :5].mean(axis=0),
        np.log(cepstra[quiet].std(axis=0) + 1e-3),
        np.log(np.diff(cepstra, axis=0).std(axis=0) + 1e-3),
        upper[quiet].mean(axis=0),
        upper[loud].mean(axis=0),
        depths,
        _pace(level, shapes, cepstra),
    ]
    return np.concatenate(parts).astype(np.float32)


def audio_print(energies: Matrix, speech: Vector) -> Matrix:
    """How the balance between neighbouring bands moves, every 20 ms: shape (frames, 8), and zero outside the speech.

    A copy keeps this through codecs, filters and noise. Other speech by the same person shares none of it.
    """
    if len(energies) < _LEAST_FRAMES:
        return np.zeros((0, 0), np.float32)
    bands = energies[:, 5 : 5 + 4 * _PRINT_BANDS].reshape(len(energies), _PRINT_BANDS, 4).sum(axis=2)
    balance = np.diff(np.log(bands + 0.01 * bands[speech].mean(axis=0) + 1) if speech.any() else bands, axis=1)
    moves = np.tanh(4 * (moving_average(balance, 1) - moving_average(balance, 3)))
    return (moves * speech[:, None])[::2].astype(np.float32)
