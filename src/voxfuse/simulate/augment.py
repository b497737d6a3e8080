"""Augmentation: other speeds as other speakers, and rooms, noises and channels drawn from wide random families.

The families are continuous and far wider than any list of handsets or rooms, so that what a system learns from them
holds for those that it has not met.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from voxfuse.arrays import Vector, seeded_by
from voxfuse.frontend.resample import resample
from voxfuse.simulate.channel import Channel, Resonance, add_noise, coloured_noise, rms, transmit

_CODECS = ("PCM_16", "ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM", "G721_32", "GSM610", "GSM610", "NMS_ADPCM_16")
# Coding takes most of augmentation's time, so its copies get the slow codecs seldom or never.
_CODEC_SHARES = {"PCM_16": 0.65, "MS_ADPCM": 0.15, "GSM610": 0.2}
_ROOM_SHARE, _BABBLE_SHARE = 0.35, 0.25
_NOISE_POLES = (-0.3, 0, 0.4, 0.7, 0.85, 0.93, 0.98)
_NOISE_SAMPLES = 1 << 20
_VOICE_SECONDS = 30


def change_speed(samples: Vector, speed: float) -> Vector:
    """Pitch, formants and tempo all scale, which makes a plausible other person."""
    return resample(samples, round(100 * speed), 100)


def room_response(rate: int, seconds: float, direct_db: float, rng: np.random.Generator) -> Vector:
    """The direct sound, then reflections that decay by 60 dB over `seconds` and are `direct_db` weaker in all.

    As in a real room, they start sparse and grow dense, and their high frequencies die first.
    """
    times = np.arange(round(0.7 * seconds * rate)) / rate
    density = (0.02 + (times / rng.uniform(0.01, 0.06)) ** 2) * (times > 0.001)
    reflections = rng.standard_normal(len(times)) * (rng.random(len(times)) < density)
    low = signal.lfilter([0.4], [1, -0.6], reflections)
    decay = 10 ** (-3 * times / seconds)
    tail = low * decay + (reflections - low) * decay ** rng.uniform(1, 2)
    tail *= 10 ** (-direct_db / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return tail


def reverberate(samples: Vector, response: Vector) -> Vector:
    """The start of their convolution. Transforming all blocks in one call is several times faster than scipy's."""
    size, overlap = 1 << (3 * len(response)).bit_length(), len(response) - 1
    step = size - overlap
    padded = np.pad(samples.astype(np.float32, copy=False), (overlap, -len(samples) % step))
    spectra = fft.rfft(sliding_window_view(padded, size)[::step]) * fft.rfft(response.astype(np.float32), size)
    return fft.irfft(spectra)[:, overlap:].ravel()[: len(samples)]


def random_channel(rate: int, rng: np.random.Generator) -> Channel:
    nyquist = rate / 2
    resonances = tuple(
        Resonance(rng.uniform(0.06, 0.85) * nyquist, rng.uniform(-10, 10), rng.uniform(0.5, 3))
        for _ in range(rng.integers(1, 4))
    )
    band = rng.uniform(50, 500), rng.uniform(0.72, 0.98) * nyquist
    drive = rng.uniform(0.5, 5) if rng.random() < 0.4 else 0
    return Channel(band, resonances, drive, _CODECS[rng.integers(len(_CODECS))], int(rng.integers(1, 7)))


@functools.cache
def _noise(pole: float) -> Vector:
    return coloured_noise(_NOISE_SAMPLES, pole, seeded_by(f"noise {pole}")).astype(np.float32)


def _excerpt(sound: Vector, count: int, rng: np.random.Generator) -> Vector:
    """From a random place, and round again if need be."""
    start = rng.integers(len(sound))
    return sound[start : start + count] if start + count <= len(sound) else np.resize(np.roll(sound, -start), count)


def as_voice(samples: Vector, rate: int) -> Vector:
    """As much of a recording as babble needs, at the level of every other voice."""
    start = samples[: _VOICE_SECONDS * rate].astype(np.float32)
    return start / rms(start)


def _babble(voices: Sequence[Vector], count: int, rng: np.random.Generator) -> Vector:
    talkers = rng.choice(len(voices), rng.integers(2, 8))
    return functools.reduce(np.add, (_excerpt(voices[talker], count, rng) for talker in talkers))


def degrade(samples: Vector, rate: int, rng: np.random.Generator, voices: Sequence[Vector] = ()) -> Vector:
    """Through a random room, noise and channel, as int16. Babble is made from `voices`, each from `as_voice`."""
    samples = samples.astype(np.float32, copy=False)
    if rng.random() < _ROOM_SHARE:
        samples = reverberate(samples, room_response(rate, rng.uniform(0.15, 0.9), rng.uniform(-8, 8), rng))
    if voices and rng.random() < _BABBLE_SHARE:
        samples = add_noise(samples, _babble(voices, len(samples), rng), rng.uniform(5, 20))
    noise = _noise(_NOISE_POLES[rng.integers(len(_NOISE_POLES))])
    samples = add_noise(samples, _excerpt(noise, len(samples), rng), rng.uniform(10, 40))
    codec = str(rng.choice(list(_CODEC_SHARES), p=list(_CODEC_SHARES.values())))
    return transmit(samples, rate, random_channel(rate, rng)._replace(codec=codec), rng.uniform(-36, -18))
