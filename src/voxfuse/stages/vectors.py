"""From a recording's frames to one vector, and the trained scales, means and matrices that vectors go through."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, unit_length
from voxfuse.errors import located
from voxfuse.gmm.adaptation import Relevance
from voxfuse.gmm.posteriors import Aligner
from voxfuse.io.mapped import map_matrix
from voxfuse.io.models import read_array
from voxfuse.io.origin import Origin, common_origin
from voxfuse.io.tables import Entries, Keyed
from voxfuse.options import Range
from voxfuse.stages.speakers import speech_of
from voxfuse.vectors import ivector
from voxfuse.vectors.glds import scale_from_squares, sum_monomials
from voxfuse.vectors.projection import Projection
from voxfuse.vectors.supervector import supervector

Scale = Annotated[str, "Summed squares from glds-expand --squares, whose metric is applied first"]
Nap = Annotated[str, "Nuisance directions from train-nap"]
_PROJECTED_TOGETHER = 128
_NO_SPEECH = np.zeros(0, np.float32)


@dataclass(frozen=True)
class GldsOptions:
    degree: Annotated[int, "Highest degree", Range(1, 3)] = 3


def glds_vector(key: str, frames: Matrix, options: GldsOptions) -> Vector:
    if not len(frames):
        return _NO_SPEECH
    with located(key):
        return sum_monomials(frames, options.degree) / len(frames)


@dataclass(frozen=True)
class SupervectorOptions:
    relevance: Relevance = 2
    length_norm: Annotated[bool, "Scale each vector to unit length"] = False


def supervector_of(ubm: Aligner, frames: Matrix, options: SupervectorOptions) -> Vector:
    if not len(frames):
        return _NO_SPEECH
    vector = supervector(ubm.gmm, ubm.stats(frames), options.relevance)
    return unit_length(vector) if options.length_norm else vector


def extract_ivectors(ubm: Aligner, extractor: ivector.Extractor, feats: Entries) -> Iterator[tuple[str, Vector]]:
    recordings = ((key, len(frames), ivector.statistics(ubm, frames)) for key, frames in feats)
    while batch := list(islice(recordings, ivector.BATCH)):
        ivectors = extractor.posteriors(np.array([row for _, _, row in batch]), moments=False)[0]
        for (key, frames, _), vector in zip(batch, ivectors, strict=True):
            yield key, vector if frames else _NO_SPEECH


def _agreeing(name: str, trained: tuple[Array, Origin], table: Keyed) -> Array:
    array, origin = trained
    common_origin({name: origin, table.name: table.origin})
    return array


def read_for(name: str, table: Keyed, ndim: int) -> Array | None:
    """A vector or matrix that was trained on vectors like those of `table`, if one is named."""
    return _agreeing(name, read_array(name, ndim), table) if name else None


def read_scale(name: str, table: Keyed) -> Vector | None:
    squares = read_for(name, table, ndim=1)
    return None if squares is None else scale_from_squares(squares)


@dataclass(frozen=True)
class ProjectionOptions:
    mean: Annotated[str, "Vector to subtract, as from average-vectors"] = ""
    scale: Scale = ""
    nap: Nap = ""
    transform: Annotated[str, "Linear or affine Kaldi matrix, as from train-lda"] = ""
    length_norm: Annotated[bool, "Scale each vector to the length √dimension, as Kaldi does"] = False

    def read(self, table: Keyed) -> Projection:
        """The projection for vectors like those of `table`."""
        return Projection(
            scale=read_scale(self.scale, table),
            nuisance=_agreeing(self.nap, map_matrix(self.nap), table) if self.nap else None,
            transform=read_for(self.transform, table, ndim=2),
            mean=read_for(self.mean, table, ndim=1),
            length_norm=self.length_norm,
        )


def _project_groups(
    projection: Projection, source: str, groups: Iterator[tuple[str, list[Vector]]]
) -> Iterator[tuple[str, Vector]]:
    while batch := list(islice(groups, _PROJECTED_TOGETHER)):  # One matrix product serves many vectors.
        vectors = [vector for _, own in batch for vector in own]
        with located(source):
            projected = iter(projection(np.array(vectors)) if vectors else ())
        for name, own in batch:
            yield name, np.mean(list(islice(projected, len(own))), 0) if own else _NO_SPEECH


def project_recordings(projection: Projection, table: Keyed) -> Iterator[tuple[str, Vector]]:
    groups = ((key, [vector] if vector.size else []) for key, vector in table.items())
    return _project_groups(projection, table.name, groups)


def project_models(
    projection: Projection, table: Keyed, models: Iterable[tuple[str, list[str]]], allow_silent: bool
) -> Iterator[tuple[str, Vector]]:
    """Each model as the mean of its recordings' projections."""
    groups = ((name, speech_of(table, name, keys, allow_silent)) for name, keys in models)
    return _project_groups(projection, table.name, groups)
