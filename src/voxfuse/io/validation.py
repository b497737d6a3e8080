"""Reading a data directory and measuring its audio, with every fault reported at once."""

import glob
import math
import os
import shlex
import shutil
from collections.abc import Callable, Collection
from typing import Any, Literal

from voxfuse.errors import InputError, and_more, located, require_keys
from voxfuse.io.audio import is_shorten, read_audio, read_header
from voxfuse.io.datadir import OWN_TABLES, DataDir, is_data_dir
from voxfuse.io.kaldi_form import Shape, as_duration, keyed_by, with_people_as_speakers
from voxfuse.io.layouts import is_number
from voxfuse.io.segments import Segment, choose_side, is_mono
from voxfuse.io.sides import split_side
from voxfuse.io.streams import command_words, is_pipe, split_offset
from voxfuse.io.text import invert, read_genders, read_keys, read_map
from voxfuse.io.trials import Trials, read_key

Audio = Literal["needed", "optional", "unopened"]  # With the last two, a directory need have no wav.scp.
_SHOWN_FAULTS = 40
_ONE_WORD = ("utt2spk", "utt2person", "utt2channel", "utt2dur", "model2spk")
_FRAME_SHIFT = "0.01"  # Kaldi's, where a directory does not give its own.


def _anchored(location: str) -> str:
    """An scp entry that means the same from any working directory."""
    if not is_pipe(location):
        unquoted = location[1:-1] if location[0] == location[-1] and location[0] in "'\"" else location
        return os.path.abspath(os.path.expanduser(unquoted))
    words = (word for word in command_words(location) if not os.path.isabs(word))
    relative = any(os.path.exists(word) or glob.glob(word) for word in words)
    return f"cd {shlex.quote(os.getcwd())} && {location}" if relative else location


def _lacks_its_bar(location: str) -> bool:
    program, _, arguments = location.partition(" ")
    return bool(arguments and not is_pipe(location) and not os.path.exists(location) and shutil.which(program))


def _is_amount(text: str) -> bool:
    return is_number(text) and 0 <= float(text) < math.inf


class _Reader:
    """Reads one directory, and goes on after a fault so that one run shows them all."""

    def __init__(self, path: str, faults: list[str]) -> None:
        self.path, self.faults = path, faults
        self.data = DataDir()
        self.unreadable: set[str] = set()  # Recordings whose fault is already reported.
        self.sides: dict[str, int] = {}  # Of the recordings whose wav.scp entry takes one.

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def attempt(self, check: Callable[..., Any], *arguments: object) -> Any:
        try:
            return check(*arguments)
        except InputError as error:
            self.faults.append(str(error))
            return None

    def _read_table(self, name: str) -> dict[str, str]:
        if name == "spk2gender":
            return read_genders(self.file(name), self.faults)
        return read_map(self.file(name), 1 if name in _ONE_WORD else None, self.faults, allow_empty=name == "text")

    def _load_locations(self) -> None:
        locations = self.data.tables["wav.scp"]
        if unpiped := [key for key, location in locations.items() if _lacks_its_bar(location)]:
            self.faults.append(f"{self.file('wav.scp')}: {unpiped[0]}{and_more(unpiped)}: a command must end in |")
        self.unreadable = set(unpiped)
        for key, entry in locations.items():
            locations[key], side = split_side(entry)
            if side >= 0:
                self.sides[key] = side

    def load(self, every_table: bool) -> None:
        tables, present = self.data.tables, sorted(os.listdir(self.path))
        wanted = {*OWN_TABLES} if "wav.scp" in present else {*OWN_TABLES, "feats.scp", "utt2num_frames"}
        for name in present:
            if name in wanted or (every_table and keyed_by(name) and os.path.isfile(self.file(name))):
                tables[name] = self.attempt(self._read_table, name) or {}
        if "wav.scp" in tables:
            self._load_locations()
        for name, rows in tables.items():
            if name.endswith(".scp"):
                tables[name] = {key: _anchored(location) for key, location in rows.items()}
        if "frame_shift" in present and "feats.scp" in tables:
            self.data.frame_shift = " ".join(self.attempt(read_keys, self.file("frame_shift")) or [])
        if "trials" in present:
            self.data.trials = self.attempt(read_key, self.file("trials"))
        if os.path.exists(self.file("spk2utt")):
            rows = self.attempt(read_map, self.file("spk2utt"), None, self.faults) or {}
            listed = {key: speaker for speaker, keys in rows.items() for key in keys.split()}
            if tables.setdefault("utt2spk", listed) != listed:
                self.faults.append(f"{self.file('spk2utt')} disagrees with utt2spk; remove it to have it derived")
        if self.data.trials:
            self.data.tables = with_people_as_speakers(tables)
        if not every_table:
            self.data.tables.pop("utt2person", None)

    def cover(self, name: str, kind: str, keys: Collection[str]) -> None:
        if name in self.data.tables:
            self.attempt(require_keys, kind, keys, self.data.tables[name], self.file(name))

    def check_tests(self, trials: Trials, source: str) -> None:
        utterances = self.data.tables[source].keys()
        self.data.trials = trials = trials.spelled_as((), utterances)
        if utterances.isdisjoint(trials.tests.names) and utterances >= set(trials.models.names):
            self.faults.append(f"{trials.name}: the columns look swapped; expected the model, then the test")
            self.data.trials = None
        else:
            self.attempt(trials.require, "test", utterances, self.file(source))

    def segments(self, source: str, channel: int) -> dict[str, Segment]:
        """Each utterance's. Its side comes from its wav.scp entry, or else its own line, or else `channel`."""
        parsed = {key: self.attempt(self._segment, key) for key in self.data.tables[source]}
        segments = {key: segment for key, segment in parsed.items() if segment}
        self.cover("wav.scp", "recording", dict.fromkeys(segment.recording for segment in segments.values()))
        if not self.sides and channel < 0:
            return segments
        return {
            key: segment._replace(
                side=self.sides.get(segment.recording, segment.side if segment.side >= 0 else channel)
            )
            for key, segment in segments.items()
        }

    def listed_durations(self, segments: dict[str, Segment]) -> dict[str, str]:
        """The seconds that the tables give for all of these utterances, or nothing."""
        tables = self.data.tables
        if all(segment.end > 0 for segment in segments.values()):
            return {key: as_duration(segment.end - segment.start) for key, segment in segments.items()}
        for name, unit in ("utt2dur", "1"), ("utt2num_frames", self.data.frame_shift or _FRAME_SHIFT):
            if _is_amount(unit) and all(_is_amount(tables.get(name, {}).get(key, "")) for key in segments):
                return {key: as_duration(float(tables[name][key]) * float(unit)) for key in segments}
        return {}

    def measure_features(self) -> dict[str, str]:
        from voxfuse.io.tables import Table

        if not _is_amount(shift := self.data.frame_shift or _FRAME_SHIFT):
            raise InputError(f"{self.file('frame_shift')}: expected a number of seconds, got '{shift}'")
        features = Table(f"scp:{self.file('feats.scp')}", "matrix")
        return {key: as_duration(len(frames) * float(shift)) for key, frames in features}

    def _segment(self, key: str) -> Segment:
        with located(f"{self.file('segments')}: {key}"):
            return self.data.segment(key)

    def _decodes_as_mono(self, path: str) -> bool:
        # A forgotten --channel must not cost the decoding of a whole corpus.
        return len(self.faults) < _SHOWN_FAULTS and not is_shorten(path) and is_mono(read_audio(path)[0])

    def measure(self, recording: str, segments: dict[str, Segment], run_pipes: bool) -> dict[str, str]:
        """The seconds of each of a recording's utterances, checked against its audio."""
        location = self.data.tables["wav.scp"][recording]
        sides = {segment.side for segment in segments.values()}
        with located(f"{self.file('wav.scp')}: {recording} ({location})" if self.path else location):
            if not is_pipe(location) and (os.path.exists(location) or split_offset(location)[1] is None):
                seconds, rate, channels = read_header(location)
                mono = channels == 1 or (min(sides) < 0 and self._decodes_as_mono(location))
            elif not run_pipes and (listed := self.listed_durations(segments)):
                self.data.rates.add(0)
                return listed
            else:
                audio, rate = read_audio(location)
                seconds, channels, mono = len(audio) / rate, audio.shape[1], is_mono(audio)
            self.data.rates.add(rate)
            self.data.shapes[location] = Shape(seconds, channels)
            for side in sides:
                choose_side(channels, max(side, 0) if mono else side)
            spans = {key: segment.span(seconds) for key, segment in segments.items()}
            return {key: as_duration(end - start) for key, (start, end) in spans.items()}

    def durations(self, segments: dict[str, Segment], run_pipes: bool, audio: Audio) -> dict[str, str]:
        tables = self.data.tables
        if "wav.scp" not in tables or audio == "unopened":
            self.data.rates.add(0)
            listed = self.listed_durations(segments)
            if "feats.scp" in tables and audio != "unopened" and (run_pipes or not listed) and not self.faults:
                measured = self.attempt(self.measure_features)
                return listed or measured or {}
            return listed
        durations: dict[str, str] = {}
        for recording, keys in invert({key: segment.recording for key, segment in segments.items()}).items():
            if recording in tables["wav.scp"] and recording not in self.unreadable:
                durations |= (
                    self.attempt(self.measure, recording, {key: segments[key] for key in keys}, run_pipes) or {}
                )
        return durations


def _why_unusable(path: str, audio: Audio) -> str:
    if not os.path.isdir(path):
        return f"there is no data directory {path}"
    if os.path.exists(os.path.join(path, "wav.scp")) or (audio != "needed" and is_data_dir(path)):
        return ""
    if not os.path.exists(os.path.join(path, "feats.scp")):
        return f"{os.path.join(path, 'wav.scp')} is missing"
    return (
        f"{path} has feats.scp but no wav.scp, and this needs the audio, to find the speech and make its own features. "
        "Without audio, use egs/custom's --embeddings, or the steps that take a feats.scp"
    )


def check_data_dir(
    path: str,
    faults: list[str],
    channel: int = -1,
    run_pipes: bool = False,
    audio: Audio = "needed",
    every_table: bool = False,
) -> DataDir:
    """Read a directory and measure its audio, adding to `faults` whatever is wrong with it.

    Without utt2spk, each utterance is its own speaker. A command in wav.scp runs only if `run_pipes` asks
    for it, or if nothing else gives its duration. With no audio to measure, there is a utt2dur only if the tables
    or the features tell. `every_table` reads Kaldi's other tables too, such as text and vad.scp.
    """
    if fault := _why_unusable(path, audio):
        faults.append(fault)
        return DataDir({"utt2spk": {}})
    reader = _Reader(path, faults)
    reader.load(every_table)
    return _check(reader, channel, run_pipes, audio)


def _check(reader: _Reader, channel: int, run_pipes: bool, audio: Audio) -> DataDir:
    faults = reader.faults
    data, tables = reader.data, reader.data.tables
    source = next(name for name in ("segments", "wav.scp", "feats.scp", "utt2spk") if name in tables)
    if not tables[source]:
        faults.append(f"{reader.file(source)} lists nothing")
    reader.cover(source, "utterance", tables.setdefault("utt2spk", {key: key for key in tables[source]}))
    for name in ("utt2spk", "utt2session", "utt2channel", "utt2condition"):
        reader.cover(name, "utterance", tables[source])
    reader.cover("spk2gender", "speaker", data.spk2utt)
    if "model2spk" in tables:  # It need list only the people with several models.
        tables["model2spk"] = {speaker: data.person(speaker) for speaker in data.spk2utt}
    if data.trials:
        reader.check_tests(data.trials, source)

    segments = reader.segments(source, channel)
    if durations := reader.durations(segments, run_pipes, audio):
        tables["utt2dur"] = durations
    else:
        tables.pop("utt2dur", None)
    if "wav.scp" in tables and ("segments" in tables or reader.sides or channel >= 0):
        tables["segments"] = {key: str(segment) for key, segment in segments.items()}
    return data if faults else data.subset(data.utt2spk)


def raise_faults(faults: list[str]) -> None:
    if len(faults) == 1:
        raise InputError(faults[0])
    if faults:
        hidden = [f"and {len(faults) - _SHOWN_FAULTS} more"] if len(faults) > _SHOWN_FAULTS else []
        raise InputError("\n  ".join([f"{len(faults)} faults:", *faults[:_SHOWN_FAULTS], *hidden]))


def read_data_dir(
    path: str, channel: int = -1, run_pipes: bool = False, audio: Audio = "needed", every_table: bool = False
) -> DataDir:
    faults: list[str] = []
    data = check_data_dir(path, faults, channel, run_pipes, audio, every_table)
    raise_faults(faults)
    return data


def data_from_files(files: list[str], channel: int) -> DataDir:
    """Each audio file as its own speaker, under a key made from its name."""
    reader = _Reader("", [])
    locations: dict[str, str] = {}
    for file in map(os.path.abspath, files):
        key = "_".join(os.path.splitext(os.path.basename(file))[0].split())
        if key in locations:
            raise InputError(f"{locations[key]} and {file} would both be called {key}; rename one")
        # Such a name would mean a command, or another line, in a wav.scp.
        if is_pipe(file) or file != file.strip() or "\n" in file or "\r" in file or not key.isprintable() or not key:
            raise InputError(f"rename {file!r}: a wav.scp cannot hold that name")
        locations[key] = file
    reader.data.tables["wav.scp"] = locations
    data = _check(reader, channel, run_pipes=False, audio="needed")
    raise_faults(reader.faults)
    return data
