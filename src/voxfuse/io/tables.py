"""Reading tables of matrices or vectors, in order or by key. Anything short or damaged is an error."""

import contextlib
import io
import threading
import weakref
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO, Literal, cast

import numpy as np

from voxfuse.arrays import Array, Matrix, all_finite, converted
from voxfuse.errors import InputError, located
from voxfuse.io import npy
from voxfuse.io.messages import warn
from voxfuse.io.objects import read_object, read_word, skip_object
from voxfuse.io.origin import Origin, common_origin, read_origin
from voxfuse.io.specifiers import parse_rspecifier, split_range
from voxfuse.io.streams import is_pipe, is_plain_file, open_input, split_offset
from voxfuse.io.text import read_map

Kind = Literal["matrix", "vector"]
_ROW_SLACK = 3  # Kaldi lets a range run this far past the end, because segment times are rounded.
_OPEN_FILES = 64
_PICKLE_STARTS = (b"\x80", b"PK\x03\x04")  # A pickle, and the zip file of torch.save or numpy.savez.
Entries = Iterable[tuple[str, Array]]


def archive_keys(stream: BinaryIO) -> Iterator[str]:
    """The keys of an archive. After each, the caller reads or skips its object."""
    seen = set()
    while word := read_word(stream):
        try:
            key = word.removeprefix(BOM_UTF8).decode()
        except UnicodeDecodeError:
            key = ""
        if not key or not key.isprintable():
            raise InputError(f"not a Kaldi archive, or damaged: expected a key, got {word[:20]!r}")
        if key in seen:
            raise InputError(f"{key} is listed twice")
        seen.add(key)
        yield key


def _take_range(array: Array, spans: tuple[slice, slice]) -> Array:
    for span, size, slack in zip(spans, (*array.shape, 0), (_ROW_SLACK, 0), strict=False):
        if span.stop is not None and (span.start >= min(span.stop, size) or span.stop > size + slack):
            raise InputError(f"the range {span.start}:{span.stop - 1} is outside the shape {array.shape}")
    return array[spans[: array.ndim]]


class _Source:
    """What the two kinds of reader share: scp entries, the origin, and the checks on each object."""

    def __init__(self, rspecifier: str, kind: Kind | None, uniform: bool = True, dtype: type = np.float32) -> None:
        """A `kind` of None takes either. With `uniform`, all entries that are not empty have one width."""
        self._specifier = parse_rspecifier(rspecifier)
        self.name = self._specifier.name
        self._kind, self._uniform, self._dtype = kind, uniform, dtype
        self._width: int | None = None
        self._width_source = "the entries before it"
        self._files: dict[str, BinaryIO] = {}
        self._archives: dict[str, Lookup] = {}  # Those that the scp names with no offset.
        self._closer = contextlib.ExitStack()
        weakref.finalize(self, self._closer.close)
        self._script = read_map(self.name, fields=None) if self._specifier.kind == "scp" else None
        locations = [self.name] if self._script is None else self._script.values()
        files = dict.fromkeys(
            split_offset(location.rpartition("[")[0] if location[-1] == "]" else location)[0] for location in locations
        )
        self.origin: Origin = common_origin({file: read_origin(file) for file in files})

    def expect_width(self, width: int, source: str) -> None:
        """Refuse entries of another dimension than `source` has."""
        self._width, self._width_source = width, source

    def _checked(self, array: Array) -> Array:
        ndim = {"matrix": 2, "vector": 1, None: array.ndim}[self._kind]
        if not array.size:
            return np.zeros((0,) * ndim, self._dtype)
        if ndim == 1 and array.shape[:-1] == (1,):
            array = array[0]
        if array.ndim != ndim:
            found = f"a matrix of {len(array)} rows" if array.ndim == 2 else "a vector"
            raise InputError(f"expected a {self._kind}, got {found}")
        if not all_finite(array := converted(array, self._dtype)):
            raise InputError("it holds NaN or infinity")
        if self._uniform and self._width not in (None, array.shape[-1]):
            raise InputError(f"expected dimension {self._width} as in {self._width_source}, got {array.shape[-1]}")
        self._width = array.shape[-1]
        return array

    def _read_whole_file(self, key: str, name: str) -> Array:
        """An scp entry with no offset: one Kaldi object, a .npy file, or an archive that holds the key."""
        if name not in self._archives:
            with open_input(name) as stream, located(name):
                start = cast(io.BufferedReader, stream).peek(4)
                if start.startswith(npy.FIRST_BYTE):
                    return npy.read_npy(stream)
                if start.startswith(_PICKLE_STARTS):
                    raise InputError("a pickle or a zip file is never loaded; write each entry with numpy.save")
                if start.lstrip()[:1] in b"\0[" or not is_plain_file(name):
                    return read_object(stream)
            if len(self._archives) > _OPEN_FILES:
                self._archives.clear()
            self._archives[name] = Lookup(f"ark:{name}", None, uniform=False, dtype=self._dtype)
        if key not in self._archives[name]:
            raise InputError(f"{name} is an archive that lacks this key; to take another's entry, give its :offset")
        return self._archives[name][key]

    def _read_location(self, key: str, location: str) -> Array:
        name, spans = split_range(location)
        path, offset = split_offset(name)
        if offset is None or is_pipe(name):
            array = self._read_whole_file(key, name)
        else:
            if len(self._files) > _OPEN_FILES:
                self._closer.close()
                self._files.clear()
            if path not in self._files:
                self._files[path] = self._closer.enter_context(open_input(path))
            with located(name):
                try:
                    self._files[path].seek(offset)
                except OSError:
                    raise InputError("the offset is outside the file") from None
                array = read_object(self._files[path])
        return self._checked(_take_range(array, spans) if spans else array)

    def _read_script_entry(self, key: str, location: str) -> Array | None:
        """None for a bad entry that the `p` option lets us skip."""
        try:
            with located(f"{self.name}: {key}"):
                return self._read_location(key, location)
        except InputError as error:
            self._skip_or_raise(error)
            return None

    def _skip_or_raise(self, error: InputError) -> None:
        if not self._specifier.permissive:
            raise error
        warn(f"skipped, as the p option asks: {error}")


class Table(_Source):
    """The entries of an rspecifier in order, one at a time."""

    def __length_hint__(self) -> int:
        return len(self._script or ())

    def __iter__(self) -> Iterator[tuple[str, Array]]:
        if self._script is not None:
            for key, location in self._script.items():
                if (array := self._read_script_entry(key, location)) is not None:
                    yield key, array
            return
        with open_input(self.name) as stream:
            try:
                with located(self.name):
                    for key in archive_keys(stream):
                        with located(key):
                            array = self._checked(read_object(stream))
                        yield key, array
            except InputError as error:
                self._skip_or_raise(error)


class Lookup(_Source, Mapping[str, Array]):
    """The entries of an rspecifier by key, read on demand. A piped archive waits in a temporary file."""

    def __init__(self, rspecifier: str, kind: Kind | None, uniform: bool = True, dtype: type = np.float32) -> None:
        super().__init__(rspecifier, kind, uniform, dtype)
        self._offsets: dict[str, int] = {}
        self._lock = threading.Lock()  # Reading seeks in a file that threads share.
        if self._script is None:
            self._archive = self._seekable_archive()
            try:
                with located(self.name):
                    for key in archive_keys(self._archive):
                        offset = self._archive.tell()
                        with located(key):
                            skip_object(self._archive)
                        self._offsets[key] = offset
            except InputError as error:
                self._skip_or_raise(error)
        elif self._specifier.permissive:
            self._script = {k: v for k, v in self._script.items() if self._read_script_entry(k, v) is not None}
        self._keys = (self._offsets if self._script is None else self._script).keys()

    def _seekable_archive(self) -> BinaryIO:
        if is_plain_file(self.name):
            return self._closer.enter_context(open_input(self.name))
        import shutil
        import tempfile

        spool: BinaryIO = self._closer.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with open_input(self.name) as stream:
            shutil.copyfileobj(stream, spool)
        spool.seek(0)
        return spool

    def __getitem__(self, key: str) -> Array:
        if key not in self._keys:
            raise InputError(f"{key} is not in {self.name}")
        with self._lock, located(f"{self.name}: {key}"):
            if self._script is not None:
                return self._read_location(key, self._script[key])
            self._archive.seek(self._offsets[key])
            return self._checked(read_object(self._archive))

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def stacked(self) -> tuple[list[str], Matrix]:
        """The keys of the vectors that are not empty, sorted, and those vectors as rows."""
        keys: list[str] = []
        rows: Matrix = np.empty((0, 0), self._dtype)
        for key in sorted(self):
            if (vector := self[key]).size:
                if not keys:
                    rows = np.empty((len(self), len(vector)), self._dtype)
                rows[len(keys)] = vector
                keys.append(key)
        if not keys:
            raise InputError(f"{self.name} has no vector of a recording with speech")
        if len(keys) < len(self):
            warn(f"{self.name}: left out {len(self) - len(keys)} recordings with no speech")
        return keys, rows[: len(keys)]


class InMemory(dict[str, Array]):
    """A table that was never a file. It serves wherever a `Lookup` does."""

    def __init__(self, name: str, entries: Entries = ()) -> None:
        super().__init__(entries)
        self.name, self.origin = name, Origin()

    def __missing__(self, key: str) -> Array:
        raise InputError(f"{key} is not in {self.name}")


Keyed = Lookup | InMemory


def non_empty(table: Keyed) -> list[str]:
    """The keys of the entries that have values, sorted."""
    return [key for key in sorted(table) if table[key].size]
