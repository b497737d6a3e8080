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
    def __init__(self, backend: Backend, model: Callable[[int], tuple[str, Array]]) -> None:
        """`model` gives the name and the value of a model from its number."""
        self._backend, self._model = backend, model
        self._resident = np.full(backend.capacity, -1)  # The model in each slot.

    def _load(self, models: Vector) -> None:
        free = np.flatnonzero(~np.isin(self._resident, models))
        for slot, number in zip(free.tolist(), models[~np.isin(models, self._resident)].tolist(), strict=False):
            name, model = self._model(number)
            with located(f"model {name}"):
                self._backend.load(slot, model)
            self._resident[slot] = number

    def _score(self, batch: list[tuple[Match, Any]]) -> None:
        wanted = np.flatnonzero(np.bincount(np.concatenate([match.models for match, _ in batch])))
        wanted = wanted[np.argsort(~np.isin(wanted, self._resident), kind="stable")]
        for start in range(0, len(wanted), len(self._resident)):
            models = wanted[start : start + len(self._resident)]
            self._load(models)
            slot_of = np.full(wanted.max() + 1, -1)
            slots = np.flatnonzero(np.isin(self._resident, models))
            slot_of[self._resident[slots]] = slots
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
