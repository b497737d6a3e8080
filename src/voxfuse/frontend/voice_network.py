"""The network that tells voices apart within one recording: what it hears, and its layers.

Its outputs, summed over some speech, point much the same way for one voice. They say nothing across recordings.
"""

import functools
import itertools

import numpy as np

from voxfuse.arrays import Matrix, Vector, moving_average
from voxfuse.frontend.speech_network import FRAME_MS, FRAMES_PER_STEP, SILENT_POWER, Band, band_energies

BAND = Band(60, 3800, 80, window_ms=48)  # Long and fine enough to resolve a man's harmonics.
STEP_MS = FRAME_MS * FRAMES_PER_STEP
WIDTHS = FRAMES_PER_STEP * BAND.filters, 192, 192, 192, 64
SHAPES = [(below + 1, above) for below, above in itertools.pairwise(WIDTHS)]
_FLOOR = 1e-3  # Of the mean energy in a band. What lies deeper is the line's and not the voice's.
_COLOUR_TERMS = 16
_LEVEL_REACH = 25
_BLOCK_STEPS = 1024


def voice_energies(samples: Vector, rate: int) -> Matrix:
    """Shape (frames, BAND.filters)."""
    return band_energies(samples, rate, FRAME_MS, BAND)


@functools.cache
def cosines(terms: int) -> Matrix:
    """Orthonormal rows, shape (terms, BAND.filters), from the constant one on."""
    rows = np.cos(np.pi / BAND.filters * np.outer(np.arange(terms), np.arange(BAND.filters) + 0.5))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def log_spectra(energies: Matrix) -> Matrix:
    """The log energies of a recording's speech, less the smooth colour that all of it shares."""
    spectra = energies + np.float32(_FLOOR * np.median(energies.mean(axis=1)) + SILENT_POWER / BAND.filters)
    np.log(spectra, out=spectra)
    smooth = cosines(_COLOUR_TERMS)
    spectra -= smooth @ spectra.mean(axis=0) @ smooth
    return spectra


def network_inputs(spectra: Matrix) -> Matrix:
    """Each frame against the level of its surroundings. There must be whole steps; shape (steps, WIDTHS[0])."""
    level = moving_average(spectra.mean(axis=1), _LEVEL_REACH).astype(np.float32)
    inputs = spectra - level[:, None]
    inputs /= 2
    return inputs.reshape(-1, WIDTHS[0])


def activations(layers: list[Matrix], inputs: Matrix) -> list[Matrix]:
    """The inputs, then the values after each layer but the last. A layer is a matrix with its bias as the last row."""
    values = [inputs]
    for layer in layers[:-1]:
        hidden = values[-1] @ layer[:-1]
        hidden += layer[-1]
        values.append(np.maximum(hidden, 0, out=hidden))
    return values


def outputs(layers: list[Matrix], hidden: Matrix) -> Matrix:
    """The last layer is linear, so it may be given the mean of many steps."""
    return hidden @ layers[-1][:-1] + layers[-1][-1]


def step_vectors(layers: list[Matrix], spectra: Matrix) -> Matrix:
    """The network's output for each step, shape (steps, WIDTHS[-1])."""
    inputs = network_inputs(spectra)
    blocks = (inputs[start : start + _BLOCK_STEPS] for start in range(0, len(inputs), _BLOCK_STEPS))
    return np.concatenate([outputs(layers, activations(layers, block)[-1]) for block in blocks])
