"""The cohort that `score` takes through the same pass as the claimed models."""

from dataclasses import dataclass
from typing import Annotated

from voxfuse.cli.scoring import ScoringOptions, Spk2Gender, cohort_key, genders_of
from voxfuse.cli.speakers import Model2Spk, speakers_of

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError
from voxfuse.io.tables import Lookup
from voxfuse.options import FRACTION
from voxfuse.scores.matching import Match
from voxfuse.scores.normalisation import composite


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


class Cohort:
    """Its models are numbered after the claimed ones."""

    def __init__(self, options: CohortOptions, scoring: ScoringOptions, claimed: list[str]) -> None:
        self.models: list[tuple[Lookup, str]] = []
        self._scale = options.composite_scale
        if not options.cohort:
            return
        if self._scale and scoring.method != "gmm":
            raise InputError("--composite-scale needs --method=gmm")
        table = Lookup(options.cohort, scoring.kind)
        members = table.heard()
        self.models = [(table, key) for key in members]
        self._genders = np.array(
            genders_of(options.spk2gender, claimed)
            + genders_of(options.cohort_spk2gender or options.spk2gender, members)
        )
        self._members = {}
        for gender in set(self._genders[: len(claimed)].tolist()):
            self._members[gender] = len(claimed) + np.flatnonzero(self._genders[len(claimed) :] == gender)
            if not len(self._members[gender]):
                raise InputError(f"the cohort {table.name} has no model" + f" of gender {gender}" * bool(gender))
        if self._scale:
            names = claimed + members
            people = speakers_of(options.model2spk, names)
            self._people = np.unique([people[name] for name in names], return_inverse=True)[1]

    def _claimed_genders(self, claims: Vector) -> list[str]:
        return sorted(set(self._genders[claims].tolist())) if self.models else []

    def added_to(self, claims: Vector) -> Vector:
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
            cohort_key(match.key, g): vector if match.frames else vector[:0] for g, vector in by_gender.items()
        }
