"""Changing a list of people in its folder, which `store` reads.

`enrolment.json` names every file that counts, and no file is changed once it is written. A change writes new files,
replaces `enrolment.json`, and then deletes what that no longer names. So the folder is at every moment the earlier
list or the new one.
"""

import dataclasses
import json
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from voxfuse.arrays import Array
from voxfuse.io.shelves import write_shelf
from voxfuse.io.text import write_lines
from voxfuse.io.writer import write_table
from voxfuse.system import archived
from voxfuse.system.enrolment import FILE, Basis, Enrolment
from voxfuse.system.entries import Entry
from voxfuse.system.store import (
    FILE_NAME,
    FORMAT,
    KIND,
    OF_MODELS,
    OF_RECORDINGS,
    RECORDINGS,
    SHELVES,
    Record,
    StoredList,
)

_LEFT_OVER = re.compile(r"models-[0-9a-f]{8}|\.[0-9a-f]{16}\.tmp")  # By format 1, and by a write that was killed.
_OUR_FILE = re.compile(f"{FILE_NAME.pattern}|{_LEFT_OVER.pattern}")
_NOT_THE_LOCK = re.compile(rf"(?!{KIND}(\.holder\d+)?$).*")
_SHELF_BYTES = 64 << 20  # Removing a person rewrites one shelf, and a search holds them all open.


def _sync(path: str) -> None:
    """Without this, a power cut could leave an index that names files which never reached the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def delete(path: Path) -> None:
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
            with write_table(f"ark:{(path := self._new_file(RECORDINGS))}") as output:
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
        path = self._new_file(SHELVES)
        shelf, tables = os.path.basename(path), dict[str, dict[str, Array]]()
        for entry, file in self._waiting:
            for table, array in entry.parts.items():
                tables.setdefault(OF_MODELS + table, {})[entry.name] = array
            for known in entry.recordings:
                for table, array in known.for_scoring.items():
                    tables.setdefault(OF_RECORDINGS + table, {})[known.key] = array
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
        for path in staged, f"{self._folder}/{SHELVES}", f"{self._folder}/{RECORDINGS}":
            if os.path.exists(path):
                _sync(path)
        os.replace(staged, f"{self._folder}/{FILE}")
        _sync(self._folder)
        _sweep(self._folder, self._records, self._listings)


def _delete_ours(folder: str, ours: re.Pattern[str], kept: Iterable[str] = ()) -> None:
    """Users may keep files of their own here, such as the audio in recordings/."""
    if os.path.isdir(folder):
        for name in filter(ours.fullmatch, set(os.listdir(folder)).difference(kept)):
            delete(Path(folder, name))


def _sweep(folder: str, records: dict[str, Record], shelves: Iterable[str]) -> None:
    """Delete what a list of the present format does not name."""
    _delete_ours(f"{folder}/{SHELVES}", _OUR_FILE, shelves)
    _delete_ours(f"{folder}/{RECORDINGS}", _OUR_FILE, (record.recordings_file for record in records.values()))
    _delete_ours(f"{folder}/work", _NOT_THE_LOCK)
    _delete_ours(folder, _LEFT_OVER)
    for path in archived.first_release_files(folder):
        delete(path)


def tidy(folder: str, found: StoredList | Enrolment | None) -> None:
    """Delete what changes that failed or were killed have left. The caller holds the lock."""
    if isinstance(found, StoredList):
        _sweep(folder, found.records, found.listings)
    else:
        for subfolder in SHELVES, RECORDINGS:
            _delete_ours(f"{folder}/{subfolder}", _OUR_FILE)
