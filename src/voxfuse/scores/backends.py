"""The ways to score a test against many models. Each keeps a limited number of models ready, in slots."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.gmm.adapted import ModelBank
from voxfuse.gmm.model import DiagGmm, row_width, unpack_model
from voxfuse.gmm.posteriors import Aligner, Selection
from voxfuse.vectors.score_space import ScoreSpace, unpack_agmm

_MODEL_BYTES = 72 << 20
_MAX_SLOTS = 1024
_POPULAR_SHARE = 1 / 16  # A model wanted by more of a batch than this goes through a matrix product.


class Backend(Protocol):
    capacity: int

    def load(self, slot: int, model: Array) -> None:
        """Slots are filled in order, starting again from 0."""

    def prepare(self, test: Array) -> tuple[Any, int]:
        """The work on a test that all its models share, and the bytes that the result takes."""

    def score(self, tests: list[Any], slots: list[Vector]) -> list[Vector]: ...


def _capacity(bytes_each: int, models: int) -> int:
    return max(min(_MODEL_BYTES // bytes_each, _MAX_SLOTS, models), 1)


class _Selecting:
    def __init__(self, ubm: DiagGmm, top: int, squares: bool) -> None:
        self._ubm, self._aligner, self._top, self._squares = ubm, Aligner(ubm), top, squares

    def prepare(self, test: Matrix) -> tuple[Selection, int]:
        selection = self._aligner.select(test, self._top, self._squares)
        return selection, sum(array.nbytes for array in selection)


class TopGmm(_Selecting):
    """The mean log-likelihood ratio to the UBM, on the UBM's top components."""

    def __init__(self, ubm: DiagGmm, top: int, squares: bool, models: int) -> None:
        super().__init__(ubm, top, squares)
        self.capacity = _capacity(4 * ubm.size * row_width(ubm.dim, squares), models)
        self._bank = ModelBank(ubm, self.capacity, squares)

    def load(self, slot: int, model: Matrix) -> None:
        self._bank[slot] = model

    def score(self, tests: list[Selection], slots: list[Vector]) -> list[Vector]:
        return [self._bank.log_likelihood_ratios(t, s) / len(t.rows) for t, s in zip(tests, slots, strict=True)]


class ExactGmm:
    """The mean log-likelihood ratio to the UBM, on every component."""

    capacity = 8

    def __init__(self, ubm: DiagGmm) -> None:
        self._ubm = Aligner(ubm)
        self._models: dict[int, Aligner] = {}

    def load(self, slot: int, model: Matrix) -> None:
        self._models[slot] = Aligner(unpack_model(self._ubm.gmm, model))

    def prepare(self, test: Matrix) -> tuple[tuple[Matrix, float], int]:
        return (test, self._ubm.stats(test).log_likelihood), test.nbytes

    def score(self, tests: list[tuple[Matrix, float]], slots: list[Vector]) -> list[Vector]:
        return [
            (np.array([self._models[slot].stats(frames).log_likelihood for slot in wanted]) - baseline) / len(frames)
            for (frames, baseline), wanted in zip(tests, slots, strict=True)
        ]


class AugmentedGmm(_Selecting):
    """The margin of each speaker's SVM, in that speaker's score space."""

    def __init__(self, ubm: DiagGmm, top: int, models: int) -> None:
        super().__init__(ubm, top, squares=False)
        self.capacity = _capacity(12 * ubm.size * row_width(ubm.dim, squares=False), models)
        self._models: dict[int, tuple[ScoreSpace, Vector]] = {}

    def load(self, slot: int, model: Matrix) -> None:
        self._models[slot] = unpack_agmm(self._ubm, model)

    def _margin(self, test: Selection, slot: int) -> float:
        space, linear = self._models[slot]
        return space(test) @ linear[:-1] + linear[-1]

    def score(self, tests: list[Selection], slots: list[Vector]) -> list[Vector]:
        return [
            np.array([self._margin(test, slot) for slot in wanted]) for test, wanted in zip(tests, slots, strict=True)
        ]


class InnerProduct:
    """Any score that is the inner product of a map of the model with a map of the test."""

    def __init__(
        self, of_model: Callable[[Array], Vector], of_test: Callable[[Array], Vector], example: Array, models: int
    ) -> None:
        self._of_model, self._of_test, self._model_size = of_model, of_test, len(example)
        size = len(of_model(example))
        self.capacity = _capacity(8 * size, models)
        self._models = np.zeros((self.capacity, size))

    def _fitted(self, vector: Vector, size: int) -> Vector:
        if len(vector) != self._models.shape[1]:
            raise InputError(f"its dimension {size} does not fit models of dimension {self._model_size}")
        return vector

    def load(self, slot: int, model: Array) -> None:
        self._models[slot] = self._fitted(self._of_model(model), len(model))

    def prepare(self, test: Array) -> tuple[Vector, int]:
        vector = self._fitted(self._of_test(test), len(test)).astype(float)
        return vector, 2 * vector.nbytes

    def score(self, tests: list[Vector], slots: list[Vector]) -> list[Vector]:
        popular = np.bincount(np.concatenate(slots), minlength=self.capacity) > _POPULAR_SHARE * len(tests)
        products = np.empty((len(tests), self.capacity))
        products[:, popular] = np.array(tests) @ (self._models if popular.all() else self._models[popular]).T
        for row, test, wanted in zip(products, tests, slots, strict=True):
            for slot in wanted[~popular[wanted]]:
                row[slot] = self._models[slot] @ test
        return [row[wanted] for row, wanted in zip(products, slots, strict=True)]
