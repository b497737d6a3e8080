"""Nuisance attribute projection: the directions in which one speaker's recordings differ most."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Matrix, Vector, aligned_blocks, seeded_by, unit_length
from voxfuse.errors import InputError
from voxfuse.options import AT_LEAST_ONE, FRACTION

MAX_VECTORS = 50_000
_ROWS = 256
_EXACT_UP_TO = 2000
_ITERATIONS, _SOFT_ITERATIONS = 6, 2  # A soft NAP hardly shrinks its last directions, so they need not be exact.


@dataclass(frozen=True)
class NapOptions:
    rank: Annotated[int, "Directions to remove", AT_LEAST_ONE] = 30
    max_share: Annotated[
        float, "If above 0, cap the rank at this share of the directions that the data has", FRACTION
    ] = 0
    soft: Annotated[bool, "Only shrink each direction, by the last one's variance over its own"] = False
    speaker_share: Annotated[float, "Share of each speaker's own offset that counts as nuisance too", FRACTION] = 0


def remove_directions(vectors: Matrix, directions: Matrix) -> Matrix:
    """Project orthogonal rows out of `vectors`, in place. A row shorter than 1 is removed only in part."""
    for start in range(0, len(vectors), _ROWS):
        block = vectors[start : start + _ROWS]
        parts = [directions] if directions.flags.aligned else aligned_blocks(directions, at_least=2 * len(block))
        block -= sum((block @ part.T) @ part for part in parts)
    return vectors


def _leading_axes(rows: Matrix, rank: int, iterations: int) -> tuple[Vector, Matrix]:
    """The `rank` largest eigenvalues of `rows @ rows.T` in rising order, and their vectors as columns."""
    if len(rows) <= max(_EXACT_UP_TO, 3 * rank):
        energies, axes = np.linalg.eigh(rows @ rows.T)
    else:  # Subspace iteration never forms that square matrix, so its cost grows only as the rows do.
        basis = seeded_by("nap").standard_normal((len(rows), rank + rank // 4 + 40)).astype(rows.dtype)
        for _ in range(iterations):
            basis = (rows @ (rows.T @ basis)).astype(float)
            gram = basis.T @ basis + 1e-14 * np.vdot(basis, basis) * np.eye(basis.shape[1])
            basis = (basis @ np.linalg.inv(np.linalg.cholesky(gram)).T).astype(rows.dtype)
        images = rows.T @ basis
        energies, turn = np.linalg.eigh(images.T @ images)
        axes = basis @ turn
    return energies[-rank:], axes[:, -rank:]


def train_nap(vectors: Matrix, speakers: list[list[int]], options: NapOptions) -> Matrix:
    """The directions as rows, shape (rank, dim). `speakers` lists each one's rows; `vectors` is overwritten."""
    freedom = len(vectors) - len(speakers)
    if not freedom:
        raise InputError("NAP needs a speaker with at least two recordings, and no speaker has two")
    if len(vectors) > MAX_VECTORS:
        raise InputError(f"NAP takes at most {MAX_VECTORS} vectors, got {len(vectors)}; give it a subset")
    rank = (
        min(options.rank, math.ceil(options.max_share * min(freedom, vectors.shape[1])))
        if options.max_share
        else options.rank
    )
    if rank > min(freedom, vectors.shape[1] - 1):
        raise InputError(
            f"a NAP of rank {rank} needs {rank} recordings beyond each speaker's first and more than {rank} "
            f"dimensions, got {freedom} and {vectors.shape[1]}; lower --rank"
        )
    vectors -= vectors.mean(0)
    for rows in speakers:
        vectors[rows] -= (1 - options.speaker_share) * vectors[rows].mean(0)
    # Solve in the smaller of the two spaces; for long vectors that is the Gram space.
    in_gram_space = len(vectors) < vectors.shape[1]
    iterations = _SOFT_ITERATIONS if options.soft else _ITERATIONS
    energies, axes = _leading_axes(vectors if in_gram_space else vectors.T, rank, iterations)
    if energies[0] <= 1e-6 * energies[-1]:
        raise InputError(f"the speakers' recordings differ in fewer than {rank} directions; lower --rank")
    directions = unit_length(axes.T @ vectors) if in_gram_space else axes.T
    if options.soft:
        directions *= np.sqrt(1 - energies[0] / energies)[:, None]
    return directions[::-1]
