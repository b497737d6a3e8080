"""Scoring a stream of tests against any number of models, in memory that grows with neither.

Tests are prepared in batches. Models that much of a batch wants, such as a cohort, are scored together in the
back end's slots, where they stay for the next batch. The others are read and scored one at a time.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector
from voxfuse.errors import located
from voxfuse.scores.backends import Backend, BankedBackend, Cosine

_BATCH_BYTES = 40 << 20
_BATCH_TESTS = 2048
_MOST_BLOCK_ROWS = 256
_POPULAR_SHARE = 1 / 8


class Match(NamedTuple):
    key: str
    frames: int  # 0 for a test with no speech, whose scores are all -inf.
    models: Vector
    scores: Vector


class InBlocks(NamedTuple):
    """A run of models that can be read many at a time, which spares a long list or a cohort the work on each."""

    models: slice
    # From model numbers and a least number of rows, to matrices of those models, each with its rows' places.
    read: Callable[[Vector, int], Iterable[tuple[Vector, Matrix]]]


class Matcher:
    def __init__(
        self, backend: Backend, model: Callable[[int], tuple[str, Array]], in_blocks: Sequence[InBlocks] = ()
    ) -> None:
        """`model` gives the name and the value of a model from its number."""
        self._backend, self._model, self._in_blocks = backend, model, in_blocks
        self._resident: list[int] = []  # The model in each slot.

    def _load(self, backend: BankedBackend, models: list[int]) -> None:
        if set(models) != set(self._resident):
            for slot, number in enumerate(models):
                name, model = self._model(number)
                with located(f"model {name}"):
                    backend.load(slot, model)
            self._resident = models

    def _score_resident(self, backend: BankedBackend, batch: list[tuple[Match, Any]], count: int) -> None:
        slot_of = np.full(count, -1)
        slot_of[self._resident] = np.arange(len(self._resident))
        work = [(match, test, rows) for match, test in batch if len(rows := (slot_of[match.models] >= 0).nonzero()[0])]
        results = backend.score_slots([test for _, test, _ in work], [slot_of[m.models[rows]] for m, _, rows in work])
        for (match, _, rows), scores in zip(work, results, strict=True):
            match.scores[rows] = scores

    def _score_singly(self, chosen: Vector, batch: list[tuple[Match, Any]]) -> None:
        claims: dict[int, list[tuple[Match, Any, int]]] = {}
        for match, test in batch:
            for row in chosen[match.models].nonzero()[0].tolist():
                claims.setdefault(int(match.models[row]), []).append((match, test, row))
        for number, own in sorted(claims.items()):
            name, model = self._model(number)
            with located(f"model {name}"):
                scores = self._backend.score(model, [test for _, test, _ in own])
            for (match, _, row), score in zip(own, scores, strict=True):
                match.scores[row] = score

    def _score_blocks(
        self, backend: Cosine, run: InBlocks, numbers: Vector, batch: list[tuple[Match, Any]], count: int
    ) -> None:
        order: list[Vector] = []

        def blocks() -> Iterator[Matrix]:
            for places, block in run.read(numbers, min(len(batch), _MOST_BLOCK_ROWS)):
                order.append(numbers[places])
                yield block

        cosines = backend.cosines([test for _, test in batch], blocks())
        column_of = np.full(count, -1)
        column_of[np.concatenate(order)] = np.arange(len(numbers))
        for (match, _), own in zip(batch, cosines, strict=True):
            rows = np.flatnonzero(column_of[match.models] >= 0)
            match.scores[rows] = own[column_of[match.models[rows]]]

    def _score(self, batch: list[tuple[Match, Any]]) -> None:
        demand = np.bincount(np.concatenate([match.models for match, _ in batch]))
        backend = self._backend
        if isinstance(backend, Cosine):
            for run in self._in_blocks:
                numbers = run.models.start + np.flatnonzero(demand[run.models] > _POPULAR_SHARE * len(batch))
                if len(numbers):
                    self._score_blocks(backend, run, numbers, batch, len(demand))
                    demand[numbers] = 0
        if isinstance(backend, BankedBackend):
            # The most wanted first, which puts each gender's cohort in neighbouring slots.
            popular = np.argsort(-demand, kind="stable")[: np.count_nonzero(demand > _POPULAR_SHARE * len(batch))]
            for start in range(0, len(popular), backend.capacity):
                self._load(backend, popular[start : start + backend.capacity].tolist())
                self._score_resident(backend, batch, len(demand))
            demand[popular] = 0
        self._score_singly(demand > 0, batch)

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
