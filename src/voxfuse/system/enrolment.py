"""Enrolled models, in memory and as a folder.

A folder's `enrolment.json` names the archives that hold its models. A new enrolment writes archives of its own,
and then replaces that one file, so the folder is at every moment the earlier one or the new one.
"""

import contextlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from voxfuse.errors import InputError, located, require_keys
from voxfuse.io.tables import InMemory, Keyed, Lookup
from voxfuse.io.text import read_genders, read_groups, read_map, text_blocks, write_lines
from voxfuse.io.writer import TableWriter, write_table
from voxfuse.stages.durations import read_seconds
from voxfuse.system.batch import Speaker
from voxfuse.system.first_release import identity_hash
from voxfuse.system.manifest import Step, as_versioned, check_name, read_versioned
from voxfuse.system.resolving import with_defaults

FILE = "enrolment.json"
_ARCHIVES = "models-"
_OLD_MARK = "identity"
_OLD_CONTENTS = (_OLD_MARK, "seconds", "feats", "models", "by_gender", "log", "data")
MARKS = FILE, _OLD_MARK


@dataclass(frozen=True)
class Basis:
    """All of a system that a model depends on."""

    steps: list[Step]
    files: dict[str, str]


@dataclass(frozen=True)
class Enrolment:
    basis: Basis
    speakers: dict[str, Speaker]
    seconds: dict[str, float]
    tables: dict[str, Keyed]  # By their names in the manifest.


def joined(parts: list[Enrolment]) -> Enrolment:
    """One enrolment in memory, from several by one system."""
    tables: dict[str, InMemory] = {}
    for part in parts:
        for name, table in part.tables.items():
            tables.setdefault(name, InMemory(name)).update(table)
    speakers = {name: speaker for part in parts for name, speaker in part.speakers.items()}
    seconds = {name: value for part in parts for name, value in part.seconds.items()}
    return Enrolment(parts[0].basis, speakers, seconds, dict(tables))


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


@dataclass(frozen=True)
class _Index:
    basis: Basis
    speakers: dict[str, Speaker]
    seconds: dict[str, float]
    archives: dict[str, str]


def _open_archives(folder: str, archives: dict[str, str]) -> dict[str, Keyed]:
    for archive in archives.values():
        check_name(archive)
    return {
        name: Lookup(f"ark:{os.path.abspath(folder)}/{archive}", kind=None, uniform=False)
        for name, archive in archives.items()
    }


def _read_first_release(folder: str, basis: Basis, tables: list[str]) -> Enrolment | None:
    lists = os.path.join(os.path.abspath(folder), "data/enroll")
    identity = "".join(text_blocks(os.path.abspath(f"{folder}/{_OLD_MARK}"))).strip()
    if set(basis.files.values()) != {identity_hash(identity)}:
        return None
    people = read_map(f"{lists}/model2spk") if os.path.exists(f"{lists}/model2spk") else {}
    genders = read_genders(f"{lists}/spk2gender") if os.path.exists(f"{lists}/spk2gender") else {}
    speakers = {
        name: Speaker(people.get(name, name), genders.get(name, ""), recordings)
        for name, recordings in read_groups(f"{lists}/spk2utt").items()
    }
    archives = {name: name for name in tables if os.path.exists(os.path.join(folder, name))}
    seconds = read_seconds(os.path.abspath(f"{folder}/seconds"))
    return Enrolment(basis, speakers, seconds, _open_archives(folder, archives))


def _read_current(folder: str, basis: Basis) -> Enrolment | None:
    index = read_versioned(os.path.abspath(f"{folder}/{FILE}"), _Index)
    with located(folder):
        if Basis([with_defaults(step) for step in index.basis.steps], index.basis.files) != basis:
            return None
        return Enrolment(basis, index.speakers, index.seconds, _open_archives(folder, index.archives))


def read_enrolment(folder: str, basis: Basis, tables: list[str]) -> Enrolment | None:
    """None if it was enrolled on another basis. `tables` are those that the system takes from an enrolment."""
    if os.path.isfile(os.path.join(folder, FILE)):
        enrolment = _read_current(folder, basis)
    elif os.path.isfile(os.path.join(folder, _OLD_MARK)):
        enrolment = _read_first_release(folder, basis, tables)
    else:
        raise InputError(f"{folder} is not a finished result of steps/enroll.sh")
    if enrolment:
        require_keys("model", enrolment.speakers, enrolment.seconds, f"the seconds of speech in {folder}")
    return enrolment


def enrolled_names(folder: str) -> list[str]:
    """The models in a folder, whichever system enrolled them."""
    if os.path.isfile(index := os.path.abspath(f"{folder}/{FILE}")):
        return list(read_versioned(index, _Index).speakers)
    # Release 0.1.0 wrote this file last, and a later enrolment that failed left it as it was.
    if os.path.isfile(seconds := os.path.abspath(f"{folder}/seconds")):
        return list(read_seconds(seconds))
    return []


def _write_archives(folder: str, subfolder: str, basis: Basis, parts: Iterable[Enrolment]) -> _Index:
    index = _Index(basis, {}, {}, {})
    writers: dict[str, TableWriter] = {}
    with contextlib.ExitStack() as files:
        for part in parts:
            index.speakers.update(part.speakers)
            index.seconds.update(part.seconds)
            for name, table in part.tables.items():
                if name not in writers:
                    index.archives[name] = f"{subfolder}/{len(writers)}.ark"
                    writers[name] = files.enter_context(write_table(f"ark:{folder}/{index.archives[name]}"))
                for key, array in table.items():
                    writers[name][key] = array
    return index


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_enrolment(folder: str, basis: Basis, parts: Iterable[Enrolment]) -> dict[str, float]:
    """Make these the models of a folder that the caller has claimed. Returns their seconds of speech."""
    folder = os.path.abspath(folder)
    archives = Path(folder, _ARCHIVES + os.urandom(4).hex())
    archives.mkdir()
    try:
        index = _write_archives(folder, archives.name, basis, parts)
    except BaseException:
        shutil.rmtree(archives)
        raise
    write_lines(os.path.join(folder, FILE), [as_versioned(index)])
    for earlier in set(Path(folder).glob(_ARCHIVES + "[0-9a-f]" * 8)) - {archives}:
        _remove(earlier)
    if Path(folder, "data/enroll/spk2utt").exists():
        for name in _OLD_CONTENTS:
            _remove(Path(folder, name))
    return index.seconds
