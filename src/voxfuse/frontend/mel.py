"""The triangular mel filters of the filterbank, MFCC and PLP, placed as Kaldi places them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.frontend.framing import FrameOptions, NumCeps
from voxfuse.options import NON_NEGATIVE, Range


@dataclass(frozen=True)
class FilterOptions(FrameOptions):
    num_mel_bins: Annotated[int, "Triangular filters", Range(3, 256)] = 23
    low_freq: Annotated[float, "Lower edge of the first filter, in Hz", NON_NEGATIVE] = 20
    high_freq: Annotated[float, "Upper edge of the last filter, in Hz; if <= 0, an offset from Nyquist"] = 0


@dataclass(frozen=True)
class MelOptions(FilterOptions):
    num_ceps: NumCeps = 13
    cepstral_lifter: Annotated[float, "Liftering constant; 0 for none", Range(0, 1000)] = 22
    use_energy: Annotated[bool, "Put the log energy in column 0, rather than c0"] = True


def _mel(hertz: Array) -> Array:
    return 1127 * np.log1p(hertz / 700)


def mel_filters(options: FilterOptions) -> tuple[Matrix, Vector]:
    """The weights, shape (filters, FFT size / 2), and each filter's centre in Hz."""
    nyquist = options.rate / 2
    high = options.high_freq if options.high_freq > 0 else nyquist + options.high_freq
    if not options.low_freq < high <= nyquist:
        raise InputError(f"expected --low-freq < --high-freq <= {nyquist:g} Hz, got {options.low_freq:g} and {high:g}")
    half = 1 << (options.window_size - 1).bit_length() - 1
    low_mel, high_mel = _mel(np.array([options.low_freq, high]))
    edges, step = np.linspace(low_mel, high_mel, options.num_mel_bins + 2, retstep=True)
    weights = np.maximum(1 - np.abs(_mel(np.arange(half) * nyquist / half) - edges[1:-1, None]) / step, 0)
    if not weights.any(axis=1).all():
        raise InputError(f"--num-mel-bins={options.num_mel_bins} is too many: a filter covers no FFT bin")
    return weights, 700 * np.expm1(edges[1:-1] / 1127)
