"""Which recordings make up which speaker, for the tools that train or enrol."""

from collections.abc import Collection
from typing import Annotated

from voxfuse.arrays import Array, Matrix, Vector
from voxfuse.errors import InputError, require_keys
from voxfuse.io.messages import warn
from voxfuse.io.models import read_array
from voxfuse.io.origin import common_origin
from voxfuse.io.tables import Lookup
from voxfuse.io.text import invert, read_groups, read_map
from voxfuse.vectors.glds import scale_from_squares

Spk2Utt = Annotated[str, "File of each model's recordings; without it, each recording is a model"]
Model2Spk = Annotated[str, "File of the person behind each model; without it, each model is its own person"]
AllowSilent = Annotated[bool, "Write a model with no speech as an empty entry, which a cohort does without"]
Scale = Annotated[str, "Summed squares from glds-expand --squares, whose metric is applied first"]


def table_file(name: str) -> str:
    """Kaldi's tools take utt2spk and spk2utt as `ark:FILE`, and fingers remember."""
    return name.removeprefix("ark:").removeprefix("ark,t:")


def recordings_by_model(spk2utt: str, table: Lookup) -> dict[str, list[str]]:
    if not spk2utt:
        return {key: [key] for key in table}
    groups = {model: sorted(keys) for model, keys in read_groups(table_file(spk2utt)).items()}
    require_keys("recording", [key for keys in groups.values() for key in keys], table, table.name)
    return groups


def speakers_of(utt2spk: str, keys: Collection[str]) -> dict[str, str]:
    """The speaker of each key. Without a file, each key is its own."""
    if not utt2spk:
        return {key: key for key in keys}
    table = read_map(table_file(utt2spk))
    require_keys("key", keys, table, utt2spk)
    return {key: table[key] for key in keys}


def rows_by_speaker(utt2spk: str, keys: list[str]) -> dict[str, list[int]]:
    row = {key: number for number, key in enumerate(keys)}
    return {speaker: [row[key] for key in own] for speaker, own in invert(speakers_of(utt2spk, keys)).items()}


def speech_of(table: Lookup, model: str, keys: list[str], allow_silent: bool = False) -> list[Array]:
    """The entries that are not empty."""
    if not (entries := [entry for key in keys if (entry := table[key]).size]):
        report_silent(model, allow_silent)
    return entries


def report_silent(model: str, allowed: bool) -> None:
    if not allowed:
        raise InputError(f"model {model}: it has no speech to enrol on")
    warn(f"model {model} has no speech, and stays empty")


def read_scale(name: str, table: Lookup) -> Vector | None:
    return scale_from_squares(read_for(name, table, ndim=1)) if name else None


def read_for(name: str, table: Lookup, ndim: int) -> Matrix:
    """A vector or matrix that was trained on vectors like those of `table`."""
    array, origin = read_array(name, ndim)
    common_origin({name: origin, table.name: table.origin})
    return array
