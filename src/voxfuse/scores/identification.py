"""From the likelihood ratios of everyone on a list to the probability of each, and of none of them."""

import math
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector

_MOST_DOUBT = 0.1  # Of the probability: what the people with no ratio may gain by their scores, if those are believed.


class Posteriors(NamedTuple):
    people: Vector
    nobody: float


def _by_bayes(log_ratios: Matrix, people: Vector, prior: float) -> Posteriors:
    # A person's ratio is the mean over the rows and their models, so that more tries give no advantage.
    ratios = np.bincount(people, np.exp(log_ratios).mean(axis=0)) / np.bincount(people)
    weights = prior * ratios / len(ratios)
    total = 1 - prior + weights.sum()
    return Posteriors(weights / total, float((1 - prior) / total))


def posteriors(log_ratios: Matrix, at_face_value: Matrix, people: Vector, prior: float) -> Posteriors | None:
    """For one speaker. The matrices are (voices that may be theirs, models); `people` numbers the owners from 0.

    `prior` is the probability that the speaker is on the list, and its people share that equally. A withheld ratio
    (NaN) is no evidence, and counts as 1. But its score must not be passed over if it is high, since the next best
    person would then get the credit. So there is no answer if believing those scores (`at_face_value`) changes much.
    """
    withheld = np.isnan(log_ratios)
    answer = _by_bayes(np.where(withheld, 0, log_ratios), people, prior)
    believing = _by_bayes(np.where(withheld, np.maximum(at_face_value, 0), log_ratios), people, prior)
    return answer if np.maximum(believing.people - answer.people, 0).sum() <= _MOST_DOUBT else None


def of_any_voice(log_ratios: Matrix, at_face_value: Matrix, people: Vector, prior: float) -> Posteriors | None:
    """As `posteriors`, with a row for each voice of a recording: that each person is among them, and that nobody is.

    `prior` is for the recording, so each speaker has less. The people's may sum to more than 1, since two may be heard.
    Voices that are most like the same person count as one speaker. They may be one, split in error or heard on both
    sides, whose evidence would otherwise be squared.
    """
    if np.isnan(log_ratios).all():
        return None
    likeliest = people[np.where(np.isnan(log_ratios), at_face_value, log_ratios).argmax(axis=1)]
    speakers = [likeliest == person for person in set(likeliest.tolist())]
    each_prior = 1 - (1 - prior) ** (1 / len(speakers))
    answers = [
        found for rows in speakers if (found := posteriors(log_ratios[rows], at_face_value[rows], people, each_prior))
    ]
    if len(answers) < len(speakers):
        return None
    among = np.zeros(len(answers[0].people))
    for answer in answers:
        among += (1 - among) * answer.people
    return Posteriors(among, math.prod(answer.nobody for answer in answers))


def best_of_each(scores: Vector, people: Vector) -> Vector:
    """The place of each person's highest score, from the best person down. Ties keep their order."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(people[order], return_index=True)[1])]
