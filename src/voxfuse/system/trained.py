"""A trained system, as `voxfuse.load` gives it."""

import dataclasses
import functools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

from voxfuse.errors import InputError, located
from voxfuse.io.recordings import Recording
from voxfuse.io.segments import Segment
from voxfuse.io.text import parse_gender
from voxfuse.io.trials import Trials
from voxfuse.system import store, watch_list
from voxfuse.system.adding import Change
from voxfuse.system.archived import is_same_basis
from voxfuse.system.audio import Sound, digest_of, file_of, read_sound, read_sounds, side_of
from voxfuse.system.batch import Speaker
from voxfuse.system.deciding import DecisionOptions
from voxfuse.system.engine import Engine
from voxfuse.system.enrolment import Enrolment, Model, enrolment_of
from voxfuse.system.entries import Entry, enroll_entries
from voxfuse.system.examining import Examiner, log_ratio_between
from voxfuse.system.grounds import Grounds, read_grounds
from voxfuse.system.identifying import Identification, SearchOptions, identify
from voxfuse.system.references import Reference
from voxfuse.system.verdicts import Verdict, verdicts
from voxfuse.system.voices import Intake, VoiceChoice, which_part
from voxfuse.system.watch_list import Listed, as_name

Folder = str | os.PathLike[str]
GivenReference = Reference | Sound | Sequence[Sound] | None


def _side_in_words(channel: int | str) -> str:
    return "" if str(channel).lower() == "both" else which_part(Segment("", side=side_of(channel)))


def _recordings_for(
    speaker: Speaker, sounds: Sound | Sequence[Sound], channel: int | str, intake: Intake
) -> Iterator[Recording]:
    """Each is added to the speaker's as it is read. Audio that comes twice counts once."""
    seen = set()
    for recording, file in read_sounds(sounds, channel):
        if (digest := digest_of(recording)) not in seen:
            seen.add(digest)
            speaker.recordings.append(recording.key)
            yield intake(recording, file, _side_in_words(channel))
    if not seen:
        raise InputError("there are no recordings to enrol on")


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
        voice: int | None = None,
        split: bool = True,
    ) -> Model:
        """One speaker's model in memory, from files, folders of them, or (samples, rate) pairs.

        A recording with two clear voices is refused, unless `voice` picks one or `split` is false.
        """
        name, intake = as_name(name), self.intake(VoiceChoice(split, voice or 0))
        speaker = self.speaker_for(name, gender or "", "", None, "give gender='m' or gender='f'")
        enrolment = self.enroll_speakers({name: speaker}, _recordings_for(speaker, recordings, channel, intake))
        return Model(name, dataclasses.replace(enrolment, sources=intake.sources))

    def add(
        self,
        folder: Folder,
        name: str,
        recordings: Sound | Sequence[Sound],
        *,
        gender: str | None = None,
        person: str | None = None,
        replace: bool = False,
        channel: int | str = -1,
        voice: int | None = None,
        split: bool = True,
    ) -> Change:
        """Add a model to an enrolment folder, or recordings to the model of that name."""
        name, intake = as_name(name), self.intake(VoiceChoice(split, voice or 0))
        with watch_list.editing(folder) as editor:
            earlier = editor.speakers.get(name)
            advice = "give gender='m' or gender='f'"
            speaker = self.speaker_for(name, gender or "", person or "", earlier, advice, replace)

            def entries() -> Iterator[Entry]:
                return enroll_entries(
                    self, {name: speaker}, _recordings_for(speaker, recordings, channel, intake), intake
                )

            [change] = editor.add(self, [name], entries, replace=replace)
        return change

    def remove(self, folder: Folder, *names: str) -> list[str]:
        """Remove people, or single models, from an enrolment folder. Returns the models' names."""
        return watch_list.remove_from(folder, names)

    def listed(self, folder: Folder) -> list[Listed]:
        return watch_list.listed(folder)

    def verify(
        self,
        model: Model,
        recording: Sound,
        *,
        reference: GivenReference = None,
        channel: int | str = -1,
        split: bool = True,
        p_target: float | None = None,
        c_miss: float = 1,
        c_fa: float = 1,
        false_alarm_rate: float | None = None,
        report: str | os.PathLike[str] | None = None,
    ) -> Verdict:
        """Compare a file, or (samples, rate), with a model from `enroll` or `read_models`.

        With `p_target` and the costs, or with `false_alarm_rate`, the verdict also says whether it is `accepted`.
        `report` names an HTML file to write the case's report to.
        """
        if not isinstance(model, Model):
            raise InputError(f"expected a model from enroll or read_models, got {type(model).__name__}")
        prior, rate = (math.nan if value is None else value for value in (p_target, false_alarm_rate))
        decision = DecisionOptions(prior, c_miss, c_fa, rate)
        threshold = decision.threshold(self.manifest, self.grounds, has_reference=reference is not None)
        questioned = read_sound(recording, channel, is_questioned=True)
        trials = Trials.of([(model.name, questioned.key, None)])
        examiner = self.examiner(model.enrolment, reference, split)
        results = examiner.score([questioned], trials)
        if report is not None:
            from voxfuse.system.case_report import case_report, report_file

            place = file_of(recording), _side_in_words(channel)
            with report_file(os.fspath(report)) as file:
                file.write(case_report(examiner, results, threshold, lambda _: [questioned], lambda _: place))
        [(_, _, verdict)] = verdicts(model.enrolment.seconds, results, threshold)
        return verdict

    def identify(
        self,
        models: Folder | Mapping[str, Model] | Iterable[Model],
        recording: Sound,
        *,
        top: int = SearchOptions.top,
        prior: float = SearchOptions.prior,
        reference: GivenReference = None,
        channel: int | str = -1,
        split: bool = True,
    ) -> Identification:
        """The people who best match a recording, among those of an enrolment folder or among some models."""
        if isinstance(models, str | os.PathLike):
            enrolment = self.read_enrolment(os.fspath(models))
        else:
            enrolment = enrolment_of(models.values() if isinstance(models, Mapping) else models)
        options = SearchOptions(top, prior)
        questioned = read_sound(recording, channel, is_questioned=True)
        [found] = identify(self.examiner(enrolment, reference, split), [questioned], options)
        return found

    def read_models(self, folder: Folder) -> dict[str, Model]:
        """The models in an enrolment folder as it is now, by name."""
        enrolment = self.read_enrolment(os.fspath(folder), may_be_empty=True)
        return {name: Model(name, enrolment) for name in enrolment.speakers}

    def read_enrolment(self, folder: str, may_be_empty: bool = False) -> Enrolment:
        enrolment = store.read_enrolment(folder)
        if not enrolment.speakers and not may_be_empty:
            raise InputError(f"{folder} lists nobody")
        if not is_same_basis(enrolment.basis, self.basis):
            raise InputError(f"{folder} was enrolled with another system than {self.folder}; enrol it again")
        return dataclasses.replace(enrolment, basis=self.basis)

    def speaker_for(
        self, name: str, gender: str, person: str, earlier: Speaker | None, advice: str, replace: bool = False
    ) -> Speaker:
        """With no recordings yet. What is not given is the `earlier` model's, which only a replacement may change."""
        known = earlier or Speaker(name, "", [])
        speaker = Speaker(as_name(person or known.person), self.gender_for(gender or known.gender, advice), [])
        if earlier and not replace:
            pairs = {"person": (earlier.person, speaker.person), "gender": (earlier.gender, speaker.gender)}
            for kind, (old, new) in pairs.items():
                if old and new and old != new:
                    raise InputError(
                        f"the model {name} is enrolled with the {kind} {old}, not {new}; "
                        "give another --name, or --replace true"
                    )
        return speaker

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

    def intake(self, choice: VoiceChoice) -> Intake:
        return Intake(choice, functools.partial(log_ratio_between, self, self.grounds))

    def examiner(self, enrolment: Enrolment, reference: GivenReference = None, split: bool = True) -> Examiner:
        if reference is not None and not isinstance(reference, Reference):
            reference = self.read_reference(reference)
        return Examiner(self, self.grounds, enrolment, reference, split)
