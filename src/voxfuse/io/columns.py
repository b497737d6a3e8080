"""Text files of millions of short lines, read a block at a time into columns of integer codes."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError, located
from voxfuse.io.layouts import Layout, layout_of, split_fields
from voxfuse.io.text import text_blocks

_FILLED_LINE = re.compile(r"^[^\S\n]*[,;]*[^\s,;].*", re.MULTILINE)  # A spreadsheet's empty row is all separators.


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

    def renamed(self, names: dict[str, str]) -> "Column":
        return Column([names[name] for name in self.names], self.codes)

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


class Block(NamedTuple):
    lines: Vector
    columns: list[list[str]]
    header: list[str]  # Empty if the file has none.


def _split_at_once(text: str, separator: str, width: int, lines: int) -> list[list[str]] | None:
    """The columns, if every line is plain and has this width. It is several times faster than a split of each line."""
    if not separator:
        words = text.replace("\n", " \0 ").split()  # NUL marks the line ends.
    elif any(mark in text for mark in ('"', " ", separator + "\n")):
        return None
    else:
        words = text.replace("\n", f"{separator}\0{separator}").split(separator)[:-1]
    if len(words) != lines * (width + 1) or words[width :: width + 1].count("\0") != lines:
        return None
    return [words[column :: width + 1] for column in range(width)]


def _split_each_line(name: str, text: str, numbers: Vector, layout: Layout, width: int) -> Block:
    rows, kept = [], []
    for number, line in zip(numbers.tolist(), text[:-1].split("\n"), strict=True):
        with located(f"{name}:{number}"):
            if not (fields := split_fields(line, layout.separator)):
                continue
            if layout.separator == "\t" and len(fields) < width == len(line.split()):
                fields = line.split()  # Typed by hand under a header that has tabs.
            elif layout.header and layout.separator and line.count(layout.separator) >= width - 1:
                fields += [""] * (width - len(fields))
            if len(fields) != width:
                if layout_of(line).header:
                    raise InputError("a header must be the first line; remove the lines above it")
                raise InputError(f"expected {width} fields, as in the lines before, got '{line.strip()[:80]}'")
        rows.append(fields)
        kept.append(number)
    return Block(np.array(kept, np.int32), [[row[column] for row in rows] for column in range(width)], layout.header)


def column_blocks(name: str, widths: tuple[int, ...], expected: str) -> Iterator[Block]:
    """A list's rows, a block at a time. All have the header's width or, if there is none, one of `widths`."""
    layout, width, first, rows = None, 0, 1, 0
    for text in text_blocks(name):
        if layout is None:
            if not (match := _FILLED_LINE.search(text)):
                first += text.count("\n")
                continue
            first += text.count("\n", 0, match.start())
            with located(f"{name}:{first}"):
                layout = layout_of(match[0])
                width = len(layout.header or split_fields(match[0], layout.separator))
                if not layout.header and width not in widths:
                    raise InputError(
                        f"expected '{expected}', or a header line that names modelid and segmentid, "
                        f"got '{match[0].strip()[:80]}'"
                    )
            text = text[match.end() if layout.header else match.start() :]
        numbers = np.arange(first, first + text.count("\n"), dtype=np.int32)
        first += len(numbers)
        columns = _split_at_once(text, layout.separator, width, len(numbers))
        block = (
            Block(numbers, columns, layout.header) if columns else _split_each_line(name, text, numbers, layout, width)
        )
        if len(block.lines):
            rows += len(block.lines)
            yield block
    if not rows:
        raise InputError(f"{name} is empty; expected lines of '{expected}'")
