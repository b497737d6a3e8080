import numpy as np
import pytest
from scipy import linalg, stats

from support import assert_same_scores, fails, load, run, save, scores, sh, write
from voxfuse.io.origin import Origin, common_origin
from voxfuse.io.tables import InMemory
from voxfuse.stages.counts import recordings_with_speech
from voxfuse.system.manifest import Step
from voxfuse.system.resolving import with_defaults
from voxfuse.vectors.nap import NapOptions, remove_directions, train_nap
from voxfuse.vectors.plda import Plda, train_lda, train_plda


def speakers(rng, count, each, dim):
    between, within = rng.normal(size=(2, dim, dim))
    vectors = (
        np.repeat(rng.normal(size=(count, dim)) @ between, each, 0) + rng.normal(size=(count * each, dim)) @ within
    )
    return vectors + 3, np.arange(count * each).reshape(count, each).tolist(), between.T @ between, within.T @ within


def within_scatter(vectors, groups):
    return sum(np.cov(vectors[rows].T) * (len(rows) - 1) for rows in groups)


@pytest.mark.parametrize("dim", [6, 60])
def test_nap_removes_the_leading_within_speaker_directions(rng, dim):
    vectors, groups, *_ = speakers(rng, 8, 3, dim)
    leading = np.linalg.eigh(within_scatter(vectors, groups))[1][:, -3:]
    found = remove_directions(vectors.copy(), train_nap(vectors.copy(), groups, NapOptions(3)))
    np.testing.assert_allclose(found, vectors - vectors @ leading @ leading.T, atol=1e-8)


@pytest.mark.parametrize("dim", [400, 200])
def test_nap_on_many_vectors_finds_the_same_directions(rng, monkeypatch, dim):
    vectors = (rng.normal(size=(300, dim)) * 0.97 ** np.arange(dim)).astype("f")
    groups = np.arange(300).reshape(100, 3).tolist()
    exact = train_nap(vectors.copy(), groups, NapOptions(10))
    monkeypatch.setattr("voxfuse.vectors.nap._EXACT_UP_TO", 0)
    np.testing.assert_allclose(np.abs(train_nap(vectors, groups, NapOptions(10)) @ exact.T), np.eye(10), atol=1e-3)


def test_a_soft_nap_shrinks_each_direction_by_its_variance(rng):
    vectors, groups, *_ = speakers(rng, 8, 3, 60)
    offsets = np.repeat([vectors[rows].mean(0) - vectors.mean(0) for rows in groups], 3, axis=0)
    energies, axes = np.linalg.eigh(within_scatter(vectors, groups) + 0.3**2 * offsets.T @ offsets)
    expected = vectors @ axes * (energies[-4] / np.maximum(energies, energies[-4])) @ axes.T
    directions = train_nap(vectors.copy(), groups, NapOptions(rank=99, max_share=0.25, soft=True, speaker_share=0.3))
    np.testing.assert_allclose(remove_directions(vectors, directions), expected, atol=1e-8)


def test_lda_solves_the_generalised_eigenproblem(rng):
    vectors, groups, *_ = speakers(rng, 30, 4, 5)
    means = np.array([vectors[rows].mean(0) for rows in groups])
    axes = linalg.eigh(np.cov(means.T), within_scatter(vectors, groups) / 90)[1][:, ::-1][:, :2]
    transform = train_lda(vectors, groups, 2, shrinkage=0)
    np.testing.assert_allclose(
        np.abs(vectors @ transform[:, :-1].T + transform[:, -1]), np.abs((vectors - vectors.mean(0)) @ axes), atol=1e-5
    )


def test_plda_recovers_its_covariances(rng):
    vectors, groups, between, within = speakers(rng, 4000, 3, 3)
    plda = train_plda(vectors, groups, iterations=30, shrinkage=0)
    back = np.linalg.inv(plda.transform)
    np.testing.assert_allclose(back @ back.T, within, atol=0.06 * within.max())
    np.testing.assert_allclose(back * plda.psi @ back.T, between, atol=0.08 * between.max())


def test_a_plda_score_is_the_ratio_of_two_joint_gaussians(rng):
    plda = Plda(np.zeros(3), np.eye(3), np.array([4, 1, 0.2]))
    pair = [x * np.sqrt(3 / (x**2 / (1 + plda.psi)).sum()) for x in rng.normal(size=(2, 3))]
    total, shared = np.diag(1 + plda.psi), np.diag(plda.psi)
    same, different = (
        stats.multivariate_normal(cov=np.block([[total, c], [c, total]])).logpdf(np.ravel(pair))
        for c in (shared, 0 * shared)
    )
    assert plda.of_model(pair[0]) @ plda.of_test(pair[1]) == pytest.approx(same - different)


@pytest.fixture
def embeddings(rng):
    vectors = speakers(rng, 40, 5, 8)[0]
    keys = [f"s{row // 5:02d}-{row % 5}" for row in range(200)]
    write("utt2spk", *(f"{key} {key[:3]}" for key in keys))
    write("spk2utt", *(f"{keys[row][:3]} {' '.join(keys[row : row + 5])}" for row in range(0, 200, 5)))
    write("trials", *(f"{model} {test}" for model in keys[:10:3] for test in keys[1:30:4]))
    save("x.ark", dict(zip(keys, vectors, strict=True)))
    return dict(zip(keys, vectors, strict=True))


def test_outside_embeddings_score_as_in_kaldi_and_models_pass_both_ways(kaldi, embeddings):
    sh("""train-lda --dim=6 ark:x.ark utt2spk lda.mat
          project-vectors --transform=lda.mat --length-norm ark:x.ark ark:ours.ark
          transform-vec lda.mat ark:x.ark ark:- | ivector-normalize-length ark:- ark:kaldi.ark
          train-plda ark:ours.ark utt2spk our.plda
          ivector-compute-plda --binary=false ark:spk2utt ark:kaldi.ark their.plda
          for plda in our their; do
            score --method=plda --plda=$plda.plda ark:ours.ark ark:ours.ark trials $plda.ours
            ivector-plda-scoring $plda.plda ark:kaldi.ark ark:kaldi.ark trials $plda.kaldi
          done""")  # fmt: skip
    assert_same_scores(scores("our.ours"), scores("our.kaldi"), 1e-3)
    assert_same_scores(scores("their.ours"), scores("their.kaldi"), 1e-3)
    assert_same_scores(scores("our.ours"), scores("their.kaldi"), 0.05)


def test_cosine_scoring_of_averaged_models(embeddings):
    run("average-vectors", "ark:x.ark", "mean")
    run("project-vectors", "--mean=mean", "--spk2utt=spk2utt", "ark:x.ark", "ark:models.ark")
    run("score", "--method=cosine", "ark:models.ark", "ark:x.ark", write("trials", "s01 s02-3"), "scores")
    model, test = np.mean([embeddings[f"s01-{n}"] for n in range(5)], 0), embeddings["s02-3"]
    model -= np.mean(list(embeddings.values()), 0)
    np.testing.assert_allclose(load("ark:models.ark", "vector")["s01"], model, atol=1e-5)
    assert scores("scores")["s01", "s02-3"] == pytest.approx(
        model @ test / np.linalg.norm(model) / np.linalg.norm(test), abs=1e-6
    )


def test_too_little_data_is_refused_with_what_is_needed(embeddings):
    alone = write("alone", *(f"{key} {key}" for key in embeddings))
    fails("train-nap", "ark:x.ark", alone, "out", saying="a speaker with at least two recordings")
    fails("train-nap", "--rank=8", "ark:x.ark", "utt2spk", "out", saying="lower --rank")
    fails("train-plda", "ark:x.ark", alone, "out", saying="8 recordings beyond each speaker's first")
    fails("train-lda", "--dim=9", "ark:x.ark", "utt2spk", "out", saying="lower --dim")
    fails(
        "train-plda", "ark:x.ark", write("one", *(f"{key} s" for key in embeddings)), "out", saying="needs 2 speakers"
    )


def test_plda_counts_each_models_recordings_as_kaldi_does(kaldi, embeddings):
    write("few", "one s00-0", "two s01-0 s01-1", "five s02-0 s02-1 s02-2 s02-3 s02-4")
    write("trials", *(f"{model} s0{number}-4" for model in ("one", "two", "five") for number in range(4)))
    sh("""ivector-compute-plda ark:spk2utt ark:x.ark plda
          ivector-mean ark:few ark:x.ark ark:theirs.ark ark,t:counts
          ivector-plda-scoring --num-utts=ark:counts plda ark:theirs.ark ark:x.ark trials counted
          ivector-plda-scoring plda ark:theirs.ark ark:x.ark trials uncounted
          project-vectors --spk2utt=few ark:x.ark ark:ours.ark
          score="score --method=plda --plda=plda"
          $score ark:ours.ark ark:x.ark trials noted
          $score --num-utts=ark:counts ark:theirs.ark ark:x.ark trials given
          $score --count-recordings=false ark:ours.ark ark:x.ark trials ignored""")  # fmt: skip
    assert scores("counted") != scores("uncounted")
    for ours, theirs in ("noted", "counted"), ("given", "counted"), ("ignored", "uncounted"):
        assert_same_scores(scores(ours), scores(theirs), 1e-3)


def test_counts_survive_jobs_and_an_older_system_counts_none():
    assert common_origin({"1": Origin(counts={"a": 2}), "2": Origin(counts={"b": 3})}).counts == {"a": 2, "b": 3}
    assert with_defaults(Step("score", ["out"], {"method": "plda"})).options["count-recordings"] is False
    table = InMemory("vectors", [("a", np.ones(2)), ("b", np.ones(2)), ("silent", np.ones(0))])
    assert recordings_with_speech(table, {"x": ["a", "b", "silent"], "y": ["a", "silent"]}) == {"x": 2}
