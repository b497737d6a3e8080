"""What the steps of a trained system read and write, in memory, in place of a recipe's files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError
from voxfuse.io.recordings import Recording
from voxfuse.io.tables import Entries, InMemory, Keyed, Lookup
from voxfuse.io.trials import Trials
from voxfuse.io.writer import as_stored
from voxfuse.stages.counts import recordings_with_speech
from voxfuse.stages.speakers import Groups
from voxfuse.system.manifest import Word

_Value = TypeVar("_Value")
_NOWHERE = os.devnull + "/"


class Audio(dict[str, Recording]):
    """By key. It is a class of its own so that a step can check what it was given."""


class Seconds(dict[str, float]):
    """Of speech, in each recording or model."""


class Scores(NamedTuple):
    trials: Trials
    values: Vector


@dataclass(frozen=True)
class Speaker:
    """What is known of one model."""

    person: str
    gender: str  # Empty if the system does without.
    recordings: list[str]


def in_memory(name: str) -> str:
    """What a tool is given for a name that is no file. A tool that tried to open it could never succeed."""
    return _NOWHERE + name


def _name(word: str) -> str:
    return Word.of(word).name.removeprefix(_NOWHERE)


def counts_of(models: str) -> str:
    """The name for how many recordings each of these models is the mean of. A recipe keeps that in `.origin`."""
    return f"{models}/counts"


@dataclass(frozen=True)
class Batch:
    """Some recordings on their way through the steps. Its methods take the words of a step's command."""

    values: dict[str, Any]
    speakers: dict[str, Speaker]
    listed_trials: Trials | None = None

    def of_gender(self, gender: str) -> "Batch | None":
        """The same values, for one gender's models and their trials. None if there are none."""
        if self.listed_trials is None:
            speakers = {name: speaker for name, speaker in self.speakers.items() if speaker.gender == gender}
            return replace(self, speakers=speakers) if speakers else None
        trials = self.trials.where(self.trials.models.map(lambda name: self.speakers[name].gender == gender))
        return replace(self, listed_trials=trials) if trials else None

    @property
    def trials(self) -> Trials:
        if self.listed_trials is None:
            raise InputError("it needs trials, but is run on recordings alone")
        return self.listed_trials

    def groups(self, spk2utt: str, table: Keyed) -> Groups:
        if not spk2utt:
            return {key: [key] for key in table}
        return {name: speaker.recordings for name, speaker in self.speakers.items()}

    def _speaker(self, model: str) -> Speaker:
        if model not in self.speakers:
            raise InputError(f"a step takes {model} for a model, and it is a recording; give it --spk2utt")
        return self.speakers[model]

    def people(self, models: Iterable[str]) -> dict[str, str]:
        return {name: self._speaker(name).person for name in models}

    def genders(self, spk2gender: str, models: list[str]) -> list[str]:
        return [self._speaker(name).gender if spk2gender else "" for name in models]

    def has(self, word: str) -> bool:
        return _name(word) in self.values

    def get(self, word: str, kind: type[_Value]) -> _Value:
        if not isinstance(value := self.values.get(_name(word)), kind):
            raise InputError(f"no earlier step makes {_name(word)} in the form that is needed")
        return value

    def table(self, word: str) -> Keyed:
        value = self.values.get(_name(word))
        return value if isinstance(value, Lookup) else self.get(word, InMemory)

    def put(self, word: str, value: Audio | Scores | Seconds) -> None:
        self.values[_name(word)] = value

    def put_table(self, word: str, entries: Entries) -> None:
        self.values[_name(word)] = InMemory(_name(word), ((key, as_stored(key, array)) for key, array in entries))

    def put_counts(self, source: str, output: str, spk2utt: str) -> None:
        """For an output that holds each model's mean of the source's vectors or, without `spk2utt`, each of them."""
        if spk2utt:
            table = self.table(source)
            counts = recordings_with_speech(table, self.groups(spk2utt, table))
            self.put_table(
                counts_of(output), ((name, np.array([counts.get(name, 1.0)], "f")) for name in self.speakers)
            )
        elif self.has(counts_of(source)):
            self.put_table(counts_of(output), self.table(counts_of(source)).items())

    def counts(self, models: str) -> dict[str, int]:
        """A model that was made or stored without its count is taken to rest on all its recordings."""
        noted = self.table(counts_of(models)) if self.has(counts_of(models)) else InMemory(models)
        return {
            name: int(noted[name][0]) if name in noted else len(speaker.recordings)
            for name, speaker in self.speakers.items()
        }
