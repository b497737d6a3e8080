"""Scoring a stream of tests against any number of models, in memory that grows with neither.

Tests are prepared in batches. The models that a batch wants then pass through the back end's slots.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from voxfuse.arrays import Array, Vector
from voxfuse.errors import located
from voxfuse.scores.backends import Backend

_BATCH_BYTES = 40 << 20
_BATCH_TESTS = 1024


class Match(NamedTuple):
    key: str
    frames: int  # 0 for a test with no speech, whose scores are all -inf.
    models: Vector
    scores: Vector


class Matcher:
    def __init__(self, backend: Backend, model: Callable[[int], tuple[str, Array]], count: int) -> None:
        """`model` gives the name and the value of a model from its number, which is below `count`."""
        self._backend, self._model, self._count = backend, model, count
        self._resident: list[int] = []  # The model in each slot.

    def _load(self, models: list[int]) -> None:
        if models != self._resident:
            for slot, number in enumerate(models):
                name, model = self._model(number)
                with located(f"model {name}"):
                    self._backend.load(slot, model)
            self._resident = models

    def _score(self, batch: list[tuple[Match, Any]]) -> None:
        capacity, wanted = self._backend.capacity, np.arange(self._count)
        if self._count > capacity:
            # The most wanted first, which puts a cohort in neighbouring slots.
            demand = np.bincount(np.concatenate([match.models for match, _ in batch]))
            wanted = np.argsort(-demand, kind="stable")[: np.count_nonzero(demand)]
        for start in range(0, len(wanted), capacity):
            self._load(wanted[start : start + capacity].tolist())
            slot_of = np.full(self._count, -1)
            slot_of[self._resident] = np.arange(len(self._resident))
            work = [
                (match, test, rows) for match, test in batch if len(rows := np.flatnonzero(slot_of[match.models] >= 0))
            ]
            results = self._backend.score(
                [test for _, test, _ in work], [slot_of[m.models[rows]] for m, _, rows in work]
            )
            for (match, _, rows), scores in zip(work, results, strict=True):
                match.scores[rows] = scores

    def __call__(self, requests: Iterable[tuple[str, Array, Vector]]) -> Iterator[Match]:
        """Each request is a key, its test, and the numbers of the models to score it against."""
        batch: list[tuple[Match, Any]] = []
        held = 0
        for key, test, models in requests:
            match = Match(key, len(test), models, np.full(len(models), -np.inf))
            if not len(test) or not len(models):
                yield match
                continue
            with located(f"test {key}"):
                prepared, size = self._backend.prepare(test)
            batch.append((match, prepared))
            if (held := held + size) > _BATCH_BYTES or len(batch) == _BATCH_TESTS:
                self._score(batch)
                yield from (match for match, _ in batch)
                batch, held = [], 0
        if batch:
            self._score(batch)
            yield from (match for match, _ in batch)
