from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive
from support import random_gmm, sample
from voxfuse.gmm import bank as banks
from voxfuse.gmm.adaptation import MapOptions, map_adapt
from voxfuse.gmm.adapted import differences, log_likelihood_ratio
from voxfuse.gmm.bank import ModelBank
from voxfuse.gmm.mapping import FeatureMapper
from voxfuse.gmm.model import DiagGmm, pack_model
from voxfuse.gmm.posteriors import Aligner
from voxfuse.gmm.ubm import UpdateOptions, grow, reestimate, sample_frames


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    gmm = random_gmm(rng, draw(st.sampled_from([1, 3, 6, 64, 65, 200])), draw(st.sampled_from([1, 7, 15, 38])), 0.7)
    return rng, gmm, sample(rng, gmm, draw(st.sampled_from([1, 15, 17, 300])))


@given(problems())
def test_statistics_equal_the_equations(problem):
    _, gmm, frames = problem
    stats, gamma = Aligner(gmm).stats(frames, squares=True), naive.posteriors(gmm, frames)
    for found, expected in (
        (stats.counts, gamma.sum(0)),
        (stats.first, gamma.T @ frames),
        (stats.second, gamma.T @ frames**2),
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=2e-4)
    assert stats.log_likelihood == pytest.approx(naive.log_likelihood(gmm, frames), rel=1e-5)


def test_statistics_of_a_long_recording_with_outliers(rng):
    gmm = random_gmm(rng, 8, 3)
    frames = sample(rng, gmm, 30000)
    frames[::1000] *= 100
    np.testing.assert_allclose(Aligner(gmm).stats(frames).counts, naive.posteriors(gmm, frames).sum(0), rtol=1e-4)


@pytest.mark.slow
@given(problems(), st.sampled_from([1, 5, 20]), st.booleans())
def test_top_scores_equal_the_equations(problem, top, variances):
    rng, ubm, frames = problem
    models = [replace(ubm, means=ubm.means + rng.normal(0, scale, ubm.means.shape)) for scale in [0.2] * 17 + [30]]
    if variances:
        models = [replace(model, variances=ubm.variances * 1.3, weights=ubm.weights[::-1]) for model in models]
    bank = ModelBank(ubm, len(models), variances)
    for slot, model in enumerate(models):
        bank[slot] = pack_model(model, not variances)
    slots, selection = rng.permutation(len(models)), Aligner(ubm).select(frames, top, variances)
    [together] = bank.log_likelihood_ratios([selection], [slots])
    rows = [differences(ubm, pack_model(models[slot], not variances), variances) for slot in slots]
    expected = [naive.top_score(ubm, models[slot], frames, top) for slot in slots]
    for found in together, np.array([log_likelihood_ratio(selection, model) for model in rows]):
        np.testing.assert_allclose(found / len(frames), expected, rtol=1e-4, atol=1e-4)


def test_recordings_that_share_a_pass_keep_their_own_scores(rng, monkeypatch):
    monkeypatch.setattr(banks, "_SCRATCH_VALUES", 20000)  # Passes of 82 to 248 frames.
    ubm = random_gmm(rng, 70, 9, 0.7)
    models = [replace(ubm, means=ubm.means + rng.normal(0, 0.3, ubm.means.shape)) for _ in range(40)]
    bank = ModelBank(ubm, len(models), squares=False)
    for slot, model in enumerate(models):
        bank[slot] = pack_model(model, means_only=True)
    recordings = [sample(rng, ubm, count) for count in (1, 30, 700, 17, 40, 5, 300, 2)]
    slots = [np.array(wanted) for wanted in ([39, 0], [1, 33], [2, 35], [3, 34], [20], [21], [5, 17, 36], [4, 32])]
    found = bank.log_likelihood_ratios([Aligner(ubm).select(frames, 5) for frames in recordings], slots)
    for frames, wanted, own in zip(recordings, slots, found, strict=True):
        expected = [naive.top_score(ubm, models[slot], frames, 5) for slot in wanted]
        np.testing.assert_allclose(own / len(frames), expected, atol=1e-4)


@given(problems(), st.sampled_from([1, 8, 9, 64]))
def test_the_top_components_are_the_likeliest_even_with_ties(problem, top):
    _, gmm, frames = problem
    gmm = DiagGmm(*(np.repeat(array, 3, axis=0) for array in (gmm.weights / 3, gmm.means, gmm.variances)))
    chosen, likelihoods = Aligner(gmm).select(frames, top).components, naive.component_log_likelihoods(gmm, frames)
    assert all(len(set(row)) == len(row) for row in chosen.tolist())
    np.testing.assert_allclose(np.take_along_axis(likelihoods, chosen, 1), -np.sort(-likelihoods)[:, :top], atol=1e-3)


def test_em_never_lowers_the_likelihood_and_finds_the_mixture(rng):
    truth = random_gmm(rng, 4, 3, spread=4)
    frames = sample(rng, truth, 8000)
    *smaller, gmm = grow(frames, 6, 4, UpdateOptions())
    assert [model.size for model in (*smaller, gmm)] == [2, 4, 6]
    history = []
    for _ in range(30):
        stats = Aligner(gmm).stats(frames, squares=True)
        history.append(stats.log_likelihood / len(frames))
        gmm = reestimate(stats, UpdateOptions())
    assert np.diff(history).min() > -1e-6
    assert history[-1] > naive.log_likelihood(truth, frames) / len(frames) - 0.02


def test_dead_components_are_reseeded_and_variances_floored(rng):
    frames = np.column_stack([rng.normal(size=500), np.full(500, 3.0)]).astype("f")
    gmm = DiagGmm(np.full(2, 0.5), np.array([[0, 3], [90, 90.0]]), np.ones((2, 2)))
    updated = reestimate(Aligner(gmm).stats(frames, squares=True), UpdateOptions())
    np.testing.assert_allclose(updated.weights, 0.5)
    np.testing.assert_allclose(updated.means, [[0, 3], [0, 3]], atol=0.4)
    assert updated.variances.min() > 1e-5


def test_the_subsample_ignores_order(rng):
    recordings = [(f"key{n}", rng.normal(size=(9000, 2)).astype("f")) for n in range(20)]
    (forwards, seen), (backwards, _) = sample_frames(recordings, 40000), sample_frames(recordings[::-1], 40000)
    assert (len(forwards), seen) == (40000, 180000)
    np.testing.assert_array_equal(forwards, backwards)


def test_iterated_map_pools_recordings_and_keeps_the_ubm_as_prior(rng):
    ubm = random_gmm(rng, 6, 4)
    frames = sample(rng, ubm, 200, shift=0.5)
    model, count = map_adapt(Aligner(ubm), lambda: np.split(frames, [50]), MapOptions(10, num_iters=2))
    first = replace(ubm, means=naive.map_means(ubm, frames, 10))
    np.testing.assert_allclose(model.means, naive.map_means(ubm, frames, 10, first), atol=1e-4)
    assert count == 200


def test_variances_and_weights_follow_reynolds(rng):
    ubm = random_gmm(rng, 6, 4)
    frames = sample(rng, ubm, 300, shift=0.5)
    model, _ = map_adapt(Aligner(ubm), lambda: [frames], MapOptions(16, adapt_variances=True, adapt_weights=True))
    gamma = naive.posteriors(ubm, frames)
    counts = gamma.sum(0)
    alpha = (counts / (counts + 16))[:, None]
    squares = alpha * (gamma.T @ frames**2) / counts[:, None] + (1 - alpha) * (ubm.variances + ubm.means**2)
    weights = alpha[:, 0] * counts / 300 + (1 - alpha[:, 0]) * ubm.weights
    np.testing.assert_allclose(model.variances, squares - naive.map_means(ubm, frames, 16) ** 2, atol=1e-4)
    np.testing.assert_allclose(model.weights, weights / weights.sum(), atol=1e-6)


def test_relevance_zero_leaves_an_empty_component_at_the_ubm(rng):
    ubm = DiagGmm(np.full(2, 0.5), np.array([[0.0], [90]]), np.ones((2, 1)))
    frames = rng.normal(1, 1, (50, 1)).astype("f")
    model, _ = map_adapt(Aligner(ubm), lambda: [frames], MapOptions(0, 2, adapt_variances=True, adapt_weights=True))
    np.testing.assert_allclose(model.means[:, 0], [frames.mean(), 90], rtol=1e-5)
    assert np.isfinite(model.natural).all()


def test_mapping_picks_the_channel_and_follows_its_top_component(rng):
    root = random_gmm(rng, 8, 5)
    channels = [
        DiagGmm(root.weights, root.means + shift, root.variances * scale) for shift, scale in ((-0.6, 0.7), (0.6, 1.5))
    ]
    mapper = FeatureMapper(root, [pack_model(channel, means_only=False) for channel in channels])
    for index, channel in enumerate(channels):
        frames = sample(rng, channel, 200)
        best = naive.component_log_likelihoods(channel, frames).argmax(1)
        expected = (frames - channel.means[best]) * np.sqrt(root.variances / channel.variances)[best] + root.means[best]
        mapped, chosen = mapper(frames)
        assert chosen == index
        np.testing.assert_allclose(mapped, expected, atol=1e-4)
