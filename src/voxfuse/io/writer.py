"""Writing tables. Nothing has its final name until all of it is written."""

import contextlib
import os
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from voxfuse.arrays import Array, all_finite, converted
from voxfuse.errors import InputError
from voxfuse.io.compression import Method, write_compressed
from voxfuse.io.objects import write_object
from voxfuse.io.origin import Origin, write_origin
from voxfuse.io.specifiers import parse_wspecifier
from voxfuse.io.streams import is_plain_file, open_output


def as_stored(key: str, array: Array) -> Array:
    """An entry as an archive holds it."""
    if not all_finite(array := converted(array, np.float32)):
        raise InputError(f"{key}: the result holds NaN or infinity; the input's values are too large")
    return array


class TableWriter:
    def __init__(self, stream: BinaryIO, text: bool, compress: Method) -> None:
        self._stream, self._text, self._compress = stream, text, compress
        self._position = 0
        self.places: dict[str, int | str] = {}  # An offset in the archive, or another file.
        self.empty = 0  # Entries with no values: recordings with no speech.

    def _check_key(self, key: str) -> None:
        if key.split() != [key] or not key.isprintable():
            raise InputError(f"a key must be one printable word, got {key!r}")
        if key in self.places:
            raise InputError(f"{key} would be written twice")

    def _write_key(self, key: str) -> None:
        self._check_key(key)
        self._position += self._stream.write(f"{key} ".encode())
        self.places[key] = self._position

    def __setitem__(self, key: str, array: Array) -> None:
        array = as_stored(key, array)
        self._write_key(key)
        if self._text:
            self._position += write_object(self._stream, array, text=True)
        else:
            self._position += write_compressed(self._stream, array, self._compress)
        self.empty += not array.size

    def add_wav(self, key: str, encoded: bytes) -> None:
        self._write_key(key)
        self._position += self._stream.write(encoded)

    def link(self, key: str, location: str) -> None:
        """List an entry in the scp alone, as one that lies elsewhere."""
        self._check_key(key)
        self.places[key] = location

    def __len__(self) -> int:
        return len(self.places)

    def summary(self, things: str = "recordings") -> str:
        return f"{len(self)} {things}" + (f", {self.empty} with no speech" if self.empty else "")


@contextlib.contextmanager
def write_table(wspecifier: str, origin: Origin | None = None, compress: Method = "none") -> Iterator[TableWriter]:
    """Write `table[key] = array` inside the block. A table with no entry is an error."""
    ark, scp, text = parse_wspecifier(wspecifier)
    with open_output(scp) if scp else contextlib.nullcontext() as script, open_output(ark) as stream:
        writer = TableWriter(stream, text, compress)
        yield writer
        if not len(writer):
            raise InputError(f"nothing to write to {ark}: the input has no entries")
        stream.flush()
        if script and scp:
            for key, place in writer.places.items():
                script.write((f"{key} {place}\n" if isinstance(place, str) else f"{key} {ark}:{place}\n").encode())
            script.flush()
            # Both files are complete. The old scp goes first, so that it never points into the new archive.
            if is_plain_file(scp) and not scp.startswith(("/dev/std", "/dev/fd/")):
                os.unlink(os.path.realpath(scp))
    write_origin(ark, origin or Origin())
