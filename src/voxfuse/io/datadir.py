"""Kaldi data directories: their tables, subsets, unions and writing."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from voxfuse.errors import InputError
from voxfuse.io.segments import Segment, parse_segment
from voxfuse.io.text import invert, write_map
from voxfuse.io.trials import Trials, write_trials

UTTERANCE_TABLES = ("utt2spk", "utt2channel", "utt2condition", "utt2dur", "segments")
SPEAKER_TABLES = ("spk2gender", "model2spk")


@dataclass
class DataDir:
    """`tables` maps a file's name to its rows. spk2utt is always derived."""

    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    trials: Trials | None = None
    rates: set[int] = field(default_factory=set)  # Of the audio that was measured; 0 for any that was not.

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
        return sum(float(self.tables["utt2dur"][key]) for key in utterances)

    def segment(self, utterance: str) -> Segment:
        return parse_segment(self.tables["segments"][utterance]) if "segments" in self.tables else Segment(utterance)

    def subset(self, utterances: Collection[str]) -> "DataDir":
        kept = set(utterances)
        keys = {
            "wav.scp": {self.segment(key).recording for key in kept},
            **dict.fromkeys(UTTERANCE_TABLES, kept),
            **dict.fromkeys(SPEAKER_TABLES, frozenset(self.utt2spk[key] for key in kept)),
        }
        tables = {name: {k: v for k, v in rows.items() if k in keys[name]} for name, rows in self.tables.items()}
        return DataDir(tables, self.trials and self.trials.where(self.trials.tests.isin(kept)), self.rates)

    def of_speakers(self, speakers: Collection[str]) -> "DataDir":
        kept = set(speakers)
        return self.subset([key for key, speaker in self.utt2spk.items() if speaker in kept])

    def write(self, path: str) -> None:
        """Files that an earlier version of the directory had, and this one lacks, are removed."""
        os.makedirs(path, exist_ok=True)
        spk2utt = {speaker: " ".join(keys) for speaker, keys in self.spk2utt.items()}
        for name, rows in {**self.tables, "spk2utt": spk2utt}.items():
            write_map(os.path.join(path, name), rows)
        if self.trials:
            write_trials(os.path.join(path, "trials"), self.trials.sorted())
        absent = {*UTTERANCE_TABLES, *SPEAKER_TABLES} - set(self.tables)
        if not self.trials:
            absent.add("trials")
        for name in absent:
            if os.path.exists(stale := os.path.join(path, name)):
                os.unlink(stale)


def combine(parts: list[DataDir]) -> DataDir:
    """The union. An optional table is kept where it can cover every part."""
    merged: dict[str, dict[str, str]] = {}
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
    return DataDir(merged, Trials.concatenate(lists) if lists else None)
