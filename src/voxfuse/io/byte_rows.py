"""An archive of vectors that are compressed to a byte a value, mapped into memory and decoded in blocks.

A cosine cohort is stored so. Decoding it entry by entry would take most of the time of a call.
"""

import io
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import require_keys
from voxfuse.io.compression import HEADER
from voxfuse.io.mapped import map_file
from voxfuse.io.objects import read_object
from voxfuse.io.origin import read_origin
from voxfuse.io.specifiers import parse_rspecifier
from voxfuse.io.tables import Lookup

_ENTRY = re.compile(rb"([!-~]{1,4096}) (\0BCM3 (.{16})|\0BFV \x04\0\0\0\0)", re.DOTALL)  # Or an empty vector.
_LARGEST = 1e12  # A range beyond this is damage.
_BLOCK_VALUES = 1 << 17


class _Row(NamedTuple):
    header: bytes
    codes: Vector
    offset: float  # The codes plus this are in proportion to the values.


class ByteRows(Lookup):
    """It has only the entries that are not empty."""

    def __init__(self, name: str, rows: dict[str, _Row]) -> None:
        self.name, self.origin = name, read_origin(name)
        self._rows, self._keys = rows, dict.fromkeys(rows, 0).keys()

    def __getitem__(self, key: str) -> Vector:
        require_keys("the key", [key], self._rows, self.name)
        row = self._rows[key]
        return read_object(io.BytesIO(row.header + row.codes.tobytes()))[0].astype(np.float32)

    def blocks(self, keys: list[str], at_least: int = 1) -> Iterator[tuple[Vector, Matrix]]:
        """These vectors as the rows of matrices, each with its rows' places in `keys`. Lengths are not kept."""
        rows = [self._rows[key] for key in keys]
        offsets = np.array([row.offset for row in rows], np.float32)
        step = max(_BLOCK_VALUES // len(rows[0].codes), at_least)
        for start in range(0, len(rows), step):
            block = np.array([row.codes for row in rows[start : start + step]], np.float32)
            block += offsets[start : start + step, None]
            yield np.arange(start, start + len(block)), block


def map_byte_rows(rspecifier: str) -> ByteRows | None:
    """None for anything but a sound archive of that kind, which is left to the readers that can say what is wrong."""
    kind, name, _ = parse_rspecifier(rspecifier)
    if kind != "ark" or not (content := map_file(name)):
        return None
    rows, seen, position = {}, set(), 0
    while (entry := _ENTRY.match(content, position)) and entry[1] not in seen:
        seen.add(entry[1])
        position = entry.end()
        if entry[3]:
            low, span, count, size = HEADER.unpack(entry[3])
            is_sound = 0 < span < _LARGEST and math.fabs(low) < _LARGEST * span
            if not is_sound or count != 1 or not 0 < size <= len(content) - position:
                return None
            rows[entry[1].decode()] = _Row(entry[2], np.ndarray(size, np.uint8, content, position), 255 * low / span)
            position += size
    is_whole = position == len(content) and len({len(row.codes) for row in rows.values()}) == 1
    return ByteRows(name, rows) if is_whole else None
