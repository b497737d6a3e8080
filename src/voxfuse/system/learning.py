"""Learning a system's grounds from its scored development set."""

from collections import Counter

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.scores.calibration import LEAST_SECONDS, train_calibration
from voxfuse.scores.familiarity import learn_familiar
from voxfuse.scores.populations import LEAST_REFERENCES, impostors, pooled_spread
from voxfuse.system.development import CUT, NO_TRIAL, Development, TooLittleDevelopment
from voxfuse.system.grounds import Grounds, Normalised
from voxfuse.system.references import model_name

_LEAST_TRIALS = 10  # Of each class.


def _against_references(dev: Development, rows: Vector, columns: Vector) -> dict[Normalised, Vector]:
    """These trials' scores, normalised as a reference population would. Each side's own person is left out of it."""
    reference_people = [dev.tests[key] for key in dev.references]
    if len(reference_people) - max(Counter(reference_people).values(), default=0) < LEAST_REFERENCES:
        return {}
    model_is_reference = np.array([each.person for each in dev.models.values()])[:, None] == reference_people
    test_is_reference = np.array(list(dev.tests.values()))[:, None] == reference_people
    as_tests = [list(dev.tests).index(key) for key in dev.references]
    of_models = np.where(model_is_reference, np.nan, dev.scores[:, as_tests])

    scores, genders = dev.scores[rows, columns], np.array([each.gender for each in dev.models.values()])[rows]
    by_model, by_test = np.empty(len(scores)), np.empty(len(scores))
    for gender in set(genders):
        as_models = [list(dev.models).index(model_name(key, gender)) for key in dev.references]
        of_tests = np.where(test_is_reference, np.nan, dev.scores[as_models].T)
        pooled, own = pooled_spread(of_tests[as_tests]), genders == gender
        by_model[own] = impostors(of_models[rows[own]], pooled).normalise(scores[own])
        by_test[own] = impostors(of_tests[columns[own]], pooled).normalise(scores[own])
    return {"model": by_model, "test": by_test, "both": (by_model + by_test) / 2}


def learn_grounds(dev: Development) -> Grounds:
    long_enough = np.outer(dev.model_seconds >= LEAST_SECONDS, dev.test_seconds >= LEAST_SECONDS)
    rows, columns = np.nonzero((dev.labels != NO_TRIAL) & long_enough & np.isfinite(dev.scores))
    scores, targets = dev.scores[rows, columns], dev.labels[rows, columns] == 1
    seconds = np.column_stack([dev.model_seconds[rows], dev.test_seconds[columns]])
    is_cut = np.char.endswith(list(dev.models), CUT)[rows] | np.char.endswith(list(dev.tests), CUT)[columns]
    if np.bincount(targets[~is_cut], minlength=2).min() < _LEAST_TRIALS:
        raise TooLittleDevelopment(
            f"it needs {_LEAST_TRIALS} trials of each class, with {LEAST_SECONDS:g} s of speech a side"
        )
    normalised: dict[Normalised, Vector] = {"none": scores, **_against_references(dev, rows, columns)}
    calibrations = {name: train_calibration(values, targets, seconds, ~is_cut) for name, values in normalised.items()}

    described = [(description, person) for description, person in dev.descriptions if description.size]
    people = np.unique([person for _, person in described], return_inverse=True)[1]
    familiar = learn_familiar(np.array([description for description, _ in described]), people)
    return Grounds(familiar, calibrations, float(np.quantile(scores[targets & ~is_cut], 0.99)))
