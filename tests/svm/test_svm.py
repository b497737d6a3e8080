import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from support import load, random_gmm, run, sample, save, write
from voxfuse.gmm.posteriors import Aligner
from voxfuse.svm.augmented import train_augmented
from voxfuse.svm.training import BackgroundSvm, SvmOptions, Target
from voxfuse.vectors.score_space import ScoreSpace


def libsvm(positives, negatives, cost, balance=False):
    weights = {1: len(negatives) / len(positives)} if balance else None
    labels = np.repeat([1, -1], [len(positives), len(negatives)])
    svm = SVC(C=cost, kernel="linear", tol=1e-9, class_weight=weights).fit(np.vstack([positives, negatives]), labels)
    return np.append(svm.coef_, svm.intercept_)


@given(
    st.integers(0, 99), st.sampled_from([(1, 3), (40, 300), (400, 60), (150, 4)]), st.sampled_from([1, 3, 20]),
    st.sampled_from([0.01, 1]), st.booleans(),
)  # fmt: skip
def test_the_solution_is_libsvms(seed, shape, count, cost, balance):
    rng = np.random.default_rng(seed)
    negatives, positives = rng.normal(size=shape).astype("f"), rng.normal(1, 1, (count, shape[1])).astype("f")
    svm = BackgroundSvm(negatives.copy(), None, None, SvmOptions(cost, balance))
    [(_, model, _)] = svm.train([Target("a", positives, np.zeros(0, int))])
    np.testing.assert_allclose(model, libsvm(positives, negatives, cost, balance), atol=5e-4)


def test_scale_then_nap_are_folded_into_the_model(rng):
    negatives, positive, scale = (
        rng.normal(5, 1, (50, 20)).astype("f"),
        rng.normal(6, 1, (1, 20)).astype("f"),
        rng.uniform(0.5, 2, 20),
    )
    nuisance = np.linalg.qr(rng.normal(size=(20, 3)))[0].T * [[1], [0.8], [0.3]]
    projection = np.diag(scale) @ (np.eye(20) - nuisance.T @ nuisance)
    svm = BackgroundSvm(negatives.copy(), scale, nuisance.astype("f"), SvmOptions())
    [(_, model, _)] = svm.train([Target("a", positive, np.zeros(0, int))])
    expected = libsvm(positive @ projection, negatives @ projection, 1)
    np.testing.assert_allclose(model, np.append(projection @ expected[:-1], expected[-1]), atol=2e-4)


def test_leave_one_out_drops_every_recording_of_the_speaker(rng):
    vectors = rng.normal(size=(30, 50)).astype("f")
    background = save("background.ark", {f"u{n}": vector for n, vector in enumerate(vectors)})
    write("utt2spk", *(f"u{n} s{n // 3}" for n in range(30)))
    write("spk2utt", "s0 u0", "renamed u3 u4")
    run("svm-train", "--spk2utt=spk2utt", "--background-utt2spk=utt2spk", background, background, "ark:models.ark")
    models = load("ark:models.ark", "vector")
    np.testing.assert_allclose(models["s0"], libsvm(vectors[:1], vectors[3:], 1), atol=1e-5)
    np.testing.assert_allclose(models["renamed"], libsvm(vectors[3:5], np.delete(vectors, [3, 4, 5], 0), 1), atol=1e-5)
    # Another corpus's recording with the same key is no reason to leave anything out.
    run("svm-train", background, save("other.ark", {"u0": vectors[0] + 1}), "ark:models.ark")
    np.testing.assert_allclose(load("ark:models.ark", "vector")["u0"], libsvm(vectors[:1] + 1, vectors, 1), atol=1e-5)


def test_an_agmm_is_a_balanced_svm_under_the_total_covariance(rng):
    ubm = random_gmm(rng, 8, 4)
    own, *impostors = (Aligner(ubm).select(sample(rng, ubm, 200, rng.normal(0, 0.4, (8, 4))), 5) for _ in range(12))
    space = ScoreSpace(ubm, ubm.means + 0.2)
    examples = np.array([space(recording) for recording in (own, *impostors)], float)
    deviations = np.repeat(examples, [11] + [1] * 11, axis=0).std(0)
    expected = libsvm(examples[:1] / deviations, examples[1:] / deviations, 0.01, balance=True)
    found = train_augmented(space, [own], impostors, 0.01)
    assert found == pytest.approx(expected / np.append(deviations, 1), rel=1e-3, abs=1e-3)
