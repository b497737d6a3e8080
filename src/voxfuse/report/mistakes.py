"""Where one system goes wrong: on which people, and on which trials."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.scores.bootstrap import People
from voxfuse.scores.thresholds import equal_error_threshold


class Speaker(NamedTuple):
    speaker: str
    misses: int
    target_trials: int
    impostors_accepted: int  # Other people's tests, on this person's models.
    impostor_trials: int
    accepted_as_another: int  # This person's tests, on other people's models.
    trials_as_impostor: int


class Trial(NamedTuple):
    model: str
    test: str
    model_person: str
    test_person: str
    score: float


@dataclass
class Mistakes:
    scores: Vector
    targets: Vector
    people: People
    names: list[str]  # Of the people, by their numbers.
    ids: Callable[[int], tuple[str, str]]  # A trial's model and test.

    @cached_property
    def threshold(self) -> float:
        """Where both kinds of error are about as common, so that neither hides the other."""
        return equal_error_threshold(self.scores, self.targets)

    @cached_property
    def speakers(self) -> list[Speaker]:
        """Those with the largest part in the errors come first. Misses and false alarms weigh half each."""
        accepted, impostors = self.scores >= self.threshold, ~self.targets
        claimed, speaking = self.people

        def by(people: Vector, rows: Vector) -> Vector:
            return np.bincount(people[rows], minlength=len(self.names))

        misses = by(claimed, self.targets & ~accepted)
        let_in, let_through = by(claimed, impostors & accepted), by(speaking, impostors & accepted)
        counts = [
            misses,
            by(claimed, self.targets),
            let_in,
            by(claimed, impostors),
            let_through,
            by(speaking, impostors),
        ]
        part = misses / max(misses.sum(), 1) + (let_in + let_through) / max(2 * let_in.sum(), 1)
        rows = np.transpose(counts).tolist()
        return [Speaker(self.names[person], *rows[person]) for person in np.argsort(-part, kind="stable")]

    def worst(self, of_targets: bool, most: int) -> list[Trial]:
        """The lowest-scoring targets or the highest-scoring non-targets, among the trials with speech."""
        rows = np.flatnonzero((self.targets == of_targets) & np.isfinite(self.scores))
        merit = self.scores[rows] if of_targets else -self.scores[rows]
        return [self._trial(row) for row in rows[np.argsort(merit, kind="stable")[:most]]]

    def _trial(self, row: int) -> Trial:
        claimed, speaking = (self.names[side[row]] for side in self.people)
        return Trial(*self.ids(row), claimed, speaking, float(self.scores[row]))
