"""Augmentation: other speeds as other speakers, and channels drawn from a wide random family.

The family is continuous and far wider than any list of handsets, so that what a system learns from it holds
for channels that it has not met.
"""

import numpy as np
from scipy import signal

from voxfuse.arrays import Vector
from voxfuse.frontend.resample import resample
from voxfuse.simulate.channel import Channel, Resonance, add_noise, coloured_noise, transmit

_CODECS = ("PCM_16", "ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM", "G721_32", "GSM610", "GSM610", "NMS_ADPCM_16")
_ROOM_SHARE = 0.25


def change_speed(samples: Vector, speed: float) -> Vector:
    """Pitch, formants and tempo all scale, which makes a plausible other person."""
    return resample(samples, round(100 * speed), 100)


def room_response(rate: int, seconds: float, direct_db: float, rng: np.random.Generator) -> Vector:
    """The direct sound, then noise that decays by 60 dB over `seconds` and is `direct_db` weaker in all."""
    tail = rng.standard_normal(round(seconds * rate))
    tail *= np.logspace(0, -3, len(tail)) * (np.arange(len(tail)) > 0.002 * rate)
    tail *= 10 ** (-direct_db / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return tail


def random_channel(rate: int, rng: np.random.Generator) -> Channel:
    nyquist = rate / 2
    resonances = tuple(
        Resonance(rng.uniform(0.06, 0.85) * nyquist, rng.uniform(-10, 10), rng.uniform(0.5, 3))
        for _ in range(rng.integers(1, 4))
    )
    band = rng.uniform(50, 500), rng.uniform(0.72, 0.98) * nyquist
    drive = rng.uniform(0.5, 5) if rng.random() < 0.4 else 0
    return Channel(band, resonances, drive, _CODECS[rng.integers(len(_CODECS))], int(rng.integers(1, 7)))


def degrade(samples: Vector, rate: int, rng: np.random.Generator) -> Vector:
    """Through a random room, noise and channel, as int16."""
    if rng.random() < _ROOM_SHARE:
        response = room_response(rate, rng.uniform(0.1, 0.8), rng.uniform(0, 15), rng)
        samples = signal.oaconvolve(samples, response)[: len(samples)]
    noisy = add_noise(samples, coloured_noise(len(samples), rng.uniform(-0.3, 0.98), rng), rng.uniform(10, 40))
    return transmit(noisy, rate, random_channel(rate, rng), rng.uniform(-36, -18))
