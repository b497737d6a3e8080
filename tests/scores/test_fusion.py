import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

from voxfuse.scores.bootstrap import People
from voxfuse.scores.fusion import FusionOptions, cross_validate, train_fusion
from voxfuse.scores.metrics import cllr


@pytest.fixture
def trials(rng):
    targets = np.arange(6000) < 1000
    return rng.normal(targets[:, None] * [2, 10], [1, 10]) + [5, -30], targets


@pytest.mark.parametrize("prior", [0.5, 0.05])
def test_logistic_regression_is_scikit_learns_and_gives_the_true_ratio(trials, prior):
    systems, targets = trials
    found = train_fusion(systems, targets, None, FusionOptions("logistic", prior, 1e-9)).weights
    weights = np.where(targets, prior / 1000, (1 - prior) / 5000)
    reference = LogisticRegression(C=1e12, solver="newton-cg", tol=1e-12).fit(systems, targets, weights)
    np.testing.assert_allclose(
        found, np.append(reference.coef_, reference.intercept_ - special.logit(prior)), rtol=1e-4
    )
    np.testing.assert_allclose(found[:2], [2, 0.1], rtol=0.15)


def test_the_perceptron_minimises_the_squared_error_of_two_sigmoid_outputs(trials):
    systems, targets = trials
    inputs = np.column_stack([systems - systems.mean(0), np.ones(6000)])
    shares = np.where(targets, 0.2 / 1000, 0.8 / 5000)

    def errors(weights):
        return (
            np.sqrt(shares)[:, None]
            * (special.expit(inputs @ weights.reshape(3, 2)) - np.column_stack([targets, ~targets]))
        ).ravel()

    nodes = optimize.least_squares(errors, np.zeros(6), xtol=1e-12, ftol=1e-12).x.reshape(3, 2)
    found = train_fusion(systems, targets, None, FusionOptions("perceptron", 0.2, 1e-9))(systems)
    np.testing.assert_allclose(found + special.logit(0.2), inputs @ (nodes[:, 0] - nodes[:, 1]) / 2, atol=1e-3)


@pytest.mark.parametrize("method", ["logistic", "perceptron"])
def test_separable_constant_and_silent_inputs_stay_sane(method):
    systems = np.array([[1, 7, 1], [2, 7, 2], [-1, 7, -1], [-2, 7, -2], [-np.inf, 7, 0]])
    fused = train_fusion(systems, np.array([True, True, False, False, True]), None, FusionOptions(method))(systems)
    assert 20 > fused[1] > fused[0] > 0 > fused[2] > fused[3] > fused[4] == -np.inf


def test_duration_terms_calibrate_short_and_long_tests(rng):
    targets, seconds = np.arange(20000) < 5000, np.column_stack([np.full(20000, 60), rng.choice([3, 30], 20000)])
    values = rng.normal(targets * np.where(seconds[:, 1] > 10, 4, 1))[:, None]
    plain, timed = (train_fusion(values, targets, given, FusionOptions()) for given in (None, seconds))
    assert cllr(timed(values, seconds), targets) < cllr(plain(values), targets) - 0.03
    assert timed(values[:1], np.array([[60, 900]])) == timed(values[:1], np.array([[60, 30]]))  # No extrapolation.


def test_cross_validation_never_trains_on_a_trials_own_people(rng):
    models, tests = (grid.ravel() for grid in np.meshgrid(np.arange(12), np.arange(60) % 12))
    values, people = rng.normal(2 * (models == tests))[:, None], People(models, tests)
    changed, own = values.copy(), (models == 3) | (tests == 3)
    changed[own & (models != 5)] += 50
    before, after = (cross_validate(x, models == tests, None, people, FusionOptions()) for x in (values, changed))
    np.testing.assert_array_equal(before[own & (models == 5)], after[own & (models == 5)])
    assert not np.allclose(before[~own], after[~own])


def test_a_favoured_system_weighs_more_and_the_sum_is_still_calibrated(rng):
    targets = np.arange(20000) % 2 == 0
    columns = rng.normal(2.0 * targets[:, None], size=(20000, 2))
    plain, favoured = (train_fusion(columns, targets, None, FusionOptions(), each) for each in (None, np.array([1, 3])))
    assert favoured.weights[1] / favoured.weights[0] == pytest.approx(3 * plain.weights[1] / plain.weights[0])
    again = train_fusion(favoured(columns)[:, None], targets, None, FusionOptions())
    np.testing.assert_allclose(again.weights, [1, 0], atol=1e-3)
