"""Names for array shapes, and small helpers that every numerical package needs."""

import hashlib
import math
from collections.abc import Iterator
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Matrix = NDArray[Any]
Vector = NDArray[Any]
_CACHED_VALUES = 1 << 16


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def seeded_by(key: str) -> "np.random.Generator":
    """A generator that depends on the key alone, so list order and sharding cannot change a draw."""
    return np.random.default_rng(int.from_bytes(hashlib.blake2b(key.encode(), digest_size=16).digest()))


def aligned_zeros(*shape: int, dtype: type = np.float32) -> Array:
    """Zeros that start on a cache line; a vector load that straddles two lines costs double."""
    raw: Any = np.zeros(math.prod(shape) + 16, dtype)
    return np.ndarray(shape, dtype, raw, -addressof(c_char.from_buffer(raw)) % 64)  # `ctypes.data` is far slower.


def aligned_blocks(rows: Matrix | list[Vector], at_least: int = 1) -> Iterator[Matrix]:
    """Copies of runs of rows, small enough to stay in cache unless `at_least` asks for more rows."""
    step = max(_CACHED_VALUES // len(rows[0]), at_least)
    return (np.array(rows[start : start + step]) for start in range(0, len(rows), step))


def softmax(values: Array, axis: int = -1) -> Array:
    shifted = np.exp(values - values.max(axis, keepdims=True))
    return shifted / shifted.sum(axis, keepdims=True)


def moving_average(values: Array, reach: int) -> Array:
    """The mean of each row and the `reach` rows on either side of it. The first and last rows repeat."""
    padded = np.concatenate([values[:1].repeat(reach + 1, axis=0), values, values[-1:].repeat(reach, axis=0)])
    sums = np.cumsum(padded, axis=0, dtype=float)
    return (sums[2 * reach + 1 :] - sums[: len(values)]) / (2 * reach + 1)


def unit_length(vectors: Array) -> Array:
    """Each row divided by its length; a zero row stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20)


def to_int16(samples: Vector) -> Vector:
    return samples if samples.dtype == np.int16 else np.clip(np.rint(samples), -32768, 32767).astype(np.int16)


def converted(array: Array, dtype: type) -> Array:
    """Contiguous, in that type. A value that does not fit becomes infinite, for `all_finite` to find."""
    if array.dtype == dtype:
        return np.ascontiguousarray(array)
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(dtype, order="C")


def all_finite(array: Array) -> bool:
    # One BLAS pass settles it, unless the squares overflow.
    return math.isfinite(np.vdot(array, array)) or bool(np.isfinite(array).all())
