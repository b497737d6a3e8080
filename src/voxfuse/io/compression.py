"""Kaldi's compressed matrices, which Kaldi's tools and ours read as any other."""

import io
import struct
from typing import Annotated, BinaryIO, Literal

import numpy as np

from voxfuse.arrays import Array, Matrix
from voxfuse.io.objects import BINARY, read_object, write_object

Method = Literal["none", "two-byte", "one-byte", "features"]
Compression = Annotated[
    Method, "Store floats, or a compressed Kaldi matrix: 16 or 8 bits a value, or 8 bits on a scale for each column"
]
HEADER = struct.Struct("<ffii")  # The lowest value, the range, rows and columns.
_LEAST_ROWS = 9  # With fewer, the columns' scales take more room than they save.
_SAMPLED_ROWS = 256  # Quartiles need not be exact: any rising four make a valid scale.
_CODES_BETWEEN_QUARTILES = (64, 128, 63)


def _codes(values: Array, low: float, span: float, dtype: type[np.unsignedinteger]) -> Array:
    most = np.iinfo(dtype).max
    scaled = (values - np.float32(low)) * np.float32(most / span)
    return np.clip(np.rint(scaled, out=scaled), 0, most, out=scaled).astype(dtype)


def _by_column(matrix: Matrix, low: float, span: float) -> bytes:
    """Each column's extremes and quartiles, and then its codes, which are linear between each two of those."""
    columns = np.ascontiguousarray(matrix.T)
    sample = np.sort(columns[:, :: -(-len(matrix) // _SAMPLED_ROWS)])
    quarter = sample.shape[1] // 4
    marks = np.column_stack([columns.min(1), sample[:, quarter], sample[:, 3 * quarter], columns.max(1)])
    # They must rise strictly, within 16 bits.
    steps = np.arange(4)
    stored = np.minimum(np.maximum.accumulate(_codes(marks, low, span, np.uint16) - steps, axis=1), 65532) + steps
    knots = (low + span / 65535 * stored).astype(np.float32)
    codes = np.zeros_like(columns)
    for index, count in enumerate(_CODES_BETWEEN_QUARTILES):
        start, width = knots[:, index, None], np.float32(span / 65535) * np.diff(stored)[:, index, None].astype("f")
        part = (columns - start) * (count / width)
        codes += np.clip(part, 0, count, out=part)
    return stored.astype("<u2").tobytes() + np.rint(codes, out=codes).astype(np.uint8).tobytes()


def _compressed(array: Array, method: Method) -> bytes:
    matrix = np.atleast_2d(array).astype(np.float32, copy=False)
    low = float(matrix.min())
    span = float(np.float32(max(float(matrix.max()) - low, 1e-6 * abs(low), 1e-30)))
    header = HEADER.pack(low, span, *matrix.shape)
    if method == "features" and len(matrix) >= _LEAST_ROWS:
        return BINARY + b"CM " + header + _by_column(matrix, low, span)
    if method == "one-byte":
        return BINARY + b"CM3 " + header + _codes(matrix, low, span, np.uint8).tobytes()
    return BINARY + b"CM2 " + header + _codes(matrix, low, span, np.uint16).tobytes()


def write_compressed(stream: BinaryIO, array: Array, method: Method) -> int:
    """As `write_object`. A vector becomes a matrix of one row."""
    return stream.write(_compressed(array, method)) if array.size and method != "none" else write_object(stream, array)


def as_read_back(array: Array, method: Method) -> Array:
    """The values that an archive would give for this entry."""
    if not array.size or method == "none":
        return array
    return read_object(io.BytesIO(_compressed(array, method))).reshape(array.shape)
