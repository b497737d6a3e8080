"""The equations, written slowly and in float64, for the fast code to be held to."""

import itertools

import numpy as np
from scipy import linalg, signal, special, stats


def component_log_likelihoods(gmm, frames):
    densities = stats.norm.logpdf(frames[:, None].astype(float), gmm.means, np.sqrt(gmm.variances)).sum(2)
    return densities + np.log(gmm.weights)


def log_likelihood(gmm, frames):
    return special.logsumexp(component_log_likelihoods(gmm, frames), axis=1).sum()


def posteriors(gmm, frames):
    return special.softmax(component_log_likelihoods(gmm, frames), axis=1)


def map_means(ubm, frames, relevance, model=None):
    gamma = posteriors(model or ubm, frames)
    return (gamma.T @ frames + relevance * ubm.means) / (gamma.sum(0) + relevance)[:, None]


def top_score(ubm, model, frames, top):
    of_ubm, of_model = component_log_likelihoods(ubm, frames), component_log_likelihoods(model, frames)
    best = np.argsort(-of_ubm, axis=1)[:, :top]
    model_sum, ubm_sum = (special.logsumexp(np.take_along_axis(x, best, 1), axis=1) for x in (of_model, of_ubm))
    return np.mean(model_sum - ubm_sum)


def monomials(frames, degree):
    """Shape (frames, terms), by degree and then in lexical order."""
    terms = [c for d in range(degree + 1) for c in itertools.combinations_with_replacement(range(frames.shape[1]), d)]
    return np.column_stack([frames[:, list(term)].astype(float).prod(1) for term in terms])


def lpcc(samples, size=240, shift=80, order=12, count=18):
    rows = []
    for start in range(0, len(samples) - size + 1, shift):
        frame = samples[start : start + size].astype(float)
        frame -= frame.mean()
        shaped = (frame - 0.97 * np.append(frame[0], frame[:-1])) * np.hamming(size)
        lags = np.correlate(shaped, shaped, "full")[size - 1 : size + order]
        predictor = linalg.solve_toeplitz(lags[:-1], lags[1:])
        # The cepstrum of the all-pole model, by its definition rather than by the recursion.
        cepstrum = 2 * np.fft.irfft(-np.log(np.abs(np.fft.rfft(np.append(1, -predictor), 1 << 14))))
        rows.append([np.log(frame @ frame), *cepstrum[1 : count + 1]])
    return np.array(rows)


def rasta(tracks):
    return signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.98], tracks.astype(float) - tracks[0], axis=0)


def deltas(tracks):
    padded = np.pad(tracks, ((2, 2), (0, 0)), mode="edge")
    return sum(lag * padded[2 + lag : len(padded) - 2 + lag] for lag in range(-2, 3)) / 10


def warp(tracks, window):
    window = min(window, len(tracks))
    rows = []
    for t in range(len(tracks)):
        start = min(max(t - window // 2, 0), len(tracks) - window)
        rows.append(stats.norm.ppf((stats.rankdata(tracks[start : start + window], axis=0)[t - start] - 0.5) / window))
    return np.array(rows)
