"""Reading a list of people from its folder. docs/formats.md describes it, and `draft` changes it."""

import contextlib
import json
import os
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from voxfuse.arrays import Array
from voxfuse.cache import file_stamp
from voxfuse.errors import InputError, located
from voxfuse.io.shelves import Listing, Shelf, ShelvedTable
from voxfuse.io.tables import Keyed, Table
from voxfuse.system import archived
from voxfuse.system.batch import Speaker
from voxfuse.system.enrolment import FILE, Basis, Enrolment, Source
from voxfuse.system.entries import Entry, Known, arrays_of, entries_in
from voxfuse.system.manifest import Step

FORMAT = 2
KIND = "enrolment"  # The name of the lock, in work/.
SHELVES, RECORDINGS = "shelves", "recordings"
OF_MODELS, OF_RECORDINGS = "models:", "recordings:"  # In front of a table's name on a shelf.
FILE_NAME = re.compile(r"[0-9a-f]{16}\.ark")


class Record(NamedTuple):
    """A model's line in the index."""

    person: str
    gender: str
    seconds: float
    keys: list[str]  # Of its recordings.
    digests: list[str]
    shelf: str
    recordings_file: str  # Of what the model can be made from again. Empty if nothing was kept.
    sources: Mapping[str, Sequence[str]] = {}  # By key: the file's name and hash, where they are known.

    def source(self, key: str) -> Source | None:
        return Source(*self.sources[key]) if key in self.sources else None


def _checked_name(name: str) -> str:
    if not FILE_NAME.fullmatch(name):
        raise ValueError
    return name


class StoredList:
    """A list as it was at one moment. It can be scored whatever happens to its folder later."""

    def __init__(
        self, folder: str, basis: Basis, records: dict[str, Record], listings: dict[str, dict[str, Listing]]
    ) -> None:
        self.folder, self.basis, self.records, self.listings = folder, basis, records, listings
        self.shelves = {name: Shelf(f"{folder}/{SHELVES}/{_checked_name(name)}") for name in listings}
        parts: dict[str, list[tuple[Shelf, Listing]]] = {}
        for name, tables in listings.items():
            for table, listing in tables.items():
                parts.setdefault(table, []).append((self.shelves[name], listing))
        self._tables = {table: ShelvedTable(f"{folder}: {table}", own) for table, own in parts.items()}
        self.of_models, self.of_recordings = (
            {name.removeprefix(kind): table for name, table in self._tables.items() if name.startswith(kind)}
            for kind in (OF_MODELS, OF_RECORDINGS)
        )

    def enrolment(self) -> Enrolment:
        records = sorted(self.records.items())
        speakers = {name: Speaker(each.person, each.gender, each.keys) for name, each in records}
        tables: dict[str, Keyed] = {**self.of_recordings, **self.of_models}
        sources = {key: Source(*source) for _, each in records for key, source in each.sources.items()}
        return Enrolment(self.basis, speakers, {name: each.seconds for name, each in records}, tables, sources)

    def entry(self, name: str, for_modelling: bool = True) -> Entry:
        """What is kept for modelling can be read only by whoever holds the folder's lock."""
        record = self.records[name]
        kept: dict[str, dict[str, Array]] = {}
        if for_modelling and record.recordings_file:
            path = f"{self.folder}/{RECORDINGS}/{record.recordings_file}"
            for label, array in Table(f"ark:{path}", kind=None, uniform=False):
                table, _, key = label.partition(":")
                kept.setdefault(key, {})[table.replace("|", " ")] = array
        recordings = [
            Known(key, digest, arrays_of(key, self.of_recordings), kept.get(key, {}), record.source(key))
            for key, digest in zip(record.keys, record.digests, strict=True)
        ]
        return Entry(name, record.person, record.gender, record.seconds, arrays_of(name, self.of_models), recordings)


def _records(lines: dict[str, list[Any]], shelves: Container[str]) -> dict[str, Record]:
    """The file may have been edited, or come from anywhere."""
    records = {name: Record(*line) for name, line in lines.items()}
    for each in records.values():
        "".join([each.person, each.gender, *each.keys, *each.digests])  # It raises unless all are texts.
        for file, digest in each.sources.values():
            "".join([file, digest])
        if not each.seconds >= 0 or len(each.keys) != len(each.digests) or each.shelf not in shelves:
            raise ValueError
        if each.recordings_file:
            _checked_name(each.recordings_file)
    return records


def _read_folder(folder: str) -> StoredList | Enrolment | None:
    path = f"{folder}/{FILE}"
    if not os.path.isfile(path):
        return archived.read_first_release(folder) if archived.is_first_release(folder) else None
    try:
        index = json.loads(Path(path).read_bytes())
        if index["format"] == 1:
            return archived.read_archived(folder)
        if index["format"] != FORMAT:
            raise InputError(f"{path} has format {index['format']}, and this release reads {FORMAT}; upgrade voxfuse")
        with located(folder):
            basis = Basis([Step(**step) for step in index["basis"]["steps"]], index["basis"]["files"]).with_defaults()
        return StoredList(folder, basis, _records(index["models"], index["shelves"]), index["shelves"])
    except FileNotFoundError as error:
        raise InputError(f"{error.filename} is missing from the enrolment") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InputError(f"{path} is damaged, or is not voxfuse's") from None


def _version(folder: str) -> tuple[int, ...] | None:
    with contextlib.suppress(OSError):
        return file_stamp(os.stat(f"{folder}/{FILE}"))
    return None


def open_folder(folder: str) -> StoredList | Enrolment | None:
    """An Enrolment if an earlier release wrote it, and None if nothing is finished. It takes no lock."""
    folder = os.path.abspath(folder)
    while True:  # A change may delete files between the reading of the index and their opening.
        version = _version(folder)
        try:
            found = _read_folder(folder)
            if isinstance(found, StoredList) or _version(folder) == version:
                return found
        except (InputError, OSError):
            if _version(folder) == version:
                raise


def read_enrolment(folder: str) -> Enrolment:
    if (found := open_folder(folder)) is None:
        raise InputError(f"{folder} is not a finished result of steps/enroll.sh")
    return found.enrolment() if isinstance(found, StoredList) else found


def require_unchanged(folder: str, earlier: Enrolment) -> None:
    """For the end of a run whose jobs each opened the list for themselves."""
    now = read_enrolment(folder)
    if (now.speakers, now.seconds) != (earlier.speakers, earlier.seconds):
        raise InputError(f"{folder} was changed while the jobs ran; run them again")


def entries_of_earlier(folder: str, enrolment: Enrolment) -> Iterator[Entry]:
    """Those of a folder that an earlier release wrote."""
    return entries_in(enrolment, {}, archived.FirstReleaseFeatures(folder).of)


def entries_of_folder(folder: str) -> Iterator[Entry]:
    """Those of a list that a job has just written."""
    if not isinstance(stored := open_folder(folder), StoredList):
        raise InputError(f"{folder} is not a finished result of steps/enroll.sh")
    return map(stored.entry, stored.records)
