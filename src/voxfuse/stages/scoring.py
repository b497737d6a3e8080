"""From the scoring options to a back end, and the scores of models on impostors."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector
from voxfuse.errors import InputError, located, require_keys
from voxfuse.gmm.adapted import MAX_TOP
from voxfuse.gmm.model import DiagGmm
from voxfuse.gmm.posteriors import Aligner
from voxfuse.io.byte_rows import ByteRows, map_byte_rows
from voxfuse.io.models import read_gmm, read_plda
from voxfuse.io.origin import Origin, common_origin
from voxfuse.io.shelves import ShelvedTable
from voxfuse.io.tables import Entries, Keyed, Kind, Table
from voxfuse.io.text import read_genders, read_map
from voxfuse.options import Range
from voxfuse.scores import backends
from voxfuse.scores.matching import InBlocks, Matcher
from voxfuse.stages.speakers import Spk2Gender
from voxfuse.vectors.supervector import centred_first_order, mean_offsets


@dataclass(frozen=True)
class ScoringOptions:
    method: Annotated[
        Literal["gmm", "gmm-linear", "agmm", "linear", "cosine", "plda"],
        "For features and --ubm: the log-likelihood ratio, its first-order form, or an augmented GMM. "
        "For vectors: a linear model [w; b], the cosine, or --plda",
    ] = "gmm"
    ubm: Annotated[str, "The UBM that the models were adapted from"] = ""
    top: Annotated[int, "UBM components used for each frame; 0 for all (gmm only)", Range(0, MAX_TOP)] = 5
    plda: Annotated[str, "PLDA model, ours or Kaldi's"] = ""

    def __post_init__(self) -> None:
        for name, needed in ("ubm", self.kind == "matrix"), ("plda", self.method == "plda"):
            if needed != bool(getattr(self, name)):
                raise InputError(f"--method={self.method} {'needs' if needed else 'does not use'} --{name}")
        if self.method == "agmm" and not self.top:
            raise InputError("--method=agmm needs the --top that the models were trained with")

    @property
    def kind(self) -> Kind:
        return "matrix" if "gmm" in self.method else "vector"


def _gmm_backend(options: ScoringOptions, ubm: DiagGmm, examples: list[Array], count: int) -> backends.Backend:
    if options.method == "agmm":
        return backends.AugmentedGmm(ubm, options.top)
    if options.method == "gmm-linear":
        aligner = Aligner(ubm)
        return backends.InnerProduct(
            lambda means: mean_offsets(ubm, means),
            lambda frames: centred_first_order(ubm, aligner.stats(frames)) / len(frames),
            examples[0],
            count,
        )
    if not options.top:
        return backends.ExactGmm(ubm)
    return backends.TopGmm(ubm, options.top, any(model.shape[1] != ubm.dim for model in examples), count)


def _read_blocks(
    table: ShelvedTable | ByteRows, models: list[tuple[Keyed, str]], numbers: Vector, rows: int
) -> Iterator[tuple[Vector, Matrix]]:
    return table.blocks([models[number][1] for number in numbers.tolist()], rows)


def _in_blocks(models: list[tuple[Keyed, str]]) -> list[InBlocks]:
    """The models of a stored list, and those of a compressed cohort."""
    runs, start = [], 0
    for _, own in itertools.groupby(models, key=lambda model: id(model[0])):
        table, end = models[start][0], start + len(list(own))
        if isinstance(table, ShelvedTable | ByteRows):
            runs.append(InBlocks(slice(start, end), functools.partial(_read_blocks, table, models)))
        start = end
    return runs


class Scorer:
    """The scoring options, with the trained files that they name."""

    def __init__(self, options: ScoringOptions) -> None:
        self.options = options
        self._origins: dict[str, Origin] = {}
        if options.ubm:
            self._ubm, self._origins[options.ubm] = read_gmm(options.ubm)
        if options.plda:
            self._plda, self._origins[options.plda] = read_plda(options.plda)

    def _backend(self, examples: list[Array], count: int) -> backends.Backend:
        if self.options.ubm:
            return _gmm_backend(self.options, self._ubm, examples, count)
        if self.options.plda:
            return backends.InnerProduct(self._plda.of_counted_model, self._plda.of_test, examples[0], count)
        if self.options.method == "cosine":
            return backends.Cosine(examples[0], count)
        return backends.InnerProduct(np.asarray, lambda test: np.append(test, 1), examples[0], count)

    def matcher(self, models: list[tuple[Keyed, str]], tests: Table | Keyed) -> Matcher:
        """A matcher whose model numbers are places in `models`. Files of different origins are refused."""

        def fetch(number: int) -> tuple[str, Array]:
            table, key = models[number]
            if not (model := table[key]).size:
                raise InputError(f"{table.name}: model {key} is empty: its enrolment had no speech")
            if self.options.plda:
                model = np.append(model, table.origin.counts.get(key, 1))
            return key, model

        last_of_table = {table.name: number for number, (table, _) in enumerate(models)}
        origins = {name: models[number][0].origin for name, number in last_of_table.items()}
        examples = [fetch(number)[1] for number in last_of_table.values()]
        common_origin(origins | {tests.name: tests.origin} | self._origins)
        with located(models[0][0].name):
            return Matcher(self._backend(examples, len(models)), fetch, _in_blocks(models))


@dataclass(frozen=True)
class ImpostorOptions:
    spk2gender: Spk2Gender = ""
    impostor_utt2spk: Annotated[str, "File of the impostors' speakers; without it, each key is a speaker"] = ""
    impostor_spk2gender: Annotated[str, "File of their genders, if they are not in --spk2gender"] = ""

    def rivals(self, models: list[str], genders: list[str]) -> Callable[[str], Vector]:
        """For an impostor recording, the places of the models that it meets: other speakers' of its own gender."""
        names, model_genders = np.array(models), np.array(genders)
        gender_file = self.impostor_spk2gender or self.spk2gender
        speaker_of = read_map(self.impostor_utt2spk) if self.impostor_utt2spk else None
        gender_of = read_genders(gender_file) if self.spk2gender else None

        def of_recording(key: str) -> Vector:
            speaker, gender = key, ""
            if speaker_of is not None:
                require_keys("recording", [key], speaker_of, self.impostor_utt2spk)
                speaker = speaker_of[key]
            if gender_of is not None:
                require_keys("speaker", [speaker], gender_of, gender_file)
                gender = gender_of[speaker]
            return np.flatnonzero((names != speaker) & (model_genders == gender))

        return of_recording


def score_impostors(
    matcher: Matcher, models: list[str], impostors: Entries, rivals: Callable[[str], Vector]
) -> Iterator[tuple[str, Vector]]:
    """Each model's scores on the impostors that it meets, in the order of their keys."""
    matches = sorted(matcher((key, test, rivals(key)) for key, test in impostors), key=lambda match: match.key)
    grid = np.full((len(models), len(matches)), -np.inf, np.float32)
    for column, match in enumerate(matches):
        grid[match.models, column] = match.scores
    return ((name, row[row != -np.inf]) for name, row in zip(models, grid, strict=True))


class Impostors:
    """Impostor recordings that are to meet one batch of models after another."""

    def __init__(self, scorer: Scorer, rspecifier: str) -> None:
        self._scorer, self._rspecifier = scorer, rspecifier
        self._mapped = map_byte_rows(rspecifier) if scorer.options.method == "cosine" else None

    def scores(self, claimed: Keyed, models: list[str], rivals: Callable[[str], Vector]) -> Entries:
        """As `score_impostors`."""
        if self._mapped is None:
            recordings = Table(self._rspecifier, self._scorer.options.kind)
            matcher = self._scorer.matcher([(claimed, name) for name in models], recordings)
            return score_impostors(matcher, models, recordings, rivals)
        # A cosine is symmetric, so the impostors can take the models' place, where they are read in blocks.
        keys = sorted(self._mapped)
        meets = np.zeros((len(keys), len(models)), bool)
        for row, key in enumerate(keys):
            meets[row, rivals(key)] = True
        matcher = self._scorer.matcher([(self._mapped, key) for key in keys], claimed)
        requests = ((name, claimed[name], np.flatnonzero(own)) for name, own in zip(models, meets.T, strict=True))
        return [(match.key, match.scores.astype(np.float32)) for match in matcher(requests)]
