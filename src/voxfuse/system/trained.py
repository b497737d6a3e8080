"""A trained system, as `voxfuse.load` gives it."""

import functools
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import numpy as np

from voxfuse.errors import InputError, located, require_keys
from voxfuse.io.recordings import Recording
from voxfuse.io.text import parse_gender
from voxfuse.io.trials import Trials
from voxfuse.system.audio import Sound, as_sounds, in_batches, read_sound
from voxfuse.system.band import TOO_NARROW
from voxfuse.system.batch import Batch, Speaker
from voxfuse.system.engine import Engine
from voxfuse.system.enrolment import Enrolment, Model, read_enrolment
from voxfuse.system.grounds import Grounds, read_grounds
from voxfuse.system.judging import NO_SPEECH, Judge
from voxfuse.system.listening import CONDITIONS
from voxfuse.system.references import Reference
from voxfuse.system.verdicts import Results, Verdict, verdicts


class System(Engine):
    """It may be shared between threads, which then take turns."""

    @functools.cached_property
    def grounds(self) -> Grounds | None:
        return read_grounds(self.folder)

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

    def verify(
        self,
        model: Model,
        recording: Sound,
        *,
        reference: Reference | Sound | Sequence[Sound] | None = None,
        channel: int | str = -1,
    ) -> Verdict:
        """Compare a file, or (samples, rate), with a model from `enroll` or `read_models`."""
        if not isinstance(model, Model):
            raise InputError(f"expected a model from enroll or read_models, got {type(model).__name__}")
        questioned = read_sound(recording, channel)
        if reference is not None and not isinstance(reference, Reference):
            reference = self.read_reference(reference)
        results = self.score(model.enrolment, [questioned], Trials.of([(model.name, questioned.key, None)]), reference)
        [(_, _, verdict)] = verdicts(model.enrolment.seconds, results)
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

    def read_reference(self, recordings: Sound | Sequence[Sound], *, channel: int | str = -1) -> Reference:
        """Other people in a case's conditions: a data directory, a folder of audio, or a list of recordings."""
        return Reference(self, self.grounds or Grounds([], {}), recordings, channel)

    def _why_no_ratios(self, enrolment: Enrolment) -> str:
        if not self.manifest.calibrated:
            return "the system had no development set, so its score is not a likelihood ratio"
        if self.grounds is None:
            return "the system does not know the conditions of its development set; rerun its recipe with this release"
        if not self.grounds.calibrations:
            return "the system's development set was too small to support a ratio; rerun its recipe with a larger one"
        if CONDITIONS not in enrolment.tables:
            return "the model was stored without a description of its recordings; enrol it again"
        return ""

    def score(
        self,
        enrolment: Enrolment,
        recordings: Iterable[Recording],
        trials: Trials,
        reference: Reference | None = None,
        keep: Collection[str] = (),
        on_batch: Callable[[Batch], None] | None = None,
    ) -> Results:
        """Score and judge the trials of these recordings. `on_batch` sees each batch, with the values in `keep`."""
        if reference and reference.engine.manifest != self.manifest:
            raise InputError(f"the reference was read by another system than {self.folder}")
        results = Results(
            trials, np.empty(len(trials)), np.full(len(trials), np.nan), np.empty(len(trials), object), {}
        )
        results.notes[:] = obstacle = self._why_no_ratios(enrolment)
        judge = Judge(self.grounds, enrolment, reference) if self.grounds and not obstacle else None
        rows_of = trials.tests.rows_by_name()
        for audio in in_batches(recordings):
            rows = np.concatenate([rows_of[key] for key in audio])
            questioned, own = self.prepare(audio, keep), trials.where(rows)
            results.scores[rows], batch = self.run_trials(enrolment, questioned, own, keep)
            if judge:
                results.log_ratios[rows], results.notes[rows] = judge(questioned, own, results.scores[rows])
            else:
                results.notes[rows[own.tests.isin(questioned.narrow)]] = f"the recording {TOO_NARROW}"
            results.test_seconds.update(questioned.seconds)
            if on_batch:
                on_batch(batch)
        require_keys("recording", rows_of, results.test_seconds, "the audio")
        results.notes[results.scores == -np.inf] = NO_SPEECH
        return results
