"""Reading a data directory and measuring its audio, with every fault reported at once."""

import glob
import os
import shlex
import shutil
from collections.abc import Callable, Collection
from typing import Any

from voxfuse.errors import InputError, and_more, located, require_keys
from voxfuse.io.audio import is_shorten, read_audio, read_header
from voxfuse.io.datadir import SPEAKER_TABLES, UTTERANCE_TABLES, DataDir
from voxfuse.io.segments import Segment, choose_side, is_mono
from voxfuse.io.streams import command_words, is_pipe, split_offset
from voxfuse.io.text import invert, read_genders, read_map
from voxfuse.io.trials import Trials, read_trials

_SHOWN_FAULTS = 40


def _anchored(location: str) -> str:
    """A wav.scp entry that means the same from any working directory."""
    if not is_pipe(location):
        unquoted = location[1:-1] if location[0] == location[-1] and location[0] in "'\"" else location
        return os.path.abspath(os.path.expanduser(unquoted))
    words = (word for word in command_words(location) if not os.path.isabs(word))
    relative = any(os.path.exists(word) or glob.glob(word) for word in words)
    return f"cd {shlex.quote(os.getcwd())} && {location}" if relative else location


def _lacks_its_bar(location: str) -> bool:
    program, _, arguments = location.partition(" ")
    return bool(arguments and not is_pipe(location) and not os.path.exists(location) and shutil.which(program))


class _Reader:
    """Reads one directory, and goes on after a fault so that one run shows them all."""

    def __init__(self, path: str, faults: list[str]) -> None:
        self.path, self.faults = path, faults
        self.data = DataDir()
        self.unreadable: set[str] = set()  # Recordings whose fault is already reported.

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def attempt(self, check: Callable[..., Any], *arguments: object) -> Any:
        try:
            return check(*arguments)
        except InputError as error:
            self.faults.append(str(error))
            return None

    def load(self) -> None:
        tables = self.data.tables
        for name in ("wav.scp", *UTTERANCE_TABLES, *SPEAKER_TABLES):
            if name == "wav.scp" or os.path.exists(self.file(name)):
                fields = None if name in ("wav.scp", "segments", "utt2condition") else 1
                arguments = (
                    (read_genders, self.file(name)) if name == "spk2gender" else (read_map, self.file(name), fields)
                )
                tables[name] = self.attempt(*arguments, self.faults) or {}
        if unpiped := [key for key, location in tables["wav.scp"].items() if _lacks_its_bar(location)]:
            self.faults.append(f"{self.file('wav.scp')}: {unpiped[0]}{and_more(unpiped)}: a command must end in |")
        self.unreadable = set(unpiped)
        tables["wav.scp"] = {key: _anchored(location) for key, location in tables["wav.scp"].items()}
        if os.path.exists(self.file("trials")):
            self.data.trials = self.attempt(read_trials, self.file("trials"))
        if os.path.exists(self.file("spk2utt")):
            rows = self.attempt(read_map, self.file("spk2utt"), None, self.faults) or {}
            listed = {key: speaker for speaker, keys in rows.items() for key in keys.split()}
            if tables.setdefault("utt2spk", listed) != listed:
                self.faults.append(f"{self.file('spk2utt')} disagrees with utt2spk; remove it to have it derived")

    def cover(self, name: str, kind: str, keys: Collection[str]) -> None:
        if name in self.data.tables:
            self.attempt(require_keys, kind, keys, self.data.tables[name], self.file(name))

    def check_tests(self, trials: Trials, source: str) -> None:
        utterances = self.data.tables[source].keys()
        if utterances.isdisjoint(trials.tests.names) and utterances >= set(trials.models.names):
            self.faults.append(f"{trials.name}: the columns look swapped; expected the model, then the test")
            self.data.trials = None
        else:
            self.attempt(trials.require, "test", utterances, self.file(source))

    def segments(self) -> dict[str, Segment]:
        if "segments" not in self.data.tables:
            return {key: Segment(key) for key in self.data.tables["wav.scp"]}
        parsed = {key: self.attempt(self._segment, key) for key in self.data.tables["segments"]}
        segments = {key: segment for key, segment in parsed.items() if segment}
        self.cover("wav.scp", "recording", dict.fromkeys(segment.recording for segment in segments.values()))
        return segments

    def _segment(self, key: str) -> Segment:
        with located(f"{self.file('segments')}: {key}"):
            return self.data.segment(key)

    def _decodes_as_mono(self, path: str) -> bool:
        # A forgotten --channel must not cost the decoding of a whole corpus.
        return len(self.faults) < _SHOWN_FAULTS and not is_shorten(path) and is_mono(read_audio(path)[0])

    def measure(self, recording: str, segments: dict[str, Segment], channel: int, run_pipes: bool) -> dict[str, str]:
        """The seconds of each of a recording's utterances, checked against its audio."""
        location, known = self.data.tables["wav.scp"][recording], self.data.tables.get("utt2dur", {})
        sides = {segment.side if segment.side >= 0 else channel for segment in segments.values()}
        with located(f"{self.file('wav.scp')}: {recording} ({location})" if self.path else location):
            if not is_pipe(location) and (os.path.exists(location) or split_offset(location)[1] is None):
                seconds, rate, channels = read_header(location)
                mono = channels == 1 or (min(sides) < 0 and self._decodes_as_mono(location))
            elif not run_pipes and all(segment.end > 0 for segment in segments.values()):
                self.data.rates.add(0)
                return {key: f"{segment.end - segment.start:.3f}" for key, segment in segments.items()}
            elif not run_pipes and all(known.get(key, "").replace(".", "", 1).isdecimal() for key in segments):
                self.data.rates.add(0)
                return {key: known[key] for key in segments}
            else:
                audio, rate = read_audio(location)
                seconds, channels, mono = len(audio) / rate, audio.shape[1], is_mono(audio)
            self.data.rates.add(rate)
            for side in sides:
                choose_side(channels, max(side, 0) if mono else side)
            spans = {key: segment.span(seconds) for key, segment in segments.items()}
            return {key: f"{end - start:.3f}" for key, (start, end) in spans.items()}


def check_data_dir(path: str, faults: list[str], channel: int = -1, run_pipes: bool = False) -> DataDir:
    """Read a directory and measure its audio, adding to `faults` whatever is wrong with it.

    Without utt2spk, each utterance is its own speaker. A command in wav.scp runs only if `run_pipes` asks
    for it, or if nothing else gives its duration.
    """
    reader = _Reader(path, faults)
    reader.load()
    return _check(reader, channel, run_pipes)


def _check(reader: _Reader, channel: int, run_pipes: bool) -> DataDir:
    faults = reader.faults
    data, tables = reader.data, reader.data.tables
    source = "segments" if "segments" in tables else "wav.scp"
    if not tables[source] and os.path.exists(reader.file(source)):
        faults.append(f"{reader.file(source)} lists nothing")
    reader.cover(source, "utterance", tables.setdefault("utt2spk", {key: key for key in tables[source]}))
    for name in ("utt2spk", "utt2channel", "utt2condition"):
        reader.cover(name, "utterance", tables[source])
    reader.cover("spk2gender", "speaker", data.spk2utt)
    if "model2spk" in tables:  # It need list only the people with several models.
        tables["model2spk"] = {speaker: data.person(speaker) for speaker in data.spk2utt}
    if data.trials:
        reader.check_tests(data.trials, source)

    segments = reader.segments()
    durations: dict[str, str] = {}
    for recording, keys in invert({key: segment.recording for key, segment in segments.items()}).items():
        if recording in tables["wav.scp"] and recording not in reader.unreadable:
            own = {key: segments[key] for key in keys}
            durations |= reader.attempt(reader.measure, recording, own, channel, run_pipes) or {}
    tables["utt2dur"] = durations
    if "segments" in tables or channel >= 0:
        sided = {key: s._replace(side=channel) if s.side < 0 else s for key, s in segments.items()}
        tables["segments"] = {key: str(segment) for key, segment in sided.items()}
    return data if faults else data.subset(data.utt2spk)


def raise_faults(faults: list[str]) -> None:
    if len(faults) == 1:
        raise InputError(faults[0])
    if faults:
        hidden = [f"and {len(faults) - _SHOWN_FAULTS} more"] if len(faults) > _SHOWN_FAULTS else []
        raise InputError("\n  ".join([f"{len(faults)} faults:", *faults[:_SHOWN_FAULTS], *hidden]))


def read_data_dir(path: str, channel: int = -1, run_pipes: bool = False) -> DataDir:
    faults: list[str] = []
    data = check_data_dir(path, faults, channel, run_pipes)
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
    data = _check(reader, channel, run_pipes=False)
    raise_faults(reader.faults)
    return data
