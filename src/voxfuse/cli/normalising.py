"""Joining trials to their cohort and impostor scores, for `tnorm`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from voxfuse.cli.scoring import Spk2Gender, cohort_key, genders_of

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, located, require_keys
from voxfuse.io.tables import Lookup
from voxfuse.io.trials import Trials
from voxfuse.options import NON_NEGATIVE
from voxfuse.scores.normalisation import cohort_moments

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


def _open(rspecifier: str) -> Lookup:
    return Lookup(rspecifier, "vector", uniform=False, dtype=float)


def _moments(table: Lookup, keys: list[str], top: int, first: dict[str, Matrix] | None = None) -> Matrix:
    """The mean and deviation of each key's vector, after standardising it by `first[key]` if that is given."""
    require_keys("the key", keys, table, table.name)
    moments = np.empty((len(keys), 2))
    for row, key in zip(moments, keys, strict=True):
        scores = table[key]
        with located(f"{table.name}: {key}"):
            if first and len(first[key]) != len(scores):
                raise InputError(
                    f"it has {len(scores)} cohort scores, but {len(first[key])} cohort models have impostor scores"
                )
            row[:] = cohort_moments(_standardise(scores, first[key]) if first else scores, top)
    return moments


def _standardise(scores: Vector, moments: Matrix) -> Vector:
    return (scores - moments[:, 0]) / moments[:, 1]


def _by_model(trials: Trials, rspecifier: str, top: int) -> Matrix:
    return _moments(_open(rspecifier), trials.models.names, top)[trials.models.codes]


def _by_test(trials: Trials, rspecifier: str, options: NormOptions) -> Matrix:
    gender_codes = np.array([_GENDERS.index(gender) for gender in genders_of(options.spk2gender, trials.models.names)])
    pairs = trials.tests.codes * len(_GENDERS) + gender_codes[trials.models.codes]
    used = np.bincount(pairs) > 0
    tests, genders = np.divmod(np.flatnonzero(used), len(_GENDERS))
    keys = [cohort_key(trials.tests.names[test], _GENDERS[gender]) for test, gender in zip(tests, genders, strict=True)]
    table, first = _open(rspecifier), None
    if keys[0] not in table and any(cohort_key(trials.tests.names[tests[0]], gender) in table for gender in _GENDERS):
        raise InputError(f"the key {keys[0]} is not in {table.name}; give score and tnorm the same --spk2gender")
    if options.cohort_impostor_scores:
        cohort = _open(options.cohort_impostor_scores)
        members = cohort.heard()
        moments = _moments(cohort, members, options.top)
        own = np.array(genders_of(options.spk2gender and (options.cohort_spk2gender or options.spk2gender), members))
        by_gender = [moments[own == gender] for gender in _GENDERS]
        first = {key: by_gender[gender] for key, gender in zip(keys, genders, strict=True)}
    return _moments(table, keys, options.top, first)[(np.cumsum(used) - 1)[pairs]]


def normalise(trials: Trials, scores: Vector, cohort_scores: str, options: NormOptions) -> Vector:
    heard, result = np.isfinite(scores), scores.copy()
    if not heard.any():
        return result
    trials, scores = trials.where(heard), scores[heard]
    if options.method != "t":
        z_normed = _standardise(scores, _by_model(trials, options.impostor_scores or cohort_scores, options.top))
    if options.method == "z":
        result[heard] = z_normed
    else:
        t_normed = _standardise(
            z_normed if options.method == "zt" else scores, _by_test(trials, cohort_scores, options)
        )
        result[heard] = (t_normed + z_normed) / 2 if options.method == "s" else t_normed
    return result
