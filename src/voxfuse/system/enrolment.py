"""Enrolled models, as scoring takes them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from voxfuse.errors import InputError
from voxfuse.io.tables import InMemory, Keyed
from voxfuse.system.batch import Speaker
from voxfuse.system.manifest import Step
from voxfuse.system.resolving import with_defaults

FILE = "enrolment.json"


@dataclass(frozen=True)
class Basis:
    """All of a system that a model depends on."""

    steps: list[Step]
    files: dict[str, str]

    def with_defaults(self) -> "Basis":
        """A stored one, as this release would have recorded it."""
        return Basis([with_defaults(step) for step in self.steps], self.files)


class Source(NamedTuple):
    """Where a known recording came from."""

    file: str  # Its name, with no folder.
    sha256: str  # Of the file. Empty if there was none.


@dataclass(frozen=True)
class Enrolment:
    basis: Basis
    speakers: dict[str, Speaker]
    seconds: dict[str, float]
    tables: dict[str, Keyed]  # By their names in the manifest.
    sources: dict[str, Source] = field(default_factory=dict)  # By recording. Earlier releases kept none.


def joined(parts: list[Enrolment]) -> Enrolment:
    """One enrolment in memory, from several by one system."""
    tables: dict[str, InMemory] = {}
    for part in parts:
        for name, table in part.tables.items():
            tables.setdefault(name, InMemory(name)).update(table)
    speakers = {name: speaker for part in parts for name, speaker in part.speakers.items()}
    seconds = {name: value for part in parts for name, value in part.seconds.items()}
    sources = {key: source for part in parts for key, source in part.sources.items()}
    return Enrolment(parts[0].basis, speakers, seconds, dict(tables), sources)


class Model(NamedTuple):
    """One enrolled speaker."""

    name: str
    enrolment: Enrolment

    @property
    def seconds(self) -> float:
        """The speech that it was enrolled on."""
        return self.enrolment.seconds[self.name]

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {self.seconds} s of speech)"


def enrolment_of(given: Iterable[Model]) -> Enrolment:
    """One with just these models. Those of a single folder stay on its disk."""
    models = [given] if isinstance(given, Model) or not isinstance(given, Iterable) else list(given)
    if not models or not all(isinstance(model, Model) for model in models):
        raise InputError("expected an enrolment folder, or models from enroll or read_models")
    speakers = {model.name: model.enrolment.speakers[model.name] for model in models}
    if len(speakers) < len(models):
        raise InputError("two of the models have one name; give enroll a name= for each")
    first, seconds = models[0].enrolment, {model.name: model.seconds for model in models}
    if all(model.enrolment is first for model in models):
        return Enrolment(first.basis, speakers, seconds, first.tables, first.sources)
    if any(model.enrolment.basis != first.basis for model in models):
        raise InputError("the models were enrolled with different systems")
    tables: dict[str, InMemory] = {}
    for name, enrolment in models:
        # Two models' recordings may have one key.
        keys = {f"{name}/{key}": key for key in speakers[name].recordings}
        speakers[name] = replace(speakers[name], recordings=list(keys))
        for title, table in enrolment.tables.items():
            own = {new: table[key] for new, key in {name: name, **keys}.items() if key in table}
            tables.setdefault(title, InMemory(title)).update(own)
    return Enrolment(first.basis, speakers, seconds, dict(tables))
