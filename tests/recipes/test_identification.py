"""Searching a list, and deciding on a trial, with the demo's system."""

import math

import numpy as np
import pytest
import soundfile

from support import ROOT, run
from voxfuse import InputError
from voxfuse.system.deciding import DecisionOptions

pytestmark = pytest.mark.slow
SILENCE = np.zeros(8000), 8000


@pytest.fixture(scope="module")
def people(system, calls, tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    for name in "eval000", "eval002", "eval004":
        system.add(folder, name, calls[f"{name}-enroll0"], gender="m")
    return folder


def test_a_search_gives_the_verdicts_of_verify_and_their_posteriors(system, calls, people):
    call, models = calls["eval000-test0"], system.read_models(people)
    found = system.identify(people, call, prior=0.3)
    assert [match.rank for match in found.matches] == [1, 2, 3]
    assert found.matches[0].person == "eval000"
    ratios = np.array([system.verify(models[match.model], call).likelihood_ratio for match in found.matches])
    expected = np.append(0.1 * ratios, 0.7) / (0.1 * ratios.sum() + 0.7)
    assert [*(match.posterior for match in found.matches), found.posterior_of_none] == pytest.approx(expected, 1e-3)
    assert system.identify(models, call, prior=0.3, top=1).matches[0].posterior == pytest.approx(expected[0], 1e-3)


def test_no_posterior_without_grounds(system, calls, people):
    samples, rate = soundfile.read(calls["eval000-test0"])
    for sound, cause in (calls["eval000-enroll0"], "shares audio"), ((samples[:9000], rate), "starts at 2 s"):
        found = system.identify(people, sound)
        assert {found.posterior_of_none, *(match.posterior for match in found.matches)} == {None}
        assert cause in found.matches[0].verdict.note
    silent = system.identify(people, SILENCE)
    assert (silent.matches, silent.posterior_of_none, silent.note) == ([], None, "no speech")


def test_decisions(system, calls, people):
    model = system.read_models(people)["eval000"]
    sounds = calls["eval000-test0"], calls["eval002-test0"], calls["eval000-enroll0"], SILENCE
    verdicts = [system.verify(model, sound, p_target=0.2, c_miss=2) for sound in sounds]
    assert [each.accepted for each in verdicts] == [True, False, None, None]
    assert verdicts[0].threshold == pytest.approx(math.log(2))
    calibration = system.grounds.calibrations["none"]
    threshold = system.verify(model, SILENCE, false_alarm_rate=0.05).threshold
    rates = [np.mean(each > threshold) for each in (calibration.nontargets, calibration.cut_nontargets)]
    assert 0.045 < max(rates) <= 0.05
    for options, message in (
        ({"false_alarm_rate": 1e-4}, "cannot support a false-alarm rate"),
        ({"false_alarm_rate": 5}, "expected a fraction"),
        ({"p_target": 1e-6}, "supports only ratios from"),
        ({"c_miss": 10}, "need --p-target"),
        ({"p_target": 0.1, "false_alarm_rate": 0.1}, "not both"),
    ):
        with pytest.raises(InputError, match=message):
            system.verify(model, SILENCE, **options)
    earlier = system.grounds._replace(calibrations={"none": type(calibration)(*calibration[:4])})
    for grounds, message in (earlier, "did not keep its development trials"), (None, "there can be no decision"):
        with pytest.raises(InputError, match=message):
            DecisionOptions(false_alarm_rate=0.05).threshold(system.manifest, grounds, has_reference=False)


def test_the_tables(demo, calls, people):
    def table(script, *options):
        printed = run(ROOT / "steps" / script, *options, demo, people, calls["eval000-test0"], "silence.wav").stdout
        header, *rows = (line.split("\t") for line in printed.splitlines())
        return [dict(zip(header, row, strict=True)) for row in rows]

    soundfile.write("silence.wav", *SILENCE)
    best, second, silent = table(
        "identify.sh", "--top", "2", "--prior", "0.25", "--nj", "2", "--cmd", "utils/run.py --max-jobs-run 1"
    )
    decided = table("verify.sh", "--p-target", "0.5")
    assert list(best.items())[:3] == list(decided[0].items())[:3]
    assert list(best)[:8] == list(decided[0])[:8]
    assert (best["rank"], second["rank"], best["prior"]) == ("1", "2", "0.25")
    assert (silent["model"], silent["posterior"]) == ("", "no speech")
    assert [row["decision"] for row in decided[:3]] == ["accept", "no speech", "reject"]
