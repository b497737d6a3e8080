"""Maximum-margin training of an augmented GMM, in the speaker's own score space."""

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.gmm.posteriors import Selection
from voxfuse.svm.training import BackgroundSvm, SvmOptions, Target
from voxfuse.vectors.score_space import ScoreSpace


def train_augmented(space: ScoreSpace, own: list[Selection], impostors: list[Selection], cost: float) -> Vector:
    """The linear model [w; b], with the metric folded in. Its score is the SVM's margin.

    The paper writes w as [1; α]. Dividing by the first weight to get that form would ruin the pooled
    scores, because that weight is tiny and noisy.
    """
    examples = np.empty((len(own) + len(impostors), space.size), np.float32)
    for row, recording in zip(examples, own + impostors, strict=True):
        row[:] = space(recording)
    # The metric is the total diagonal covariance, with the true examples weighted as they are in the SVM.
    weights = np.repeat([0.5 / len(own), 0.5 / len(impostors)], [len(own), len(impostors)]).astype(np.float32)
    centred = examples - weights @ examples
    deviations = np.sqrt(weights @ np.square(centred, out=centred))
    scale = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 1e-6 * deviations.mean())
    svm = BackgroundSvm(examples[len(own) :], scale, None, SvmOptions(cost, balance=True))
    [(_, model, _)] = svm.train([Target("", examples[: len(own)], np.zeros(0, int))])
    return model
