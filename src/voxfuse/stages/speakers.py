"""Which recordings make up which speaker, for the tools that train or enrol."""

from collections.abc import Collection
from typing import Annotated

from voxfuse.arrays import Array, Matrix
from voxfuse.errors import InputError, require_keys
from voxfuse.io.messages import warn
from voxfuse.io.tables import Keyed, Lookup
from voxfuse.io.text import invert, read_genders, read_groups, read_map

Spk2Utt = Annotated[str, "File of each model's recordings; without it, each recording is a model"]
Model2Spk = Annotated[str, "File of the person behind each model; without it, each model is its own person"]
Spk2Gender = Annotated[str, "File of the models' genders, to use only the cohort of each model's own"]
AllowSilent = Annotated[bool, "Write a model with no speech as an empty entry, which a cohort does without"]
Groups = dict[str, list[str]]  # Each model's recordings.


class NoSpeech(InputError):
    """A model's recordings have none."""


def recordings_by_model(spk2utt: str, table: Lookup) -> Groups:
    if not spk2utt:
        return {key: [key] for key in table}
    groups = {model: sorted(keys) for model, keys in read_groups(spk2utt).items()}
    require_keys("recording", [key for keys in groups.values() for key in keys], table, table.name)
    return groups


def speakers_of(utt2spk: str, keys: Collection[str]) -> dict[str, str]:
    """The speaker of each key. Without a file, each key is its own."""
    if not utt2spk:
        return {key: key for key in keys}
    table = read_map(utt2spk)
    require_keys("key", keys, table, utt2spk)
    return {key: table[key] for key in keys}


def genders_of(spk2gender: str, speakers: Collection[str]) -> list[str]:
    """'m' or 'f' for each speaker, or '' for all without a file."""
    if not spk2gender:
        return [""] * len(speakers)
    genders = read_genders(spk2gender)
    require_keys("speaker", dict.fromkeys(speakers), genders, spk2gender)
    return [genders[speaker] for speaker in speakers]


def rows_by_speaker(speakers: dict[str, str]) -> dict[str, list[int]]:
    """Each speaker's places among the keys of a result of `speakers_of`."""
    row = {key: number for number, key in enumerate(speakers)}
    return {speaker: [row[key] for key in own] for speaker, own in invert(speakers).items()}


def labelled_vectors(vectors: str, utt2spk: str) -> tuple[Lookup, Matrix, list[list[int]]]:
    """The table, its vectors with speech as rows, and each speaker's rows."""
    table = Lookup(vectors, "vector")
    keys, rows = table.stacked()
    return table, rows, list(rows_by_speaker(speakers_of(utt2spk, keys)).values())


def speech_of(table: Keyed, model: str, keys: list[str], allow_silent: bool = False) -> list[Array]:
    """The entries that are not empty."""
    if not (entries := [entry for key in keys if (entry := table[key]).size]):
        report_silent(model, allow_silent)
    return entries


def report_silent(model: str, allowed: bool) -> None:
    if not allowed:
        raise NoSpeech(f"model {model}: it has no speech to enrol on")
    warn(f"model {model} has no speech, and stays empty")
