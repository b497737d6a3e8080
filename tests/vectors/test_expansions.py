from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive
from support import random_gmm, sample
from voxfuse.gmm.posteriors import Aligner
from voxfuse.vectors.glds import scale_from_squares, sum_monomials
from voxfuse.vectors.ivector import Extractor, em_step, initial_matrix, statistics
from voxfuse.vectors.score_space import ScoreSpace, pack_agmm, unpack_agmm
from voxfuse.vectors.supervector import centred_first_order, mean_offsets, supervector


@given(st.sampled_from([1, 255, 256, 257, 600]), st.integers(1, 6), st.integers(1, 3))
def test_glds_equals_the_explicit_monomials(count, dim, degree):
    frames = np.random.default_rng(count).normal(size=(count, dim)).astype("f")
    np.testing.assert_allclose(sum_monomials(frames, degree), naive.monomials(frames, degree).sum(0), atol=1e-3)


def test_glds_has_9139_terms_and_a_metric_over_frames(rng):
    frames = rng.normal(size=(40, 36)).astype("f")
    explicit = naive.monomials(frames, 3)
    assert explicit.shape[1] == 9139
    np.testing.assert_allclose(sum_monomials(frames, 3) / 40, explicit.mean(0), atol=1e-5)
    np.testing.assert_allclose(
        scale_from_squares(sum_monomials(frames**2, 3)), (explicit**2).mean(0) ** -0.5, rtol=1e-5
    )


@pytest.mark.parametrize("count", [1, 16, 300])
def test_the_score_space_is_the_ratio_and_its_finite_differences(rng, count):
    ubm = random_gmm(rng, 5, 3)
    model = replace(ubm, means=ubm.means + rng.normal(0, 0.3, (5, 3)))
    frames = sample(rng, ubm, count)
    found = ScoreSpace(ubm, model.means)(Aligner(ubm).select(frames, top=5))

    def ratio(step):
        moved = replace(model, means=model.means + step.reshape(5, 3))
        return (naive.log_likelihood(moved, frames) - naive.log_likelihood(ubm, frames)) / count

    slopes = [(ratio(step) - ratio(-step)) / 2e-5 for step in 1e-5 * np.eye(15)]
    np.testing.assert_allclose(found, [ratio(np.zeros(15)), *slopes], atol=2e-5)


def test_alpha_zero_gives_the_gmms_score(rng):
    ubm = random_gmm(rng, 20, 3)
    model, frames = replace(ubm, means=ubm.means + 0.3), sample(rng, ubm, 100)
    space, linear = unpack_agmm(ubm, pack_agmm(model.means, np.eye(62)[0]))
    found = space(Aligner(ubm).select(frames, top=5)) @ linear[:-1] + linear[-1]
    assert found == pytest.approx(naive.top_score(ubm, model, frames, 5), abs=1e-5)


def test_supervectors_and_linear_scoring_equal_their_equations(rng):
    ubm = random_gmm(rng, 6, 4)
    frames = sample(rng, ubm, 200, shift=0.3)
    stats, offsets = Aligner(ubm).stats(frames), naive.map_means(ubm, frames, 2) - ubm.means
    expected = offsets * np.sqrt(ubm.weights[:, None] / ubm.variances)
    np.testing.assert_allclose(supervector(ubm, stats, 2), expected.ravel(), atol=1e-5)
    # Linear scoring is the slope of the log-likelihood along the model's offsets.
    ahead, behind = (
        naive.log_likelihood(replace(ubm, means=ubm.means + step * offsets), frames) for step in (1e-5, -1e-5)
    )
    found = mean_offsets(ubm, ubm.means + offsets) @ centred_first_order(ubm, stats)
    assert found == pytest.approx((ahead - behind) / 2e-5, rel=1e-4)


def test_ivectors_and_their_em_step_equal_the_equations(rng):
    ubm = random_gmm(rng, 4, 3)
    recordings = [sample(rng, ubm, 80, rng.normal(0, 0.5, (4, 3))) for _ in range(30)]
    batch, matrix = np.array([statistics(Aligner(ubm), frames) for frames in recordings]), initial_matrix(12, 3) * 4
    means, moments, firsts, counts = [], [], [], []
    for frames in recordings:
        gamma = naive.posteriors(ubm, frames)
        counts.append(gamma.sum(0))
        firsts.append(((gamma.T @ frames - counts[-1][:, None] * ubm.means) / np.sqrt(ubm.variances)).ravel())
        covariance = np.linalg.inv(np.eye(3) + matrix.T @ np.diag(np.repeat(counts[-1], 3)) @ matrix)
        means.append(covariance @ matrix.T @ firsts[-1])
        moments.append(covariance + np.outer(means[-1], means[-1]))
    np.testing.assert_allclose(Extractor(matrix, 4).posteriors(batch, moments=False)[0], means, atol=1e-4)
    weighted, cross = np.einsum("uc,uij->cij", counts, moments), (np.transpose(firsts) @ means).reshape(4, 3, 3)
    expected = (cross @ np.linalg.inv(weighted)).reshape(12, 3) @ np.linalg.cholesky(np.mean(moments, 0))
    np.testing.assert_allclose(em_step(matrix, 4, np.split(batch, [7])), expected, atol=1e-4)
