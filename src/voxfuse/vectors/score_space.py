"""The score space of an augmented GMM: a speaker's log-likelihood ratio, and its derivatives by the means."""

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.gmm.adapted import adapted_stats, differences
from voxfuse.gmm.model import DiagGmm
from voxfuse.gmm.posteriors import Selection
from voxfuse.jit import kernel


@kernel
def _derivatives(sums: Matrix, means: Matrix, precisions: Matrix, scale: float, output: Matrix) -> None:
    """Fill `output` with the derivatives of the log-likelihood by the means, times `scale`.

    sums: (components, dim + 1 or more), the first-order statistics and then the counts
    means, precisions, output: (components, dim)
    """
    dim, factor = means.shape[1], np.float32(scale)
    for j in range(len(means)):
        count = sums[j, dim]
        for d in range(dim):
            output[j, d] = (sums[j, d] - count * means[j, d]) * precisions[j, d] * factor


class ScoreSpace:
    """One speaker's own space, of components·dim + 1 dimensions."""

    def __init__(self, ubm: DiagGmm, means: Matrix) -> None:
        self._ubm, self._means = ubm, np.ascontiguousarray(means, np.float32)
        self._model = differences(ubm, self._means)
        self.size = means.size + 1

    def __call__(self, recording: Selection) -> Vector:
        """[log-likelihood ratio; Σ_t γ_j(t) Σ_j⁻¹ (o_t − μ_j) for every j], over the number of frames."""
        stats, scale = adapted_stats(recording, self._model, self._ubm.dim), 1 / len(recording.rows)
        vector = np.empty(self.size, np.float32)
        vector[0] = stats.log_likelihood * scale
        precisions = self._ubm.means_and_precisions[1]
        _derivatives(stats.sums, self._means, precisions, scale, vector[1:].reshape(self._means.shape))
        return vector


def pack_agmm(means: Matrix, linear: Vector) -> Matrix:
    """Row j is [μ_j, the weights of its derivatives]; a last row is [the ratio's weight, the bias, 0, …]."""
    last = np.zeros(2 * means.shape[1])
    last[:2] = linear[[0, -1]]
    return np.vstack([np.hstack([means, linear[1:-1].reshape(means.shape)]), last])


def unpack_agmm(ubm: DiagGmm, packed: Matrix) -> tuple[ScoreSpace, Vector]:
    """The speaker's space, and the linear model [w; b] in it."""
    if packed.shape != (ubm.size + 1, 2 * ubm.dim):
        raise InputError(f"expected an A-GMM of {ubm.size + 1} x {2 * ubm.dim} for this UBM, got {packed.shape}")
    means, weights = np.hsplit(packed[:-1], 2)
    return ScoreSpace(ubm, means), np.concatenate([packed[-1, :1], weights.ravel(), packed[-1, 1:2]])
