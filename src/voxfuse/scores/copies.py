"""Whether two recordings share a stretch of audio, from their prints."""

import numpy as np

from voxfuse.arrays import Matrix

_WINDOW = 100  # Frames of speech, so 2 s.
_STEP = 50
_BLOCK = 4096  # Frames of the known recording that are searched at once.
_WINDOWS_AT_ONCE = 64
SHARED = 0.36  # A likeness above this is a copy's.


def _windows(frames: Matrix) -> list[Matrix]:
    """Stretches that each hold _WINDOW frames of speech, with the short pauses among them."""
    spoken = np.flatnonzero(frames.any(axis=1))
    starts = [*range(0, len(spoken) - _WINDOW, _STEP), max(len(spoken) - _WINDOW, 0)] if len(spoken) else []
    return [frames[spoken[start] : spoken[start : start + _WINDOW][-1] + 1][: 2 * _WINDOW] for start in starts]


def likeness(known: Matrix, questioned: Matrix) -> float:
    """The highest correlation of any 2 s of the questioned speech with the known speech, at any lag."""
    windows = _windows(questioned)
    if not known.any():
        return 0.0
    reach = 2 * _WINDOW
    padded = np.pad(known, ((reach, reach), (0, 0)))
    typical = np.square(known).sum() / np.count_nonzero(known.any(axis=1))
    size, best = min(_BLOCK, 1 << len(padded).bit_length()), 0.0
    blocks = [np.fft.rfft(padded[start : start + size].T, size) for start in range(0, len(known) + reach, size - reach)]
    for first in range(0, len(windows), _WINDOWS_AT_ONCE):
        group = windows[first : first + _WINDOWS_AT_ONCE]
        stacked = np.array([np.pad(window, ((0, reach - len(window)), (0, 0))).T for window in group])
        # The known side counts at its typical strength, so that a few frames beside a silence cannot match well.
        norms = np.sqrt(np.square(stacked).sum(axis=(1, 2)) * typical * _WINDOW)
        spectra = np.fft.rfft(stacked, size).conj()
        for block in blocks:
            products = np.fft.irfft(np.einsum("wbf,bf->wf", spectra, block))[:, : size - reach]
            best = max(best, float((products.max(axis=1) / norms).max()))
    return best
