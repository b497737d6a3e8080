"""Synthetic voices: a pulse train or noise through formant filters. They babble, but each in its own way."""

import numpy as np
from scipy import signal

from voxfuse.arrays import Vector, seeded_by

RATE = 8000
_PHONES = 12
_FORMANT_RANGES = np.array([[280, 750], [900, 2100], [2250, 2750], [3000, 3300]])
_INVENTORY = seeded_by("phones").uniform(_FORMANT_RANGES[:, 0], _FORMANT_RANGES[:, 1], (_PHONES, len(_FORMANT_RANGES)))


def speak(speaker: str, gender: str, seconds: float, rng: np.random.Generator) -> Vector:
    """One call. The speaker's name fixes the voice; `rng` draws the words and the day's variation."""
    traits = seeded_by(speaker)
    female = gender == "f"
    pitch = (200 if female else 115) * traits.lognormal(0, 0.12) * rng.lognormal(0, 0.05)
    tract = (1.07 if female else 0.97) * traits.lognormal(0, 0.025)
    accent = traits.lognormal(0, 0.035, _INVENTORY.shape) * rng.lognormal(0, 0.015, _INVENTORY.shape)
    bandwidths = np.array([70, 100, 140, 180]) * traits.lognormal(0, 0.2, 4)
    tilt = traits.uniform(0.6, 0.9)

    samples = np.zeros(int(seconds * RATE))
    position = RATE // 5
    while position < len(samples):
        phone, count = rng.integers(_PHONES), int(rng.uniform(0.07, 0.18) * RATE)
        source = rng.normal(0, 0.02, count)
        if phone >= 2:  # The first two phones are unvoiced.
            source[:: round(RATE / (pitch * rng.lognormal(0, 0.08)))] += 1
        formants = np.minimum(_INVENTORY[phone] * tract * accent[phone] * rng.lognormal(0, 0.03, 4), 3850)
        poles = np.exp((-np.pi * bandwidths + 2j * np.pi * formants) / RATE)
        sound = signal.lfilter([1], np.poly([tilt, *poles, *poles.conj()]).real, source)
        sound *= np.hanning(count) ** 0.3 * rng.lognormal(0, 0.3) / sound.std()
        samples[position : position + count] = sound[: len(samples) - position]
        position += count + (int(rng.uniform(0.1, 0.4) * RATE) if rng.random() < 0.15 else 0)
    return samples
