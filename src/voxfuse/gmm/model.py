"""The diagonal-covariance GMM, and the row layout that its kernels share.

A frame o is expanded to [o, 1, o²]. Its log-likelihood under a component is the inner product of that row
with the component's natural parameters, and a component's statistics are a weighted sum of such rows.
Work that involves only means reads just the leading [o, 1].
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxfuse.arrays import Matrix, Vector, aligned_zeros, round_up
from voxfuse.errors import InputError
from voxfuse.jit.lanes import LANES

MAX_COMPONENTS = 16384
MIN_WEIGHT = 1e-10


@dataclass(frozen=True)
class DiagGmm:
    weights: Vector  # (components,)
    means: Matrix  # (components, dim)
    variances: Matrix  # (components, dim)

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def dim(self) -> int:
        return self.means.shape[1]

    @cached_property
    def natural(self) -> Matrix:
        """The natural parameters, shape (components, 2·dim + 1), in the order of an expanded frame."""
        linear = self.means / self.variances
        normaliser = (np.log(2 * np.pi * self.variances) + self.means * linear).sum(1)
        constant = np.log(np.maximum(self.weights, MIN_WEIGHT)) - normaliser / 2
        return np.column_stack([linear, constant, -0.5 / self.variances])

    @cached_property
    def means_and_precisions(self) -> tuple[Matrix, Matrix]:
        """In float32, for work that is repeated for every recording or model."""
        return self.means.astype(np.float32), (1 / self.variances).astype(np.float32)

    @cached_property
    def inverse_deviations(self) -> Matrix:
        return 1 / np.sqrt(self.variances)

    def check_dim(self, frames: Matrix) -> None:
        if len(frames) and frames.shape[1] != self.dim:
            raise InputError(f"the features have {frames.shape[1]} dimensions, but the GMM has {self.dim}")


def num_terms(dim: int, squares: bool) -> int:
    """Columns of [o, 1, o²], or of [o, 1]."""
    return 2 * dim + 1 if squares else dim + 1


def row_width(dim: int, squares: bool) -> int:
    """Columns of an expanded frame, padded to whole lanes."""
    return round_up(num_terms(dim, squares), LANES)


def expand(frames: Matrix, spare: int) -> Matrix:
    """Rows [o, 1, o²] in float32, zero-padded to `row_width`, and then `spare` rows of zeros."""
    count, dim = frames.shape
    rows = aligned_zeros(count + spare, row_width(dim, squares=True))
    rows[:count, :dim] = frames
    rows[:count, dim] = 1
    rows[:count, dim + 1 : 2 * dim + 1] = np.square(frames)
    return rows


def pack_model(gmm: DiagGmm, means_only: bool) -> Matrix:
    """An adapted model as one Kaldi matrix: its means, or [means, variances, weight] in each row."""
    columns = [gmm.means] if means_only else [gmm.means, gmm.variances, gmm.weights]
    return np.column_stack(columns).astype(np.float32)


def unpack_model(ubm: DiagGmm, packed: Matrix) -> DiagGmm:
    """The inverse of `pack_model`; what was not adapted comes from the UBM."""
    dim = ubm.dim
    if packed.shape == ubm.means.shape:
        return DiagGmm(ubm.weights, packed.astype(float), ubm.variances)
    if packed.shape != (ubm.size, 2 * dim + 1):
        raise InputError(f"expected {ubm.size} x {dim} or {ubm.size} x {2 * dim + 1} for this UBM, got {packed.shape}")
    means, variances, weights = np.split(packed.astype(float), [dim, 2 * dim], axis=1)
    if variances.min() <= 0 or weights.min() < 0:
        raise InputError("it has a variance that is not positive, or a negative weight")
    return DiagGmm(weights[:, 0], means, variances)
