"""LDA and two-covariance PLDA, in the forms that Kaldi stores."""

from typing import Annotated, NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.options import FRACTION

MAX_DIM = 4096
Shrinkage = Annotated[float, "Share by which covariances move towards a sphere; it helps with few speakers", FRACTION]


class Plda(NamedTuple):
    """After x → transform·(x − mean), within-speaker covariance is I and between-speaker covariance diag(psi)."""

    mean: Vector
    transform: Matrix
    psi: Vector

    def _whiten(self, vector: Vector, count: float = 1) -> Vector:
        if len(vector) != len(self.mean):
            raise InputError(f"expected the PLDA's dimension {len(self.mean)}, got {len(vector)}")
        whitened = self.transform @ (vector - self.mean)
        # As Kaldi does, give it the length that the model expects.
        return whitened * np.sqrt(len(whitened) / max((whitened**2 / (1 / count + self.psi)).sum(), 1e-20))

    def of_model(self, vector: Vector, count: float = 1) -> Vector:
        """With `of_test`, an inner product gives log p(test | this speaker) − log p(test | any speaker).

        `vector` is the mean of `count` recordings.
        """
        uncertainty = self.psi / (1 + count * self.psi)
        expected = self._whiten(vector, count) * count * uncertainty
        same, different = 1 + uncertainty, 1 + self.psi
        constant = (np.log(different / same) - expected**2 / same).sum() / 2
        return np.concatenate([expected / same, (1 / different - 1 / same) / 2, [constant]])

    def of_counted_model(self, counted: Vector) -> Vector:
        """As `of_model`, for a vector with its count after it."""
        return self.of_model(counted[:-1], counted[-1])

    def of_test(self, vector: Vector) -> Vector:
        whitened = self._whiten(vector)
        return np.concatenate([whitened, whitened**2, [1]])


def _scatter(vectors: Matrix, speakers: list[list[int]], method: str) -> tuple[Vector, Matrix, Vector, Matrix]:
    """The mean, the speakers' centred means, their counts, and the summed within-speaker scatter."""
    count, dim = vectors.shape
    if dim > MAX_DIM:
        raise InputError(f"{method} takes at most {MAX_DIM} dimensions, got {dim}; use NAP for longer vectors")
    if len(speakers) < 2 or count - len(speakers) < dim:
        raise InputError(
            f"{method} in {dim} dimensions needs 2 speakers, and {dim} recordings beyond each speaker's first; "
            f"got {len(speakers)} speakers and {count - len(speakers)} such recordings"
        )
    means, residuals = np.empty((len(speakers), dim)), vectors.astype(float)
    for mean, rows in zip(means, speakers, strict=True):
        mean[:] = residuals[rows].mean(0)
        residuals[rows] -= mean
    if not residuals.any():
        raise InputError(f"{method} needs recordings of one speaker that differ, but they are all alike")
    return means.mean(0), means - means.mean(0), np.array(list(map(len, speakers))), residuals.T @ residuals


def _diagonalise(within: Matrix, between: Matrix) -> tuple[Matrix, Vector]:
    """Rows that make `within` the identity and `between` diagonal, largest first; and that diagonal."""
    ridge = 1e-9 * np.trace(within) / len(within) * np.eye(len(within))
    whiten = np.linalg.inv(np.linalg.cholesky(within + ridge))
    psi, axes = np.linalg.eigh(whiten @ between @ whiten.T)
    return (axes.T @ whiten)[::-1], np.maximum(psi[::-1], 0)


def _shrunk(covariance: Matrix, share: float) -> Matrix:
    return (1 - share) * covariance + share * np.trace(covariance) / len(covariance) * np.eye(len(covariance))


def train_lda(vectors: Matrix, speakers: list[list[int]], dim: int, shrinkage: float) -> Matrix:
    """An affine transform [A, b] to `dim` dimensions, with zero mean and unit within-speaker covariance."""
    mean, means, counts, scatter = _scatter(vectors, speakers, "LDA")
    if dim > min(vectors.shape[1], len(speakers) - 1):
        raise InputError(
            f"LDA to {dim} dimensions needs {dim + 1} speakers and vectors at least that long, "
            f"got {len(speakers)} speakers and dimension {vectors.shape[1]}; lower --dim"
        )
    within = _shrunk(scatter / (counts - 1).sum(), shrinkage)
    rows = _diagonalise(within, means.T @ means / len(means))[0][:dim]
    return np.column_stack([rows, -rows @ mean])


def train_plda(vectors: Matrix, speakers: list[list[int]], iterations: int, shrinkage: float) -> Plda:
    """EM from the sample covariances. Both estimates then move towards a sphere by the share `shrinkage`."""
    mean, means, counts, scatter = _scatter(vectors, speakers, "PLDA")
    within, between = scatter / (counts - 1).sum(), means.T @ means / len(means)
    for _ in range(iterations):
        transform, psi = _diagonalise(within, between)
        observed, back = means @ transform.T, np.linalg.inv(transform)
        variances = psi / (1 + counts[:, None] * psi)  # Of each speaker's true position.
        positions = observed * counts[:, None] * variances
        errors = observed - positions
        between = back @ (positions.T @ positions + np.diag(variances.sum(0))) @ back.T / len(means)
        within = (scatter + back @ ((errors.T * counts) @ errors + np.diag(counts @ variances)) @ back.T) / counts.sum()
    return Plda(mean, *_diagonalise(_shrunk(within, shrinkage), _shrunk(between, shrinkage)))
