"""The network that tells speech from other sound: what it hears, and its layers."""

import threading
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, moving_average
from voxfuse.frontend.framing import Extractor
from voxfuse.frontend.mel import MelOptions, mel_filters
from voxfuse.frontend.resample import resample
from voxfuse.frontend.spectrum import Filterbank
from voxfuse.jit import kernel
from voxfuse.jit.lanes import LANES, load, maximum, store
from voxfuse.jit.tiles import TILE_ROWS, tile

FRAME_MS = 20
FRAMES_PER_STEP = 2  # The network answers once for every two frames.
BANDS = 46
INPUTS = FRAMES_PER_STEP * (BANDS + 2)
CHANNELS = 48
DILATIONS = 1, 1, 2, 4, 8, 16, 32  # Each layer sees its own step, and the steps this far before and after it.
MARGIN = max(DILATIONS) + TILE_ROWS
SHAPES = [(3 * INPUTS + 1, CHANNELS), *[(3 * CHANNELS + 1, CHANNELS)] * (len(DILATIONS) - 1), (CHANNELS + 1, 1)]
SILENT_POWER = 1e3  # A frame's power over all bands when the samples are about a third of one 16-bit step.
_LEVEL_REACH = 25


class Band(NamedTuple):
    low: float
    high: float
    filters: int
    window_ms: float = 32


TELEPHONE = Band(80, 3700, BANDS)


class BandEnergies(Extractor):
    """Mel energies. Those of the telephone band are the same at 8 and at 16 kHz, so neither needs resampling."""

    def __init__(self, rate: int, frame_ms: float, band: Band) -> None:
        options = MelOptions(
            sample_frequency=rate, frame_length=band.window_ms, frame_shift=frame_ms, window_type="hanning",
            snip_edges=False, preemphasis_coefficient=0, num_mel_bins=band.filters, low_freq=band.low,
            high_freq=band.high,
        )  # fmt: skip
        super().__init__(options, band.filters, use_energy=False)
        self._filterbank = Filterbank(mel_filters(options)[0] * (8000 / rate) ** 2)

    def _analyse(self, windowed: Array) -> Array:
        return self._filterbank(windowed)

    def _cepstra(self, analysed: Array) -> Array:
        return analysed.transpose(0, 2, 1)


_this_thread = threading.local()  # An extractor has scratch arrays, so threads cannot share one.


def band_energies(samples: Vector, rate: int, frame_ms: float = FRAME_MS, band: Band = TELEPHONE) -> Matrix:
    """Shape (frames, band.filters)."""
    lowest_rate = 8000 if band.high < 4000 else 16000
    if rate not in (lowest_rate, 16000):
        samples, rate = resample(samples, rate, lowest_rate), lowest_rate
    extractors, key = vars(_this_thread).setdefault("extractors", {}), (rate, frame_ms, band)
    if key not in extractors:
        extractors[key] = BandEnergies(*key)
    return extractors[key](samples)


def network_inputs(energies: Matrix) -> Matrix:
    """Each frame's spectral shape, and its level against its surroundings: so gain changes nothing.

    Shape (steps, INPUTS).
    """
    if lacking := -len(energies) % FRAMES_PER_STEP:
        energies = np.concatenate([energies, energies[-1:].repeat(lacking, axis=0)])
    power = energies @ np.ones(BANDS, np.float32) + SILENT_POWER
    level = np.log(power)
    inputs = np.zeros((len(energies), BANDS + 2), np.float32)
    inputs[:, :BANDS] = np.log(energies / power[:, None] + 1e-6) / 3 + 2
    inputs[:, BANDS] = (level - moving_average(level, _LEVEL_REACH)) / 2
    inputs[1:, BANDS + 1] = level[1:] - level[:-1]
    return np.maximum(np.minimum(inputs, 4, out=inputs), -4, out=inputs).reshape(-1, INPUTS)


@kernel
def _add_layer(below: Matrix, layer: Matrix, dilation: int, steps: int, hidden: Matrix) -> None:
    """Add a layer's rectified output to `hidden` (rows, CHANNELS). It and `below` have MARGIN rows at each end."""
    width = below.shape[1]
    for row in range(MARGIN, MARGIN + steps, TILE_ROWS):
        for column in range(0, CHANNELS, LANES):
            before = tile(below[row - dilation :], layer[:width], column, load)
            own = tile(below[row:], layer[width : 2 * width], column, load)
            after = tile(below[row + dilation :], layer[2 * width : 3 * width], column, load)
            bias, target = load(layer[3 * width], column), row
            for first, second, third in zip(before, own, after):  # noqa: B905
                if target < MARGIN + steps:
                    output = maximum(first + second + third + bias, 0.0)
                    store(hidden[target], column, load(hidden[target], column) + output)
                target += 1


def activations(layers: list[Matrix], inputs: Matrix) -> list[Matrix]:
    """The inputs, then the values after each layer, all between margins of zeros.

    A layer is a matrix with its bias as the last row. All but the first add their output to their input.
    """
    values = [np.zeros((len(inputs) + 2 * MARGIN, INPUTS), np.float32)]
    values[0][MARGIN:-MARGIN] = inputs
    for depth, dilation in enumerate(DILATIONS):
        hidden = values[-1].copy() if depth else np.zeros((len(values[0]), CHANNELS), np.float32)
        _add_layer(values[-1], layers[depth], dilation, len(inputs), hidden)
        values.append(hidden)
    return values


def log_odds(layers: list[Matrix], values: list[Matrix]) -> Vector:
    """Of speech at each step, from the activations."""
    return values[-1][MARGIN:-MARGIN] @ layers[-1][:-1, 0] + layers[-1][-1, 0]
