#!/usr/bin/env python3
"""The peers that Kaldi lacks, written as a careful numpy or scikit-learn user would write them.

Usage: python_peers.py glds <feats.ark> <vectors.ark>
       python_peers.py svm <background.scp> <targets.scp> <models.ark>
"""

import itertools
import sys

import kaldiio
import numpy as np


def glds(feats: str, output: str) -> None:
    """Expands every frame, in blocks that stay in cache."""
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


{"glds": glds, "svm": svm}[sys.argv[1]](*sys.argv[2:])
