"""Cepstra with a small root in place of the logarithm.

A logarithm magnifies the spectrum's valleys, which is where noise and reverberation lie. A root weighs the peaks more.
"""

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.frontend.dct import cosine_basis


def root_cepstra(filterbank: Matrix, speech: Vector, count: int, root: float) -> Matrix:
    """From a log energy in column 0 and log filterbank energies after it. `speech` lists the rows of speech.

    Each band is first divided by its mean over the speech, so that neither gain nor a fixed filter matters.
    A `root` of 0 stands for the logarithm, which is the limit.
    """
    if not 2 <= count < filterbank.shape[1]:
        raise InputError(
            f"--root-cepstra={count} needs a log energy and at least {max(count, 2)} filterbank energies, as from "
            f"compute-fbank --use-energy; got {filterbank.shape[1]} columns"
        )
    relative = filterbank - filterbank.max()
    means = np.full(len(speech), 1 / len(speech), np.float32) @ np.exp(relative.take(speech, axis=0))
    relative -= np.log(np.maximum(means, 1e-30))
    if root:
        relative *= root
        np.exp(relative, out=relative)
    basis = np.zeros((filterbank.shape[1], count), np.float32)
    basis[1:] = cosine_basis(count, filterbank.shape[1] - 1).T / (root or 1)
    cepstra = relative @ basis
    cepstra[:, 0] = filterbank[:, 0]
    return cepstra
