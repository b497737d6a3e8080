"""The cosine transform that turns filterbank energies into cepstra."""

import numpy as np

from voxfuse.arrays import Matrix


def cosine_basis(count: int, bands: int) -> Matrix:
    """The first rows of the orthonormal DCT, shape (count, bands)."""
    basis = np.sqrt(2 / bands) * np.cos(np.pi / bands * np.outer(np.arange(count), np.arange(bands) + 0.5))
    basis[0] /= np.sqrt(2)
    return basis
