from dataclasses import replace

import numpy as np
import pytest
from scipy import special

import naive
from support import random_gmm, sample
from voxfuse.gmm.mmi import MmiAccumulator
from voxfuse.gmm.posteriors import Aligner

PEOPLE, SCALE = ["ann", "ann", "bob", "cy"], 0.02


@pytest.fixture
def world(rng):
    ubm = random_gmm(rng, 6, 3)
    recordings = [sample(rng, ubm, 150, rng.normal(0, 0.3, ubm.means.shape)) for _ in PEOPLE]
    return ubm, recordings, [naive.map_means(ubm, frames, 25).astype("f") for frames in recordings]


def iterate(ubm, recordings, means, prior_weight):
    accumulator = MmiAccumulator(Aligner(ubm), means, PEOPLE, list(range(4)), SCALE, top=ubm.size)
    objective = sum(accumulator.add(frames, owner) for owner, frames in enumerate(recordings))
    return [accumulator.update(speaker, means[speaker], prior_weight) for speaker in range(4)], objective


def test_equal_to_equation_3(world):
    ubm, recordings, means = world
    models = [replace(ubm, means=own) for own in means]
    likelihoods = np.array([[naive.log_likelihood(model, frames) for model in models] for frames in recordings])
    likelihoods[0, 1] = likelihoods[1, 0] = -np.inf  # One person's models do not compete.
    speaker_posteriors = special.softmax(SCALE * likelihoods, axis=1)
    for s, found in enumerate(iterate(*world, prior_weight=20)[0]):
        gammas = [naive.posteriors(models[s], frames) for frames in recordings]
        den_counts = sum(p * gamma.sum(0) for p, gamma in zip(speaker_posteriors[:, s], gammas, strict=True))[:, None]
        den_sums = sum(p * g.T @ x for p, g, x in zip(speaker_posteriors[:, s], gammas, recordings, strict=True))
        numerator = gammas[s].T @ recordings[s] - den_sums + 2 * den_counts * means[s] + 20 * means[s]
        np.testing.assert_allclose(found, numerator / (gammas[s].sum(0)[:, None] + den_counts + 20), atol=1e-4)


@pytest.mark.slow
def test_the_training_posterior_rises(world):
    updated, before = iterate(*world, prior_weight=50)
    assert iterate(*world[:2], updated, 50)[1] > before + 0.01


def test_a_heavier_prior_tends_to_map(world):
    distances = [np.abs(np.subtract(iterate(*world, weight)[0], world[2])).max() for weight in (10, 1e3, 1e7, np.inf)]
    assert distances[0] > distances[1] > 1e-5 > distances[2] >= distances[3] == 0
