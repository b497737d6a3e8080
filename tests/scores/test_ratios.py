import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxfuse.scores.bounds import elub
from voxfuse.scores.calibration import train_calibration
from voxfuse.scores.familiarity import Group, for_length, learn_familiar
from voxfuse.scores.populations import distinct_people, impostors, nearness, upper_quartiles


def gaussian_trials(rng, separation, targets, others):
    """With their true log likelihood ratios."""
    labels = np.arange(targets + others) < targets
    return separation * (rng.normal(size=len(labels)) + separation * (labels - 0.5)), labels


@pytest.mark.slow
@pytest.mark.parametrize(
    ("separation", "targets", "others", "overconfidence"),
    [(4, 300, 5000, 1), (2, 40, 200, 1), (3, 500, 900, 3), (9, 14, 182, 1)],
)
def test_the_bounds_are_lirs(rng, separation, targets, others, overconfidence):
    from lir.algorithms.bayeserror import elub as lirs

    ratios, labels = gaussian_trials(rng, separation, targets, others)
    expected = lirs(overconfidence * ratios / math.log(10), labels.astype(int))
    np.testing.assert_allclose(np.array(elub(overconfidence * ratios, labels)) / math.log(10), expected, atol=0.011)


@given(st.integers(0, 99), st.floats(0, 30), st.integers(1, 60), st.integers(1, 400))
def test_no_ratio_claims_more_than_there_were_trials(seed, separation, targets, others):
    lowest, highest = elub(*gaussian_trials(np.random.default_rng(seed), separation, targets, others))
    assert -math.log(targets + 1) <= lowest <= 0 <= highest <= math.log(others + 1)


def test_calibration_follows_the_length_of_speech_and_never_extrapolates(rng):
    seconds = np.exp(rng.uniform(np.log(2), np.log(40), (40000, 2)))
    labels = rng.random(len(seconds)) < 0.3
    separation = 3.5 - 2 * np.sqrt(2 / seconds[:, 1])
    scores = rng.normal(size=len(labels)) + separation * labels
    calibration = train_calibration(scores, labels, seconds, np.ones(len(labels), bool))
    truth = np.clip(separation * (scores - separation / 2), *calibration.bounds)
    assert np.abs(calibration(scores, seconds) - truth).mean() < 0.15
    at_longest, beyond = calibration(np.full(2, 3.0), np.array([calibration.longest, [3000, 3000]]))
    assert beyond == at_longest
    assert calibration(np.array([1e9]), seconds[:1]) == calibration.bounds[1]


def test_impostors_are_the_top_quarter_less_the_person_themselves(rng):
    scores = rng.normal(size=(3, 24))
    found = impostors(scores, 1.2)
    np.testing.assert_allclose(found.level, np.sort(scores)[:, -6:].mean(axis=1))
    np.testing.assert_allclose(found.spread, (scores.std(axis=1) + 1.2) / 2)
    np.testing.assert_allclose(impostors(np.column_stack([scores, [9] * 3, [8] * 3, [np.nan] * 3]), 1.2), found)


@pytest.mark.parametrize(("repeats", "people"), [(1, 24), (6, 19), (12, 13), (24, 1)])
def test_a_person_who_is_in_a_reference_many_times_counts_once(rng, repeats, people):
    among = rng.normal(size=(24, 24)) + np.diag([np.nan] * 24)
    among[:repeats, :repeats] += 8
    assert len(distinct_people(among, surely_same=7)) == people


def test_nearness_compares_a_sides_impostors_with_the_references_own(rng):
    among = rng.normal(5, 1, (20, 20)) + np.diag([np.nan] * 20)
    np.testing.assert_allclose(nearness(rng.normal([[5], [7], [2.5]], 1, (3, 20)), among), [0, 2, -2.5], atol=0.7)


def descriptions(rng, count, seconds, shift=0):
    """Short speech gives rough values."""
    return np.column_stack([np.full(count, seconds), shift + rng.normal(0, 1 + 6 / seconds, (count, 54))])


def test_few_familiar_recordings_of_any_length_are_strange_and_shifted_ones_all_are(rng):
    known = np.vstack([descriptions(rng, 150, seconds) for seconds in (3, 30)])
    familiar = learn_familiar(known, np.arange(300) % 15)

    def share_strange(new):
        return np.mean([for_length(familiar, each).strangeness(each).max() > 1 for each in new])

    assert share_strange(descriptions(rng, 300, 3)) < 0.03
    assert share_strange(descriptions(rng, 300, 300)) < 0.03
    assert share_strange(descriptions(rng, 100, 30, shift=2)) == 1


def test_conditions_that_lie_near_each_other_part_by_their_directions(rng):
    [familiar] = learn_familiar(descriptions(rng, 200, 30), np.arange(200) % 20)
    first, second = (descriptions(rng, 12, 30, shift=1.6 * (np.arange(54) % 3 == third)) for third in (0, 1))
    groups = familiar.conditions(np.vstack([first, second]))
    assert sorted(map(list, groups)) == [[*range(12)], [*range(12, 24)]]


def test_a_reference_falls_into_its_conditions(rng):
    [familiar] = learn_familiar(descriptions(rng, 100, 30), np.arange(100) % 20)
    first, second = descriptions(rng, 12, 30, shift=3), descriptions(rng, 13, 30, shift=-3)
    assert [list(rows) for rows in familiar.conditions(np.vstack([first, second]))] == [[*range(12)], [*range(12, 25)]]
    assert len(familiar.conditions(first)) == 1
    group = Group(first, familiar)
    assert all(group.remoteness(each) < 0.45 for each in descriptions(rng, 20, 30, shift=3))
    assert all(group.remoteness(each) > 1 for each in second)


@pytest.mark.parametrize("references", [1, 2, 5, 25])
def test_upper_quartiles_are_numpys(rng, references):
    scores = rng.normal(size=(50, references))
    scores[:, 1:][rng.random((50, references - 1)) < 0.3] = np.nan
    np.testing.assert_allclose(upper_quartiles(scores), np.nanquantile(scores, 0.75, axis=1, keepdims=True))
