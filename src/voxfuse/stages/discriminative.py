"""MAP models with the recordings behind them, for the tools that train each model against the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError, require_keys
from voxfuse.gmm.posteriors import Aligner, Selection
from voxfuse.io.origin import Origin
from voxfuse.io.tables import Keyed, Lookup
from voxfuse.io.text import invert, read_keys, read_map
from voxfuse.stages.gmm import Top, open_frames
from voxfuse.stages.speakers import Model2Spk, speakers_of, speech_of
from voxfuse.svm.augmented import train_augmented
from voxfuse.svm.training import Cost
from voxfuse.vectors.score_space import ScoreSpace, pack_agmm


@dataclass(frozen=True)
class EnrolmentOptions:
    utt2spk: Annotated[str, "File of the recordings to use and their models; without it, keys are models"] = ""
    model2spk: Model2Spk = ""
    only: Annotated[str, "Train just the models in this file's first column, as one job's share"] = ""


class Enrolment(NamedTuple):
    aligner: Aligner
    models: Keyed
    feats: Keyed
    origin: Origin
    keys: dict[str, list[str]]  # Each model's recordings.
    people: dict[str, str]  # Each model's person.
    trained: list[str]

    def means(self, model: str, table: Keyed) -> Matrix:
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


@dataclass(frozen=True)
class AgmmOptions:
    impostors: Annotated[str, "Rspecifier of background features, to be the impostors instead"] = ""
    impostor_utt2spk: Annotated[str, "File of the impostors' speakers; without it, each key is a speaker"] = ""
    cost: Cost = 1
    top: Top = 5


def read_impostors(ubm: str, options: AgmmOptions) -> Iterator[tuple[str, Matrix]]:
    """The speaker and the frames of each recording in --impostors."""
    table = open_frames(ubm, options.impostors, Lookup)[1]
    return ((person, table[key]) for key, person in speakers_of(options.impostor_utt2spk, sorted(table)).items())


class AgmmTrainer:
    def __init__(self, ubm: Aligner, impostors: Iterable[tuple[str, Matrix]], options: AgmmOptions) -> None:
        self._ubm, self._options = ubm, options
        self.impostors = [(person, self._select(frames)) for person, frames in impostors if len(frames)]

    def _select(self, frames: Matrix) -> Selection:
        return self._ubm.select(frames, self._options.top)

    def train(self, enrolment: Enrolment, name: str) -> Matrix:
        """That model's A-GMM, as it is stored."""
        others = [recording for person, recording in self.impostors if person != enrolment.people[name]]
        if not others:
            raise InputError(f"model {name} has no impostors: it needs another person's speech, or --impostors")
        means = enrolment.means(name, enrolment.models)
        own = [self._select(frames) for frames in enrolment.speech(name)]
        return pack_agmm(means, train_augmented(ScoreSpace(self._ubm.gmm, means), own, others, self._options.cost))
