"""Kaldi data directories: their tables, subsets, unions and writing."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from voxfuse.errors import InputError
from voxfuse.io.kaldi_form import Shape, Tables, keyed_by, sorts_by_speaker, with_kaldi_segments, with_tests_as_speakers
from voxfuse.io.segments import Segment, parse_segment
from voxfuse.io.text import invert, write_lines, write_map
from voxfuse.io.trials import COLUMNS_SUFFIX, Trials, write_columns, write_trials

# The tables that mean something here. Kaldi's others are only carried along.
OWN_TABLES = (
    "wav.scp", "segments", "utt2spk", "utt2person", "utt2session", "utt2channel", "utt2condition", "utt2dur",
    "spk2gender", "model2spk",
)  # fmt: skip


@dataclass
class DataDir:
    """`tables` maps a file's name to its rows. spk2utt is always derived.

    Here a segment may have a side and an open end. `write` puts those in the form that Kaldi takes.
    """

    tables: Tables = field(default_factory=dict)
    trials: Trials | None = None
    rates: set[int] = field(default_factory=set)  # Of the audio that was measured; 0 for any that was not.
    shapes: dict[str, Shape] = field(default_factory=dict)  # Of that audio, by its wav.scp entry.
    frame_shift: str = ""  # Kaldi's file of that name, for feats.scp.

    @property
    def utt2spk(self) -> dict[str, str]:
        return self.tables["utt2spk"]

    @property
    def spk2utt(self) -> dict[str, list[str]]:
        return invert(self.utt2spk)

    @property
    def genders(self) -> dict[str, str]:
        return self.tables.get("spk2gender", {})

    def person(self, speaker: str) -> str:
        return self.tables.get("model2spk", {}).get(speaker, speaker)

    def seconds(self, utterances: Iterable[str]) -> float:
        """0 if the directory has neither audio nor anything else that tells."""
        durations = self.tables.get("utt2dur")
        return sum(float(durations[key]) for key in utterances) if durations else 0

    def segment(self, utterance: str) -> Segment:
        return parse_segment(self.tables["segments"][utterance]) if "segments" in self.tables else Segment(utterance)

    def subset(self, utterances: Collection[str]) -> "DataDir":
        kept = set(utterances)
        keys = {
            "utterance": kept,
            "recording": {self.segment(key).recording for key in kept},
            "speaker": {self.utt2spk[key] for key in kept},
        }
        tables = {}
        for name, rows in self.tables.items():
            wanted = keys[keyed_by(name) or "utterance"]
            tables[name] = {key: value for key, value in rows.items() if key in wanted}
        return replace(self, tables=tables, trials=self.trials and self.trials.where(self.trials.tests.isin(kept)))

    def with_speaker_prefixes(self) -> "DataDir":
        """Each utterance's id starts with its speaker's, which is Kaldi's way to make the two sort alike."""
        names = {key: key if key.startswith(f"{who}-") else f"{who}-{key}" for key, who in self.utt2spk.items()}
        if len(set(names.values())) < len(names):
            raise InputError("with their speakers in front, two utterances would have the same id")
        tables = dict(self.tables)
        if "wav.scp" in tables:
            tables["segments"] = {key: str(self.segment(key)) for key in names}
        for name, rows in tables.items():
            if keyed_by(name) == "utterance":
                tables[name] = {names[key]: value for key, value in rows.items()}
        trials = self.trials and replace(self.trials, tests=self.trials.tests.renamed(names))
        return replace(self, tables=tables, trials=trials)

    def of_speakers(self, speakers: Collection[str]) -> "DataDir":
        kept = set(speakers)
        return self.subset([key for key, speaker in self.utt2spk.items() if speaker in kept])

    def write(self, path: str) -> None:
        """In the form that Kaldi's validate_data_dir.sh accepts, provided that the ids sort by speaker."""
        tables = self.tables
        if "wav.scp" in tables:
            tables = with_kaldi_segments(tables, {key: self.segment(key) for key in self.utt2spk}, self.shapes)
        if self.trials and not sorts_by_speaker(self.utt2spk):
            tables = with_tests_as_speakers(tables)
        tables = tables | {"spk2utt": {speaker: " ".join(keys) for speaker, keys in invert(tables["utt2spk"]).items()}}
        os.makedirs(path, exist_ok=True)
        written = {name for name, rows in tables.items() if rows}
        for name in written:
            write_map(os.path.join(path, name), tables[name])
        if self.frame_shift:
            write_lines(os.path.join(path, "frame_shift"), [self.frame_shift])
            written.add("frame_shift")
        if trials := self.trials and self.trials.sorted():
            write_trials(os.path.join(path, "trials"), trials)
            written.add("trials")
            if trials.columns:
                write_columns(os.path.join(path, "trials"), trials)
                written.add("trials" + COLUMNS_SUFFIX)
        _set_aside(path, [name for name in os.listdir(path) if is_part(name) and name not in written])


def is_data_dir(path: str) -> bool:
    return any(os.path.isfile(os.path.join(path, name)) for name in ("wav.scp", "feats.scp", "utt2spk", "spk2utt"))


def require_own_folder(source: str, target: str) -> None:
    if os.path.realpath(source) == os.path.realpath(target):
        raise InputError(f"{target} is an input; the output needs a folder of its own")


def is_part(name: str) -> bool:
    """Whether a file of this name is one that a `DataDir` holds."""
    return bool(keyed_by(name)) or name in ("spk2utt", "frame_shift", "trials", "trials" + COLUMNS_SUFFIX)


def _set_aside(path: str, names: list[str]) -> None:
    """What is left of an earlier version would not match, so it goes to .backup, as with Kaldi's fix_data_dir.sh."""
    for name in names:
        if os.path.isfile(stale := os.path.join(path, name)):
            os.makedirs(os.path.join(path, ".backup"), exist_ok=True)
            os.replace(stale, os.path.join(path, ".backup", name))


def combine(parts: list[DataDir]) -> DataDir:
    """The union. An optional table is kept where it can cover every part."""
    merged: Tables = {}
    for part in parts:
        tables = dict(part.tables)
        if any("segments" in other.tables for other in parts):
            tables["segments"] = {key: str(part.segment(key)) for key in part.utt2spk}
        if any("model2spk" in other.tables for other in parts):
            tables["model2spk"] = {speaker: part.person(speaker) for speaker in part.spk2utt}
        for name, rows in tables.items():
            if name in ("segments", "model2spk") or all(name in other.tables for other in parts):
                table = merged.setdefault(name, {})
                for key, value in rows.items():
                    if key in table and (name == "utt2spk" or table[key] != value):
                        raise InputError(f"{name}: {key} is in two of the directories, as '{table[key]}' and '{value}'")
                    table[key] = value
    lists = [part.trials for part in parts if part.trials]
    if "wav.scp" not in merged:
        merged = {name: rows for name, rows in merged.items() if name != "segments" and keyed_by(name) != "recording"}
    shifts = {part.frame_shift for part in parts}
    return DataDir(
        merged,
        Trials.concatenate(lists) if lists else None,
        shapes={location: shape for part in parts for location, shape in part.shapes.items()},
        frame_shift=shifts.pop() if len(shifts) == 1 else "",
    )
