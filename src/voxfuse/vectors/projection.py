"""The chain from a raw vector to one that cosine or PLDA scoring takes."""

from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector, unit_length
from voxfuse.errors import InputError
from voxfuse.vectors.nap import remove_directions


class Projection(NamedTuple):
    scale: Vector | None = None
    nuisance: Matrix | None = None
    transform: Matrix | None = None  # One column wider than the vectors if it is affine.
    mean: Vector | None = None
    length_norm: bool = False

    def check(self, dim: int) -> None:
        parts = {"scale": self.scale, "NAP": self.nuisance, "transform": self.transform, "mean": self.mean}
        for name, array in parts.items():
            if array is not None and not dim <= array.shape[-1] <= dim + (name == "transform"):
                raise InputError(f"the {name} has dimension {array.shape[-1]}, but the vectors have {dim}")

    def __call__(self, vectors: Matrix) -> Matrix:
        """`vectors` may be overwritten."""
        self.check(dim := vectors.shape[1])
        if self.mean is not None:
            vectors -= self.mean
        if self.scale is not None:
            vectors *= self.scale.astype(vectors.dtype)
        if self.nuisance is not None:
            remove_directions(vectors, self.nuisance)
        if self.transform is not None:
            vectors = vectors @ self.transform[:, :dim].T + self.transform[:, dim:].sum(1)
        return unit_length(vectors) * np.sqrt(vectors.shape[1]) if self.length_norm else vectors
