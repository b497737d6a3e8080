"""The network that tells speech from other sound: what it hears, and its layers."""

import functools

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, moving_average
from voxfuse.frontend.framing import Extractor
from voxfuse.frontend.mel import MelOptions, mel_filters
from voxfuse.frontend.resample import resample
from voxfuse.frontend.spectrum import Filterbank

FRAME_MS = 20
FRAMES_PER_STEP = 2  # The network answers once for every two frames.
BANDS = 46
INPUTS = FRAMES_PER_STEP * (BANDS + 2)
CHANNELS = 48
DILATIONS = 1, 1, 2, 4, 8, 16, 32  # Each layer sees its own step, and the steps this far before and after it.
SHAPES = [(3 * INPUTS + 1, CHANNELS), *[(3 * CHANNELS + 1, CHANNELS)] * (len(DILATIONS) - 1), (CHANNELS + 1, 1)]
SILENT_POWER = 1e3  # A frame's power over all bands when the samples are about a third of one 16-bit step.
_LEVEL_REACH = 25


class BandEnergies(Extractor):
    """Mel energies of the telephone band. They are the same at 8 and at 16 kHz, so neither needs resampling."""

    def __init__(self, rate: int, frame_ms: float) -> None:
        options = MelOptions(
            sample_frequency=rate, frame_length=32, frame_shift=frame_ms, window_type="hanning", snip_edges=False,
            preemphasis_coefficient=0, num_mel_bins=BANDS, low_freq=80, high_freq=3700,
        )  # fmt: skip
        super().__init__(options, BANDS, use_energy=False)
        self._filterbank = Filterbank(mel_filters(options)[0] * (8000 / rate) ** 2)

    def _analyse(self, windowed: Array) -> Array:
        return self._filterbank(windowed)

    def _cepstra(self, analysed: Array) -> Array:
        return analysed.transpose(0, 2, 1)


_extractor = functools.cache(BandEnergies)


def band_energies(samples: Vector, rate: int, frame_ms: float = FRAME_MS) -> Matrix:
    """Shape (frames, BANDS)."""
    if rate not in (8000, 16000):
        samples, rate = resample(samples, rate, 8000), 8000
    return _extractor(rate, frame_ms)(samples)


def network_inputs(energies: Matrix) -> Matrix:
    """Each frame's spectral shape, and its level against its surroundings: so gain changes nothing.

    Shape (steps, INPUTS).
    """
    energies = np.concatenate([energies, energies[-1:].repeat(-len(energies) % FRAMES_PER_STEP, axis=0)])
    power = energies @ np.ones(BANDS, np.float32) + SILENT_POWER
    level = np.log(power)
    inputs = np.empty((len(energies), BANDS + 2), np.float32)
    inputs[:, :BANDS] = np.log(energies / power[:, None] + 1e-6) / 3 + 2
    inputs[:, BANDS] = np.clip(level - moving_average(level, _LEVEL_REACH), -8, 8) / 2
    inputs[:, BANDS + 1] = np.clip(np.diff(level, prepend=level[0]), -4, 4)
    return inputs.reshape(-1, INPUTS)


def in_context(values: Matrix, dilation: int) -> Matrix:
    """Each row between the rows that lie `dilation` before and after it; zeros beyond the ends."""
    width = values.shape[1]
    rows = np.zeros((len(values), 3 * width), np.float32)
    rows[dilation:, :width] = values[:-dilation]
    rows[:, width : 2 * width] = values
    rows[:-dilation, 2 * width :] = values[dilation:]
    return rows


def log_odds(layers: list[Matrix], inputs: Matrix, trace: list[tuple[Matrix, Matrix]] | None = None) -> Vector:
    """The log odds of speech at each step. A layer is a matrix with its bias as the last row.

    For training, `trace` receives each layer's input and output.
    """
    hidden = inputs
    for depth, (layer, dilation) in enumerate(zip(layers[:-1], DILATIONS, strict=True)):
        context = in_context(hidden, dilation)
        output = context @ layer[:-1]
        output += layer[-1]
        np.maximum(output, 0, out=output)
        hidden = hidden + output if depth else output
        if trace is not None:
            trace.append((context, output))
    return hidden @ layers[-1][:-1, 0] + layers[-1][-1, 0]
