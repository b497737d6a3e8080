"""From the scoring options to a back end, for `score` and `score-impostors`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from voxfuse.arrays import Array, unit_length
from voxfuse.errors import InputError, located, require_keys
from voxfuse.gmm.adapted import MAX_TOP
from voxfuse.gmm.model import DiagGmm
from voxfuse.gmm.posteriors import Aligner
from voxfuse.io.models import read_gmm, read_plda
from voxfuse.io.origin import Origin, common_origin
from voxfuse.io.tables import Kind, Lookup, Table
from voxfuse.io.text import read_genders
from voxfuse.options import Range
from voxfuse.scores import backends
from voxfuse.scores.matching import Matcher
from voxfuse.vectors.supervector import centred_first_order, mean_offsets

Spk2Gender = Annotated[str, "File of the models' genders, to use only the cohort of each model's own"]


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


def make_matcher(options: ScoringOptions, models: list[tuple[Lookup, str]], tests: Table) -> Matcher:
    """A matcher whose model numbers are places in `models`. Files of different origins are refused."""

    def fetch(number: int) -> tuple[str, Array]:
        table, key = models[number]
        if not (model := table[key]).size:
            raise InputError(f"{table.name}: model {key} is empty: its enrolment had no speech")
        return key, model

    last_of_table = {table.name: number for number, (table, _) in enumerate(models)}
    origins: dict[str, Origin] = {name: models[number][0].origin for name, number in last_of_table.items()}
    origins[tests.name] = tests.origin
    examples = [fetch(number)[1] for number in last_of_table.values()]
    if options.ubm:
        ubm, origins[options.ubm] = read_gmm(options.ubm)
    if options.plda:
        plda, origins[options.plda] = read_plda(options.plda)
    common_origin(origins)
    with located(models[0][0].name):
        if options.ubm:
            return Matcher(_gmm_backend(options, ubm, examples, len(models)), fetch)
        of_model, of_test = (
            (plda.of_model, plda.of_test) if options.plda
            else (unit_length, unit_length) if options.method == "cosine"
            else (np.asarray, lambda test: np.append(test, 1))
        )  # fmt: skip
        return Matcher(backends.InnerProduct(of_model, of_test, examples[0], len(models)), fetch)


def genders_of(spk2gender: str, speakers: Collection[str]) -> list[str]:
    """'m' or 'f' for each speaker, or '' for all without a file."""
    if not spk2gender:
        return [""] * len(speakers)
    genders = read_genders(spk2gender)
    require_keys("speaker", dict.fromkeys(speakers), genders, spk2gender)
    return [genders[speaker] for speaker in speakers]


def cohort_key(test: str, gender: str) -> str:
    """The key of a test's scores against the cohort of one gender."""
    return f"{test}/{gender}" if gender else test
