"""Telling wide-band audio from telephone-band audio that was stored at a higher rate."""

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.frontend.resample import resample

WIDE_RATE = 16000
_SIZE = 256
_TELEPHONE_TOP = np.arange(32, 55)  # Bins of 2 to 3.4 kHz.
_UPPER_BAND = np.arange(77, 103)  # 4.8 to 6.4 kHz, which is clear of the skirts of resamplers.
_MOST_WINDOWS = 4000
_LEAST_SHARE = 10 ** (-35 / 10)  # Of the power at the top of the telephone band, in the upper band.
_MIRROR_COHERENCE = 0.8


def is_narrow(samples: Vector, rate: int) -> bool:
    """Whether the audio has nothing of its own above the telephone band. Silence has no band, and is not narrow."""
    if rate < WIDE_RATE:
        return True
    samples = resample(samples, rate, WIDE_RATE)
    windows = samples[: len(samples) // _SIZE * _SIZE].reshape(-1, _SIZE)
    windows = windows[:: len(windows) // _MOST_WINDOWS + 1]
    windows = windows[windows.any(axis=1)]
    if not len(windows):
        return False
    spectra = np.fft.rfft(windows * np.blackman(_SIZE))
    power = np.abs(spectra) ** 2 + 1e-9

    # A steady floor does not count, since dither or noise may have been added after the resampling.
    floor, peak = np.quantile(power[:, _UPPER_BAND].mean(axis=1), [0.2, 0.98])
    if peak - 4 * floor < _LEAST_SHARE * np.quantile(power[:, _TELEPHONE_TOP].mean(axis=1), 0.98):
        return True

    # A crude resampler fills the upper band with the lower one's mirror image.
    mirror = _SIZE // 2 - _UPPER_BAND
    shared = np.abs(np.sum(spectra[:, _UPPER_BAND] * spectra[:, mirror], axis=0))
    coherence = shared / np.sqrt(power[:, _UPPER_BAND].sum(axis=0) * power[:, mirror].sum(axis=0))
    return bool(coherence.mean() > _MIRROR_COHERENCE)
