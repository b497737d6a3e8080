"""Trial lists and score files. They are joined by key, never by position."""

import csv
import io
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, and_more, located
from voxfuse.io.columns import Block, Column, ColumnBuilder, column_blocks
from voxfuse.io.ids import respelled
from voxfuse.io.layouts import is_number
from voxfuse.io.streams import open_output

_LABELS = {
    **dict.fromkeys(["target", "tgt", "true", "1"], True),
    **dict.fromkeys(["nontarget", "non-target", "imp", "impostor", "false", "0"], False),
}
_SIDE_MARKS = {"a": "", "b": ":b"}  # Nearly all of NIST's tests are on side a, and other lists leave that unsaid.
_WRITE_BLOCK = 1 << 16
COLUMNS_SUFFIX = ".tsv"  # Kaldi's `trials` has three columns, so a key's further ones lie beside it.


@dataclass(frozen=True)
class Trials:
    name: str  # Of the file, for messages.
    lines: Vector
    models: Column
    tests: Column
    targets: Vector | None = None
    columns: dict[str, Column] = field(default_factory=dict)  # A key's further columns, by their header.

    @classmethod
    def of(cls, rows: Collection[tuple[str, str, bool | None]], name: str = "trials") -> "Trials":
        """From (model, test, is target) rows. One unknown label leaves the whole list unlabelled."""
        if not rows:
            raise InputError("there are no trials")
        models, tests, labels = zip(*rows, strict=True)
        targets = None if None in labels else np.array(labels)
        trials = cls(name, np.arange(1, len(rows) + 1), Column.of(models), Column.of(tests), targets)
        trials.refuse_repeats()
        return trials

    @classmethod
    def every(cls, models: Collection[str], tests: Collection[str]) -> "Trials":
        """Each model with each test."""
        rows = np.arange(len(models) * len(tests), dtype=np.int32)
        return cls("trials", rows + 1, Column(list(models), rows // len(tests)), Column(list(tests), rows % len(tests)))

    @classmethod
    def concatenate(cls, parts: list["Trials"]) -> "Trials":
        shared = [name for name in parts[0].columns if all(name in part.columns for part in parts)]
        columns = {name: Column.of(text for part in parts for text in part.columns[name].strings()) for name in shared}
        return replace(cls.of([row for part in parts for row in part.rows()]), columns=columns)

    def rows(self) -> list[tuple[str, str, bool | None]]:
        labels = [None] * len(self) if self.targets is None else self.targets.tolist()
        return list(zip(self.models.strings(), self.tests.strings(), labels, strict=True))

    def __len__(self) -> int:
        return len(self.lines)

    def describe(self, row: int) -> str:
        return f"'{self.models[row]} {self.tests[row]}'"

    def where(self, rows: Vector) -> "Trials":
        targets = None if self.targets is None else self.targets[rows]
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Trials(self.name, self.lines[rows], self.models.take(rows), self.tests.take(rows), targets, columns)

    def spelled_as(self, models: Collection[str], tests: Collection[str]) -> "Trials":
        """With these ids, where the list calls the same recordings by their files' names, or the other way round."""
        return replace(
            self,
            models=Column(respelled(self.models.names, models), self.models.codes),
            tests=Column(respelled(self.tests.names, tests), self.tests.codes),
        )

    def conditions(self, names: str) -> Vector:
        """Each trial's values in some further columns, whose names are separated by commas."""
        if unknown := [name for name in names.split(",") if name not in self.columns]:
            has = f"its further columns are {', '.join(self.columns)}" if self.columns else "it has no further columns"
            raise InputError(f"{self.name} has no column '{unknown[0]}'; {has}")
        chosen = [self.columns[name].strings() for name in names.split(",")]
        return Column.of(map(", ".join, zip(*chosen, strict=True))).map(str)

    def sorted(self) -> "Trials":
        return self.where(np.lexsort([self.tests.ranks(), self.models.ranks()]))

    def labels(self) -> Vector:
        if self.targets is None:
            raise InputError(f"{self.name} has no labels; expected lines of 'model test target|nontarget'")
        return self.targets

    def require(self, kind: Literal["model", "test"], present: Collection[str], where: str) -> None:
        column = self.models if kind == "model" else self.tests
        if missing := [name for name in column.names if name not in present]:
            line = self.lines[np.argmax(column.codes == column.names.index(missing[0]))]
            raise InputError(f"{self.name}:{line}: {kind} {missing[0]} is not in {where}{and_more(missing)}")

    @cached_property
    def _index(self) -> tuple[Vector, Vector]:
        """One number for each (model, test), sorted, and the rows in that order."""
        pairs = self.models.codes.astype(np.int64) * len(self.tests.names) + self.tests.codes
        order = np.argsort(pairs)
        return pairs[order], order

    def refuse_repeats(self) -> None:
        pairs, order = self._index
        if len(repeats := np.flatnonzero(pairs[1:] == pairs[:-1])):
            first, second = sorted(order[repeats[0] : repeats[0] + 2])
            raise InputError(
                f"{self.name}:{self.lines[second]}: the trial {self.describe(second)} is listed twice "
                f"(first on line {self.lines[first]}; {len(repeats)} repeats in all)"
            )

    def find(self, wanted: "Trials") -> Vector:
        """The row here of each wanted trial. An absent one is an error."""
        pairs, order = self._index
        spelled = wanted.spelled_as(set(self.models.names), set(self.tests.names))
        models, tests = spelled.models.codes_in(self.models), spelled.tests.codes_in(self.tests)
        keys = np.where((models < 0) | (tests < 0), -1, models * len(self.tests.names) + tests)
        # Searching in sorted order stays in cache.
        by_key, places = np.argsort(keys), np.empty(len(keys), np.int64)
        places[by_key] = np.minimum(np.searchsorted(pairs, keys[by_key]), len(pairs) - 1)
        if len(absent := np.flatnonzero(pairs[places] != keys)):
            examples = ", ".join(wanted.describe(row) for row in absent[:3])
            raise InputError(
                f"{wanted.name}:{wanted.lines[absent[0]]}: {len(absent)} of its {len(wanted)} trials "
                f"have no score in {self.name}, such as {examples}"
            )
        return order[places]


def _is_label(name: str) -> bool:
    return name.lower() in _LABELS


def parse_label(text: str) -> bool:
    if not _is_label(text):
        raise InputError(f"expected target or nontarget, got '{text}'")
    return _LABELS[text.lower()]


def _with_sides(name: str, lines: Vector, tests: Column, sides: Column) -> Column:
    """Each side of a call is another test."""
    if not (known := sides.map(lambda side: side.lower() in _SIDE_MARKS)).all():
        row = int(np.argmin(known))
        raise InputError(f"{name}:{lines[row]}: expected the side a or b, got '{sides[row]}'")
    marks = [_SIDE_MARKS[side.lower()] for side in sides.names]
    names = [test + mark for test in tests.names for mark in marks]
    every = Column.of(names)
    return Column(every.names, every.codes[tests.codes * len(marks) + sides.codes]).take(np.arange(len(lines)))


def _trials_of(name: str, lines: Vector, columns: dict[str, Column]) -> Trials:
    """From columns that are called by their roles. Those that have none are kept as they are."""
    further = {role: column for role, column in columns.items() if role not in ("model", "test", "side", "label", "")}
    models, tests, targets = columns["model"], columns["test"], None
    for column in models, tests:
        if bad := [code for code, text in enumerate(column.names) if text.split() != [text]]:
            row = int(np.argmax(column.codes == bad[0]))
            raise InputError(f"{name}:{lines[row]}: expected an id of one word, got '{column[row]}'")
    if "side" in columns:
        tests = _with_sides(name, lines, tests, columns["side"])
    if labels := columns.get("label"):
        if not (known := labels.map(_is_label)).all():
            row = int(np.argmin(known))
            with located(f"{name}:{lines[row]}"):
                parse_label(labels[row])
        targets = labels.map(parse_label)
    trials = Trials(name, lines, models, tests, targets, further)
    trials.refuse_repeats()
    return trials


def _roles_in_trials(name: str, columns: list[Column]) -> list[str]:
    if len(columns) == 2:
        return ["model", "test"]
    first, last = columns[0].names, columns[2].names
    if {*first, *last} <= {"0", "1"}:
        raise InputError(
            f"{name}: the first and last columns both hold only 0 and 1, so either could be the label; "
            "write 'model test target|nontarget'"
        )
    if all(map(_is_label, first)) and not any(_is_label(text) and not text.isdigit() for text in last):
        return ["label", "model", "test"]
    return ["model", "test", "label"]


def read_trials(name: str) -> Trials:
    """`model test [label]` as in Kaldi, `label model test` as in VoxCeleb, or what a header names, as NIST's do."""
    builders: list[ColumnBuilder] = []
    numbers = []
    for block in column_blocks(name, (2, 3), "model test [target|nontarget]"):
        builders = builders or [ColumnBuilder() for _ in block.columns]
        numbers.append(block.lines)
        for builder, column in zip(builders, block.columns, strict=True):
            builder.add(column)
    columns = [builder.finish() for builder in builders]
    roles = block.header or _roles_in_trials(name, columns)
    named = {role: column for role, column in zip(roles, columns, strict=True) if role != "score"}
    return _trials_of(name, np.concatenate(numbers), named)


def read_key(name: str) -> Trials:
    """Trials with their further columns, even where `write_columns` has put those in a file of their own."""
    trials = read_trials(name)
    if trials.columns or not os.path.isfile(name + COLUMNS_SUFFIX):
        return trials
    try:
        full = read_trials(name + COLUMNS_SUFFIX)
        return replace(trials, columns=full.where(full.find(trials)).columns)
    except InputError:  # It is some other list.
        return trials


def _parse_scores(name: str, lines: Vector, words: list[str]) -> Vector:
    try:
        values = np.fromiter(map(float, words), float, len(words))
        if (values < np.inf).all():
            return values
    except ValueError:
        pass
    if len(words) == 1:
        hint = "; write a decimal point" if is_number(words[0].replace(",", ".")) and "," in words[0] else ""
        raise InputError(f"{name}:{lines[0]}: expected a score (a finite number, or -inf), got '{words[0]}'{hint}")
    half = len(words) // 2
    return np.concatenate([_parse_scores(name, lines[part], words[part]) for part in (slice(half), slice(half, None))])


def _has_fractions(words: list[str]) -> bool:
    return any(is_number(word) and not word.isdigit() for word in words)


def _roles_in_scores(name: str, block: Block) -> list[str]:
    """Ids may be numbers too, but those are whole and have no sign."""
    if block.header:
        if "score" not in block.header:
            raise InputError(f"{name}: the header names no column of scores; expected LLR or score")
        return block.header
    first, _, last, *labels = block.columns
    if labels or not all(map(is_number, first)) or _has_fractions(last):
        return ["model", "test", "score", "label"][: len(block.columns)]
    if _has_fractions(first) and all(map(is_number, last)):
        raise InputError(f"{name}: the first or the last column could be the score; add the header 'model test score'")
    # Zeros and ones alone are a key's labels.
    has_scores = _has_fractions(first) or not (set(first) <= {"0", "1"} or any(map(is_number, last)))
    is_key = all(_is_label(word) for word in last)
    return ["score", "model", "test"] if has_scores and not is_key else ["model", "test", "score"]


def _require_fourth_fields_are_labels(name: str, block: Block) -> None:
    """A decimal comma in a comma-separated file makes a fourth field too."""
    if not block.header and len(block.columns) == 4 and not all(map(_is_label, set(block.columns[3]))):
        line = next(line for line, word in zip(block.lines, block.columns[3], strict=True) if not _is_label(word))
        raise InputError(f"{name}:{line}: expected 'model test score', or a header line; got four fields")


def read_scores(name: str) -> tuple[Trials, Vector]:
    """`model test score`, `score model test` as in VoxSRC, or what a header names. No speech scores -inf."""
    roles: list[str] = []
    builders = {role: ColumnBuilder() for role in ("model", "test", "side")}
    numbers, scores = [], []
    for block in column_blocks(name, (3, 4), "model test score"):
        _require_fourth_fields_are_labels(name, block)
        roles = roles or _roles_in_scores(name, block)
        for role, column in zip(roles, block.columns, strict=True):
            if role in builders:
                builders[role].add(column)
        numbers.append(block.lines)
        scores.append(_parse_scores(name, block.lines, block.columns[roles.index("score")]))
    columns = {role: builder.finish() for role, builder in builders.items() if role in roles}
    return _trials_of(name, np.concatenate(numbers), columns), np.concatenate(scores)


def scores_for(trials: Trials, name: str) -> Vector:
    """A file's scores in the order of `trials`. It may hold more."""
    scored, scores = read_scores(name)
    return scores[scored.find(trials)]


def join_systems(systems: Iterable[tuple[Trials, Vector]]) -> tuple[Trials, Matrix]:
    """Systems' scores that cover the same trials, as one column each."""
    others = iter(systems)
    trials, first = next(others)
    columns = [first]
    for scored, scores in others:
        columns.append(scores if scored is trials else scores[scored.find(trials)])
        if len(scored) > len(trials):
            trials.find(scored)  # It raises, and names those that the first system lacks.
    return trials, np.column_stack(columns)


def read_systems(names: list[str]) -> tuple[Trials, Matrix]:
    return join_systems(map(read_scores, names))


def _write(name: str, trials: Trials, last: Vector | None, template: str) -> None:
    with open_output(name) as stream:
        for start in range(0, len(trials), _WRITE_BLOCK):
            rows = slice(start, start + _WRITE_BLOCK)
            columns = [trials.models.strings(rows), trials.tests.strings(rows)]
            columns += [] if last is None else [last[rows].tolist()]
            fields: list[object] = [None] * (len(columns) * len(columns[0]))
            for index, column in enumerate(columns):
                fields[index :: len(columns)] = column
            stream.write((template * len(columns[0]) % tuple(fields)).encode())


def write_scores(name: str, trials: Trials, scores: Vector) -> str:
    """Write `model test score`, and return the counts for a tool's closing line."""
    if len(bad := np.flatnonzero(~(scores < np.inf))):
        raise InputError(f"the trial {trials.describe(bad[0])} scored {scores[bad[0]]}: its values are too large")
    _write(name, trials, scores, "%s %s %.9g\n")
    silent = int(np.isneginf(scores).sum())
    return f"{len(trials)} trials" + (f", {silent} with no speech" if silent else "")


def write_trials(name: str, trials: Trials) -> None:
    if trials.targets is None:
        _write(name, trials, None, "%s %s\n")
    else:
        _write(name, trials, np.array(["nontarget", "target"], object)[trials.targets.astype(int)], "%s %s %s\n")


def write_columns(name: str, trials: Trials) -> None:
    """Keep a key's further columns beside the file `name` of its trials, for `read_key`."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(["modelid", "segmentid", *trials.columns])
    columns = trials.models, trials.tests, *trials.columns.values()
    writer.writerows(zip(*(column.strings() for column in columns), strict=True))
    with open_output(name + COLUMNS_SUFFIX) as stream:
        stream.write(text.getvalue().encode())
