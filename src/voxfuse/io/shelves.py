"""Tables of very many entries, laid out so that opening them reads nothing and a search reads long runs.

A shelf is a Kaldi archive with one vector for each table: the values of all its entries, end to end. Which values
are whose is in the shelf's listing, which the caller stores. A shelf is never changed once it is written.
"""

import itertools
import os
import weakref
from collections.abc import Iterator, Mapping
from typing import TypedDict

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, all_finite
from voxfuse.errors import InputError, require_keys
from voxfuse.io.objects import write_object
from voxfuse.io.origin import Origin
from voxfuse.io.streams import open_output
from voxfuse.io.tables import Lookup

_FLOAT = np.dtype("<f4")
_BLOCK_VALUES = 1 << 17  # A block is still in cache when it is used.


class Listing(TypedDict):
    """One table on a shelf."""

    start: int  # Of its first value, in bytes.
    names: str  # The entries' keys, with spaces between.
    sizes: list[int]  # Each entry's number of values.
    widths: list[int]  # Each matrix's columns, or 0 for a vector.


def write_shelf(path: str, tables: Mapping[str, Mapping[str, Array]]) -> dict[str, Listing]:
    listings, position = {}, 0
    with open_output(path) as stream:
        for name, table in tables.items():
            values = np.concatenate([array.ravel() for array in table.values()], dtype=_FLOAT)
            position += stream.write(("_".join(name.split()) + " ").encode()) + write_object(stream, values)
            listings[name] = Listing(
                start=position - values.nbytes,
                names=" ".join(table),
                sizes=[array.size for array in table.values()],
                widths=[max(array.shape[1], 1) if array.ndim == 2 else 0 for array in table.values()],
            )
    return listings


class Shelf:
    """It holds its file open, and so can still be read after the file is removed."""

    def __init__(self, path: str) -> None:
        self.path, self._descriptor = path, os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.size = os.fstat(self._descriptor).st_size

    def read_into(self, values: Array, offset: int) -> Array:
        if values.size and os.preadv(self._descriptor, [values.data], offset) != values.nbytes:
            raise InputError(f"{self.path} is truncated")
        return values


class ShelvedTable(Lookup):
    """One table, whose entries may lie on several shelves."""

    def __init__(self, name: str, parts: list[tuple[Shelf, Listing]]) -> None:
        self.name, self.origin = name, Origin()
        keys: list[str] = []
        self._shelves: list[Shelf] = []
        self._starts: list[int] = []
        self._sizes: list[int] = []
        self._widths: list[int] = []
        for shelf, listing in parts:
            own, sizes, widths = listing["names"].split(), listing["sizes"], listing["widths"]
            *starts, end = (listing["start"] + _FLOAT.itemsize * np.cumsum([0, *sizes])).tolist()
            is_sound = len(own) == len(sizes) == len(widths) and type(end) is int and min(*starts, *sizes) >= 0
            if not is_sound or end > shelf.size or (np.array(sizes) % np.maximum(widths, 1)).any():
                raise InputError(f"{shelf.path} is truncated, or its listing is damaged")
            keys += own
            self._shelves += [shelf] * len(own)
            self._starts += starts
            self._sizes += sizes
            self._widths += widths
        self._rows = dict(zip(keys, itertools.count()))
        self._keys = self._rows.keys()

    def size_of(self, key: str) -> int:
        return self._sizes[self._rows[key]]

    def __getitem__(self, key: str) -> Array:
        if (row := self._rows.get(key)) is None:
            raise InputError(f"{key} is not in {self.name}")
        values = self._shelves[row].read_into(np.empty(self._sizes[row], _FLOAT), self._starts[row])
        if not all_finite(values):
            raise InputError(f"{self._shelves[row].path}: {key}: it holds NaN or infinity")
        return values.reshape(-1, self._widths[row]) if self._widths[row] else values

    def blocks(self, keys: list[str], at_least: int = 1) -> Iterator[tuple[Vector, Matrix]]:
        """These vectors as the rows of matrices, each with its rows' places in `keys`. The caller checks for NaN."""
        require_keys("the key", keys, self._rows, self.name)
        rows = np.array([self._rows[key] for key in keys], int)
        places = np.argsort(rows)
        rows = rows[places]
        starts, sizes = np.array(self._starts)[rows], np.array(self._sizes)[rows]
        follows = (np.diff(rows) == 1) & (np.diff(sizes) == 0) & (np.diff(starts) == _FLOAT.itemsize * sizes[1:])
        follows &= np.diff(np.array(list(map(id, self._shelves)))[rows]) == 0
        edges = [0, *(np.flatnonzero(~follows) + 1).tolist(), len(rows)] if keys else []
        for first, end in itertools.pairwise(edges):
            shelf, size = self._shelves[rows[first]], int(sizes[first])
            step = max(_BLOCK_VALUES // max(size, 1), at_least)
            for start in range(first, end, step):
                own = places[start : min(start + step, end)]
                yield own, shelf.read_into(np.empty((len(own), size), _FLOAT), int(starts[start]))
