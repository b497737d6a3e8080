import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import special

import naive
from support import assert_same_scores, fails, load, run, save, scores, sh, write
from voxfuse.io.models import read_gmm
from voxfuse.scores import backends, matching

SCORE = "score", "--ubm=ubm", "ark:models.ark", "ark:tests.ark", "trials"


def raw_score(world, model, frames, top=5):
    means = naive.map_means(world.ubm, world.enrolment[model], 16)
    return naive.top_score(world.ubm, replace(world.ubm, means=means), frames, top)


def expected(world, function):
    return {(m, t): function(m, world.tests[t]) if t in world.tests else -np.inf for m, t in world.trials}


@pytest.mark.parametrize(("option", "top"), [(5, 5), (0, 8)])
def test_gmm_scores_equal_the_naive_ones(world, option, top):
    run(*SCORE, "out", f"--top={option}")
    assert_same_scores(scores("out"), expected(world, lambda model, frames: raw_score(world, model, frames, top)))


@pytest.mark.slow
@pytest.mark.parametrize(("method", "top"), [("t", 0), ("z", 0), ("s", 0), ("s", 2), ("zt", 0)])
def test_each_normalisation_uses_the_claimed_gender(world, method, top):
    save("cohort.ark", {name: model for name, model in reversed(load("ark:models.ark").items()) if name > "s1"})
    sh("""genders=--spk2gender=spk2gender
          score --ubm=ubm $genders --cohort=ark:cohort.ark --cohort-scores=ark:t.ark ark:models.ark ark:tests.ark trials raw
          score-impostors --ubm=ubm $genders ark:models.ark ark:enrol.ark ark:z.ark
          score-impostors --ubm=ubm $genders ark:cohort.ark ark:enrol.ark ark:cz.ark""")  # fmt: skip
    extra = {
        "s": ["--impostor-scores=ark:z.ark"],
        "zt": ["--impostor-scores=ark:z.ark", "--cohort-impostor-scores=ark:cz.ark"],
    }
    table = "ark:z.ark" if method == "z" else "ark:t.ark"
    run(
        "tnorm",
        f"--method={method}",
        f"--top={top}",
        "--spk2gender=spk2gender",
        *extra.get(method, []),
        "raw",
        table,
        "out",
    )

    def standard(value, cohort):
        return (value - np.mean(sorted(cohort)[-top:])) / np.std(sorted(cohort)[-top:])

    def peers(model):
        return [name for name in world.genders if world.genders[name] == world.genders[model] and name != model]

    def z(model, frames):
        return standard(
            raw_score(world, model, frames), [raw_score(world, model, world.enrolment[n]) for n in peers(model)]
        )

    def t(model, frames, base=lambda model, frames: raw_score(world, model, frames)):
        return standard(base(model, frames), [base(name, frames) for name in peers(model)])

    formulas = {"t": t, "z": z, "s": lambda *trial: (t(*trial) + z(*trial)) / 2, "zt": lambda *trial: t(*trial, z)}
    wanted = expected(world, formulas[method])
    assert scores("out") == pytest.approx(wanted, rel=5e-3, abs=1e-3)


def test_the_composite_leaves_out_the_same_persons_other_models(world):
    write("model2spk", "s0 a", "s1 b", "s2 a", "s3 c", "s4 d", "s5 e")
    run(*SCORE, "out", "--composite-scale=0.01", "--cohort=ark:models.ark", "--model2spk=model2spk")

    def composite(model, frames):
        rivals = [raw_score(world, name, frames) for name in world.genders if (model, name) != ("s0", "s2")]
        return raw_score(world, model, frames) - special.logsumexp(1.2 * np.array(rivals), b=1 / len(rivals)) / 1.2

    assert_same_scores(scores("out"), expected(world, composite))


@pytest.mark.parametrize("method", ["gmm-linear", "agmm", "mmi", "glds", "supervector", "ivector"])
def test_every_method_finds_the_speaker_and_passes_on_no_speech(world, method):
    same_audio = {f"t{name[1]}": frames[20:] for name, frames in world.enrolment.items()}
    save("tests.ark", same_audio | {"silent": np.zeros((0, 0))})
    vectors = {
        "glds": "glds-expand --degree=2", "supervector": "make-supervectors ubm",
        "ivector": "train-ivector --rank=5 ubm ark:enrol.ark T; extract-ivectors ubm T",
    }  # fmt: skip
    if method in vectors:
        sh(f"""for set in enrol tests; do {vectors[method]} ark:$set.ark ark:$set.vec; done
               svm-train ark:enrol.vec ark:enrol.vec ark:- | score --method=linear ark:- ark:tests.vec trials - > out""")  # fmt: skip
    else:
        tool = {"agmm": "agmm-train", "mmi": "mmi-adapt"}.get(method)
        models = f"ark:{tool} ubm ark:models.ark ark:enrol.ark ark:- |" if tool else "ark:models.ark"
        run(
            "score",
            "--ubm=ubm",
            f"--method={'gmm' if method == 'mmi' else method}",
            models,
            "ark:tests.ark",
            "trials",
            "out",
        )
    found = scores("out")
    assert found["s0", "silent"] == -np.inf
    for model in "s0", "s1":
        assert max(world.tests, key=lambda test: found[model, test])[1] == model[1]


def test_models_that_do_not_fit_in_memory_take_turns(rng, monkeypatch):
    monkeypatch.setattr(backends, "_MAX_SLOTS", 7)
    monkeypatch.setattr(matching, "_BATCH_TESTS", 40)
    models, tests = rng.normal(size=(60, 5)), rng.normal(size=(100, 5))
    backend = backends.InnerProduct(np.asarray, np.asarray, models[0], len(models))
    requests = [
        (str(n), test, np.append(rng.permutation(40)[: n % 4], range(40 + n % 2, 60, 2)))
        for n, test in enumerate(tests)
    ]
    matches = list(matching.Matcher(backend, lambda number: ("", models[number]))(requests))
    assert len(matches) == 100
    for match in matches:
        np.testing.assert_allclose(match.scores, models[match.models] @ tests[int(match.key)])


@pytest.mark.slow
def test_a_ubm_split_into_jobs_equals_one_trained_whole(world):
    for job, names in enumerate((["s5", "s0"], ["s1", "s4", "s3", "s2"])):
        save(f"{job}.ark", {name: world.enrolment[name] for name in names})
    sh("""train-ubm --num-gauss=6 --num-iters=2 ark:enrol.ark whole
          cat 0.ark 1.ark | train-ubm --num-gauss=6 --num-iters=2 --grow-only ark:- split
          for i in 1 2; do
            for job in 0 1; do acc-ubm-stats split ark:$job.ark $job.acc; done; est-ubm split 0.acc 1.acc split
          done""")  # fmt: skip
    np.testing.assert_allclose(read_gmm("split")[0].means, read_gmm("whole")[0].means, atol=1e-4)


def test_the_ubm_and_its_statistics_pass_to_kaldi_and_back(kaldi, world):
    log = sh("""acc-ubm-stats ubm ark:enrol.ark our.acc; gmm-global-acc-stats ubm ark:enrol.ark their.acc
                est-ubm ubm our.acc ours; est-ubm ubm their.acc mixed
                gmm-global-est --binary=false ubm our.acc theirs
                gmm-global-get-frame-likes ubm ark:enrol.ark ark:likes.ark
                gmm-global-copy --binary=false ubm text""").stderr  # fmt: skip
    for name in "mixed", "theirs":
        for field in "weights", "means", "variances":
            np.testing.assert_allclose(*(getattr(read_gmm(file)[0], field) for file in (name, "ours")), atol=1e-4)
    kaldi_mean = np.concatenate(list(load("ark:likes.ark", "vector").values())).mean()
    assert float(re.search(r"log-likelihood (\S+) a frame", log)[1]) == pytest.approx(kaldi_mean, abs=1e-3)
    run(*SCORE, "binary.txt")
    run(*SCORE, "text.txt", "--ubm=text")
    assert_same_scores(scores("text.txt"), scores("binary.txt"))


def test_fusion_joins_by_key_and_passes_on_no_speech():
    write("a", "m x 1", "m y 2", "m z -inf")
    write("b", "m z 0", "m y 10", "m x 20")
    run("fuse", "--weights=-1,0.5", "a", "b", "| cat > out")
    assert Path("out").read_text() == "m x 9\nm y 3\nm z -inf\n"


def test_evaluate_by_condition_and_against_another_system(rng):
    trials = [(f"m{m}", f"t{t}", m == t % 10) for m in range(10) for t in range(100)]
    write("trials", *(f"{m} {t} {'target' if same else 'nontarget'}" for m, t, same in trials))
    for name, gain in ("good", 4), ("poor", 1):
        write(name, *(f"{m} {t} {rng.normal(gain * same)}" for m, t, same in trials))
    write("conditions", *(f"t{t} {7 if t < 50 else 15} s" for t in range(100)))
    text = run("evaluate", "--against=poor", "--utt2condition=conditions", "good", "trials").stdout
    assert re.search(r"EER +\S+% \(95%: .*7 s: EER.*15 s: EER.*EER less that of poor: -.*p = 0.00", text, re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["{split}/{system}.txt", "{system}/{split}.txt", "{split}_{system}"])
def test_a_fusion_model_refuses_its_inputs_in_another_order(layout, rng):
    trials = [(f"m{model}", f"t{test}", model == test) for model in range(8) for test in range(8)]
    write("trials", *(f"{model} {test} {'target' if same else 'nontarget'}" for model, test, same in trials))
    files = {
        split: [
            write(
                layout.format(split=split, system=system), *(f"{m} {t} {rng.normal(3 * same)}" for m, t, same in trials)
            )
            for system in ("gmm", "gmm_svm")
        ]
        for split in ("dev", "eval")
    }
    run("train-fusion", "trials", *files["dev"], "fusion.mdl")
    assert "WARNING" not in run("fuse", "--model=fusion.mdl", *files["eval"], "fused").stderr
    fails("fuse", "--model=fusion.mdl", *files["eval"][::-1], "wrong", saying="in that order")
    renamed = [shutil.copy(file, name) for file, name in zip(files["eval"], "ab", strict=True)]
    assert "taking a, b for those" in run("fuse", "--model=fusion.mdl", *renamed, "again").stderr
    assert scores("again") == scores("fused")
