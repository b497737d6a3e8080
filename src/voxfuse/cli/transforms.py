"""Scales, means and matrices that were trained for a kind of vector."""

from typing import Annotated

from voxfuse.arrays import Matrix, Vector
from voxfuse.io.models import read_array
from voxfuse.io.origin import common_origin
from voxfuse.io.tables import Lookup
from voxfuse.vectors.glds import scale_from_squares

Scale = Annotated[str, "Summed squares from glds-expand --squares, whose metric is applied first"]


def read_scale(name: str, table: Lookup) -> Vector | None:
    return scale_from_squares(read_for(name, table, ndim=1)) if name else None


def read_for(name: str, table: Lookup, ndim: int) -> Matrix:
    """A vector or matrix that was trained on vectors like those of `table`."""
    array, origin = read_array(name, ndim)
    common_origin({name: origin, table.name: table.origin})
    return array
