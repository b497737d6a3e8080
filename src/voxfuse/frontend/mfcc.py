"""Mel-frequency cepstra, equal to Kaldi's."""

import numpy as np

from voxfuse.arrays import Array
from voxfuse.errors import InputError
from voxfuse.frontend.dct import cosine_basis
from voxfuse.frontend.framing import EPSILON, Extractor, lifter
from voxfuse.frontend.mel import MelOptions, mel_filters
from voxfuse.frontend.spectrum import Filterbank


class Mfcc(Extractor):
    def __init__(self, options: MelOptions) -> None:
        super().__init__(options, options.num_ceps, options.use_energy)
        bands = options.num_mel_bins
        if options.num_ceps > bands:
            raise InputError(f"--num-ceps={options.num_ceps} is more than --num-mel-bins={bands}")
        self._filterbank = Filterbank(mel_filters(options)[0])
        dct = cosine_basis(options.num_ceps, bands)
        self._dct = (dct * lifter(options.num_ceps, options.cepstral_lifter)[:, None]).T.astype(np.float32, order="C")

    def _analyse(self, windowed: Array) -> Array:
        return self._filterbank(windowed)

    def _cepstra(self, analysed: Array) -> Array:
        return np.log(np.maximum(analysed, EPSILON, out=analysed), out=analysed).transpose(0, 2, 1) @ self._dct
