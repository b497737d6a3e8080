"""A trained system's steps at work: from known recordings to models, and from questioned ones to scores."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir
from voxfuse.io.recordings import Recording
from voxfuse.io.tables import InMemory
from voxfuse.io.trials import Trials
from voxfuse.system.audio import in_batches, recordings_of
from voxfuse.system.band import TOO_NARROW, BandCheck
from voxfuse.system.batch import Audio, Batch, Scores, Seconds, Speaker, counts_of
from voxfuse.system.enrolment import Basis, Enrolment
from voxfuse.system.integrity import Watched
from voxfuse.system.listening import CONDITIONS, PRINTS, Listener
from voxfuse.system.manifest import KNOWN_AUDIO, MODEL_SECONDS, QUESTIONED_AUDIO, TEST_SECONDS, Manifest
from voxfuse.system.program import Phase, Program

_SECONDS_TOGETHER = 2000  # Of audio. Models that are trained together share their passes over the background.


class Questioned(NamedTuple):
    """Recordings that are ready to be scored against any model."""

    values: dict[str, Any]  # By their names in the manifest, with CONDITIONS and PRINTS.
    narrow: list[str]  # Those that lack a wide-band system's band.

    @property
    def seconds(self) -> dict[str, float]:
        return self.values[TEST_SECONDS]


class Engine:
    def __init__(self, folder: str, manifest: Manifest, paths: dict[str, str]) -> None:
        self.folder, self.manifest = folder, manifest
        self._files = Watched(folder, paths.values())
        self.program = Program(manifest, paths)
        steps = self.program.steps_of(Phase.KNOWN_RECORDING, Phase.MODEL)
        used = {name for step in steps for name in step.names}
        self.basis = Basis(steps, {name: digest for name, digest in manifest.files.items() if name in used})
        trial_outputs = (step.output for step in self.program.steps_of(Phase.TRIAL))
        self.part_scores = [name for name in trial_outputs if re.fullmatch(r"raw/[^/]+\.txt", name)]  # Before fusion.
        scored_with = self.program.read_by(Phase.TRIAL) - {MODEL_SECONDS}
        self._model_tables = [step.output for step in steps if step.output in scored_with]
        if any(step.options.get("plda") for step in self.program.steps):
            self._model_tables += [counts_of(name) for name in self._model_tables]
        heard = {name for step in self.program.steps_of(Phase.KNOWN_RECORDING) for name in step.outputs}
        self.modelled_from = self.program.read_by(Phase.MODEL) & {KNOWN_AUDIO, *heard}  # Of each known recording.

    def _take_in(self, phase: Phase, audio: Audio, speakers: dict[str, Speaker], keep: Collection[str]) -> Questioned:
        """The steps that each recording goes through by itself."""
        self._files.require_unchanged()
        source = KNOWN_AUDIO if phase is Phase.KNOWN_RECORDING else QUESTIONED_AUDIO
        steps = self.program.steps_of(phase)
        band, listener = BandCheck(self.manifest.wide_band, steps), Listener(steps, self.manifest.wide_band)
        usable = band.at_usable_rates(audio)
        batch = Batch({source: usable}, speakers)
        self.program.run([phase], batch, keep=[*keep, *band.needs, *listener.needs])
        values = {name: value for name, value in batch.values.items() if name in keep}
        narrow = [recording.key for recording in band.narrow(audio, batch)]
        return Questioned(values | listener.listen(usable, batch), narrow)

    def hear(
        self, speakers: dict[str, Speaker], recordings: Iterable[Recording], check_band: bool = True
    ) -> dict[str, Any]:
        """What models need of known recordings, by name. It is held in memory, so give a few speakers at a time."""
        heard: dict[str, Any] = {}
        needed = self.modelled_from | set(self._model_tables)
        for audio in in_batches(recordings):
            values, narrow = self._take_in(Phase.KNOWN_RECORDING, audio, speakers, needed)
            if check_band and narrow:
                raise InputError(f"{audio[narrow[0]].file or narrow[0]} {TOO_NARROW}")
            for name, table in values.items():
                heard.setdefault(name, table).update(table)
        return heard

    def make_models(self, speakers: dict[str, Speaker], heard: dict[str, Any]) -> Enrolment:
        pooled, kept = Batch(dict(heard), speakers), [*self._model_tables, CONDITIONS, PRINTS]
        self.program.run([Phase.MODEL], pooled, keep=[*kept, MODEL_SECONDS])
        tables = {name: pooled.get(name, InMemory) for name in kept if pooled.has(name)}
        return Enrolment(self.basis, speakers, pooled.get(MODEL_SECONDS, Seconds), dict(tables))

    def enroll_speakers(
        self, speakers: dict[str, Speaker], recordings: Iterable[Recording], check_band: bool = True
    ) -> Enrolment:
        return self.make_models(speakers, self.hear(speakers, recordings, check_band))

    def speaker_groups(
        self, data: DataDir, progress: Callable[[list[str]], Iterable[str]] = iter
    ) -> Iterator[tuple[dict[str, Speaker], list[str]]]:
        """A data directory's speakers, a few at a time, with their recordings' keys."""
        spk2utt = data.spk2utt
        speakers: dict[str, Speaker] = {}
        keys: list[str] = []
        for count, model in enumerate(progress(sorted(spk2utt)), 1):
            gender = data.genders[model] if self.manifest.genders else ""
            speakers[model] = Speaker(data.person(model), gender, spk2utt[model])
            keys += spk2utt[model]
            if count == len(spk2utt) or data.seconds(keys) >= _SECONDS_TOGETHER:
                yield speakers, keys
                speakers, keys = {}, []

    def enroll_data(
        self, data: DataDir, progress: Callable[[list[str]], Iterable[str]] = iter, check_band: bool = True
    ) -> Iterator[Enrolment]:
        for speakers, keys in self.speaker_groups(data, progress):
            yield self.enroll_speakers(speakers, recordings_of(data, keys), check_band)

    def prepare(self, audio: Audio, keep: Collection[str] = ()) -> Questioned:
        needed = [*self.program.read_by(Phase.TRIAL), TEST_SECONDS, *keep]
        return self._take_in(Phase.QUESTIONED_RECORDING, audio, {}, needed)

    def run_trials(
        self, enrolment: Enrolment, questioned: Questioned, trials: Trials, keep: Collection[str] = ()
    ) -> tuple[Vector, Batch]:
        """The trials' scores, and the finished batch with the values in `keep`."""
        if enrolment.basis != self.basis:
            raise InputError(f"the model was enrolled with another system than {self.folder}; enrol it again")
        values = {**enrolment.tables, **questioned.values, MODEL_SECONDS: Seconds(enrolment.seconds)}
        batch = Batch(values, enrolment.speakers, trials)
        self.program.run([Phase.TRIAL], batch, keep)
        scored, scores = batch.get(self.program.final, Scores)
        if not (scores < np.inf).all():
            raise InputError(f"{self.folder} gave a score of NaN or infinity")
        return scores[scored.find(trials)], batch

    def score_all(self, enrolment: Enrolment, models: list[str], questioned: Questioned) -> Vector:
        """Shape (models, recordings), with the recordings in the order of `questioned.seconds`."""
        trials = Trials.every(models, questioned.seconds)
        return self.run_trials(enrolment, questioned, trials)[0].reshape(len(models), -1)
