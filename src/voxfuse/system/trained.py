"""A trained system at work: enrolling speakers, and scoring questioned recordings against them."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import numpy as np

from voxfuse.errors import InputError, located, require_keys
from voxfuse.io.recordings import Recording
from voxfuse.io.tables import InMemory
from voxfuse.io.text import parse_gender
from voxfuse.io.trials import Trials
from voxfuse.system.audio import Sound, as_sounds, in_batches, read_sound
from voxfuse.system.band import TOO_NARROW, BandCheck
from voxfuse.system.batch import Batch, Scores, Seconds, Speaker
from voxfuse.system.enrolment import Basis, Enrolment, Model, read_enrolment
from voxfuse.system.integrity import Watched
from voxfuse.system.manifest import KNOWN_AUDIO, MODEL_SECONDS, QUESTIONED_AUDIO, TEST_SECONDS, Manifest
from voxfuse.system.program import Phase, Program
from voxfuse.system.verdicts import Results, Verdict, verdicts

_ENROLLING = [Phase.KNOWN_RECORDING, Phase.MODEL]
_VERIFYING = [Phase.QUESTIONED_RECORDING, Phase.TRIAL]


class System:
    """`voxfuse.load` makes one. It may be shared between threads, which then take turns."""

    def __init__(self, folder: str, manifest: Manifest, paths: dict[str, str]) -> None:
        self.folder, self.manifest = folder, manifest
        self._files = Watched(folder, paths.values())
        self.program = Program(manifest, paths)
        steps = self.program.steps_of(*_ENROLLING)
        used = {name for step in steps for name in step.names}
        self.basis = Basis(steps, {name: digest for name, digest in manifest.files.items() if name in used})
        scored_with = self.program.read_by(Phase.TRIAL) - {MODEL_SECONDS}
        self._model_tables = [step.output for step in steps if step.output in scored_with]

    def enroll(
        self,
        recordings: Sound | Sequence[Sound],
        *,
        gender: str | None = None,
        name: str = "known",
        channel: int | str = -1,
    ) -> Model:
        """One speaker's model, from files or from (samples, rate) pairs."""
        sounds = as_sounds(recordings)
        if not sounds:
            raise InputError("there are no recordings to enrol on")
        name = "_".join(name.split())
        speaker = Speaker(name, self.gender_for(gender or "", "give gender='m' or gender='f'"), [])

        def read() -> Iterator[Recording]:
            for sound in sounds:
                recording = read_sound(sound, channel)
                while recording.key in speaker.recordings:  # Files of one name, in two folders.
                    recording = recording._replace(key=recording.key + "+")
                speaker.recordings.append(recording.key)
                yield recording

        return Model(name, self.enroll_speakers({name: speaker}, read()))

    def verify(self, model: Model, recording: Sound, *, channel: int | str = -1) -> Verdict:
        """Compare a file, or (samples, rate), with a model from `enroll` or `read_models`."""
        if not isinstance(model, Model):
            raise InputError(f"expected a model from enroll or read_models, got {type(model).__name__}")
        questioned = read_sound(recording, channel)
        results = self.score(model.enrolment, [questioned], Trials.of([(model.name, questioned.key, None)]))
        [(_, _, verdict)] = verdicts(self.manifest, model.enrolment.seconds, results)
        return verdict

    def read_models(self, folder: str | os.PathLike[str]) -> dict[str, Model]:
        """The models that steps/enroll.sh stored in a folder, by name."""
        enrolment = self.read_enrolment(os.fspath(folder))
        return {name: Model(name, enrolment) for name in enrolment.speakers}

    def read_enrolment(self, folder: str) -> Enrolment:
        enrolment = read_enrolment(folder, self.basis, self._model_tables)
        if enrolment is None:
            raise InputError(f"{folder} was enrolled with another system than {self.folder}; enrol it again")
        return enrolment

    def gender_for(self, given: str, advice: str) -> str:
        """A model's gender as this system takes it. It knows only those that it was evaluated on, or none."""
        known = self.manifest.genders
        with located("gender"):
            gender = parse_gender(given) if given else ""
        if not known:
            return ""
        if not gender and len(known) > 1:
            raise InputError(f"this system depends on gender: {advice}")
        if gender and gender not in known:
            raise InputError(f"this system was built for gender {known[0]} only, not {gender}")
        return gender or known[0]

    def enroll_speakers(
        self, speakers: dict[str, Speaker], recordings: Iterable[Recording], check_band: bool = True
    ) -> Enrolment:
        """What the models need of all these recordings is held in memory, so give it a few speakers at a time."""
        self._files.require_unchanged()
        band = BandCheck(self.manifest.wide_band, self.program.steps_of(Phase.KNOWN_RECORDING))
        needed = self.program.read_by(Phase.MODEL) | set(self._model_tables)
        pooled = Batch({}, speakers)
        for audio in in_batches(recordings):
            batch = Batch({KNOWN_AUDIO: band.at_usable_rates(audio)}, speakers)
            self.program.run([Phase.KNOWN_RECORDING], batch, keep=[*needed, *band.needs])
            if check_band and (narrow := band.narrow(audio, batch)):
                raise InputError(f"{narrow[0].file or narrow[0].key} {TOO_NARROW}")
            for name in needed & batch.values.keys():
                pooled.values.setdefault(name, batch.values[name]).update(batch.values[name])
        self.program.run([Phase.MODEL], pooled, keep=[*self._model_tables, MODEL_SECONDS])
        tables = {name: pooled.get(name, InMemory) for name in self._model_tables if pooled.has(name)}
        return Enrolment(self.basis, speakers, pooled.get(MODEL_SECONDS, Seconds), dict(tables))

    def score(
        self,
        enrolment: Enrolment,
        recordings: Iterable[Recording],
        trials: Trials,
        keep: Collection[str] = (),
        on_batch: Callable[[Batch], None] | None = None,
    ) -> Results:
        """Score the trials of these recordings. `on_batch` sees each finished batch, with the values in `keep`."""
        self._files.require_unchanged()
        if enrolment.basis != self.basis:
            raise InputError(f"the model was enrolled with another system than {self.folder}; enrol it again")
        results = Results(trials, np.empty(len(trials)), {}, {})
        rows_of = trials.tests.rows_by_name()
        enrolled = {**enrolment.tables, MODEL_SECONDS: Seconds(enrolment.seconds)}
        band = BandCheck(self.manifest.wide_band, self.program.steps_of(Phase.QUESTIONED_RECORDING))
        for audio in in_batches(recordings):
            rows = np.concatenate([rows_of[key] for key in audio])
            inputs = {QUESTIONED_AUDIO: band.at_usable_rates(audio), **enrolled}
            batch = Batch(inputs, enrolment.speakers, trials.where(rows))
            self.program.run(_VERIFYING, batch, keep=[TEST_SECONDS, *band.needs, *keep])
            for recording in band.narrow(audio, batch):
                results.withheld[recording.key] = f"the recording {TOO_NARROW}"
            scored, values = batch.get(self.program.final, Scores)
            results.scores[rows] = values[scored.find(batch.trials)]
            results.test_seconds.update(batch.get(TEST_SECONDS, Seconds))
            if on_batch:
                on_batch(batch)
        require_keys("recording", rows_of, results.test_seconds, "the audio")
        if not (results.scores < np.inf).all():
            raise InputError(f"{self.folder} gave a score of NaN or infinity")
        return results
