"""The ways to score tests against models."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, aligned_blocks, all_finite, unit_length
from voxfuse.errors import InputError
from voxfuse.gmm.adapted import differences, log_likelihood_ratio
from voxfuse.gmm.bank import ModelBank
from voxfuse.gmm.model import DiagGmm, num_terms, unpack_model
from voxfuse.gmm.posteriors import Aligner, Selection
from voxfuse.vectors.score_space import unpack_agmm

_MODEL_BYTES = 72 << 20
_MAX_SLOTS = 1024


class Backend(ABC):
    @abstractmethod
    def prepare(self, test: Array) -> tuple[Any, int]:
        """The work on a test that all its models share, and the bytes that the result takes."""

    @abstractmethod
    def score(self, model: Array, tests: list[Any]) -> list[float]: ...


class BankedBackend(Backend):
    """One that is quicker still on many models together, which it keeps ready in slots."""

    def __init__(self, bytes_each: int, models: int) -> None:
        self.capacity = max(min(_MODEL_BYTES // bytes_each, _MAX_SLOTS, models), 1)

    @abstractmethod
    def load(self, slot: int, model: Array) -> None:
        """Slots are filled in order, starting again from 0."""

    @abstractmethod
    def score_slots(self, tests: list[Any], slots: list[Vector]) -> list[Vector]: ...


def _sized(selection: Selection) -> tuple[Selection, int]:
    return selection, sum(array.nbytes for array in selection)


class TopGmm(BankedBackend):
    """The mean log-likelihood ratio to the UBM, on the UBM's top components."""

    def __init__(self, ubm: DiagGmm, top: int, squares: bool, models: int) -> None:
        super().__init__(4 * ubm.size * num_terms(ubm.dim, squares), models)
        self._aligner, self._top, self._squares = Aligner(ubm), top, squares
        self._bank = ModelBank(ubm, self.capacity, squares)

    def prepare(self, test: Matrix) -> tuple[Selection, int]:
        return _sized(self._aligner.select(test, self._top, self._squares))

    def score(self, model: Matrix, tests: list[Selection]) -> list[float]:
        rows = differences(self._aligner.gmm, model, self._squares)
        return [log_likelihood_ratio(test, rows) / len(test.rows) for test in tests]

    def load(self, slot: int, model: Matrix) -> None:
        self._bank[slot] = model

    def score_slots(self, tests: list[Selection], slots: list[Vector]) -> list[Vector]:
        ratios = self._bank.log_likelihood_ratios(tests, slots)
        return [own / len(test.rows) for own, test in zip(ratios, tests, strict=True)]


class ExactGmm(Backend):
    """The mean log-likelihood ratio to the UBM, on every component."""

    def __init__(self, ubm: DiagGmm) -> None:
        self._ubm = Aligner(ubm)

    def prepare(self, test: Matrix) -> tuple[tuple[Matrix, float], int]:
        return (test, self._ubm.log_likelihood(test)), test.nbytes

    def score(self, model: Matrix, tests: list[tuple[Matrix, float]]) -> list[float]:
        aligner = Aligner(unpack_model(self._ubm.gmm, model))
        return [(aligner.log_likelihood(frames) - baseline) / len(frames) for frames, baseline in tests]


class AugmentedGmm(Backend):
    """The margin of each speaker's SVM, in that speaker's score space."""

    def __init__(self, ubm: DiagGmm, top: int) -> None:
        self._aligner, self._top = Aligner(ubm), top

    def prepare(self, test: Matrix) -> tuple[Selection, int]:
        return _sized(self._aligner.select(test, self._top))

    def score(self, model: Matrix, tests: list[Selection]) -> list[float]:
        space, linear = unpack_agmm(self._aligner.gmm, model)
        return [space(test) @ linear[:-1] + linear[-1] for test in tests]


class InnerProduct(BankedBackend):
    """Any score that is the inner product of a map of the model with a map of the test."""

    def __init__(
        self, of_model: Callable[[Array], Vector], of_test: Callable[[Array], Vector], example: Array, models: int
    ) -> None:
        super().__init__(8 * (size := len(of_model(example))), models)
        self._of_model, self._of_test, self._model_size = of_model, of_test, len(example)
        self._models = np.zeros((self.capacity, size))

    def _mapped(self, function: Callable[[Array], Vector], array: Array) -> Vector:
        if len(vector := function(array)) != self._models.shape[1]:
            raise InputError(f"its dimension {len(array)} does not fit models of dimension {self._model_size}")
        return vector.astype(float)

    def prepare(self, test: Array) -> tuple[Vector, int]:
        vector = self._mapped(self._of_test, test)
        return vector, 2 * vector.nbytes

    def score(self, model: Array, tests: list[Vector]) -> list[float]:
        return list(map(self._mapped(self._of_model, model).dot, tests))

    def load(self, slot: int, model: Array) -> None:
        self._models[slot] = self._mapped(self._of_model, model)

    def score_slots(self, tests: list[Vector], slots: list[Vector]) -> list[Vector]:
        products = np.array(tests) @ self._models[: np.concatenate(slots).max() + 1].T
        return [row[wanted] for row, wanted in zip(products, slots, strict=True)]


class Cosine(BankedBackend):
    """Its slots only refer to the models, so a cohort that is mapped from its file is never copied whole."""

    def __init__(self, example: Vector, models: int) -> None:
        super().__init__(example.nbytes, models)
        self._dim = len(example)
        self._models: list[Vector] = []

    def _checked(self, vector: Vector) -> Vector:
        if len(vector) != self._dim:
            raise InputError(f"its dimension {len(vector)} does not fit models of dimension {self._dim}")
        return vector

    def cosines(self, tests: list[Vector], blocks: Iterable[Matrix]) -> Matrix:
        """Shape (tests, models), for models that come as the rows of blocks."""
        unit_tests, products, squares = np.array(tests), [], []
        with np.errstate(over="ignore", invalid="ignore"):
            for block in blocks:
                self._checked(block[0])
                products.append(unit_tests @ block.T)
                squares.append(np.vecdot(block, block))
        lengths = np.sqrt(np.concatenate(squares), dtype=float)
        if not all_finite(lengths):
            raise InputError("a model holds NaN, infinity or values that are too large")
        return np.hstack(products) / np.maximum(lengths, 1e-20)

    def prepare(self, test: Vector) -> tuple[Vector, int]:
        return unit_length(self._checked(test)), 2 * test.nbytes

    def score(self, model: Vector, tests: list[Vector]) -> list[float]:
        if not all_finite(model):
            raise InputError("it holds NaN or infinity")
        return list(map(unit_length(self._checked(model)).dot, tests))

    def load(self, slot: int, model: Vector) -> None:
        self._models[slot:] = [self._checked(model)]

    def score_slots(self, tests: list[Vector], slots: list[Vector]) -> list[Vector]:
        cosines = self.cosines(tests, aligned_blocks(self._models, at_least=len(tests)))
        return [row[wanted] for row, wanted in zip(cosines, slots, strict=True)]
