"""Trial lists and score files. They are joined by key, never by position."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, and_more, located
from voxfuse.io.columns import Column, ColumnBuilder, column_blocks
from voxfuse.io.streams import open_output

_LABELS = {
    **dict.fromkeys(["target", "tgt", "true", "1"], True),
    **dict.fromkeys(["nontarget", "non-target", "imp", "impostor", "false", "0"], False),
}
_WRITE_BLOCK = 1 << 16


@dataclass(frozen=True)
class Trials:
    name: str  # Of the file, for messages.
    lines: Vector
    models: Column
    tests: Column
    targets: Vector | None = None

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
        return cls.of([row for part in parts for row in part.rows()])

    def rows(self) -> list[tuple[str, str, bool | None]]:
        labels = [None] * len(self) if self.targets is None else self.targets.tolist()
        return list(zip(self.models.strings(), self.tests.strings(), labels, strict=True))

    def __len__(self) -> int:
        return len(self.lines)

    def describe(self, row: int) -> str:
        return f"'{self.models[row]} {self.tests[row]}'"

    def where(self, rows: Vector) -> "Trials":
        targets = None if self.targets is None else self.targets[rows]
        return Trials(self.name, self.lines[rows], self.models.take(rows), self.tests.take(rows), targets)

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
        models, tests = wanted.models.codes_in(self.models), wanted.tests.codes_in(self.tests)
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


def read_trials(name: str) -> Trials:
    """`model test [label]` as in Kaldi, or `label model test` as in VoxCeleb."""
    builders, numbers = [ColumnBuilder() for _ in range(3)], []
    for lines, columns in column_blocks(name, (2, 3), "model test [target|nontarget]"):
        numbers.append(lines)
        del builders[len(columns) :]
        for builder, column in zip(builders, columns, strict=True):
            builder.add(column)
    first, second, *rest = (builder.finish() for builder in builders)
    trials = Trials(name, np.concatenate(numbers), first, second)
    if rest:
        labels = rest[0]
        if set(first.names) <= {"0", "1"} and set(labels.names) <= {"0", "1"}:
            raise InputError(
                f"{name}: the first and last columns both hold only 0 and 1, so either could be the label; "
                "write 'model test target|nontarget'"
            )
        if all(map(_is_label, first.names)) and not any(_is_label(n) and not n.isdigit() for n in labels.names):
            trials, labels = replace(trials, models=second, tests=labels), first
        if not (known := labels.map(_is_label)).all():
            row = int(np.argmin(known))
            with located(f"{name}:{trials.lines[row]}"):
                parse_label(labels[row])
        trials = replace(trials, targets=labels.map(parse_label))
    trials.refuse_repeats()
    return trials


def _parse_scores(name: str, lines: Vector, words: list[str]) -> Vector:
    try:
        values = np.fromiter(map(float, words), float, len(words))
        if (values < np.inf).all():
            return values
    except ValueError:
        pass
    if len(words) == 1:
        raise InputError(f"{name}:{lines[0]}: expected a score (a finite number, or -inf), got '{words[0]}'")
    half = len(words) // 2
    return np.concatenate([_parse_scores(name, lines[part], words[part]) for part in (slice(half), slice(half, None))])


def read_scores(name: str) -> tuple[Trials, Vector]:
    """`model test score`. A test with no speech scores -inf."""
    models, tests, numbers, scores = ColumnBuilder(), ColumnBuilder(), [], []
    for lines, columns in column_blocks(name, (3,), "model test score"):
        models.add(columns[0])
        tests.add(columns[1])
        numbers.append(lines)
        scores.append(_parse_scores(name, lines, columns[2]))
    trials = Trials(name, np.concatenate(numbers), models.finish(), tests.finish())
    trials.refuse_repeats()
    return trials, np.concatenate(scores)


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
