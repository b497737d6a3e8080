"""Perceptual linear prediction on a mel filterbank, equal to Kaldi's."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Array
from voxfuse.errors import InputError
from voxfuse.frontend.framing import EPSILON, Extractor, lifter
from voxfuse.frontend.lpc import lpc_cepstra
from voxfuse.frontend.mel import MelOptions, mel_filters
from voxfuse.frontend.spectrum import Filterbank
from voxfuse.options import Range


@dataclass(frozen=True)
class PlpOptions(MelOptions):
    lpc_order: Annotated[int, "Prediction coefficients", Range(1, 100)] = 12
    compress_factor: Annotated[float, "Power that turns intensity into loudness", Range(0.01, 1)] = 0.33333
    cepstral_scale: Annotated[float, "Factor on every cepstrum", Range(1e-6, 1e6)] = 1


class Plp(Extractor):
    def __init__(self, options: PlpOptions) -> None:
        super().__init__(options, options.num_ceps, options.use_energy)
        if options.num_ceps > options.lpc_order + 1:
            raise InputError(f"--num-ceps={options.num_ceps} needs --lpc-order of at least {options.num_ceps - 1}")
        weights, centres = mel_filters(options)
        squared = centres**2
        equal_loudness = (squared / (squared + 1.6e5)) ** 2 * (squared + 1.44e6) / (squared + 9.61e6)
        self._filterbank = Filterbank(weights * equal_loudness[:, None])
        self._compress = options.compress_factor
        # An inverse DFT of the spectrum with its first and last band repeated at 0 Hz and at Nyquist.
        steps = options.num_mel_bins + 1
        bases = np.cos(np.pi / steps * np.outer(np.arange(options.lpc_order + 1), np.arange(steps + 1))) / steps
        bases[:, [1, -2]] += bases[:, [0, -1]] / 2
        self._to_lags = bases[:, 1:-1].astype(np.float32)
        self._scale = (options.cepstral_scale * lifter(options.num_ceps, options.cepstral_lifter)).astype(np.float32)

    def _analyse(self, windowed: Array) -> Array:
        return self._filterbank(windowed)

    def _cepstra(self, analysed: Array) -> Array:
        loudness = np.exp(self._compress * np.log(np.maximum(analysed, EPSILON**2, out=analysed), out=analysed))
        cepstra = lpc_cepstra(self._to_lags @ loudness, self._num_ceps)
        cepstra[:, :, 0] = np.log(np.maximum(cepstra[:, :, 0], 1))  # Kaldi keeps this from going negative.
        return cepstra * self._scale
