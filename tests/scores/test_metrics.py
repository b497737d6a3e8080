import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr

from support import real_data, run
from voxfuse.arrays import seeded_by
from voxfuse.scores.bootstrap import People, bootstrap, interval, p_value
from voxfuse.scores.metrics import Costs, evaluate

TIED_SCORES = st.lists(st.integers(-6, 6).map(lambda n: n / 2), min_size=1, max_size=30)


def measure(target_scores, nontarget_scores, costs=Costs()):  # noqa: B008
    targets = np.repeat([True, False], [len(target_scores), len(nontarget_scores)])
    return evaluate(np.array([*target_scores, *nontarget_scores], float), targets, costs)


def test_the_published_values():
    files = real_data("scores/ru2009.scores"), real_data("scores/ru2009.trials")
    found = json.loads(run("evaluate", "--json", *files).stdout)
    assert (found["num_target"], found["num_nontarget"]) == (15252, 9600)
    assert [found["min_dcf"], found["act_dcf"]] == pytest.approx([0.0345930624, 0.0358778718], abs=1e-10)
    assert [found["eer"], found["cllr"], found["min_cllr"]] == pytest.approx([0.0773851, 0.289853, 0.271323], abs=5e-7)
    even = json.loads(run("evaluate", "--json", "--p-target=0.5", *files).stdout)
    assert even["min_dcf"] == pytest.approx(0.2184302469, abs=1e-10)


@given(TIED_SCORES, TIED_SCORES)
def test_equal_to_llreval_and_to_trying_every_threshold(targets, nontargets):
    found, costs = measure(targets, nontargets), Costs()
    expected = tarnon_2_eer_cllr_mincllr(np.array(targets), np.array(nontargets))
    assert [found["eer"], found["cllr"], found["min_cllr"]] == pytest.approx(expected, abs=1e-4)
    rates = [
        (np.mean(np.less(targets, t)), np.mean(np.greater_equal(nontargets, t))) for t in [*targets, *nontargets, 9]
    ]
    assert found["min_dcf"] == pytest.approx(min(costs.dcf(*pair) for pair in rates))


def test_all_scores_equal_is_chance():
    assert measure([1] * 3, [1] * 50)["eer"] == pytest.approx(0.5)


def test_no_speech_is_a_rejection_and_a_ratio_of_one():
    found = measure([50, 50, 50, -np.inf], [-50, -np.inf], Costs(0.99, 1, 1))
    assert found["num_no_speech"] == 2
    assert found["eer"] == 0.25
    assert found["min_dcf"] == found["act_dcf"] == pytest.approx(0.99 * 0.25)  # Accepting everything would cost less.
    assert found["cllr"] == pytest.approx((0.25 + 0.5) / 2) == found["min_cllr"]


def test_the_bootstrap_resamples_people_and_pairs_systems(rng):
    models, tests = (grid.ravel() for grid in np.meshgrid(np.arange(20), np.arange(400) % 20))
    targets, noise = models == tests, rng.normal(size=8000)
    uniform, uneven = noise + 2 * targets, noise + targets * rng.normal(2, 2, 20)[models]
    found = bootstrap(
        [uniform, uneven, uniform + 0.2 * targets, uniform], targets, People(models, tests), Costs(), 300
    )[:, :, 0]
    widths = np.ptp(interval(found), axis=0)
    assert widths[1] > 2 * widths[0]  # People who differ make the figure less sure, at the same number of trials.
    assert interval(found[:, 2])[1] > interval(found[:, 0])[0]  # The intervals overlap, but the pairing sees the gain.
    assert p_value(found[:, 2] - found[:, 0]) < 0.01
    assert p_value(found[:, 3] - found[:, 0]) == 1


@pytest.mark.parametrize("seed", range(12))
def test_the_bootstrap_equals_repeating_the_trials_of_each_draw(seed):
    rng = np.random.default_rng(seed)
    size, count = rng.integers(2, 9), rng.integers(8, 300)
    models, tests = np.append(rng.integers(size, size=(2, count)), [[0, 0], [0, size - 1]], axis=1)
    targets = models == tests
    values = np.round(rng.normal(targets * [0, 2, 9][seed % 3]), seed % 2)
    values[rng.random(len(values)) < [0, 0.1, 0, 0.8][seed % 4]] = -np.inf
    draws, expected = seeded_by("bootstrap"), []
    for drawn in (draws.multinomial(size, np.full(size, 1 / size)) for _ in range(50)):
        weights = drawn[models] * np.where(targets, 1, drawn[tests])
        if 0 < weights @ targets < weights.sum():
            repeated = evaluate(np.repeat(values, weights), np.repeat(targets, weights), Costs())
            expected.append([repeated["eer"], repeated["min_dcf"]])
    found = bootstrap([values], targets, People(models, tests), Costs(), 50)[:, 0]
    np.testing.assert_allclose(found, expected, atol=1e-9)
