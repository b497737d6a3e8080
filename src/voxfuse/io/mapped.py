"""Large trained files, mapped into memory rather than read.

Reading a cohort or a NAP matrix takes many times longer than applying it to one call. Kaldi's headers leave the
values unaligned, and numpy copies such an array whole before any arithmetic, so users take it by `aligned_blocks`.
"""

import mmap
import os
import re

import numpy as np

from voxfuse.arrays import Matrix, aligned_blocks, all_finite
from voxfuse.io.models import read_array
from voxfuse.io.origin import Origin, read_origin
from voxfuse.io.specifiers import parse_rspecifier
from voxfuse.io.streams import is_plain_file
from voxfuse.io.tables import InMemory, Keyed, Lookup

_LARGEST_ARCHIVE = 200 << 20  # Bytes. Mapped pages count as the process's memory.
_FLOAT_MATRIX = re.compile(rb"\0BFM \x04(.{4})\x04(.{4})", re.DOTALL)
_FLOAT_VECTOR_ENTRY = re.compile(rb"([!-~]{1,4096}) \0BFV \x04(.{4})", re.DOTALL)
_FLOAT = np.dtype("<f4")


def map_file(name: str) -> mmap.mmap | None:
    """None for an empty file, or a stream."""
    if not is_plain_file(name) or not os.path.getsize(name):
        return None
    with open(name, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def map_matrix(name: str) -> tuple[Matrix, Origin]:
    """As `read_array`, which takes over, with its messages, for anything but a sound binary float matrix."""
    if (content := map_file(name)) and (header := _FLOAT_MATRIX.match(content)):
        rows, columns = (int.from_bytes(size, "little") for size in header.groups())
        if 0 < rows * columns * _FLOAT.itemsize == len(content) - header.end():
            matrix: Matrix = np.ndarray((rows, columns), _FLOAT, content, header.end())
            if all(map(all_finite, aligned_blocks(matrix))):
                return matrix, read_origin(name)
    return read_array(name, ndim=2)


def _map_entries(name: str) -> InMemory | None:
    if not (content := map_file(name)) or len(content) > _LARGEST_ARCHIVE:
        return None
    table, position = InMemory(name), 0
    while entry := _FLOAT_VECTOR_ENTRY.match(content, position):
        key, size = entry[1].decode(), int.from_bytes(entry[2], "little")
        position = entry.end() + size * _FLOAT.itemsize
        if key in table or position > len(content):
            return None
        table[key] = np.ndarray(size, _FLOAT, content, entry.end())
    if position < len(content) or len(set(map(len, table.values())) - {0}) > 1:
        return None
    table.origin = read_origin(name)
    return table


def map_vectors(rspecifier: str) -> Keyed:
    """As `Lookup`, which takes over for anything but a sound binary float archive. The caller checks for NaN."""
    kind, name, _ = parse_rspecifier(rspecifier)
    mapped = _map_entries(name) if kind == "ark" else None
    return mapped or Lookup(rspecifier, "vector")
