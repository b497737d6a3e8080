"""A reference population: recordings of other people in a case's conditions, as models and as tests."""

import contextlib
import functools
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.cache import cache_folder
from voxfuse.errors import InputError
from voxfuse.io.datadir import is_data_dir
from voxfuse.io.recordings import Recording
from voxfuse.io.tables import InMemory
from voxfuse.io.validation import read_data_dir
from voxfuse.scores.calibration import LEAST_SECONDS
from voxfuse.scores.familiarity import SECONDS, Group, for_length
from voxfuse.scores.populations import LEAST_REFERENCES, distinct_people
from voxfuse.system.archived import read_archived, write_archived
from voxfuse.system.audio import (
    Sound,
    as_sounds,
    digest_of,
    file_of,
    files_under,
    in_batches,
    read_sound,
    recordings_of,
    side_of,
)
from voxfuse.system.batch import Audio, Seconds, Speaker
from voxfuse.system.engine import Engine, Questioned
from voxfuse.system.enrolment import Enrolment, joined
from voxfuse.system.grounds import Grounds
from voxfuse.system.integrity import library_stamps
from voxfuse.system.listening import CONDITIONS, PRINTS
from voxfuse.system.manifest import TEST_SECONDS

MOST_RECORDINGS = 1000
_MOST_USED = 150  # Each meets every other, and more add little.
_DESCRIPTIONS = "descriptions"  # For each recording: of all of it, and of its middle at each of these lengths.
_CUT_SECONDS = 4, 8, 16
_FURTHEST = 0.9  # In `Group.remoteness`: 2.5 times as far from a group as its own members are is another condition.
_PLAINLY_FAMILIAR = 0.7  # In `Familiar.strangeness`, where 0 is usual and 1 is the limit of the familiar.
_CACHE = "references"
_AS_TESTS = "tests:"  # In front of the names of the tables that hold the recordings as tests.


def model_name(key: str, gender: str) -> str:
    return f"reference/{gender}/{key}"


def as_models(engine: Engine, recordings: list[Recording]) -> Iterator[Enrolment]:
    """Their genders are unknown, so each recording gets a model for each gender that may be claimed."""
    if recordings:
        speakers = {
            model_name(each.key, gender): Speaker(model_name(each.key, ""), gender, [model_name(each.key, "")])
            for each in recordings
            for gender in engine.manifest.genders or [""]
        }
        renamed = [each._replace(key=model_name(each.key, "")) for each in recordings]
        yield engine.enroll_speakers(speakers, renamed, check_band=False)


def _listed(given: Sound | Sequence[Sound]) -> Sound | Sequence[Sound]:
    """In a form that can be read twice, which a generator cannot."""
    if isinstance(given, str | os.PathLike) and os.path.isdir(given):
        return given if is_data_dir(os.fspath(given)) else files_under(given)
    return as_sounds(given)


def _recordings(given: Sound | Sequence[Sound], channel: int | str) -> Iterator[Recording]:
    """Each under a key made from its samples, so that one which is listed twice counts once."""
    recordings: Iterator[Recording]
    if isinstance(given, str | os.PathLike):
        data = read_data_dir(os.fspath(given), side_of(channel))
        count, recordings = len(data.utt2spk), recordings_of(data, data.utt2spk)
    else:
        sounds = as_sounds(given)
        count, recordings = len(sounds), (read_sound(sound, channel) for sound in sounds)
    if not 0 < count <= MOST_RECORDINGS:
        raise InputError(f"a reference needs 1 to {MOST_RECORDINGS} recordings, and this one has {count}")
    seen = set()
    for recording in recordings:
        if (key := digest_of(recording)) not in seen:
            seen.add(key)
            yield recording._replace(key=key)


def _at_each_length(engine: Engine, recording: Recording, whole: Vector) -> Matrix:
    cuts = Audio()
    for seconds in _CUT_SECONDS:
        start = max(len(recording.samples) - seconds * recording.rate, 0) // 2
        cuts[str(seconds)] = Recording(
            str(seconds), recording.samples[start:][: seconds * recording.rate], recording.rate, ""
        )
    return np.array([whole, *(cut if cut.size else whole for cut in engine.prepare(cuts).values[CONDITIONS].values())])


def _computed(engine: Engine, recordings: Iterator[Recording]) -> Iterator[Enrolment]:
    for audio in in_batches(recordings):
        tests = engine.prepare(audio)
        usable = [key for key in audio if tests.seconds[key] >= LEAST_SECONDS and key not in tests.narrow]
        tables = {
            _AS_TESTS + name: InMemory(name, ((key, table[key]) for key in usable))
            for name, table in tests.values.items()
            if isinstance(table, InMemory) and name not in (CONDITIONS, PRINTS)
        }
        descriptions = ((key, _at_each_length(engine, audio[key], tests.values[CONDITIONS][key])) for key in usable)
        tables[_DESCRIPTIONS] = InMemory(_DESCRIPTIONS, descriptions)
        for models in as_models(engine, [audio[key] for key in usable]):
            kept = {name: table for name, table in models.tables.items() if name not in (CONDITIONS, PRINTS)}
            seconds = {**models.seconds, **{key: tests.seconds[key] for key in usable}}
            yield replace(models, tables=kept | tables, seconds=seconds)


def forget_references() -> None:
    """Empty the user's cache of them. Nothing there says whose voices they are."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        shutil.rmtree(Path(cache_folder(), _CACHE))


def _kept(engine: Engine, given: Sound | Sequence[Sound], channel: int | str) -> Enrolment | None:
    """From the user's cache, if this system has met the same audio before. None if no recording is usable."""
    keys = sorted(recording.key for recording in _recordings(given, channel))[:_MOST_USED]
    name = hashlib.sha256(repr([library_stamps(), engine.manifest, keys]).encode(errors="replace")).hexdigest()[:32]
    folder = Path(cache_folder(), _CACHE, name)
    with contextlib.suppress(InputError, OSError):
        return joined([read_archived(str(folder))])
    if not (parts := list(_computed(engine, (each for each in _recordings(given, channel) if each.key in keys)))):
        return None
    with contextlib.suppress(InputError, OSError):  # With no cache to write to, it is computed each time.
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as private:
            staging = tempfile.mkdtemp(dir=private)  # Only its owner may read it, since it is made from voices.
            write_archived(staging, joined(parts))
            shutil.rmtree(folder, ignore_errors=True)
            os.rename(staging, folder)
    return joined(parts)


class Reference:
    """`System.read_reference` makes one. Its recordings fall into groups, one for each condition among them."""

    def __init__(self, engine: Engine, grounds: Grounds, given: Sound | Sequence[Sound], channel: int | str) -> None:
        self.engine, self._familiar = engine, grounds.familiar
        self.name = os.path.abspath(given) if isinstance(given, str | os.PathLike) else "a list of recordings"
        self._given = _listed(given)  # It is read again, since all its audio may not fit in memory.
        self._stored = _kept(engine, self._given, channel)
        self.keys: list[str] = []
        self.people = 0
        self.groups: list[Vector] = []
        self._among_themselves: dict[str, Matrix] = {}
        self._at_length = functools.cache(self._groups_at_length)
        if self._stored and grounds.familiar:
            stored = self._stored.tables
            tables = {name.removeprefix(_AS_TESTS): stored[name] for name in stored if name.startswith(_AS_TESTS)}
            self.keys = sorted(stored[_DESCRIPTIONS])
            seconds = Seconds({key: self._stored.seconds[key] for key in self.keys})
            self._tests = Questioned({**tables, TEST_SECONDS: seconds}, [])
            self._descriptions = np.array([stored[_DESCRIPTIONS][key] for key in self.keys], float)
            whole = self._descriptions[:, 0]
            among = self.among_themselves((engine.manifest.genders or [""])[0])
            for rows in for_length(grounds.familiar, np.median(whole, axis=0)).conditions(whole):
                if len(rows) >= LEAST_REFERENCES:
                    rows = rows[distinct_people(among[np.ix_(rows, rows)], grounds.high_target_score)]
                if len(rows) >= LEAST_REFERENCES:
                    self.groups.append(rows)
                self.people += len(rows)

    def locations(self) -> list[str]:
        """Of the audio that was given, as in a wav.scp. Samples have none."""
        if isinstance(self._given, str | os.PathLike):
            return sorted(read_data_dir(os.fspath(self._given), audio="unopened").tables["wav.scp"].values())
        return [file for sound in as_sounds(self._given) if (file := file_of(sound))]

    def _groups_at_length(self, length: int) -> list[tuple[Group, bool]]:
        """Each group, and whether most of it is familiar."""
        groups = []
        for rows in self.groups:
            descriptions = self._descriptions[rows, length]
            measure = for_length(self._familiar, np.median(descriptions, axis=0))
            is_familiar = np.median([measure.strangeness(each).max() for each in descriptions]) <= 1
            groups.append((Group(descriptions, measure), bool(is_familiar)))
        return groups

    def nearest_group(self, description: Vector) -> tuple[int | None, float]:
        """The group whose conditions a recording may share, if there is one, and how remote it is from that."""
        lengths = np.median(self._descriptions[:, :, SECONDS], axis=0)
        groups = self._at_length(int(np.abs(np.log(lengths / description[SECONDS])).argmin()))
        # A varied group covers much, but a plainly familiar recording is not of an unfamiliar condition.
        is_plain = for_length(self._familiar, description).strangeness(description).max() <= _PLAINLY_FAMILIAR
        densities = {
            index: group.log_density(description)
            for index, (group, is_familiar) in enumerate(groups)
            if (is_familiar or not is_plain) and group.remoteness(description) <= _FURTHEST
        }
        if not densities:
            return None, 0.0
        index = max(densities, key=densities.__getitem__)
        return index, groups[index][0].remoteness(description)

    def against_models(self, enrolment: Enrolment, models: list[str]) -> Matrix:
        """Shape (models, references)."""
        return self.engine.score_all(enrolment, models, self._tests)

    def against_tests(self, questioned: Questioned, gender: str) -> Matrix:
        """Shape (tests, references)."""
        assert self._stored
        return self.engine.score_all(self._stored, [model_name(key, gender) for key in self.keys], questioned).T

    def among_themselves(self, gender: str) -> Matrix:
        """Shape (as tests, as models), with NaN for a recording against itself."""
        if gender not in self._among_themselves:
            self._among_themselves[gender] = self.against_tests(self._tests, gender) + np.diag(
                [np.nan] * len(self.keys)
            )
        return self._among_themselves[gender]
