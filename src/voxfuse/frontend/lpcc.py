"""Linear-prediction cepstra, by the autocorrelation method."""

from dataclasses import dataclass
from typing import Annotated

from voxfuse.arrays import Array
from voxfuse.errors import InputError
from voxfuse.frontend.framing import Extractor, FrameLength, FrameOptions, NumCeps, WindowType
from voxfuse.frontend.lpc import autocorrelation, lpc_cepstra
from voxfuse.options import Range


@dataclass(frozen=True)
class LpccOptions(FrameOptions):
    frame_length: FrameLength = 30
    window_type: WindowType = "hamming"
    lpc_order: Annotated[int, "Prediction coefficients", Range(1, 100)] = 12
    num_ceps: NumCeps = 19


class Lpcc(Extractor):
    def __init__(self, options: LpccOptions) -> None:
        super().__init__(options, options.num_ceps)
        if options.lpc_order >= options.window_size:
            raise InputError(f"--lpc-order={options.lpc_order} needs more than {options.window_size} samples a frame")
        self._order = options.lpc_order

    def _analyse(self, windowed: Array) -> Array:
        return autocorrelation(windowed, self._order)

    def _cepstra(self, analysed: Array) -> Array:
        return lpc_cepstra(analysed, self._num_ceps)
