"""Text files of millions of short lines, read a block at a time into columns of integer codes."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError
from voxfuse.io.text import text_blocks

_BLANK_LINE = re.compile(r"^[^\S\n]*\n", re.MULTILINE)


@dataclass(frozen=True)
class Column:
    """A column of ids: row n holds names[codes[n]], and every name is used."""

    names: list[str]
    codes: Vector

    @classmethod
    def of(cls, values: Iterable[str]) -> "Column":
        builder = ColumnBuilder()
        builder.add(list(values))
        return builder.finish()

    def __getitem__(self, row: int) -> str:
        return self.names[self.codes[row]]

    def map(self, function: Callable[[str], object]) -> Vector:
        """`function` of each row, computed once for each name."""
        return np.array([function(name) for name in self.names])[self.codes]

    def isin(self, names: Collection[str]) -> Vector:
        return self.map(names.__contains__)

    def take(self, rows: Vector) -> "Column":
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.names)) > 0
        return Column(list(itertools.compress(self.names, used)), (np.cumsum(used, dtype=np.int32) - 1)[codes])

    def codes_in(self, other: "Column") -> Vector:
        """Each row's code in another column, or -1."""
        code = {name: index for index, name in enumerate(other.names)}
        return self.map(lambda name: code.get(name, -1))

    def ranks(self) -> Vector:
        """Codes that sort as the names do."""
        return self.codes_in(Column(sorted(self.names), self.codes))

    def rows_by_name(self) -> dict[str, Vector]:
        order = np.argsort(self.codes, kind="stable")
        return dict(zip(self.names, np.split(order, np.cumsum(np.bincount(self.codes))[:-1]), strict=True))

    def strings(self, rows: slice = slice(None)) -> list[str]:
        return list(map(self.names.__getitem__, self.codes[rows].tolist()))


class ColumnBuilder:
    def __init__(self) -> None:
        self._code: dict[str, int] = defaultdict(itertools.count().__next__)
        self._blocks: list[Vector] = []

    def add(self, values: list[str]) -> None:
        self._blocks.append(np.fromiter(map(self._code.__getitem__, values), np.int32, len(values)))

    def finish(self) -> Column:
        return Column(list(self._code), np.concatenate(self._blocks))


def column_blocks(name: str, widths: tuple[int, ...], layout: str) -> Iterator[tuple[Vector, list[list[str]]]]:
    """Each block's line numbers and columns. All lines have the same width, which is one of `widths`."""
    width, first = 0, 1
    for block in text_blocks(name):
        numbers = np.arange(first, first + block.count("\n"), dtype=np.int32)
        first += len(numbers)
        # One split for the whole block is several times faster than one for each line. NUL marks the line ends.
        words = block.replace("\n", " \0 ").split()
        if not width or not _is_regular(words, width, len(numbers)):
            sizes = np.array([len(line.split()) for line in block[:-1].split("\n")])
            if not sizes.any():
                continue
            width = width or int(sizes[sizes > 0][0])
            if len(wrong := np.flatnonzero((sizes > 0) & ((sizes != width) | (width not in widths)))):
                line = block.split("\n")[wrong[0]].strip()
                expected = f"{width} fields, as in the lines before" if width in widths else f"'{layout}'"
                raise InputError(f"{name}:{numbers[wrong[0]]}: expected {expected}, got '{line[:80]}'")
            numbers, words = numbers[sizes > 0], _BLANK_LINE.sub("", block).replace("\n", " \0 ").split()
        yield numbers, [words[column :: width + 1] for column in range(width)]
    if not width:
        raise InputError(f"{name} is empty; expected lines of '{layout}'")


def _is_regular(words: list[str], width: int, lines: int) -> bool:
    return len(words) == lines * (width + 1) and words[width :: width + 1].count("\0") == lines
