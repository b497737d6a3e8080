"""The statistics of MMI-MAP, whose denominator is the composite of all the speakers' models."""

import numpy as np

from voxfuse.arrays import Matrix, Vector, softmax
from voxfuse.gmm.adaptation import mmi_means
from voxfuse.gmm.adapted import adapted_stats, differences
from voxfuse.gmm.bank import ModelBank
from voxfuse.gmm.posteriors import Aligner, Stats

_NEGLIGIBLE_POSTERIOR = 1e-9


def rivals(people: list[str], speaker: int) -> Vector:
    """Flags for the models in a speaker's composite: its own, and those of other people."""
    flags = np.array(people) != people[speaker]
    flags[speaker] = True
    return flags


class MmiAccumulator:
    """Gathers one iteration's statistics for some of the speakers, from every speaker's recordings."""

    def __init__(
        self, aligner: Aligner, means: list[Matrix], people: list[str], trained: list[int], scale: float, top: int
    ) -> None:
        self._aligner, self._means, self._people, self._scale, self._top = aligner, means, people, scale, top
        ubm = aligner.gmm
        self._bank = ModelBank(ubm, len(means), squares=False)
        for slot, packed in enumerate(means):
            self._bank[slot] = packed
        self._models = {speaker: differences(ubm, means[speaker]) for speaker in trained}
        self._numerators = {speaker: Stats.zeros(ubm, squares=False) for speaker in trained}
        self._denominators = {speaker: Stats.zeros(ubm, squares=False) for speaker in trained}

    def add(self, frames: Matrix, owner: int) -> float:
        """Add a recording, and return the log posterior of its own speaker."""
        selection = self._aligner.select(frames, self._top)
        [ratios] = self._bank.log_likelihood_ratios([selection], [np.arange(len(self._means))])
        posteriors = softmax(np.where(rivals(self._people, owner), self._scale * ratios, -np.inf))
        for speaker, model in self._models.items():
            if speaker == owner or posteriors[speaker] > _NEGLIGIBLE_POSTERIOR:
                stats = adapted_stats(selection, model, self._aligner.gmm.dim)
                self._denominators[speaker].sums += np.float32(posteriors[speaker]) * stats.sums
                if speaker == owner:
                    self._numerators[speaker] += stats
        return float(np.log(max(posteriors[owner], 1e-300)))

    def update(self, speaker: int, prior: Matrix, prior_weight: float) -> Matrix:
        stats = self._numerators[speaker], self._denominators[speaker]
        return mmi_means(self._means[speaker], prior, *stats, prior_weight)
