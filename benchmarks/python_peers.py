#!/usr/bin/env python3
"""The peers that Kaldi lacks, written as a careful numpy or scikit-learn user would write them.

Usage: python_peers.py glds|tuned-glds <feats.ark> <vectors.ark>
       python_peers.py svm <background.scp> <targets.scp> <models.ark>
"""

import itertools
import sys

import kaldiio
import numpy as np


def glds(feats: str, output: str) -> None:
    """Expands each frame into its 9,139 terms, and averages them."""
    averages = {}
    for key, frames in kaldiio.load_ark(feats):
        padded = np.column_stack([np.ones(len(frames), "f"), frames])
        if not averages:
            i, j, k = np.array(list(itertools.combinations_with_replacement(range(padded.shape[1]), 3))).T
        blocks = (padded[start : start + 64] for start in range(0, len(padded), 64))
        averages[key] = (sum((x[:, i] * x[:, j] * x[:, k]).sum(0, dtype=float) for x in blocks) / len(frames)).astype(
            "f"
        )
    kaldiio.save_ark(output, averages)


def tuned_glds(feats: str, output: str) -> None:
    """Shares each pair's product, and works along time in blocks that stay in cache."""
    averages = {}
    for key, frames in kaldiio.load_ark(feats):
        tracks = np.vstack([np.ones(len(frames), "f"), frames.T])
        pairs, sums = list(itertools.combinations_with_replacement(range(len(tracks)), 2)), 0
        for start in range(0, len(frames), 4096):
            block = np.ascontiguousarray(tracks[:, start : start + 4096])
            sums = sums + np.concatenate([(block[i] * block[j] * block[j:]).sum(1) for i, j in pairs]).astype(float)
        averages[key] = (sums / len(frames)).astype("f")
    kaldiio.save_ark(output, averages)


def svm(background: str, targets: str, output: str) -> None:
    """libsvm on a precomputed kernel, which all the models share."""
    from sklearn import config_context
    from sklearn.svm import SVC

    negatives, positives = (dict(kaldiio.load_scp_sequential(name)) for name in (background, targets))
    examples, count = np.array([*negatives.values(), *positives.values()]), len(negatives)
    products = examples @ examples.T
    gram, labels, models = products[: count + 1, : count + 1].astype(float), np.append(-np.ones(count), 1), {}
    for row, key in enumerate(positives, count):
        members = np.append(np.arange(count), row)
        gram[-1] = gram[:, -1] = products[row, members]
        with config_context(assume_finite=True):
            fitted = SVC(kernel="precomputed").fit(gram, labels)
        weights = fitted.dual_coef_[0].astype("f") @ examples[members[fitted.support_]]
        models[key] = np.append(weights, fitted.intercept_).astype("f")
    kaldiio.save_ark(output, models)


{"glds": glds, "tuned-glds": tuned_glds, "svm": svm}[sys.argv[1]](*sys.argv[2:])
