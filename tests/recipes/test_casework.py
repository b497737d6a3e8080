import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voxfuse
from cluster import assert_disk_as_estimated, assert_few_waits, counting_launcher
from support import ROOT, assert_same_scores, fails, load, recipe, results, run, scores, write
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.io.text import read_map

ENROLL, VERIFY = ROOT / "steps/enroll.sh", ROOT / "steps/verify.sh"


def verify(*arguments):
    header, *rows = (line.split("\t") for line in run(VERIFY, *arguments).stdout.splitlines())
    return {(row[0], row[1]): dict(zip(header, row, strict=True)) for row in rows}


def assert_recipes_own_scores(exp, system, column="score", options=()):
    """After the folder has moved, and lost what only the recipe needs."""
    unneeded = shutil.ignore_patterns("work", ".records", "feats", "speech", "models", "source", "by_gender", "eval_*")
    shutil.copytree(exp, "moved here", ignore=unneeded)
    run(ENROLL, *options, "moved here", exp / "data/eval_enroll", "enrolled")
    found = verify(*options, "moved here", "enrolled", exp / "data/eval_test")
    if column == "score":
        ratios = [row["log_likelihood_ratio"] for row in found.values()]
        assert ratios.count("withheld") < 0.3 * len(ratios)
    assert_same_scores(
        {trial: float(row[column]) for trial, row in found.items()}, scores(exp / f"scores/eval/{system}.txt")
    )


def test_verify_gives_the_recipes_own_scores(demo):
    assert_recipes_own_scores(demo, "fusion")


@pytest.mark.slow
def test_plain_files(demo):
    enrolment, tests = (read_map(str(demo / f"data/eval_{name}/wav.scp"), None) for name in ("enroll", "test"))
    speech = read_audio(tests["eval000-test0"])[0][:, 0]
    for name, samples in {"=my call": speech, "brief": speech[:9000], "silence": 0 * speech}.items():
        write_wav(f"{name}.wav", samples, 8000)
    fails(ENROLL, demo, enrolment["eval000-enroll0"], "enrolled", saying="--gender")
    fails(ENROLL, "--gender", "m", demo, "silence.wav", "enrolled", saying=["model silence", "no speech"])
    fails(ENROLL, "--gender", "m", demo, "brief.wav", "silence.wav", saying="is not an earlier enrolment")
    run(ENROLL, "--gender", "m", "--name", "suspect", demo, enrolment["eval000-enroll0"], "enrolled")

    found = verify(demo, "enrolled", "=my call.wav", "brief.wav", "silence.wav")
    call, own = found["suspect", "'=my_call"], scores(demo / "scores/eval/fusion.txt")["eval000", "eval000-test0"]
    assert float(call["score"]) == pytest.approx(own, abs=1e-4)
    assert float(call["likelihood_ratio"]) == pytest.approx(np.exp(float(call["log_likelihood_ratio"])), rel=1e-3)
    assert 2 < float(call["test_seconds"]) < 5
    assert found["suspect", "brief"]["likelihood_ratio"] == "withheld"
    assert "calibration starts at 2 s" in found["suspect", "brief"]["note"]
    assert {found["suspect", "silence"][column] for column in ("likelihood_ratio", "score", "note")} == {"no speech"}
    fails(VERIFY, demo, "enrolled", "missing.wav", saying="missing.wav")
    fails(VERIFY, demo, "enrolled", "brief.wav", "--channel", "0", saying="options go before")
    fails(VERIFY, "--out", "enrolled", demo, "enrolled", "brief.wav", saying="is not an earlier verification")

    shutil.copytree(demo, "changed", ignore=shutil.ignore_patterns("work", "feats"))
    Path("changed/data/cohort/spk2gender").unlink()
    fails(VERIFY, "changed", "enrolled", "brief.wav", saying="have changed since")


@pytest.mark.slow
def test_a_failed_enrolment_leaves_the_folder_whole(demo):
    calls = read_map(str(demo / "data/eval_test/wav.scp"), None)
    for name, key in {"ann": "eval000-test0", "bob": "eval002-test0", "call": "eval000-test1"}.items():
        shutil.copy(calls[key], f"{name}.wav")
    write_wav("silence.wav", np.zeros(8000), 8000)
    enroll = ENROLL, "--gender", "m", demo
    run(*enroll, "ann.wav", "enrolled")
    before, files = verify(demo, "enrolled", "call.wav"), set(Path("enrolled").rglob("*"))
    fails(*enroll, "ann.wav", "bob.wav", "silence.wav", "enrolled", saying="model silence")
    assert set(Path("enrolled").rglob("*")) == files
    assert verify(demo, "enrolled", "call.wav") == before
    run(*enroll, "ann.wav", "bob.wav", "enrolled")
    after = verify(demo, "enrolled", "call.wav")
    assert after.keys() == {("ann", "call"), ("bob", "call")}
    assert float(after["ann", "call"]["score"]) == pytest.approx(float(before["ann", "call"]["score"]), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [("--nj", "1"), ("--nj", "2", "--cmd", "utils/run.py --max-jobs-run 1")])
def test_trials_sides_and_kept_files_with_and_without_jobs(demo, jobs):
    for name, role, people in ("known", "enroll", "012"), ("questioned", "test", "01"):
        calls = read_map(str(demo / f"data/eval_{role}/wav.scp"), None)
        keys = [f"eval00{person}-{role}0" for person in people]
        for key in keys:
            samples = read_audio(calls[key])[0][:, 0]
            soundfile.write(f"{key}.wav", np.column_stack([samples[::-1], samples]), 8000)
        write(f"{name}/wav.scp", *(f"{key} cat {key}.wav |" for key in keys))
    write("known/utt2spk", *(f"eval00{person}-enroll0 eval00{person}" for person in "012"))
    write("known/spk2gender", "eval000 m", "eval001 f", "eval002 m")
    trials = [("eval000", "eval000-test0"), ("eval001", "eval001-test0"), ("eval002", "eval000-test0")]
    write("trials", *map(" ".join, reversed(trials)))
    run(ENROLL, *jobs, "--channel", "B", demo, "known", "my models")
    found = verify(*jobs, "--channel", "1", "--trials", "trials", "--out", "my out", demo, "my models", "questioned")
    assert list(found) == trials
    for name in "fusion.txt", "raw/gmm.txt", "raw/svm.txt":
        own = scores(demo / "scores/eval" / name)
        assert_same_scores(scores(f"my out/{name}"), {trial: own[trial] for trial in trials})
    kept, own = (load(f"scp:{feats}/feats.scp") for feats in ("my out/feats/mfcc/test", demo / "feats/mfcc/eval_test"))
    assert len(kept) == 2
    np.testing.assert_allclose(kept["eval001-test0"], own["eval001-test0"], atol=1e-4)
    assert Path("my out/log/verify.2.log").exists() == ("--cmd" in jobs)


LOUDER_HALF = """#!/usr/bin/env python3
import sys
from middle import middle
from voxfuse.io.tables import Table
from voxfuse.io.writer import write_table

table = dict(Table(sys.argv[-2], "matrix"))
with write_table(sys.argv[-1]) as output:
    for key, cepstra in table.items():
        output[key] = cepstra[:, 0] > middle(cepstra, table)
"""


@pytest.mark.slow
def test_a_stage_of_your_own_goes_with_the_system_and_runs_only_if_allowed(own_data, demo):
    for name in "dev_enroll", "dev_test":
        shutil.rmtree(own_data / name)
    run("new-recipe", "nist03", "mine")
    Path(write("mine/local/louder_half.py", LOUDER_HALF)).chmod(0o755)
    write("mine/local/middle.py", "import numpy", "middle = lambda cepstra, table: numpy.median(cepstra[:, 0])")
    script = Path("mine/run.sh")
    script.write_text(script.read_text().replace("compute-lpcc", "compute-lpcc --detector local/louder_half.py"))
    command = "mine/run.sh", "--data", own_data, "--exp", "exp", "--stop-stage", "5"
    run(*command)
    fails(ENROLL, "exp", own_data / "eval_enroll", "enrolled", saying=["--run-own-stages true", "louder_half.py"])
    Path("mine").rename("elsewhere")
    assert_recipes_own_scores(Path("exp").absolute(), "fusion", "uncalibrated_score", ["--run-own-stages", "true"])
    write("moved here/copied/middle.py", "middle = lambda cepstra, table: 0")
    fails(VERIFY, "--run-own-stages", "true", "moved here", "enrolled", own_data / "eval_test", saying="middle.py")
    Path("elsewhere").rename("mine")
    fails(*command, "--fusion-from", demo, saying=["differ in kind", "louder_half.py"])

    # A stage whose answer depends on the other recordings could not give new audio the recipe's scores.
    write("mine/local/louder_half.py", LOUDER_HALF.replace("table)\n", "table) - min(len(table), 3)\n"))
    assert "must treat each recording or model by itself" in run(*command).stderr
    fails(ENROLL, "--run-own-stages", "true", "exp", own_data / "eval_enroll", "other", saying="cannot take new audio")


@pytest.mark.slow
def test_the_least_data_gives_uncalibrated_scores(own_data):
    for name in "dev_enroll", "dev_test":
        shutil.rmtree(own_data / name)
    for file in [*own_data.glob("*/spk2*"), *own_data.glob("*/utt2channel"), own_data / "eval_test/utt2spk"]:
        file.unlink()
    trials = own_data / "eval_test/trials"
    write(trials, *(line.rpartition(" ")[0] for line in trials.read_text().splitlines()))
    outcome = run(recipe("nist03"), "--data", own_data, "--exp", "exp")
    for notice in "nothing will depend on gender", "features are not mapped", "no development set":
        assert notice in outcome.stderr
    assert "has no labels" in outcome.stdout
    assert_recipes_own_scores(Path("exp").absolute(), "fusion", "uncalibrated_score")


@pytest.mark.slow
def test_fusion_from_an_earlier_run_stays_blind(own_data, demo):
    run(recipe("nfi_tno"), "--data", own_data, "--exp", "exp", "--fusion-from", demo)
    assert Path("exp/fusion/perceptron.mdl").read_bytes() == (demo / "fusion/perceptron.mdl").read_bytes()
    assert {split for split, _ in results("exp")} == {"eval"}
    borrowed, original = (voxfuse.load(exp).grounds.calibrations["none"] for exp in ("exp", demo))
    np.testing.assert_array_equal(np.concatenate(borrowed), np.concatenate(original))
    for file, option in ("mfcc_vad.conf", "--smoothing=3"), ("map_channels.conf", "--relevance=4"):
        shutil.copytree(ROOT / "conf", "conf", dirs_exist_ok=True)
        write(f"conf/{file}", (ROOT / "conf" / file).read_text(), option)
        command = recipe("nfi_tno"), "--data", own_data, "--exp", "exp", "--conf-dir", "conf", "--fusion-from", demo
        fails(*command, saying=["differ in kind", option.partition("=")[0]])
    for name in "enroll", "test":
        shutil.rmtree(own_data / f"eval_{name}")
        (own_data / f"dev_{name}").rename(own_data / f"eval_{name}")
    fails(
        recipe("nfi_tno"),
        "--data",
        own_data,
        "--exp",
        "exp",
        "--fusion-from",
        demo,
        saying="both in the evaluation and in",
    )


@pytest.mark.slow
def test_an_evaluated_person_in_training_stops_the_run(own_data):
    command = recipe("nist03"), "--data", own_data, "--exp", "exp", "--stop-stage", "0"
    people = own_data / "eval_enroll/model2spk"
    write(people, "eval001 bg001")
    fails(*command, saying=["speaker bg001", "background", "--allow-overlap"])
    assert "speaker bg001" in run(*command, "--allow-overlap", "true").stderr


@pytest.mark.slow
def test_test_audio_may_not_have_trained_anything(own_data):
    for role, name in ("background", "nist03"), ("eval_enroll", "nist02"):
        write(
            own_data / "eval_test/wav.scp", f"call {next(iter(read_map(f'{own_data}/{role}/wav.scp', None).values()))}"
        )
        write(own_data / "eval_test/segments", "part call 0.5 3")
        write(own_data / "eval_test/trials", "eval001 part")
        for table in "utt2spk", "spk2utt", "spk2gender":
            (own_data / "eval_test" / table).unlink(missing_ok=True)
        fails(recipe(name), "--data", own_data, "--exp", name, saying=[f"in {role}", "--allow-overlap"])


@pytest.mark.slow
def test_no_trial_may_have_the_same_audio_on_both_sides(own_data):
    enrolled = read_map(f"{own_data}/eval_enroll/wav.scp", None)["eval001-enroll0"]
    shutil.rmtree(own_data / "eval_test")
    write(own_data / "eval_test/wav.scp", f"call {enrolled}")
    command = recipe("nist03"), "--data", own_data, "--exp", "exp", "--stop-stage", "0"
    write(own_data / "eval_test/trials", "eval003 call")
    run(*command)
    write(own_data / "eval_test/trials", "eval003 call", "eval001 call")
    fails(*command, saying=["trial 'eval001 call' has the same audio", "--allow-overlap"])


@pytest.mark.slow
def test_first_mistakes_are_named(own_data):
    fails(recipe("custom"), "--data", own_data / "background", "--exp", "exp", saying="is one data directory")
    fails(recipe("custom"), "--data", own_data, "--exp", "exp", "--sample-frequency", "16000", saying="only 8000 Hz")
    fails(recipe("nist03"), "--data", own_data, "--exp", "exp", "--cmd", "slurm.pl", saying="there is no slurm.pl")


@pytest.mark.slow
def test_the_adaptation_recipe_with_its_sweeps(own_data):
    options = "--num-gauss", "8", "--sweep", "true", "--sweep-sizes", "8 16", "--cmd", counting_launcher()
    outcome = run(recipe("nist02"), "--data", own_data, "--exp", "exp", *options)
    printed = outcome.stdout
    assert_few_waits()
    assert_disk_as_estimated(outcome, "exp")
    assert {system for _, system in results("exp")} == {"gmm", "mmi", "agmm"}
    # With 8 components and 4 speakers of each gender, the EERs are 11% to 18%, and 25% to 27% for the A-GMM.
    for (_, system), row in results("exp").items():
        assert float(row["eer"]) < (0.33 if system == "agmm" else 0.23), row
    for part in "Table 1", "Table 2", "Table 3: 16 components", "background impostors":
        assert part in printed
    assert printed.endswith("exp/report.html\n")
    assert scores("exp/sweeps/scores/eval/8/agmm-25.txt") == scores("exp/scores/eval/raw/agmm.txt")
    assert not Path("exp/sweeps/model-8").exists()  # The main run's UBMs serve.
    assert_recipes_own_scores(Path("exp").absolute(), "agmm")


@pytest.mark.slow
@pytest.mark.parametrize("stripped", [False, True])
def test_the_custom_recipe(own_data, stripped):
    options = []
    if stripped:  # No channels, genders or development set; and wide-band audio.
        for name in "dev_enroll", "dev_test":
            shutil.rmtree(own_data / name)
        for file in [*own_data.glob("*/spk2gender"), *own_data.glob("*/utt2channel")]:
            file.unlink()
        for listing in own_data.glob("*/wav.scp"):
            files = read_map(str(listing), None)
            for key, file in files.items():
                write_wav(f"{key}.wav", np.repeat(read_audio(file)[0], 2), 16000)
            write(listing, *(f"{key} {key}.wav" for key in files))
        options = ["--sample-frequency", "16000"]
    run(recipe("custom"), "--data", own_data, "--exp", "exp", "--cmd", counting_launcher(), *options)
    assert_few_waits()
    assert float(results("exp")["eval", "fusion"]["eer"]) < 0.3
    assert_recipes_own_scores(Path("exp").absolute(), "fusion", "uncalibrated_score" if stripped else "score")
    call = read_map(f"{own_data}/eval_enroll/wav.scp", None)["eval000-enroll0"]
    assert "Enrolled suspect" in run(ENROLL, "--name", "suspect", "exp", call, "with no gender").stderr


@pytest.mark.parametrize("name", ["nist03", "nist02", "nfi_tno", "custom"])
def test_with_no_data_a_recipe_points_to_the_demo(name):
    fails(recipe(name), "--exp", "exp", saying=["--librispeech", "--data", "demo"])
    assert not Path("exp").exists()
