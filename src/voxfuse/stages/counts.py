"""How many recordings each model is the mean of. PLDA is surer of a speaker whom it has heard more often."""

from collections.abc import Collection
from dataclasses import replace
from typing import Annotated

from voxfuse.errors import InputError, require_keys
from voxfuse.io.specifiers import parse_rspecifier
from voxfuse.io.tables import Keyed
from voxfuse.io.text import read_map
from voxfuse.stages.speakers import Groups

CountRecordings = Annotated[bool, "For PLDA: count each model's recordings, as project-vectors --spk2utt noted them"]
NumUtts = Annotated[str, "For PLDA: rspecifier of those counts as text, as from Kaldi's ivector-mean"]


def recordings_with_speech(table: Keyed, models: Groups) -> dict[str, int]:
    """How many each model has, if that is more than one."""
    counts = {name: sum(table[key].size > 0 for key in keys) for name, keys in models.items() if len(keys) > 1}
    return {name: count for name, count in counts.items() if count > 1}


def set_counts(models: Keyed, counts: dict[str, int]) -> None:
    models.origin = replace(models.origin, counts=counts)


def read_num_utts(rspecifier: str, models: Collection[str]) -> dict[str, int]:
    name = parse_rspecifier(rspecifier).name
    texts = read_map(name)
    require_keys("model", models, texts, name)
    for model in models:
        if not texts[model].isdecimal() or not 0 < float(texts[model]) < 1e9:
            raise InputError(f"{name}: {model}: expected a number of recordings, got {texts[model]!r}")
    return {model: int(texts[model]) for model in models}


def choose_counts(models: Keyed, needed: Collection[str], count_recordings: bool, num_utts: str) -> None:
    """Have the table carry the counts that a tool's two options ask for."""
    if not count_recordings:
        set_counts(models, {})
    elif num_utts:
        set_counts(models, read_num_utts(num_utts, needed))
