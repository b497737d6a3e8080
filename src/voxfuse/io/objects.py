"""One Kaldi matrix or vector, binary or text.

kaldiio's reader unpickles some entries and takes a short read for the end of a vector, so it is used only to
decompress objects whose tag and length were checked here.
"""

import io
import math
import os
import stat
import struct
from typing import Any, BinaryIO

import numpy as np

from voxfuse.arrays import Array
from voxfuse.errors import InputError

BINARY = b"\0B"
MAX_VALUES = 2**30
_MATRIX, _VECTOR, _COMPRESSED = struct.Struct("<bibi"), struct.Struct("<bi"), struct.Struct("<8xii")
_TYPES: dict[bytes, tuple[np.dtype[Any], struct.Struct]] = {
    b"FM ": (np.dtype("<f4"), _MATRIX),
    b"DM ": (np.dtype("<f8"), _MATRIX),
    b"FV ": (np.dtype("<f4"), _VECTOR),
    b"DV ": (np.dtype("<f8"), _VECTOR),
    b"CM ": (np.dtype("u1"), _COMPRESSED),
    b"CM2 ": (np.dtype("<u2"), _COMPRESSED),
    b"CM3 ": (np.dtype("u1"), _COMPRESSED),
}
_CHUNK = 1 << 26


def read_exactly(stream: BinaryIO, size: int) -> bytes:
    """`size` bytes. A false size in a header never makes us allocate more than the input holds."""
    if size > _CHUNK and stream.seekable():
        _check_remaining(stream, size)
    if len(first := stream.read(size if size < _CHUNK else _CHUNK)) == size:
        return first
    chunks = [first]
    while chunks[-1] and (missing := size - sum(map(len, chunks))):
        chunks.append(stream.read(min(missing, _CHUNK)))
    data = b"".join(chunks)
    if len(data) < size:
        raise InputError(f"truncated: expected {size} more bytes, got {len(data)}")
    return data


def _check_remaining(stream: BinaryIO, size: int) -> None:
    if isinstance(stream, io.BytesIO):
        left = len(stream.getbuffer()) - stream.tell()
    else:
        status = os.fstat(stream.fileno())
        left = status.st_size - stream.tell() if stat.S_ISREG(status.st_mode) else size
    if left < size:
        raise InputError(f"truncated: expected {size} more bytes, got {left}")


def read_word(stream: BinaryIO, limit: int = 4096) -> bytes:
    """The next word, and the one space that ends it. Empty at the end of the stream."""
    word = bytearray()
    while byte := stream.read(1):
        if not byte.isspace():
            word += byte
        elif word:
            break
        if len(word) > limit:
            raise InputError(f"not Kaldi data: expected a word, got {bytes(word[:20])!r}...")
    return bytes(word)


def _read_header(stream: BinaryIO) -> tuple[bytes, tuple[int, ...], int, bytes]:
    """The tag, the shape, the bytes of data that follow, and the header's fields as stored."""
    start = stream.read(3)
    if start not in _TYPES and (start := start + stream.read(1)) not in _TYPES:
        found = f"the type {start[:3].decode('latin-1').strip()!r}" if start[2:] else "a truncated entry"
        raise InputError(f"expected a float matrix or vector, got {found}")
    dtype, layout = _TYPES[start]
    fields = read_exactly(stream, layout.size)
    sizes = layout.unpack(fields)
    if layout is _COMPRESSED:
        # CM has four percentiles for each column. After an empty one, Kaldi writes four stray bytes.
        shape, extra = sizes, (8 * sizes[1] or 4) if start == b"CM " else 0
    elif sizes[0] == sizes[-2] == 4:
        shape, extra = sizes[1::2], 0
    else:
        raise InputError("not Kaldi data: expected 32-bit sizes")
    values = math.prod(shape)
    if values > MAX_VALUES or not (0 <= shape[0] <= MAX_VALUES and 0 <= shape[-1] <= MAX_VALUES):
        raise InputError(f"the header claims a shape of {shape}; the limit is {MAX_VALUES} values")
    return start, shape, values * dtype.itemsize + extra, fields


def _decompress(tag: bytes, shape: tuple[int, ...], fields: bytes, data: bytes) -> Array:
    from kaldiio.compression_header import GlobalHeader, PerColHeader

    header = GlobalHeader.read(io.BytesIO(fields), tag.decode().strip())
    with np.errstate(all="ignore"):  # A damaged range gives NaN, which the table refuses by name.
        if tag != b"CM ":
            return header.uint_to_float(np.ndarray(shape, _TYPES[tag][0], data))
        percentiles = PerColHeader.read(io.BytesIO(data), header)
        codes = np.ndarray(shape[::-1], np.uint8, data, percentiles.size)
        if shape[0] < 512:
            return np.ascontiguousarray(percentiles.char_to_float(codes).T)
        # Decoding each column's 256 codes once and looking them up is several times faster.
        levels = percentiles.char_to_float(np.arange(256))
        return levels.take(codes.T + np.arange(0, levels.size, 256))


def read_binary(stream: BinaryIO) -> Array:
    """A binary object, after its marker. The array is read-only."""
    tag, shape, size, fields = _read_header(stream)
    data = read_exactly(stream, size)
    if 0 in shape:
        return np.zeros((0,) * len(shape), np.float32)
    dtype, layout = _TYPES[tag]
    return _decompress(tag, shape, fields, data) if layout is _COMPRESSED else np.ndarray(shape, dtype, data)


def read_text(stream: BinaryIO, start: bytes = b"") -> Array:
    """`[ 1 2 ]` is a vector; a matrix starts a new line after its bracket."""
    line = start if start.endswith(b"\n") else start + stream.readline(_CHUNK)
    while line.isspace():
        line = stream.readline(_CHUNK)
    if not line.lstrip().startswith(b"["):
        raise InputError(f"expected a Kaldi matrix or vector, got {line[:20]!r}" if line else "truncated entry")
    lines = [line.lstrip()[1:]]
    while b"]" not in lines[-1]:
        lines.append(stream.readline(_CHUNK))
        if not lines[-1]:
            raise InputError("truncated: the closing ] is missing")
    lines[-1], _, rest = lines[-1].partition(b"]")
    if rest.strip():
        raise InputError(f"unexpected {rest.strip()[:20]!r} after the closing ]")
    rows = [words for line in lines if (words := line.split())]
    if len({len(row) for row in rows}) > 1:
        raise InputError("the rows of the matrix differ in length")
    try:
        values = np.array(rows, float)
    except ValueError as error:
        raise InputError(str(error)) from None
    return values.ravel() if len(lines) == 1 or not rows else values


def read_object(stream: BinaryIO) -> Array:
    start = stream.read(2)
    return read_binary(stream) if start == BINARY else read_text(stream, start)


def skip_object(stream: BinaryIO) -> None:
    """Move past an object in a seekable stream, reading as little of it as possible."""
    if (start := stream.read(2)) != BINARY:
        read_text(stream, start)
    elif size := _read_header(stream)[2]:
        stream.seek(size - 1, os.SEEK_CUR)
        if not stream.read(1):
            raise InputError(f"truncated: its {size} bytes run past the end")


def write_object(stream: BinaryIO, array: Array, text: bool = False) -> int:
    """Write a float32 or float64 array with its marker, and return the number of bytes."""
    if not array.size:
        array = array.reshape((0,) * array.ndim)  # Kaldi refuses an empty matrix that has columns.
    if not text:
        tag = (b"F" if array.itemsize == 4 else b"D") + (b"M " if array.ndim == 2 else b"V ")
        sizes = _MATRIX.pack(4, len(array), 4, array.shape[1]) if array.ndim == 2 else _VECTOR.pack(4, len(array))
        return stream.write(BINARY + tag + sizes) + stream.write(array.ravel().data)
    digits = 9 if array.dtype == np.float32 else 17
    rows = [" ".join([f"{value:.{digits}g}" for value in row]) for row in np.atleast_2d(array).tolist()]
    body = "".join(f"\n  {row}" if array.ndim == 2 else f" {row}" for row in rows if row)
    return stream.write(f" [{body} ]\n".encode())
