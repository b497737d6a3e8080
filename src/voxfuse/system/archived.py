"""Enrolments that were written in one go, with a Kaldi archive for each table.

Folders were like this before they became lasting lists, and the cache of references still is.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from voxfuse.arrays import Array
from voxfuse.errors import InputError, located, require_keys
from voxfuse.io.tables import Keyed, Lookup
from voxfuse.io.text import read_genders, read_groups, read_map, text_blocks, write_lines
from voxfuse.io.writer import write_table
from voxfuse.stages.durations import read_seconds
from voxfuse.system.batch import Speaker
from voxfuse.system.enrolment import FILE, Basis, Enrolment
from voxfuse.system.first_release import identity_hash
from voxfuse.system.manifest import as_versioned, check_name, read_versioned

# Release 0.1.0 wrote these two last. An enrolment that failed took away the first, and left the second.
IDENTITY, SECONDS = "identity", "seconds"
_LISTS = "data/enroll"


@dataclass(frozen=True)
class _Index:
    basis: Basis
    speakers: dict[str, Speaker]
    seconds: dict[str, float]
    archives: dict[str, str]


def _open_archives(folder: str, archives: dict[str, str]) -> dict[str, Keyed]:
    for archive in archives.values():
        check_name(archive)
    return {name: Lookup(f"ark:{folder}/{archive}", kind=None, uniform=False) for name, archive in archives.items()}


def read_archived(folder: str) -> Enrolment:
    index = read_versioned(f"{folder}/{FILE}", _Index)
    with located(folder):
        require_keys("model", index.speakers, index.seconds, "its seconds of speech")
        tables = _open_archives(folder, index.archives)
        return Enrolment(index.basis.with_defaults(), index.speakers, index.seconds, tables)


def write_archived(folder: str, enrolment: Enrolment) -> None:
    archives = {name: f"{number}.ark" for number, name in enumerate(enrolment.tables)}
    for name, table in enrolment.tables.items():
        with write_table(f"ark:{folder}/{archives[name]}") as output:
            for key, array in table.items():
                output[key] = array
    index = _Index(enrolment.basis, enrolment.speakers, enrolment.seconds, archives)
    write_lines(f"{folder}/{FILE}", [as_versioned(index)])


def is_first_release(folder: str) -> bool:
    return all(os.path.isfile(f"{folder}/{mark}") for mark in (IDENTITY, f"{_LISTS}/spk2utt"))


def read_first_release(folder: str) -> Enrolment:
    """That release recorded no steps, so the basis has only its checksum of the system."""
    lists = f"{folder}/{_LISTS}"
    people = read_map(f"{lists}/model2spk") if os.path.exists(f"{lists}/model2spk") else {}
    genders = read_genders(f"{lists}/spk2gender") if os.path.exists(f"{lists}/spk2gender") else {}
    speakers = {
        name: Speaker(people.get(name, name), genders.get(name, ""), recordings)
        for name, recordings in read_groups(f"{lists}/spk2utt").items()
    }
    seconds = read_seconds(f"{folder}/{SECONDS}")
    require_keys("model", speakers, seconds, f"the seconds of speech in {folder}")
    files = (file.relative_to(folder) for file in Path(folder, "models").rglob("*.ark"))
    archives = {str(file): str(file) for file in sorted(files) if "work" not in file.parts}
    identity = identity_hash("".join(text_blocks(f"{folder}/{IDENTITY}")).strip())
    return Enrolment(Basis([], {IDENTITY: identity}), speakers, seconds, _open_archives(folder, archives))


def is_same_basis(stored: Basis, system: Basis) -> bool:
    if not stored.steps:  # It is from release 0.1.0.
        return set(system.files.values()) == set(stored.files.values())
    return stored == system


class FirstReleaseFeatures:
    """What release 0.1.0 kept of each recording under `feats/`, wherever the folder has moved since."""

    def __init__(self, folder: str) -> None:
        self._folder, self._archives = folder, dict[str, Lookup]()
        self._places: dict[str, dict[str, str]] = {}
        for scp in Path(folder, "feats").glob("*/enroll/*.scp"):
            self._places[str(scp.relative_to(folder))] = read_map(str(scp), fields=None)

    def _read(self, table: str, key: str) -> Array | None:
        # Only an archive beside its scp is read, since an scp could list a command or another folder's file.
        within = os.path.dirname(table)
        if not (place := re.fullmatch(rf".*/({re.escape(within)}/.+):\d+", self._places[table].get(key, ""))):
            return None
        try:
            if place[1] not in self._archives:
                check_name(place[1])
                self._archives[place[1]] = Lookup(f"ark:{self._folder}/{place[1]}", kind=None, uniform=False)
            return self._archives[place[1]][key]
        except InputError:  # Its user may have deleted features to save space.
            return None

    def of(self, key: str) -> dict[str, Array]:
        """By the tables' names."""
        return {table: array for table in self._places if (array := self._read(table, key)) is not None}


def first_release_files(folder: str) -> list[Path]:
    """All that release 0.1.0 left in a folder. Those that show that it is one come last."""
    if not any(found for mark in (IDENTITY, SECONDS, "feats/*/enroll") for found in Path(folder).glob(mark)):
        return []
    has_users_data = any(path.name != "enroll" for path in Path(folder).glob("data/*"))
    names = "models", "by_gender", "log", _LISTS if has_users_data else "data", "feats", SECONDS, IDENTITY
    return [Path(folder, name) for name in names]
