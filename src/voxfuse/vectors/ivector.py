"""Total-variability modelling. A recording's whitened mean offsets are T·w, with w standard normal."""

from collections.abc import Iterable

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, seeded_by
from voxfuse.errors import InputError
from voxfuse.gmm.posteriors import Aligner
from voxfuse.jit import kernel
from voxfuse.vectors.supervector import centred_first_order

BATCH = 256  # Recordings that share each matrix product.


def statistics(ubm: Aligner, frames: Matrix) -> Vector:
    """A recording as one row: its counts, then its centred first-order statistics."""
    stats = ubm.stats(frames)
    return np.concatenate([stats.counts, centred_first_order(ubm.gmm, stats)], dtype=np.float32)


@kernel
def _copy_triangle(square: Matrix, packed: Array, to_square: bool) -> None:
    """Copy between the lower triangle of `square` and its rows laid end to end.

    square: (rank, rank)
    packed: (rank·(rank + 1) / 2,)
    """
    position = 0
    for i in range(len(square)):
        row, part = square[i], packed[position:]
        for j in range(i + 1):
            if to_square:
                row[j] = part[j]
            else:
                part[j] = row[j]
        position += i + 1


class Extractor:
    def __init__(self, matrix: Matrix, components: int) -> None:
        """`matrix` is T, shape (components·dim, rank)."""
        self.matrix, self.rank = np.ascontiguousarray(matrix, np.float32), matrix.shape[1]
        # Symmetric matrices travel as packed triangles, which halves the two large products.
        self.grams = np.empty((components, self.rank * (self.rank + 1) // 2), np.float32)
        for block, packed in zip(np.split(self.matrix, components), self.grams, strict=True):
            _copy_triangle(block.T @ block, packed, False)

    def factor(self, packed: Array, ridge: float) -> Matrix:
        """The Cholesky factor of a packed matrix plus ridge·I, in LAPACK's order."""
        from scipy.linalg.lapack import spotrf

        square = np.zeros((self.rank, self.rank), np.float32)
        _copy_triangle(square, packed, True)
        square.ravel()[:: self.rank + 1] += ridge
        factor, failed = spotrf(square.T, overwrite_a=True, clean=False)
        if failed:
            raise InputError("the i-vector statistics are not positive definite: the features' values are too large")
        return factor

    def posteriors(self, batch: Matrix, moments: bool) -> tuple[Matrix, Matrix]:
        """Each recording's E[w] and, if asked for, its packed E[w·wᵀ]."""
        from scipy.linalg.lapack import spotri, spotrs

        counts, first = np.hsplit(batch, [len(self.grams)])
        packed, means = counts @ self.grams, first @ self.matrix
        for precision, mean in zip(packed, means, strict=True):
            factor = self.factor(precision, 1)
            mean[:] = spotrs(factor, mean)[0]
            if moments:
                _copy_triangle(spotri(factor, overwrite_c=True)[0].T + np.outer(mean, mean), precision, False)
        return means, packed


def initial_matrix(rows: int, rank: int) -> Matrix:
    return (0.1 / np.sqrt(rank) * seeded_by("total variability").standard_normal((rows, rank))).astype(np.float32)


def em_step(matrix: Matrix, components: int, batches: Iterable[Matrix]) -> Matrix:
    """One update of T, rescaled so that the i-vectors keep a standard normal prior (minimum divergence)."""
    from scipy.linalg.lapack import spotrs

    extractor = Extractor(matrix, components)
    weighted, cross = np.zeros_like(extractor.grams), np.zeros_like(extractor.matrix)
    overall, recordings = np.zeros(weighted.shape[1]), 0
    for batch in batches:
        counts, first = np.hsplit(batch, [components])
        means, moments = extractor.posteriors(batch, moments=True)
        weighted += counts.T @ moments
        cross += first.T @ means
        overall, recordings = overall + moments.sum(0), recordings + len(counts)
    for packed, block in zip(weighted, np.split(cross, components), strict=True):
        block[:] = spotrs(extractor.factor(packed, 1e-3), block.T)[0].T
    return cross @ np.triu(extractor.factor((overall / recordings).astype(np.float32), 0)).T
