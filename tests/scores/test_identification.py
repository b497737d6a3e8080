import numpy as np
import pytest

from voxfuse.scores.identification import best_of_each, of_any_voice, posteriors


def of(ratios, people=None, prior=0.5, face=None):
    people = np.arange(len(ratios)) if people is None else np.array(people)
    return of_any_voice(np.log([ratios]), np.log([face or ratios]), people, prior)


def test_it_is_bayes_rule_with_none_of_them():
    found = of([90, 9, 1], prior=0.3)
    np.testing.assert_allclose([*found.people, found.nobody], np.array([9, 0.9, 0.1, 0.7]) / 10.7)


def test_more_models_of_a_person_are_no_advantage():
    np.testing.assert_allclose(of([20, 20, 20, 3], [0, 0, 0, 1]).people, of([20, 3]).people)


def test_a_withheld_ratio_keeps_its_prior_unless_its_score_is_high():
    np.testing.assert_allclose(of([50, np.nan], face=[50, 0.01]).people, of([50, 1]).people)
    assert of([50, np.nan], face=[50, 500]) is None
    assert of([0.1, np.nan], face=[0.1, 30]) is None
    assert of([np.nan], face=[0.1]) is None


def test_two_voices_may_both_be_listed():
    ratios = np.log([[900, 0.01, 0.01], [0.01, 900, 0.01]])
    found = of_any_voice(ratios, ratios, np.arange(3), 0.5)
    assert found.people[0] == found.people[1] > 0.98
    assert max(found.people[2], found.nobody) < 0.001
    assert of_any_voice(0 * ratios, 0 * ratios, np.arange(3), 0.3).nobody == pytest.approx(0.7)
    second_withheld = ratios * [[1], [np.nan]]
    assert of_any_voice(second_withheld, ratios, np.arange(3), 0.5) is None
    assert of_any_voice(second_withheld, ratios - [[0], [10]], np.arange(3), 0.5).people[0] > 0.98


@pytest.mark.parametrize("second, mean", [(100, 100), (0.01, 50.005), (np.nan, 50.5)])
def test_one_person_in_two_voices_counts_once(second, mean):
    ratios = np.log([[100, 0.001], [second, 0.001]])
    found, expected = of_any_voice(ratios, np.nan_to_num(ratios), np.arange(2), 0.1), of([mean, 0.001], prior=0.1)
    np.testing.assert_allclose([*found.people, found.nobody], [*expected.people, expected.nobody])


def test_posteriors_come_true_as_often_as_they_say(rng):
    stated, came_true = [], []
    for _ in range(1500):
        speaker = rng.integers(20) if rng.random() < 0.3 else -1
        log_ratios = rng.normal(np.where(np.arange(20) == speaker, 4.5, -4.5), 3)
        found = posteriors(log_ratios[None], log_ratios[None], np.arange(20), 0.3)
        stated.append([found.people.max(), found.nobody])
        came_true.append([found.people.argmax() == speaker, speaker < 0])
    assert np.mean(stated, axis=0) == pytest.approx(np.mean(came_true, axis=0), abs=0.02)


def test_each_person_comes_once_by_their_best_model():
    assert best_of_each(np.array([1.0, 5, 3, 4]), np.array([0, 1, 0, 1])).tolist() == [1, 2]
