"""Linear SVMs of one speaker against a background. A model is [w; b], for vectors as they come."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.jit import kernel
from voxfuse.options import Range
from voxfuse.svm.solver import solve
from voxfuse.vectors.projection import Projection

MAX_BACKGROUND = 50_000  # The Gram matrix is then 10 GB.
_BATCH_VALUES = 5_000_000
_COLUMNS = 1024  # Of the support vectors, kept in cache while every model adds up its own.
_SPARE_ROWS = 16
Cost = Annotated[float, "Cost C of a margin violation", Range(1e-12, 1e12)]


@dataclass(frozen=True)
class SvmOptions:
    cost: Cost = 1
    balance: Annotated[bool, "Weight the speaker's examples to equal the background together"] = False

    def costs(self, labels: Vector, used: Vector) -> Vector:
        positives, negatives = np.count_nonzero(labels[used] > 0), np.count_nonzero(labels[used] < 0)
        return self.cost * used * np.where(labels > 0, negatives / positives if self.balance else 1, 1)


class Target(NamedTuple):
    name: str
    vectors: Matrix  # One row for each recording.
    left_out: Vector  # Rows of the background that this model must not be trained against.


@kernel
def _add_weighted_rows(vectors: Matrix, models: Vector, rows: Vector, weights: Vector, sums: Matrix) -> None:
    """A sparse matrix product: few of a background's vectors support any one model.

    vectors: (background, dim)
    models, rows, weights: (entries,); each adds a weighted row of `vectors` to a row of `sums`
    sums: (models, dim)
    """
    for start in range(0, vectors.shape[1], _COLUMNS):
        for n in range(len(rows)):
            source, target = vectors[rows[n], start : start + _COLUMNS], sums[models[n], start:]
            for column in range(len(source)):
                target[column] += weights[n] * source[column]


class BackgroundSvm:
    """The background's Gram matrix is computed once; leaving a speaker out is a mask on it."""

    def __init__(self, background: Matrix, scale: Vector | None, nuisance: Matrix | None, options: SvmOptions) -> None:
        """`background` is overwritten. Vectors are scaled first, then lose the nuisance directions."""
        if (count := len(background)) > MAX_BACKGROUND:
            raise InputError(f"the background has {count} vectors; the limit is {MAX_BACKGROUND}")
        self._options, self._projection = options, Projection(scale, nuisance)
        self._scale = np.float32(1) if scale is None else scale
        # The solution ignores a shift, and float32 is far more exact without the common mean.
        self._centre = np.full(count, 1 / count, np.float32) @ background
        self._background = self._to_kernel_space(background)
        self._gram = np.zeros((count + _SPARE_ROWS,) * 2, np.float32)
        np.matmul(self._background, self._background.T, out=self._gram[:count, :count])

    def _to_kernel_space(self, vectors: Matrix) -> Matrix:
        vectors -= self._centre
        return self._projection(vectors)

    def _solve(self, target: Target, own: Matrix, cross: Matrix) -> tuple[Vector, float]:
        count, size = len(self._background), len(self._background) + len(own)
        if size > len(self._gram):  # The speaker's examples take spare rows after the background's.
            self._gram = np.pad(self._gram, (0, size + _SPARE_ROWS - len(self._gram)))
        gram = self._gram
        gram[count:size, :count], gram[:count, count:size], gram[count:size, count:size] = (cross, cross.T, own @ own.T)
        rows = np.arange(len(gram))
        used, labels = rows < size, np.where(rows < count, -1.0, 1.0)
        used[target.left_out] = False
        if not used[:count].any():
            raise InputError(f"model {target.name}: no background is left without its own speaker")
        beta, bias = solve(gram, labels, self._options.costs(labels, used))
        return beta[:size].astype(np.float32), bias

    def _train_batch(self, batch: list[Target]) -> Iterator[tuple[str, Vector, int]]:
        count = len(self._background)
        examples = self._to_kernel_space(np.concatenate([target.vectors for target in batch]))
        bounds = np.cumsum([len(target.vectors) for target in batch])[:-1]
        owns, crosses = np.split(examples, bounds), np.split(examples @ self._background.T, bounds)
        solutions = [self._solve(*problem) for problem in zip(batch, owns, crosses, strict=True)]
        directions, betas = np.empty((len(batch), examples.shape[1]), np.float32), np.empty((len(batch), count), "f")
        for row, (own, (beta, _)) in enumerate(zip(owns, solutions, strict=True)):
            betas[row], directions[row] = beta[:count], np.dot(beta[count:], own)
        models, rows = np.divmod(np.flatnonzero(betas != 0), count)
        _add_weighted_rows(self._background, models, rows, betas[models, rows], directions)
        directions = self._projection._replace(scale=None)(directions)  # A soft NAP must shrink the tests too.
        for target, (beta, bias), direction in zip(batch, solutions, directions, strict=True):
            weights = direction * self._scale
            model = np.append(weights, bias - weights.astype(float) @ self._centre)
            yield target.name, model, int(np.count_nonzero(beta))

    def train(self, targets: Iterable[Target]) -> Iterator[tuple[str, Vector, int]]:
        """Each target's name, model and number of support vectors. Batches share their matrix products."""
        batch: list[Target] = []
        values, dim = 0, len(self._centre)
        for target in targets:
            if target.vectors.shape[1] != dim:
                raise InputError(
                    f"model {target.name}: expected the background's dimension {dim}, got {target.vectors.shape[1]}"
                )
            batch.append(target)
            if (values := values + len(target.vectors) * max(dim, len(self._gram))) > _BATCH_VALUES:
                yield from self._train_batch(batch)
                batch, values = [], 0
        if batch:
            yield from self._train_batch(batch)
