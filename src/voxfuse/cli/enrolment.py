"""MAP models with the recordings behind them, for the tools that train each model against the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from voxfuse.cli.frames import open_frames
from voxfuse.cli.speakers import Model2Spk, speakers_of, speech_of

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError, require_keys
from voxfuse.gmm.posteriors import Aligner
from voxfuse.io.origin import Origin
from voxfuse.io.tables import Lookup
from voxfuse.io.text import invert, read_keys, read_map


@dataclass(frozen=True)
class EnrolmentOptions:
    utt2spk: Annotated[str, "File of the recordings to use and their models; without it, keys are models"] = ""
    model2spk: Model2Spk = ""
    only: Annotated[str, "Train just the models in this file's first column, as one job's share"] = ""


class Enrolment(NamedTuple):
    aligner: Aligner
    models: Lookup
    feats: Lookup
    origin: Origin
    keys: dict[str, list[str]]  # Each model's recordings.
    people: dict[str, str]  # Each model's person.
    trained: list[str]

    def means(self, model: str, table: Lookup) -> Matrix:
        if (means := table[model]).shape != (shape := self.aligner.gmm.means.shape):
            raise InputError(f"{table.name}: {model}: expected means of shape {shape} for this UBM, got {means.shape}")
        return means

    def speech(self, model: str) -> list[Matrix]:
        return speech_of(self.feats, model, self.keys[model])

    def recordings(self) -> Iterator[tuple[str, Matrix]]:
        return ((model, frames) for model in sorted(self.keys) for frames in self.speech(model))


def open_enrolment(ubm: str, models: str, feats: str, options: EnrolmentOptions) -> Enrolment:
    aligner, table, origin = open_frames(ubm, feats, Lookup)
    adapted = Lookup(models, "matrix")
    origin = origin.agree(ubm, adapted.origin, adapted.name)
    owners = read_map(options.utt2spk) if options.utt2spk else {key: key for key in table}
    require_keys("recording", owners, table, table.name)
    keys = invert(owners)
    require_keys("model", keys, adapted, adapted.name)
    trained = read_keys(options.only) if options.only else list(adapted)
    require_keys("model", trained, keys, options.utt2spk or table.name)
    return Enrolment(aligner, adapted, table, origin, keys, speakers_of(options.model2spk, keys), trained)
