"""The folders that the splitting tools hand on: data directories, and a `description` that each tool adds to."""

import os
from collections.abc import Iterable

from voxfuse.errors import InputError
from voxfuse.experiment.roles import ROLES
from voxfuse.io.datadir import DataDir, is_data_dir, require_own_folder
from voxfuse.io.text import numbered_lines, write_lines
from voxfuse.io.validation import read_data_dir

_NAMES = (*ROLES, "dev", "eval")


def read_with_durations(path: str) -> DataDir:
    """Audio is opened only if the tables do not give its length."""
    data = read_data_dir(path, audio="unopened", every_table=True)
    return data if "utt2dur" in data.tables else read_data_dir(path, audio="optional", every_table=True)


def read_sets(source: str) -> dict[str, DataDir]:
    """A folder's data directories by role. One that stands alone is `eval`."""
    if is_data_dir(source) or not os.path.isdir(source):
        return {"eval": read_with_durations(source)}
    return {name: read_with_durations(path) for name in _NAMES if os.path.isdir(path := os.path.join(source, name))}


def read_description(folder: str, source: str) -> list[str]:
    """The lines of the folder's description, or else one that names the source."""
    path = os.path.join(folder, "description")
    return [line for _, line in numbered_lines(path)] if os.path.exists(path) else [f"Your data, from {source}."]


def describe(source: str, target: str, sentences: Iterable[str]) -> None:
    """Write the target's description: the source's, and then these."""
    write_lines(os.path.join(target, "description"), [*read_description(source, source), *sentences])


def write_sets(sets: dict[str, DataDir], source: str, target: str, sentences: Iterable[str]) -> None:
    require_own_folder(source, target)
    if stale := [name for name in _NAMES if name not in sets and os.path.exists(os.path.join(target, name))]:
        raise InputError(f"{os.path.join(target, stale[0])} is not of this split, and may share its people; remove it")
    for name, data in sets.items():
        data.write(os.path.join(target, name))
    describe(source, target, sentences)
