"""Two synthetic voices that take turns."""

import numpy as np

from voxfuse.arrays import seeded_by, to_int16
from voxfuse.simulate.voices import speak

RATE, TURN = 8000, 3


def in_turns(first, second, rate=RATE):
    """Shape (samples, 2). Each speaks for TURN seconds while the other is silent, and `first` begins."""
    count = min(len(first), len(second)) // (TURN * rate)
    sides = np.zeros((count, 2, TURN * rate, 2))
    for side, samples in enumerate((first, second)):
        sides[:, side, :, side] = samples[: count * TURN * rate].reshape(count, -1)
    return to_int16(sides.reshape(-1, 2))


def said(name, gender, seconds=12):
    rng = seeded_by(f"words of {name}")
    samples = speak(name, gender, seconds, rng)
    return 1500 * samples + rng.normal(0, 20, len(samples))


def share_in_turns(spans, side):
    """How much of these spans lies within that side's turns."""
    times = np.concatenate([np.arange(start, end, 0.01) for start, end in spans])
    return np.mean(times // TURN % 2 == side)
