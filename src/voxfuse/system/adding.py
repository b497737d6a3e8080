"""What happens when newly enrolled models meet a list: whose audio it is, and whether it is there already."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from voxfuse.arrays import Array
from voxfuse.errors import InputError
from voxfuse.system.audio import unused_key
from voxfuse.system.draft import Draft
from voxfuse.system.engine import Engine
from voxfuse.system.entries import Entry, Known, with_recordings
from voxfuse.system.listening import CONDITIONS, PRINTS
from voxfuse.system.store import StoredList

Outcome = Literal["enrolled", "extended", "replaced", "unchanged"]
_SAME_VALUES = 0.01  # Of their length. Another release or processor rounds otherwise; other audio differs far more.


class Change(NamedTuple):
    """What became of one name that was given."""

    name: str
    outcome: Outcome
    seconds: float  # Of speech, in the model as it is now.
    model: str  # It differs from the name only if the audio was there already, under this one.


def _are_alike(first: dict[str, Array], second: dict[str, Array]) -> bool:
    """Whether two sets of tables were made from the same audio, as far as they both go."""
    pairs = [(first[name], second[name]) for name in first.keys() & second.keys()]
    return any(one.any() for one, _ in pairs) and all(
        one.shape == other.shape and np.linalg.norm(one - other) <= _SAME_VALUES * np.linalg.norm(one)
        for one, other in pairs
    )


def _is_same(earlier: Known, new: Known) -> bool:
    if earlier.digest:
        return earlier.digest == new.digest
    return _are_alike(earlier.for_scoring | earlier.for_modelling, new.for_scoring | new.for_modelling)


def _has_speech(known: Known) -> bool:
    """Two people may each have a dead call, so audio without speech does not show whose a model is."""
    return bool(known.for_scoring[CONDITIONS].size)


def _refuse_another_part(earlier: Entry, new: list[Known]) -> None:
    """One file under one key, with other samples, is its other side or voice. That is someone else."""
    files = {(old.key.partition("~")[0], old.source.sha256) for old in earlier.recordings if old.source}
    for known in new:
        if known.source and known.source.sha256 and (known.key.partition("~")[0], known.source.sha256) in files:
            raise InputError(
                f"the model {earlier.name} has another side, voice or stretch of {known.key} already. If this is the "
                "other party, give another --name; if the earlier choice was wrong, give --replace true"
            )


def _is_same_model(earlier: Entry, new: Entry) -> bool:
    same_speech = len(earlier.recordings) == len(new.recordings) and earlier.seconds == new.seconds
    return same_speech and _are_alike(earlier.parts, new.parts)


class Adder:
    """Puts entries in a draft. The models in `replaced` are dropped from it first."""

    def __init__(self, engine: Engine, stored: StoredList, draft: Draft, replaced: Collection[str]) -> None:
        self._engine, self._stored, self._draft, self._replaced = engine, stored, draft, replaced
        records = {name: record for name, record in stored.records.items() if name not in replaced}
        self._seconds = {name: record.seconds for name, record in records.items()}
        self._people = {name: record.person for name, record in records.items()}
        self._keys = {key for record in records.values() for key in record.keys}
        self._owners = {digest: name for name, record in records.items() for digest in record.digests}
        # Earlier releases kept no digest, but a print shows the same audio too.
        self._undigested: dict[int, list[tuple[str, str]]] = {}
        self._prints = stored.of_recordings.get(PRINTS)
        for name, record in records.items():
            for key, digest in zip(record.keys, record.digests, strict=True):
                if not digest and self._prints is not None and key in self._prints:
                    self._undigested.setdefault(self._prints.size_of(key), []).append((name, key))
        for name in stored.records.keys() - records.keys():
            draft.drop(name)

    def _owner(self, known: Known) -> str:
        """A model that has this audio, if one does."""
        if not _has_speech(known):
            return ""
        audio_print = known.for_scoring[PRINTS]
        for name, key in self._undigested.get(audio_print.size, []):
            if self._prints is not None and _are_alike({PRINTS: self._prints[key]}, {PRINTS: audio_print}):
                return name
        return self._owners.get(known.digest, "")

    def _with_own_key(self, known: Known) -> Known:
        return replace(known, key=unused_key(known.key, self._keys))

    def _put(self, entry: Entry, outcome: Outcome) -> Change:
        self._draft.put(entry)
        self._seconds[entry.name], self._people[entry.name] = entry.seconds, entry.person
        self._owners |= {known.digest: entry.name for known in entry.recordings}
        return Change(entry.name, outcome, entry.seconds, entry.name)

    def _extend(self, earlier: Entry, entry: Entry, is_guessed: bool) -> Change:
        name, folder = entry.name, self._stored.folder
        new = [known for known in entry.recordings if not any(_is_same(old, known) for old in earlier.recordings)]
        missing = [old for old in earlier.recordings if not any(_is_same(old, known) for known in entry.recordings)]
        needed = self._engine.modelled_from
        is_lost = any(not needed <= old.for_modelling.keys() for old in missing)
        if is_lost and _is_same_model(earlier, entry):  # Nothing else is left to know the audio by.
            new, missing = [], []
        if not new and (missing or all(old.digest for old in earlier.recordings)):
            return Change(name, "unchanged", earlier.seconds, name)
        shares_speech = sum(map(_has_speech, new)) < sum(map(_has_speech, entry.recordings))
        if is_guessed and new and not shares_speech:
            raise InputError(
                f"{folder} already has a model {name}, from other audio. If this is the same person, give "
                f"--name {name}; if not, give another --name. --replace true discards the earlier model"
            )
        _refuse_another_part(earlier, new)
        if missing and (is_lost or any(not needed <= known.for_modelling.keys() for known in entry.recordings)):
            raise InputError(
                f"{folder} lacks what it takes to add to the model {name}: an earlier release enrolled it, or the "
                "system makes its models from audio. Give all its earlier audio too, with --replace true; or keep "
                f"the new audio as a second model, with --name {name}-2 --person {earlier.person}"
            )
        # Audio that came again takes the place of what was kept of it, which may have been less.
        self._keys -= {old.key for old in earlier.recordings} - {old.key for old in missing}
        recordings = [*missing, *map(self._with_own_key, entry.recordings)]
        made = with_recordings(self._engine, entry, recordings) if missing else replace(entry, recordings=recordings)
        return self._put(made, "extended" if new else "unchanged")

    def add(self, entry: Entry, is_guessed: bool) -> Change:
        """A name `is_guessed` if it comes from a file's or a folder's, and so does not show who is speaking."""
        name = entry.name
        owners = [self._owner(known) for known in entry.recordings]
        others = [owner for owner in owners if owner and self._people[owner] != entry.person]
        if is_guessed and len(others) == len(owners):
            return Change(name, "unchanged", self._seconds[others[0]], others[0])
        if others:
            key = entry.recordings[owners.index(others[0])].key
            raise InputError(
                f"the audio of {key} is enrolled as {others[0]}, so it cannot be {name}'s too. If they are one person, "
                f"give --person {self._people[others[0]]}; or remove or replace {others[0]}"
            )
        if name in self._seconds:
            return self._extend(self._stored.entry(name), entry, is_guessed)
        entry = replace(entry, recordings=list(map(self._with_own_key, entry.recordings)))
        return self._put(entry, "replaced" if name in self._replaced else "enrolled")
