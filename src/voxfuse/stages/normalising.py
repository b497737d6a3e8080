"""Joining trials to their cohort and impostor scores, for T-norm and its relatives."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, located, require_keys
from voxfuse.io.shelves import ShelvedTable
from voxfuse.io.tables import Keyed, Lookup, non_empty
from voxfuse.io.trials import Trials
from voxfuse.options import NON_NEGATIVE
from voxfuse.scores.normalisation import cohort_moments
from voxfuse.stages.cohort import cohort_key
from voxfuse.stages.speakers import Spk2Gender, genders_of

_GENDERS = ("", "f", "m")


@dataclass(frozen=True)
class NormOptions:
    method: Annotated[Literal["t", "z", "s", "zt"], "Which normalisation"] = "t"
    top: Annotated[int, "Use only this many of the highest cohort scores; 0 for all", NON_NEGATIVE] = 0
    spk2gender: Spk2Gender = ""
    impostor_scores: Annotated[str, "For s and zt: rspecifier from score-impostors on the models"] = ""
    cohort_impostor_scores: Annotated[str, "For zt: rspecifier from score-impostors on the cohort"] = ""
    cohort_spk2gender: Annotated[str, "For zt: the cohort's genders, if they are not in --spk2gender"] = ""

    def __post_init__(self) -> None:
        for name, methods in ("impostor_scores", ("s", "zt")), ("cohort_impostor_scores", ("zt",)):
            if (needed := self.method in methods) != bool(getattr(self, name)):
                raise InputError(
                    f"--method={self.method} {'needs' if needed else 'does not use'} --{name.replace('_', '-')}"
                )


def open_score_vectors(rspecifier: str) -> Lookup:
    return Lookup(rspecifier, "vector", uniform=False, dtype=float)


def _moments(table: Keyed, keys: list[str], top: int, first: dict[str, Matrix] | None = None) -> Matrix:
    """The mean and deviation of each key's vector, after standardising it by `first[key]` if that is given."""
    require_keys("the key", keys, table, table.name)
    moments = np.empty((len(keys), 2))
    if isinstance(table, ShelvedTable) and not first:
        for places, block in table.blocks(keys):
            with located(table.name):
                moments[places] = cohort_moments(block, top)
        return moments
    for row, key in zip(moments, keys, strict=True):
        scores = table[key].astype(float)
        with located(f"{table.name}: {key}"):
            if first and len(first[key]) != len(scores):
                raise InputError(
                    f"it has {len(scores)} cohort scores, but {len(first[key])} cohort models have impostor scores"
                )
            row[:] = cohort_moments(_standardise(scores, first[key]) if first else scores, top)
    return moments


def _standardise(scores: Vector, moments: Matrix) -> Vector:
    return (scores - moments[:, 0]) / moments[:, 1]


def _by_model(trials: Trials, table: Keyed, top: int) -> Matrix:
    return _moments(table, trials.models.names, top)[trials.models.codes]


def _cohort_moments_by_gender(options: NormOptions) -> dict[str, Matrix]:
    """What ZT-norm first standardises each cohort score by."""
    cohort = open_score_vectors(options.cohort_impostor_scores)
    members = non_empty(cohort)
    moments = _moments(cohort, members, options.top)
    gender_file = (options.cohort_spk2gender or options.spk2gender) if options.spk2gender else ""
    genders = np.array(genders_of(gender_file, members))
    return {gender: moments[genders == gender] for gender in _GENDERS}


def _by_test(trials: Trials, table: Keyed, gender_of: dict[str, str], options: NormOptions) -> Matrix:
    # A test has one vector of cohort scores for each gender that it is claimed to be.
    pairs = trials.tests.codes * len(_GENDERS) + trials.models.map(lambda model: _GENDERS.index(gender_of[model]))
    used = np.bincount(pairs) > 0
    claims = [
        (trials.tests.names[pair // len(_GENDERS)], _GENDERS[pair % len(_GENDERS)]) for pair in np.flatnonzero(used)
    ]
    keys = [cohort_key(test, gender) for test, gender in claims]
    if keys[0] not in table and any(cohort_key(claims[0][0], gender) in table for gender in _GENDERS):
        raise InputError(f"the key {keys[0]} is not in {table.name}; give score and tnorm the same --spk2gender")
    first = None
    if options.cohort_impostor_scores:
        by_gender = _cohort_moments_by_gender(options)
        first = {cohort_key(test, gender): by_gender[gender] for test, gender in claims}
    return _moments(table, keys, options.top, first)[(np.cumsum(used) - 1)[pairs]]


def normalise(
    trials: Trials, scores: Vector, of_tests: Keyed, of_models: Keyed, genders: list[str], options: NormOptions
) -> Vector:
    """`of_tests` has each test's cohort scores, and `of_models` each model's impostor scores; a method may use one.

    `genders` has one entry for each of the trials' models.
    """
    gender_of = dict(zip(trials.models.names, genders, strict=True))
    has_speech, result = np.isfinite(scores), scores.copy()
    if not has_speech.any():
        return result
    trials, scores = trials.where(has_speech), scores[has_speech]

    def z_norm() -> Vector:
        return _standardise(scores, _by_model(trials, of_models, options.top))

    def t_norm(values: Vector) -> Vector:
        return _standardise(values, _by_test(trials, of_tests, gender_of, options))

    match options.method:
        case "t":
            result[has_speech] = t_norm(scores)
        case "z":
            result[has_speech] = z_norm()
        case "s":
            result[has_speech] = (z_norm() + t_norm(scores)) / 2
        case "zt":
            result[has_speech] = t_norm(z_norm())
    return result
