import numpy as np
from scipy import linalg

from voxfuse.vectors.wccn import WccnOptions, train_wccn

GROUPS = np.arange(60).reshape(20, 3).tolist()


def test_it_whitens_the_smoothed_within_speaker_covariance(rng):
    vectors = rng.normal(size=(60, 50)) @ rng.normal(size=(50, 50))  # Fewer differences than dimensions.
    within = np.mean([np.cov(vectors[rows].T) for rows in GROUPS], 0)
    expected = linalg.inv(linalg.sqrtm(within / (np.trace(within) / 50) + 2 * np.eye(50)))
    np.testing.assert_allclose(train_wccn(vectors, GROUPS, WccnOptions()), np.c_[expected, np.zeros(50)], atol=1e-9)


def test_only_the_excess_of_a_long_mean_is_subtracted(rng):
    vectors = rng.normal(size=(60, 9)) + 100
    transform = train_wccn(vectors, GROUPS, WccnOptions(max_mean=0.5))
    left = vectors.mean(0) + np.linalg.solve(transform[:, :-1], transform[:, -1])
    np.testing.assert_allclose(np.linalg.norm(left), 0.5 * np.sqrt(vectors.var(0).sum()))


def test_a_background_that_shows_nothing_changes_no_cosine(rng):
    transform = train_wccn(rng.normal(size=(3, 4)) + 100, [[0], [1], [2]], WccnOptions(smoothing=1))
    np.testing.assert_allclose(transform, np.eye(4, 5), atol=1e-12)
