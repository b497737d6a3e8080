"""Mel filterbank energies, equal to Kaldi's."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Array
from voxfuse.frontend.framing import EPSILON, Extractor
from voxfuse.frontend.mel import FilterOptions, mel_filters
from voxfuse.frontend.spectrum import Filterbank


@dataclass(frozen=True)
class FbankOptions(FilterOptions):
    use_energy: Annotated[bool, "Add the log energy as column 0"] = False
    use_log_fbank: Annotated[bool, "Take the logarithm of each filter's energy"] = True


class Fbank(Extractor):
    def __init__(self, options: FbankOptions) -> None:
        super().__init__(options, options.num_mel_bins + options.use_energy, options.use_energy)
        weights, self.centres = mel_filters(options)  # In Hz.
        self._filterbank = Filterbank(weights)
        self._takes_log = options.use_log_fbank

    def _analyse(self, windowed: Array) -> Array:
        return self._filterbank(windowed)

    def _cepstra(self, analysed: Array) -> Array:
        if self._takes_log:
            np.log(np.maximum(analysed, EPSILON, out=analysed), out=analysed)
        if self._use_energy:
            analysed = np.pad(analysed, ((0, 0), (1, 0), (0, 0)))
        return analysed.transpose(0, 2, 1)
