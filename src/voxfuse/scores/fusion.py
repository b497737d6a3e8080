"""Trained fusion and calibration: an affine map from systems' scores to a natural-log likelihood ratio."""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, located
from voxfuse.options import POSITIVE, PROBABILITY
from voxfuse.scores.bootstrap import People
from voxfuse.scores.metrics import require_both_classes

_FOLDS = 10
_MAX_STEPS = 200


@dataclass(frozen=True)
class FusionOptions:
    method: Annotated[
        Literal["logistic", "perceptron"], "Logistic regression, or a perceptron trained for squared error"
    ] = "logistic"
    p_target: Annotated[float, "Weight of the target trials in training", PROBABILITY] = 0.5
    regularisation: Annotated[
        float, "L2 penalty on the weights of standardised inputs, divided by the trials of the smaller class", POSITIVE
    ] = 3


def weighted_sum(scores: Matrix, weights: Vector) -> Vector:
    """A trial that any system found no speech in stays -inf, whatever the signs of the weights."""
    has_speech = np.isfinite(scores)
    return np.where(has_speech.all(1), np.where(has_speech, scores, 0) @ weights, -np.inf)


def _inputs(scores: Matrix, seconds: Matrix | None, limits: Matrix) -> Matrix:
    """The scores; then, for model and test, the log duration and its product with the mean score."""
    if seconds is None:
        return scores
    quality = np.log(np.clip(seconds, *limits) / np.sqrt(limits.prod(0)))
    mean = np.where(np.isfinite(scores), scores, 0).mean(1, keepdims=True)
    return np.hstack([scores, quality, quality * mean])


class Fusion(NamedTuple):
    weights: Vector  # [w; b]
    limits: Matrix  # The least and most seconds of (model, test) seen in training; zeros if none are used.
    inputs: tuple[str, ...] = ()  # The systems' names, if they are known.

    @property
    def uses_durations(self) -> bool:
        return bool(self.limits.any())

    def __call__(self, scores: Matrix, seconds: Matrix | None = None) -> Vector:
        if self.uses_durations and seconds is None:
            raise InputError("it has duration terms, so it needs --model-seconds and --test-seconds")
        if (systems := len(self.weights) - 1 - 4 * self.uses_durations) != scores.shape[1]:
            raise InputError(f"it was trained on {systems} systems, but got {scores.shape[1]}")
        inputs = _inputs(scores, seconds if self.uses_durations else None, self.limits)
        return weighted_sum(inputs, self.weights[:-1]) + self.weights[-1]


def _minimise(inputs: Matrix, targets: Vector, options: FusionOptions, start: Vector, squared: bool) -> Vector:
    """Damped Newton steps on the prior-weighted loss of sigmoid(inputs·w + the prior's log odds).

    The perceptron's non-target output mirrors its target output at the optimum, so one stands for both.
    """
    prior, signs = options.p_target, np.where(targets, 1, -1)
    shares = np.where(targets, prior / targets.sum(), (1 - prior) / (~targets).sum())
    penalty = np.append(np.full(len(start) - 1, options.regularisation), 1e-9) * shares.max() / (1 + squared)

    def measure(weights: Vector) -> tuple[float, Vector]:
        surprise = np.logaddexp(0, -signs * (inputs @ weights + math.log(prior / (1 - prior))))
        error = -np.expm1(-surprise)
        return float(shares @ (error**2 if squared else surprise) + penalty @ weights**2 / 2), error

    weights, (loss, error) = start, measure(start)
    for _ in range(_MAX_STEPS):
        slope = error * (1 - error)
        pull, curvature = (2 * error * slope, 2 * slope**2) if squared else (error, slope)
        gradient = penalty * weights - (shares * signs * pull) @ inputs
        step = np.linalg.solve((inputs.T * (shares * curvature)) @ inputs + np.diag(penalty), gradient)
        while (trial := measure(weights - step))[0] > loss and np.abs(step).max() > 1e-10:
            step /= 2
        weights, (loss, error) = weights - step, trial
        if np.abs(step).max() < 1e-7:
            break
    return weights


def _fit(inputs: Matrix, targets: Vector, options: FusionOptions) -> Vector:
    """[w; b]"""
    mean, deviation = inputs.mean(0), inputs.std(0)
    deviation[deviation <= 1e-9 * np.abs(mean)] = np.inf  # A constant input gets no weight.
    standard = np.column_stack([(inputs - mean) / deviation, np.ones(len(inputs))])
    weights = _minimise(standard, targets, options, np.zeros(standard.shape[1]), squared=False)
    if options.method == "perceptron":
        weights = _minimise(standard, targets, options, weights, squared=True)
    slopes = weights[:-1] / deviation
    return np.append(slopes, weights[-1] - slopes @ mean)


def train_fusion(
    scores: Matrix, targets: Vector, seconds: Matrix | None, options: FusionOptions, emphasis: Vector | None = None
) -> Fusion:
    """`scores` is (trials, systems), and `seconds` is (trials, 2). Trials with no speech are left out.

    `emphasis` multiplies each system's trained weight. Their sum is then calibrated again.
    """
    has_speech = np.isfinite(scores).all(1)
    require_both_classes(targets := targets[has_speech])
    limits = np.zeros((2, 2))
    if seconds is not None:
        seconds = seconds[has_speech]
        limits = np.maximum([seconds.min(0), seconds.max(0)], 0.01)
    inputs = _inputs(scores[has_speech], seconds, limits)
    weights = _fit(inputs, targets, options)
    if emphasis is not None:
        count = len(emphasis)
        shares = weights[:count] * np.where(weights[:count] > 0, emphasis, 1)
        scale, *others = _fit(np.column_stack([inputs[:, :count] @ shares, inputs[:, count:]]), targets, options)
        weights = np.append(scale * shares, others)
    return Fusion(weights, limits)


def cross_validate(
    scores: Matrix,
    targets: Vector,
    seconds: Matrix | None,
    people: People,
    options: FusionOptions,
    emphasis: Vector | None = None,
) -> Vector:
    """Each trial fused by a model that was trained on neither of its two people."""
    folds = np.sort([people.of_models % _FOLDS, people.of_tests % _FOLDS], axis=0)
    fused = np.empty(len(targets))
    for pair in itertools.combinations_with_replacement(range(_FOLDS), 2):
        if (held_out := (folds[0] == pair[0]) & (folds[1] == pair[1])).any():
            used = ~np.isin(folds, pair).any(0)
            with located(f"cross-validation over {people.size} people, which needs at least 4 with target trials"):
                fusion = train_fusion(
                    scores[used], targets[used], None if seconds is None else seconds[used], options, emphasis
                )
            fused[held_out] = fusion(scores[held_out], None if seconds is None else seconds[held_out])
    return fused
