import shutil
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, assert_same_scores, fails, recipe, results, run, scores, sh, write
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.io.text import read_map

ENROLL, VERIFY = ROOT / "steps/enroll.sh", ROOT / "steps/verify.sh"


def verify(*arguments, script=VERIFY):
    header, *rows = (line.split("\t") for line in run(script, *arguments).stdout.splitlines())
    return {(row[0], row[1]): dict(zip(header, row, strict=True)) for row in rows}


def assert_recipes_own_scores(exp, system, column="log_likelihood_ratio"):
    """After the folder has moved, and lost what only the recipe needs."""
    shutil.copytree(exp, "moved here", ignore=shutil.ignore_patterns("work", "feats", "models", "source", "by_gender"))
    run(ENROLL, "moved here", exp / "data/eval_enroll", "enrolled")
    found = verify("moved here", "enrolled", exp / "data/eval_test")
    assert_same_scores(
        {trial: float(row[column]) for trial, row in found.items()}, scores(exp / f"scores/eval/{system}.txt")
    )


def test_verify_gives_the_recipes_own_scores(demo):
    assert_recipes_own_scores(demo, "fusion")


def test_plain_files(demo):
    enrolment, tests = (read_map(str(demo / f"data/eval_{name}/wav.scp"), None) for name in ("enroll", "test"))
    speech = read_audio(tests["eval000-test0"])[0][:, 0]
    for name, samples in {"=my call": speech, "brief": speech[:9000], "silence": 0 * speech}.items():
        write_wav(f"{name}.wav", samples, 8000)
    fails(ENROLL, demo, enrolment["eval000-enroll0"], "enrolled", saying="--gender")
    fails(ENROLL, "--gender", "m", demo, "silence.wav", "enrolled", saying=["model silence", "no speech"])
    fails(ENROLL, "--gender", "m", demo, "brief.wav", "silence.wav", saying="is not an earlier enrolment")
    run(ENROLL, "--gender", "m", "--name", "suspect", demo, enrolment["eval000-enroll0"], "enrolled")
    fails(ENROLL, "--gender", "m", demo, "brief.wav", "enrolled", saying="suspect, which would be lost")

    found = verify(demo, "enrolled", "=my call.wav", "brief.wav", "silence.wav")
    call, own = found["suspect", "'=my_call"], scores(demo / "scores/eval/fusion.txt")["eval000", "eval000-test0"]
    assert float(call["log_likelihood_ratio"]) == pytest.approx(own, abs=1e-4)
    assert float(call["likelihood_ratio"]) == pytest.approx(np.exp(own), rel=1e-3)
    assert 2 < float(call["test_seconds"]) < 5
    assert "test duration is outside the calibrated range" in found["suspect", "brief"]["note"]
    assert verify(demo, "enrolled", "silence.wav")["suspect", "silence"]["likelihood_ratio"] == "no speech"
    fails(VERIFY, demo, "enrolled", "missing.wav", saying="missing.wav")
    fails(VERIFY, demo, "enrolled", "brief.wav", "--channel", "0", saying="options go before")
    fails(VERIFY, "--out", "enrolled", demo, "enrolled", "brief.wav", saying="is not an earlier verification")

    shutil.copytree(demo, "changed", ignore=shutil.ignore_patterns("work", "feats"))
    Path("changed/data/cohort/spk2gender").unlink()
    fails(VERIFY, "changed", "enrolled", "brief.wav", saying="have changed since")


def test_a_stage_of_your_own_serves_new_audio_and_no_other_stage_does(own_data):
    """The manual's example, run from outside the recipe's folder."""
    for name in "dev_enroll", "dev_test":
        shutil.rmtree(own_data / name)
    page = (ROOT / "docs/swapping-stages.md").read_text("utf-8")
    sh(
        page.partition("<!-- tested with its consequences -->\n```bash\n")[2]
        .partition("```")[0]
        .replace("my-data", "'my data'")
    )
    audio = own_data / "eval_test"
    run("mine/steps/enroll.sh", "exp/mine", own_data / "eval_enroll", "enrolled")
    found = verify("exp/mine", "enrolled", audio, script="mine/steps/verify.sh")
    assert_same_scores(
        {trial: float(row["uncalibrated_score"]) for trial, row in found.items()},
        scores("exp/mine/scores/eval/fusion.txt"),
    )
    fails(
        VERIFY, "exp/mine", "enrolled", audio, saying="another version of local/louder_half.py steps/parts/front_end.sh"
    )
    script = Path("mine/local/louder_half.py")
    original = script.read_text()
    script.write_text(original.replace("median", "mean"))
    fails("mine/steps/enroll.sh", "exp/mine", own_data / "eval_enroll", "enrolled", saying="of local/louder_half.py.")
    script.write_text(original)
    write("local/louder_half.py", "#!/bin/false")  # Another project's, in the working directory.
    assert verify("exp/mine", "enrolled", audio, script="mine/steps/verify.sh") == found


def test_stock_stages_outlive_an_upgrade_and_edited_ones_are_refused(demo):
    assert run(ROOT / "utils/checksum_stages.sh", ROOT).stdout == (ROOT / "steps/stock.txt").read_text(), (
        "run utils/checksum_stages.sh . > steps/stock.txt"
    )
    run("new-recipe", "nist03", "mine")
    sh("echo '# A later release.' >> mine/steps/score.sh")
    fails("mine/steps/enroll.sh", demo, demo / "data/eval_enroll", "enrolled", saying="version of steps/score.sh")
    fails("mine/run.sh", "--data", demo / "source", "--fusion-from", demo, saying="version of steps/score.sh")
    sh("mine/utils/checksum_stages.sh mine > mine/steps/stock.txt")
    assert "Enrolled eval000" in run("mine/steps/enroll.sh", demo, demo / "data/eval_enroll", "enrolled").stderr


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


def test_fusion_from_an_earlier_run_stays_blind(own_data, demo):
    run(recipe("nfi_tno"), "--data", own_data, "--exp", "exp", "--fusion-from", demo)
    assert Path("exp/fusion/perceptron.mdl").read_bytes() == (demo / "fusion/perceptron.mdl").read_bytes()
    assert {split for split, _ in results("exp")} == {"eval"}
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


def test_an_evaluated_person_in_training_stops_the_run(own_data):
    command = recipe("nist03"), "--data", own_data, "--exp", "exp", "--stop-stage", "0"
    people = own_data / "eval_enroll/model2spk"
    write(people, "eval001 bg001")
    fails(*command, saying=["speaker bg001", "background", "--allow-overlap"])
    assert "speaker bg001" in run(*command, "--allow-overlap", "true").stderr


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


def test_no_trial_may_have_the_same_audio_on_both_sides(own_data):
    enrolled = read_map(f"{own_data}/eval_enroll/wav.scp", None)["eval001-enroll0"]
    shutil.rmtree(own_data / "eval_test")
    write(own_data / "eval_test/wav.scp", f"call {enrolled}")
    command = recipe("nist03"), "--data", own_data, "--exp", "exp", "--stop-stage", "0"
    write(own_data / "eval_test/trials", "eval003 call")
    run(*command)
    write(own_data / "eval_test/trials", "eval003 call", "eval001 call")
    fails(*command, saying=["trial 'eval001 call' has the same audio", "--allow-overlap"])


def test_first_mistakes_are_named(own_data):
    fails(recipe("custom"), "--data", own_data / "background", "--exp", "exp", saying="is one data directory")
    fails(recipe("custom"), "--data", own_data, "--exp", "exp", "--sample-frequency", "16000", saying="only 8000 Hz")
    fails(recipe("nist03"), "--data", own_data, "--exp", "exp", "--cmd", "slurm.pl", saying="there is no slurm.pl")


def test_the_adaptation_recipe_with_its_sweeps(own_data):
    options = "--num-gauss", "8", "--sweep", "true", "--sweep-sizes", "8 16"
    printed = run(recipe("nist02"), "--data", own_data, "--exp", "exp", *options).stdout
    assert {system for _, system in results("exp")} == {"gmm", "mmi", "agmm"}
    assert all(float(row["eer"]) < 0.45 for row in results("exp").values())
    for part in "Table 1", "Table 2", "Table 3: 16 components", "background impostors":
        assert part in printed
    assert printed.endswith("exp/report.html\n")
    assert scores("exp/sweeps/scores/eval/8/agmm-25.txt") == scores("exp/scores/eval/raw/agmm.txt")
    assert not Path("exp/sweeps/model-8").exists()  # The main run's UBMs serve.
    assert_recipes_own_scores(Path("exp").absolute(), "agmm")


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
    run(recipe("custom"), "--data", own_data, "--exp", "exp", *options)
    assert float(results("exp")["eval", "fusion"]["eer"]) < 0.3
    assert_recipes_own_scores(
        Path("exp").absolute(), "fusion", "uncalibrated_score" if stripped else "log_likelihood_ratio"
    )
    call = read_map(f"{own_data}/eval_enroll/wav.scp", None)["eval000-enroll0"]
    assert "Enrolled suspect" in run(ENROLL, "--name", "suspect", "exp", call, "with no gender").stderr


@pytest.mark.parametrize("name", ["nist03", "nist02", "nfi_tno", "custom"])
def test_with_no_data_a_recipe_points_to_the_demo(name):
    fails(recipe(name), "--exp", "exp", saying=["--librispeech", "--data", "demo"])
    assert not Path("exp").exists()
