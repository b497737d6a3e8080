import json

import numpy as np
import pytest

from support import run, write
from voxfuse.api import metrics
from voxfuse.errors import InputError
from voxfuse.scores.thresholds import Errors, ThresholdOptions, equal_error_threshold, operating_points


@pytest.mark.parametrize("seed", range(20))
def test_a_threshold_is_the_lowest_that_keeps_to_its_rate(seed):
    rng = np.random.default_rng(seed)
    targets = np.arange(400) < 60
    values = np.round(rng.normal(2 * targets), seed % 4) * [1, 1e-6, 1e6, 1e20, 1][seed % 5]
    values[rng.random(400) < 0.05] = -np.inf
    impostors, candidates = values[~targets & np.isfinite(values)], np.append(values[np.isfinite(values)], np.inf)
    for point in operating_points(values, targets, [0.05, 0.29, 0.9]):
        lowest = min(each for each in candidates if (impostors >= each).mean() <= point.rate)
        assert ((values >= float(str(point.threshold))) == (values >= lowest)).all()
        assert point.errors == ((values[:60] < lowest).sum(), 60, (values[60:] >= lowest).sum(), 340)

    def greater_rate(threshold):
        errors = Errors.at(threshold, values, targets)
        return max(errors.misses / 60, errors.false_alarms / 340)

    assert greater_rate(equal_error_threshold(values, targets)) == min(map(greater_rate, candidates))


@pytest.mark.parametrize(("nontargets", "threshold"), [(999, None), (1000, 989.01)])
def test_a_rate_needs_ten_false_alarms(nontargets, threshold):
    [point] = metrics.thresholds([*range(nontargets), 2000], [0] * nontargets + [1], [0.01])
    assert (point["threshold"], point["nontargets_needed"]) == (threshold, 1000)
    assert ("miss" in point) == bool(threshold)


def test_rates_are_fractions_or_percentages_and_never_guessed():
    assert ThresholdOptions("0.01, 5%,0.7 %,1e-3").rates == [0.01, 0.05, 0.007, 0.001]
    assert ThresholdOptions("").rates == []
    for text in "1", "5", "0", "-0.1", "nan", "100%", "1%%", "0,01", "0,5%":
        with pytest.raises(InputError, match="--false-alarms: expected rates between 0 and 1"):
            _ = ThresholdOptions(text).rates
    with pytest.raises(InputError, match="between 0 and 1"):
        metrics.thresholds([1, 2], [0, 1], [1])


def test_evaluate_gives_them_in_text_and_json():
    values, labels = [*range(200), 100.5, 300], [0] * 200 + [1, 1]
    write("trials", *(f"m t{n} {'target' if label else 'nontarget'}" for n, label in enumerate(labels)))
    write("scores", *(f"m t{n} {value}" for n, value in enumerate(values)))
    assert run("evaluate", "--false-alarms=10%,1%", "scores", "trials").stdout.splitlines()[-2:] == [
        "For 10% false alarms: accept from 179.01; false alarms 10% (20 of 200), misses 1 of 2",
        "For 1% false alarms: no threshold; it takes 1,000 non-target trials with speech",
    ]
    assert json.loads(run("evaluate", "--json", "scores", "trials").stdout)["thresholds"] == metrics.thresholds(
        values, labels
    )
