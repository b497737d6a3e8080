"""Speakers' SVMs against a table of background vectors, each without its own speaker's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.io.tables import Keyed, Lookup
from voxfuse.stages.speakers import rows_by_speaker, speakers_of, speech_of
from voxfuse.stages.vectors import Nap, Scale, read_for, read_scale
from voxfuse.svm.training import BackgroundSvm, SvmOptions, Target


@dataclass(frozen=True)
class BackgroundOptions:
    background_utt2spk: Annotated[str, "File of the background's speakers; a model leaves out all of its own"] = ""
    scale: Scale = ""
    nap: Nap = ""


class SvmTrainer:
    def __init__(self, background: Lookup, files: BackgroundOptions, options: SvmOptions) -> None:
        keys, vectors = background.stacked()
        self.size = len(keys)
        self._background, self._knows_people = background, bool(files.background_utt2spk)
        self._speaker_of = speakers_of(files.background_utt2spk, keys)
        self._rows = rows_by_speaker(self._speaker_of)
        scale, nuisance = read_scale(files.scale, background), read_for(files.nap, background, ndim=2)
        self._svm = BackgroundSvm(vectors, scale, nuisance, options)

    def _own_rows(self, person: str, vectors: Keyed, keys: list[str]) -> Vector:
        speakers = {person} if self._knows_people else set()
        for key in keys:
            # A key is the same recording only if its vector is the same: two corpora may both count from 001.
            if key in self._speaker_of and np.array_equal(self._background[key], vectors[key]):
                speakers.add(self._speaker_of[key])
        return np.array([row for speaker in speakers for row in self._rows.get(speaker, [])], int)

    def train(
        self, vectors: Keyed, models: Iterable[tuple[str, list[str]]], people: dict[str, str], allow_silent: bool
    ) -> Iterator[tuple[str, Vector, int]]:
        """Each model's name, its [w; b] and its number of support vectors. Those with no speech come last, empty."""
        silent = []

        def targets() -> Iterator[Target]:
            for name, keys in models:
                if own := speech_of(vectors, name, keys, allow_silent):
                    yield Target(name, np.array(own), self._own_rows(people[name], vectors, keys))
                else:
                    silent.append(name)

        yield from self._svm.train(targets())
        for name in sorted(silent):
            yield name, np.zeros(0), 0
