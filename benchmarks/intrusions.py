"""Sounds that the speech detector was not trained on, for the benchmarks of real calls.

The tones follow the networks' published plans, and share no code with `voxfuse.simulate.sounds`.
"""

import functools
from pathlib import Path

import numpy as np
from scipy import signal

from voxfuse.frontend.resample import resample
from voxfuse.io.audio import read_audio

# Frequencies in Hz, then seconds on and off in turn.
_RINGS = [((440, 480), (2, 4)), ((400, 450), (0.4, 0.2, 0.4, 2)), ((425,), (1, 4)), ((384, 400, 416), (1, 2))]
_BUSY = [((480, 620), (0.5, 0.5)), ((425,), (0.25, 0.25)), ((400,), (0.375, 0.375)), ((350, 440), (9, 0))]
_FAX = [((1100,), (0.5, 3)), ((2085, 2100, 2115), (3.3, 0.1))]
_KEYS = [(row, column) for row in (697, 770, 852, 941) for column in (1209, 1336, 1477)]


def _sines(frequencies, count, rate):
    return sum(np.sin(2 * np.pi * hertz * np.arange(count) / rate) for hertz in frequencies)


def _cadenced(plans, count, rate, rng):
    frequencies, cadence = plans[rng.integers(len(plans))]
    gate = np.concatenate([np.full(int(seconds * rate), index % 2 == 0) for index, seconds in enumerate(cadence)])
    return _sines(frequencies, count, rate) * np.resize(gate, count)


def _keys(count, rate, rng):
    presses = []
    while sum(map(len, presses)) < count:
        presses.append(_sines(_KEYS[rng.integers(len(_KEYS))], int(rng.uniform(0.07, 0.25) * rate), rate))
        presses.append(np.zeros(int(rng.uniform(0.05, 0.35) * rate)))
    return np.concatenate(presses)[:count]


def _hum(count, rate, rng):
    """Mains through a rectifier or a saturating core, drifting by up to 0.03 Hz."""
    time = np.arange(count) / rate
    hertz = rng.choice([50, 60]) + 0.03 * np.sin(2 * np.pi * (time / rng.uniform(20, 90) + rng.random()))
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    slope = rng.uniform(0.5, 1.5)
    orders = range(1, rng.integers(4, 25), rng.integers(1, 3))
    return sum(np.sin(order * phase + rng.uniform(0, 2 * np.pi)) / order**slope for order in orders)


def _swelling(count, rate, rng):
    noise = signal.lfilter(*signal.butter(2, rng.uniform(300, 3500), fs=rate), rng.standard_normal(count))
    return noise * (1.1 + np.sin(2 * np.pi * rng.uniform(0.2, 4) * np.arange(count) / rate)) ** 2


def _clicks(count, rate, rng):
    impulses = (rng.random(count) < rng.uniform(1, 10) / rate) * rng.uniform(-1, 1, count)
    return signal.lfilter(*signal.iirpeak(rng.uniform(400, 3000), rng.uniform(1, 15), rate), impulses)


GENERATED = {
    "ring": functools.partial(_cadenced, _RINGS),
    "busy": functools.partial(_cadenced, _BUSY),
    "fax": functools.partial(_cadenced, _FAX),
    "keys": _keys,
    "hum": _hum,
    "swelling noise": _swelling,
    "clicks": _clicks,
}


def audio_files(folder):
    return sorted(file for file in Path(folder).rglob("*") if file.suffix in (".wav", ".flac", ".ogg", ".opus", ".mp3"))


def read_mono(file, rate):
    audio, own_rate = read_audio(str(file))
    return resample(audio.mean(axis=1, dtype=np.float32), own_rate, rate)


def music_from(folder):
    """A sound like those of GENERATED, which draws excerpts from the files under a folder."""
    files, read = audio_files(folder), functools.cache(read_mono)

    def excerpt(count, rate, rng):
        piece = read(files[rng.integers(len(files))], rate)
        return np.resize(piece[rng.integers(max(len(piece) - count, 1)) :], count)

    return excerpt
