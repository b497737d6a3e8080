"""Scoring trials, with a cohort that goes through the same pass as the claimed models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError
from voxfuse.io.byte_rows import map_byte_rows
from voxfuse.io.mapped import map_vectors
from voxfuse.io.tables import Entries, Keyed, Lookup, Table, non_empty
from voxfuse.io.trials import Trials
from voxfuse.options import FRACTION
from voxfuse.scores.matching import Match
from voxfuse.scores.normalisation import composite
from voxfuse.stages.scoring import Scorer, ScoringOptions
from voxfuse.stages.speakers import Model2Spk, Spk2Gender, genders_of, speakers_of


@dataclass(frozen=True)
class CohortOptions:
    cohort: Annotated[str, "Rspecifier of cohort models"] = ""
    cohort_scores: Annotated[str, "Wspecifier for each test's cohort scores, for tnorm"] = ""
    spk2gender: Spk2Gender = ""
    cohort_spk2gender: Annotated[str, "File of the cohort's genders, if they are not in --spk2gender"] = ""
    composite_scale: Annotated[
        float, "If above 0, score against the cohort's composite at this acoustic scale, not against the UBM", FRACTION
    ] = 0
    model2spk: Model2Spk = ""

    def __post_init__(self) -> None:
        if bool(self.cohort) != bool(self.cohort_scores or self.composite_scale):
            raise InputError("--cohort goes with --cohort-scores or --composite-scale")
        if self.cohort_spk2gender and not self.spk2gender:
            raise InputError("--cohort-spk2gender needs --spk2gender for the claimed models")


def cohort_key(test: str, gender: str) -> str:
    """The key of a test's scores against the cohort of one gender."""
    return f"{test}/{gender}" if gender else test


class Cohort:
    """The cohort's models that have speech, in the order of their keys. Without --cohort there are none."""

    def __init__(self, options: CohortOptions, scoring: ScoringOptions) -> None:
        self.options = options
        self.models: list[tuple[Keyed, str]] = []
        self.genders: list[str] = []
        if options.composite_scale and scoring.method != "gmm":
            raise InputError("--composite-scale needs --method=gmm")
        if options.cohort:
            is_cosine = scoring.method == "cosine"
            table: Keyed | None = map_byte_rows(options.cohort) if is_cosine else None
            if table is not None:
                members = sorted(table)
            else:
                table = map_vectors(options.cohort) if is_cosine else Lookup(options.cohort, scoring.kind)
                members = non_empty(table)
            self.name = table.name
            self.models = [(table, key) for key in members]
            self.genders = genders_of(options.cohort_spk2gender or options.spk2gender, members)


class _Lineup:
    """The claimed models, numbered from 0, and the cohort's after them."""

    def __init__(self, claimed: list[str], genders: list[str], cohort: Cohort) -> None:
        self._scale = cohort.options.composite_scale
        self._genders = np.array(genders)
        self._members: dict[str, Vector] = {}
        for gender in set(genders) if cohort.options.cohort else ():
            self._members[gender] = len(claimed) + np.flatnonzero(np.array(cohort.genders) == gender)
            if not len(self._members[gender]):
                which = f" of gender {gender}" if gender else ""
                raise InputError(f"the cohort {cohort.name} has no model{which}")
        if self._scale:
            names = claimed + [key for _, key in cohort.models]
            people = speakers_of(cohort.options.model2spk, names)
            self._people = np.unique([people[name] for name in names], return_inverse=True)[1]

    def _claimed_genders(self, claims: Vector) -> list[str]:
        return sorted(set(self._genders[claims].tolist())) if self._members else []

    def with_cohort(self, claims: Vector) -> Vector:
        return np.concatenate([claims, *(self._members[gender] for gender in self._claimed_genders(claims))])

    def split(self, match: Match, claims: int) -> tuple[Vector, dict[str, Vector]]:
        """The scores of the claims, and the vectors of cohort scores by key."""
        models, scores, rest = match.models[:claims], match.scores[:claims].copy(), match.scores[claims:]
        by_gender = {}
        for gender in self._claimed_genders(models):
            by_gender[gender], rest = np.split(rest, [len(self._members[gender])])
        if self._scale and match.frames:
            for row, model in enumerate(models):
                gender = self._genders[model]
                # The composite is the claimed model and other people's, as in training.
                others = by_gender[gender][self._people[self._members[gender]] != self._people[model]]
                scores[row] -= composite(np.append(others, scores[row]), self._scale * match.frames)
        return scores, {
            cohort_key(match.key, gender): vector if match.frames else vector[:0]
            for gender, vector in by_gender.items()
        }


class TrialScorer:
    """Scores one list of trials. `genders` has one entry for each of its models."""

    def __init__(
        self, scorer: Scorer, cohort: Cohort, claimed: Keyed, tests: Table | Keyed, trials: Trials, genders: list[str]
    ) -> None:
        self._trials, self._source = trials, tests.name
        self._lineup = _Lineup(trials.models.names, genders, cohort)
        self._matcher = scorer.matcher([(claimed, name) for name in trials.models.names] + cohort.models, tests)

    def __call__(self, tests: Entries, keep_cohort_scores: Callable[[str, Vector], None] | None) -> Vector:
        """The trials' scores. Cohort scores are handed over as they come, because together they may be large."""
        trials, lineup = self._trials, self._lineup
        rows = trials.tests.rows_by_name()
        requests = (
            (key, test, lineup.with_cohort(trials.models.codes[rows[key]])) for key, test in tests if key in rows
        )
        scores, seen = np.empty(len(trials)), set()
        for match in self._matcher(requests):
            seen.add(match.key)
            scores[rows[match.key]], cohort_scores = lineup.split(match, claims=len(rows[match.key]))
            if keep_cohort_scores:
                for key, vector in cohort_scores.items():
                    keep_cohort_scores(key, vector)
        trials.require("test", seen, self._source)
        return scores
