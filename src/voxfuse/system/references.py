"""A reference population: recordings of other people in a case's conditions, as models and as tests."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxfuse import __version__
from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.io.recordings import Recording
from voxfuse.io.tables import InMemory
from voxfuse.io.validation import read_data_dir
from voxfuse.scores.calibration import LEAST_SECONDS
from voxfuse.scores.familiarity import Familiar, for_length
from voxfuse.scores.populations import LEAST_REFERENCES
from voxfuse.system.audio import Sound, as_sounds, in_batches, read_sound, recordings_of
from voxfuse.system.batch import Seconds, Speaker
from voxfuse.system.engine import Engine, Questioned
from voxfuse.system.enrolment import Enrolment, joined, read_enrolment, write_enrolment
from voxfuse.system.integrity import cache_folder
from voxfuse.system.listening import CONDITIONS, PRINTS
from voxfuse.system.manifest import TEST_SECONDS

MOST_RECORDINGS = 1000
_AUDIO_SUFFIXES = (
    ".wav", ".flac", ".sph", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac", ".amr", ".3gp", ".webm", ".aif",
    ".aiff", ".au", ".caf", ".w64", ".gsm", ".vox",
)  # fmt: skip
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


def _files_under(folder: str | os.PathLike[str]) -> list[Sound]:
    files = (file for file in Path(folder).rglob("*") if file.suffix.lower() in _AUDIO_SUFFIXES)
    return [file for file in sorted(files) if not any(part.startswith(".") for part in file.relative_to(folder).parts)]


def _recordings(given: Sound | Sequence[Sound], channel: int) -> Iterator[Recording]:
    """Each under a key made from its samples, so that one which is listed twice counts once."""
    recordings: Iterator[Recording]
    if isinstance(given, str | os.PathLike) and os.path.isfile(os.path.join(given, "wav.scp")):
        data = read_data_dir(os.fspath(given), channel)
        count, recordings = len(data.utt2spk), recordings_of(data, data.utt2spk)
    else:
        sounds = (
            _files_under(given) if isinstance(given, str | os.PathLike) and os.path.isdir(given) else as_sounds(given)
        )
        count, recordings = len(sounds), (read_sound(sound, channel) for sound in sounds)
    if not 0 < count <= MOST_RECORDINGS:
        raise InputError(f"a reference needs 1 to {MOST_RECORDINGS} recordings, and this one has {count}")
    seen = set()
    for recording in recordings:
        key = hashlib.sha256(recording.samples.tobytes() + str(recording.rate).encode()).hexdigest()[:24]
        if key not in seen:
            seen.add(key)
            yield recording._replace(key=key)


def _computed(engine: Engine, recordings: Iterator[Recording]) -> Iterator[Enrolment]:
    for audio in in_batches(recordings):
        tests = engine.prepare(audio)
        usable = [key for key in audio if tests.seconds[key] >= LEAST_SECONDS and key not in tests.narrow]
        tables = {
            _AS_TESTS + name: InMemory(name, ((key, table[key]) for key in usable))
            for name, table in tests.values.items()
            if isinstance(table, InMemory) and name != PRINTS
        }
        for models in as_models(engine, [audio[key] for key in usable]):
            kept = {name: table for name, table in models.tables.items() if name not in (CONDITIONS, PRINTS)}
            seconds = {**models.seconds, **{key: tests.seconds[key] for key in usable}}
            yield replace(models, tables=kept | tables, seconds=seconds)


def _kept(engine: Engine, given: Sound | Sequence[Sound], channel: int) -> Enrolment | None:
    """From the user's cache, if this system has met the same audio before. None if no recording is usable."""
    keys = sorted(recording.key for recording in _recordings(given, channel))
    name = hashlib.sha256(repr([__version__, engine.manifest, keys]).encode(errors="replace")).hexdigest()[:32]
    folder = cache_folder() / "references" / name
    with contextlib.suppress(InputError, OSError):
        if (stored := read_enrolment(str(folder), engine.basis, [])) is not None:
            return joined([stored])
    if not (parts := list(_computed(engine, _recordings(given, channel)))):
        return None
    with contextlib.suppress(InputError, OSError):  # With no cache to write to, it is computed each time.
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as private:
            staging = tempfile.mkdtemp(dir=private)  # Only its owner may read it, since it is made from voices.
            write_enrolment(staging, engine.basis, parts)
            shutil.rmtree(folder, ignore_errors=True)
            os.rename(staging, folder)
    return joined(parts)


class Reference:
    """`System.read_reference` makes one. Its recordings fall into groups, one for each condition among them."""

    def __init__(self, engine: Engine, familiar: list[Familiar], given: Sound | Sequence[Sound], channel: int) -> None:
        self.engine, self._familiar = engine, familiar
        self._stored = _kept(engine, given, channel)
        self.keys: list[str] = []
        self.groups: list[Vector] = []
        self._among_themselves: dict[str, Matrix] = {}
        if self._stored and familiar:
            tables = {
                name.removeprefix(_AS_TESTS): table
                for name, table in self._stored.tables.items()
                if name.startswith(_AS_TESTS)
            }
            self.keys = sorted(tables[CONDITIONS])
            seconds = Seconds({key: self._stored.seconds[key] for key in self.keys})
            self._tests = Questioned({**tables, TEST_SECONDS: seconds}, [])
            self._descriptions = np.array([tables[CONDITIONS][key] for key in self.keys], float)
            measure = for_length(familiar, np.median(self._descriptions, axis=0))
            self.groups = [rows for rows in measure.conditions(self._descriptions) if len(rows) >= LEAST_REFERENCES]

    def group_like(self, description: Vector) -> int | None:
        """The group whose conditions a recording shares, if there is one."""
        measure = for_length(self._familiar, description)
        remoteness = [measure.remoteness(description, self._descriptions[rows]) for rows in self.groups]
        return int(np.argmin(remoteness)) if min(remoteness, default=np.inf) <= 1 else None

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
