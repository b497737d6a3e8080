"""How a list of people lies in its folder. docs/formats.md describes it.

`enrolment.json` names every file that counts, and no file is changed once it is written. A change writes new files,
replaces `enrolment.json`, and then deletes what that no longer names. So the folder is at every moment the earlier
list or the new one.
"""

import contextlib
import dataclasses
import json
import os
import re
import shutil
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from voxfuse.arrays import Array
from voxfuse.errors import InputError, located
from voxfuse.io.shelves import Listing, Shelf, ShelvedTable, write_shelf
from voxfuse.io.tables import Keyed, Table
from voxfuse.io.text import write_lines
from voxfuse.io.writer import write_table
from voxfuse.system import archived
from voxfuse.system.batch import Speaker
from voxfuse.system.enrolment import FILE, Basis, Enrolment, Source
from voxfuse.system.entries import Entry, Known, arrays_of, entries_in
from voxfuse.system.manifest import Step

FORMAT = 2
KIND = "enrolment"  # The name of the lock, in work/.
_SHELVES, _RECORDINGS = "shelves", "recordings"
_OF_MODELS, _OF_RECORDINGS = "models:", "recordings:"  # In front of a table's name on a shelf.
_FILE_NAME = re.compile(r"[0-9a-f]{16}\.ark")
_LEFT_OVER = re.compile(r"models-[0-9a-f]{8}|\.[0-9a-f]{16}\.tmp")  # By format 1, and by a write that was killed.
_OUR_FILE = re.compile(f"{_FILE_NAME.pattern}|{_LEFT_OVER.pattern}")
_NOT_THE_LOCK = re.compile(rf"(?!{KIND}(\.holder\d+)?$).*")
_SHELF_BYTES = 64 << 20  # Removing a person rewrites one shelf, and a search holds them all open.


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
    if not _FILE_NAME.fullmatch(name):
        raise ValueError
    return name


class StoredList:
    """A list as it was at one moment. It can be scored whatever happens to its folder later."""

    def __init__(
        self, folder: str, basis: Basis, records: dict[str, Record], listings: dict[str, dict[str, Listing]]
    ) -> None:
        self.folder, self.basis, self.records, self.listings = folder, basis, records, listings
        self.shelves = {name: Shelf(f"{folder}/{_SHELVES}/{_checked_name(name)}") for name in listings}
        parts: dict[str, list[tuple[Shelf, Listing]]] = {}
        for name, tables in listings.items():
            for table, listing in tables.items():
                parts.setdefault(table, []).append((self.shelves[name], listing))
        self._tables = {table: ShelvedTable(f"{folder}: {table}", own) for table, own in parts.items()}
        self.of_models, self.of_recordings = (
            {name.removeprefix(kind): table for name, table in self._tables.items() if name.startswith(kind)}
            for kind in (_OF_MODELS, _OF_RECORDINGS)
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
            path = f"{self.folder}/{_RECORDINGS}/{record.recordings_file}"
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


def _version(folder: str) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        status = os.stat(f"{folder}/{FILE}")
        return status.st_ino, status.st_mtime_ns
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


def _sync(path: str) -> None:
    """Without this, a power cut could leave an index that names files which never reached the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _bytes_on_a_shelf(entry: Entry) -> int:
    tables = [entry.parts, *(known.for_scoring for known in entry.recordings)]
    return sum(array.nbytes for arrays in tables for array in arrays.values())


class Draft:
    """The next state of a folder whose lock the caller holds. Readers see none of it before `commit`."""

    def __init__(self, folder: str, basis: Basis, earlier: StoredList | None = None) -> None:
        self._folder, self._basis, self._earlier = folder, basis, earlier
        self._records = dict(earlier.records) if earlier else {}
        self._listings = dict(earlier.listings) if earlier else {}
        self._spoilt: set[str] = set()  # Earlier shelves that hold a model which is dropped.
        self._waiting: list[tuple[Entry, str]] = []  # For a shelf; each with its file of recordings.
        self._waiting_bytes = 0
        self.changed = False

    def _new_file(self, subfolder: str) -> str:
        os.makedirs(f"{self._folder}/{subfolder}", exist_ok=True)
        return f"{self._folder}/{subfolder}/{os.urandom(8).hex()}.ark"

    def drop(self, name: str) -> None:
        """A model of the earlier list."""
        self._spoilt.add(self._records.pop(name).shelf)
        self.changed = True

    def put(self, entry: Entry) -> None:
        """Its recordings' keys must be unlike those of every other model."""
        if entry.name in self._records:
            self.drop(entry.name)
        path = ""
        if any(known.for_modelling for known in entry.recordings):
            with write_table(f"ark:{(path := self._new_file(_RECORDINGS))}") as output:
                for known in entry.recordings:
                    for table, array in known.for_modelling.items():
                        output[f"{table.replace(' ', '|')}:{known.key}"] = array  # No table's name has | or :.
            _sync(path)
        self._shelve(entry, os.path.basename(path))
        self.changed = True

    def _shelve(self, entry: Entry, recordings_file: str) -> None:
        recordings = [dataclasses.replace(known, for_modelling={}) for known in entry.recordings]
        self._waiting.append((dataclasses.replace(entry, recordings=recordings), recordings_file))
        self._waiting_bytes += _bytes_on_a_shelf(entry)
        if self._waiting_bytes >= _SHELF_BYTES:
            self._write_shelf()

    def _write_shelf(self) -> None:
        path = self._new_file(_SHELVES)
        shelf, tables = os.path.basename(path), dict[str, dict[str, Array]]()
        for entry, file in self._waiting:
            for table, array in entry.parts.items():
                tables.setdefault(_OF_MODELS + table, {})[entry.name] = array
            for known in entry.recordings:
                for table, array in known.for_scoring.items():
                    tables.setdefault(_OF_RECORDINGS + table, {})[known.key] = array
            keys, digests = [each.key for each in entry.recordings], [each.digest for each in entry.recordings]
            sources = {each.key: each.source for each in entry.recordings if each.source}
            self._records[entry.name] = Record(
                entry.person, entry.gender, entry.seconds, keys, digests, shelf, file, sources
            )
        self._listings[shelf] = write_shelf(path, tables)
        _sync(path)
        self._waiting, self._waiting_bytes = [], 0

    def _move_off(self, shelf: str) -> None:
        assert self._earlier
        del self._listings[shelf]
        for name, record in list(self._records.items()):
            if record.shelf == shelf:
                self._shelve(self._earlier.entry(name, for_modelling=False), record.recordings_file)

    def commit(self) -> None:
        for shelf in sorted(self._spoilt):
            self._move_off(shelf)
        # Small shelves join the new one, so people who come one at a time make few files and little copying.
        sizes = {name: shelf.size for name, shelf in self._earlier.shelves.items()} if self._earlier else {}
        for shelf in sorted(sizes.keys() - self._spoilt, key=sizes.__getitem__):
            if sizes[shelf] <= min(2 * self._waiting_bytes, _SHELF_BYTES - self._waiting_bytes):
                self._move_off(shelf)
        if self._waiting:
            self._write_shelf()
        index = {
            "format": FORMAT,
            "basis": dataclasses.asdict(self._basis),
            "models": self._records,
            "shelves": self._listings,
        }
        staged = f"{self._folder}/work/{FILE}"
        write_lines(staged, [json.dumps(index, separators=(",", ":"))])
        for path in staged, f"{self._folder}/{_SHELVES}", f"{self._folder}/{_RECORDINGS}":
            if os.path.exists(path):
                _sync(path)
        os.replace(staged, f"{self._folder}/{FILE}")
        _sync(self._folder)
        _sweep(self._folder, self._records, self._listings)


def _delete_ours(folder: str, ours: re.Pattern[str], kept: Iterable[str] = ()) -> None:
    """Users may keep files of their own here, such as the audio in recordings/."""
    if os.path.isdir(folder):
        for name in filter(ours.fullmatch, set(os.listdir(folder)).difference(kept)):
            remove(Path(folder, name))


def _sweep(folder: str, records: dict[str, Record], shelves: Iterable[str]) -> None:
    """Delete what a list of the present format does not name."""
    _delete_ours(f"{folder}/{_SHELVES}", _OUR_FILE, shelves)
    _delete_ours(f"{folder}/{_RECORDINGS}", _OUR_FILE, (record.recordings_file for record in records.values()))
    _delete_ours(f"{folder}/work", _NOT_THE_LOCK)
    _delete_ours(folder, _LEFT_OVER)
    for path in archived.first_release_files(folder):
        remove(path)


def tidy(folder: str, found: StoredList | Enrolment | None) -> None:
    """Delete what changes that failed or were killed have left. The caller holds the lock."""
    if isinstance(found, StoredList):
        _sweep(folder, found.records, found.listings)
    else:
        for subfolder in _SHELVES, _RECORDINGS:
            _delete_ours(f"{folder}/{subfolder}", _OUR_FILE)


def entries_of_earlier(folder: str, enrolment: Enrolment) -> Iterator[Entry]:
    """Those of a folder that an earlier release wrote."""
    return entries_in(enrolment, {}, archived.FirstReleaseFeatures(folder).of)


def entries_of_folder(folder: str) -> Iterator[Entry]:
    """Those of a list that a job has just written."""
    if not isinstance(stored := open_folder(folder), StoredList):
        raise InputError(f"{folder} is not a finished result of steps/enroll.sh")
    return map(stored.entry, stored.records)
