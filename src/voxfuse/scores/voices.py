"""One answer for a recording from those of its voices, any of which may be the known speaker's."""

import numpy as np

from voxfuse.arrays import Matrix, Vector


def log_mean(logs: Matrix) -> Vector:
    """The log of each row's mean, from its logs. A voice that is absent or silent is -inf, and does not count."""
    counts = np.count_nonzero(logs > -np.inf, axis=1)
    return np.logaddexp.reduce(logs, axis=1) - np.log(np.maximum(counts, 1))


def pooled_log_ratios(log_ratios: Matrix, scores: Matrix) -> Vector:
    """Both are (trials, voices). Beforehand each voice is as likely as another, so the ratio is the mean of theirs.

    A withheld ratio (NaN) is no evidence, and counts as 1. But if it is the best-scoring voice's, there is none.
    """
    counted = np.where(scores > -np.inf, np.nan_to_num(log_ratios), -np.inf)
    best = log_ratios[np.arange(len(scores)), scores.argmax(axis=1)]
    return np.where(np.isnan(best), np.nan, log_mean(counted))
