"""Nuisance attribute projection: the directions in which one speaker's recordings differ most."""

import numpy as np

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError

_ROWS = 256


def remove_directions(vectors: Matrix, directions: Matrix) -> Matrix:
    """Project orthonormal rows out of `vectors`, in place."""
    for start in range(0, len(vectors), _ROWS):
        block = vectors[start : start + _ROWS]
        block -= (block @ directions.T) @ directions
    return vectors


def train_nap(vectors: Matrix, speakers: list[list[int]], rank: int) -> Matrix:
    """Orthonormal rows, shape (rank, dim). `speakers` lists each one's rows; `vectors` is overwritten."""
    from scipy.linalg import eigh

    freedom = len(vectors) - len(speakers)
    if not freedom:
        raise InputError("NAP needs a speaker with at least two recordings, and no speaker has two")
    if rank > min(freedom, vectors.shape[1] - 1):
        raise InputError(
            f"a NAP of rank {rank} needs {rank} recordings beyond each speaker's first and more than {rank} "
            f"dimensions, got {freedom} and {vectors.shape[1]}; lower --rank"
        )
    for rows in speakers:
        vectors[rows] -= vectors[rows].mean(0)
    # Solve in the smaller of the two spaces; for long vectors that is the Gram space.
    in_gram_space = len(vectors) < vectors.shape[1]
    scatter = vectors @ vectors.T if in_gram_space else vectors.T @ vectors
    energies, axes = eigh(scatter, subset_by_index=(len(scatter) - rank, len(scatter) - 1), overwrite_a=True)
    if energies[0] <= 1e-6 * energies[-1]:
        raise InputError(f"the speakers' recordings differ in fewer than {rank} directions; lower --rank")
    directions = axes.T @ vectors / np.sqrt(energies)[:, None] if in_gram_space else axes.T
    return directions[::-1]
