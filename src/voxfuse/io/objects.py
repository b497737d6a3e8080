"""One Kaldi matrix or vector, binary or text. The only module that uses kaldiio.

kaldiio unpickles some entries and takes a short read for the end of a vector, so it gets only objects whose
tag and length were checked here.
"""

import io
import os
import stat
import struct
from typing import BinaryIO, NamedTuple

import numpy as np
from kaldiio.compression_header import GlobalHeader, PerColHeader
from kaldiio.matio import write_array

from voxfuse.arrays import Array
from voxfuse.errors import InputError

BINARY = b"\0B"
MAX_VALUES = 2**30
_ITEM_BYTES = {"FM": 4, "FV": 4, "DM": 8, "DV": 8, "CM": 1, "CM2": 2, "CM3": 1}
_SIZES = {"M": struct.Struct("<bibi"), "V": struct.Struct("<bi")}
_CHUNK = 1 << 26


class _Header(NamedTuple):
    tag: str
    shape: tuple[int, ...]
    size: int  # Bytes of data after the header.
    compression: GlobalHeader | None


def read_exactly(stream: BinaryIO, size: int) -> bytes:
    """`size` bytes. A false size in a header never makes us allocate more than the input holds."""
    if size > _CHUNK and stream.seekable():
        _check_remaining(stream, size)
    chunks = [stream.read(min(size, _CHUNK))]
    if len(chunks[0]) == size:
        return chunks[0]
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


def _read_header(stream: BinaryIO) -> _Header:
    start = stream.read(3)
    tag = (start + stream.read(1) if start in (b"CM2", b"CM3") else start).decode("latin-1").removesuffix(" ")
    if tag not in _ITEM_BYTES:
        raise InputError(
            f"expected a float matrix or vector, got {f'the type {tag!r}' if tag else 'a truncated entry'}"
        )
    compression = None
    if tag.startswith("CM"):
        compression = GlobalHeader.read(io.BytesIO(read_exactly(stream, 16)), tag)
        shape: tuple[int, ...] = compression.rows, compression.cols
    else:
        sizes = _SIZES[tag[1]].unpack(read_exactly(stream, _SIZES[tag[1]].size))
        if set(sizes[::2]) != {4}:
            raise InputError("not Kaldi data: expected 32-bit sizes")
        shape = sizes[1::2]
    values = shape[0] * (shape[1] if len(shape) == 2 else 1)
    if min(shape) < 0 or max(values, *shape) > MAX_VALUES:
        raise InputError(f"the header claims a shape of {shape}; the limit is {MAX_VALUES} values")
    # CM has four percentiles for each column. After an empty one, Kaldi writes four stray bytes.
    extra = (8 * shape[1] or 4) if tag == "CM" else 0
    return _Header(tag, shape, values * _ITEM_BYTES[tag] + extra, compression)


def read_binary(stream: BinaryIO) -> Array:
    """A binary object, after its marker. The array is read-only."""
    tag, shape, size, compression = _read_header(stream)
    data = read_exactly(stream, size)
    if 0 in shape:
        return np.zeros((0,) * len(shape), np.float32)
    if compression is None:
        return np.frombuffer(data, f"<f{_ITEM_BYTES[tag]}").reshape(shape)
    with np.errstate(all="ignore"):  # A damaged range gives NaN, which the table refuses by name.
        if tag != "CM":
            return compression.uint_to_float(np.frombuffer(data, f"<u{_ITEM_BYTES[tag]}").reshape(shape))
        percentiles = PerColHeader.read(io.BytesIO(data), compression)
        codes = np.frombuffer(data, np.uint8, offset=percentiles.size).reshape(shape[::-1])
        if shape[0] < 512:
            return np.ascontiguousarray(percentiles.char_to_float(codes).T)
        # Decoding each column's 256 codes once and looking them up is several times faster.
        levels = percentiles.char_to_float(np.arange(256))
        return levels.take(codes.T + np.arange(0, levels.size, 256))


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
    start = stream.tell()
    if stream.read(2) == BINARY:
        size = _read_header(stream).size
        _check_remaining(stream, size)
        stream.seek(size, os.SEEK_CUR)
    else:
        stream.seek(start)
        read_object(stream)


def write_object(stream: BinaryIO, array: Array, text: bool = False) -> int:
    """Write a float32 or float64 array with its marker, and return the number of bytes."""
    if not array.size:
        array = array.reshape((0,) * array.ndim)  # Kaldi refuses an empty matrix that has columns.
    if not text:
        return write_array(stream, array)
    digits = 9 if array.dtype == np.float32 else 17
    rows = [" ".join([f"{value:.{digits}g}" for value in row]) for row in np.atleast_2d(array).tolist()]
    body = "".join(f"\n  {row}" if array.ndim == 2 else f" {row}" for row in rows if row)
    return stream.write(f" [{body} ]\n".encode())
