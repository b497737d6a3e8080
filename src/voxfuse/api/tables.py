"""Kaldi's archives and scp files, by the tools' specifiers. As there, a specifier may hold a shell command."""

from collections.abc import Iterable, Iterator, Mapping

from numpy.typing import ArrayLike

from voxfuse.api.inputs import checked_array
from voxfuse.arrays import Array
from voxfuse.errors import InputError
from voxfuse.io.tables import Table
from voxfuse.io.writer import write_table

__all__ = ["read", "write"]


def _checked_specifier(specifier: object) -> str:
    if not isinstance(specifier, str):
        raise InputError(f"expected a specifier such as 'ark:{specifier}', got {type(specifier).__name__}")
    return specifier


def read(rspecifier: str) -> Iterator[tuple[str, Array]]:
    """Each key with its matrix or vector, in order and one at a time."""
    return iter(Table(_checked_specifier(rspecifier), None, uniform=False))


def write(wspecifier: str, entries: Mapping[str, ArrayLike] | Iterable[tuple[str, ArrayLike]]) -> None:
    """Store matrices or vectors as float32. If an entry is refused, an earlier file of that name stays."""
    with write_table(_checked_specifier(wspecifier)) as table:
        for key, values in entries.items() if isinstance(entries, Mapping) else entries:
            if not isinstance(key, str):
                raise InputError(f"a key must be a string, got {key!r}")
            table[key] = checked_array(key, values, 1, 2)
