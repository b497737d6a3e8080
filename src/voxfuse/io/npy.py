"""One array as `numpy.save` writes it. Only numbers are read, so nothing is ever unpickled."""

import math
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from voxfuse.arrays import Array
from voxfuse.errors import InputError
from voxfuse.io.objects import MAX_VALUES, read_exactly

FIRST_BYTE = b"\x93"


def read_npy(stream: BinaryIO) -> Array:
    """A vector or a matrix. The leading axes of length 1 that networks add for their batch are dropped."""
    from numpy.lib import format as npy

    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, by_columns, dtype = read_header(stream)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise InputError("the header of this .npy file is damaged") from None
    if dtype.kind not in "fiu":
        found = "pickled objects, which are never loaded" if dtype.hasobject else f"the type {dtype}"
        raise InputError(f"expected an array of numbers, got {found}")
    if not shape or math.prod(shape[:-2]) != 1:
        raise InputError(f"expected a vector or a matrix, got the shape {shape}")
    if math.prod(shape) > MAX_VALUES or not all(0 <= size <= MAX_VALUES for size in shape):
        raise InputError(f"the header claims a shape of {shape}; the limit is {MAX_VALUES} values")
    values = np.frombuffer(read_exactly(stream, math.prod(shape) * dtype.itemsize), dtype)
    if stream.read(1):
        raise InputError("more follows the array; a .npy file must hold one entry")
    return np.ascontiguousarray(values.reshape(shape[-2:], order="F" if by_columns else "C"))
