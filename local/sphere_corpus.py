"""A licensed corpus: a tree of audio files, and lists whose columns a header line or the user names."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from voxfuse.errors import InputError, located
from voxfuse.io.datadir import DataDir
from voxfuse.io.layouts import Layout, layout_of, split_fields
from voxfuse.io.segments import Segment
from voxfuse.io.text import folder_gender, numbered_lines, parse_gender
from voxfuse.io.validation import raise_faults

_AUDIO_SUFFIXES = (".sph", ".wav", ".flac")
_HEADER_FIELDS = {
    "model": "model", "test": "segment", "side": "side", "label": "label", "gender": "gender", "condition": "condition",
    "speaker": "speaker", "subjectid": "speaker",
}  # fmt: skip
_FIELDS = {"model", "segment", "speaker", "gender", "side", "label", "channel", "condition", "-"}
_SIDES = {"": -1, "a": 0, "b": 1}


class Row(NamedTuple):
    place: str  # file:line
    fields: dict[str, str]
    further: dict[str, str]  # By a header's names: the columns that are not the trial itself.

    def audio_name(self) -> tuple[str, str]:
        """The segment's base name and its side, from 'xabc', 'data/XABC.SPH' or 'xabc.sph:B'."""
        name, _, side = self.fields["segment"].lower().partition(":")
        side = self.fields.get("side", side).lower()
        if side not in _SIDES:
            raise InputError(f"{self.place}: expected the side A or B, got '{side}'")
        name = name.replace("\\", "/").rpartition("/")[2]
        return os.path.splitext(name)[0] if name.endswith(_AUDIO_SUFFIXES) else name, side

    @property
    def utterance(self) -> str:
        return "-".join(filter(None, self.audio_name()))


def _folder_gender(path: Path) -> str:
    return next(filter(None, map(folder_gender, reversed(path.parts))), "")


def _lines(file: Path) -> Iterator[tuple[str, str]]:
    return ((f"{file}:{number}", line) for number, line in numbered_lines(str(file)) if not line.startswith(("#", ";")))


def _rows_by_position(file: Path, columns: str) -> Iterator[Row]:
    names = columns.removesuffix("...").split(",")
    for place, line in _lines(file):
        if not (words := line.replace(",", " ").split()):
            continue
        if len(words) < len(names) or (len(words) > len(names) and not columns.endswith("...")):
            raise InputError(f"{place}: expected the columns {columns}, got '{line[:80]}'")
        for last in words[len(names) - 1 :]:
            yield Row(place, dict(zip(names, [*words[: len(names) - 1], last], strict=True)), {})


def _rows_by_header(file: Path, layout: Layout, needed: set[str]) -> Iterator[Row]:
    names = {name: _HEADER_FIELDS[name.lower()] for name in layout.header if name.lower() in _HEADER_FIELDS}
    if missing := needed - set(names.values()):
        raise InputError(f"{file}: the header names no {min(missing)} column")
    further = [name for name in layout.header if name not in ("model", "test", "side", "label", "")]
    for place, line in itertools.islice(_lines(file), 1, None):
        with located(place):
            if not (words := split_fields(line, layout.separator)):
                continue
            values = dict(itertools.zip_longest(layout.header, words, fillvalue=""))
            if len(words) > len(layout.header) or any(len(values[name].split()) != 1 for name in names):
                raise InputError(f"expected the columns of the header, got '{line[:80]}'")
        yield Row(
            place, {field: values[name] for name, field in names.items()}, {name: values[name] for name in further}
        )


def read_rows(source: str, columns: str, needed: set[str]) -> Iterator[Row]:
    """The lines of a list, or of every list in a folder. A last column `name...` takes the rest of its line.

    A header line, as NIST's lists have had since 2016, takes the place of `columns`.
    """
    names = columns.removesuffix("...").split(",")
    if set(names) - _FIELDS or needed - set(names):
        raise InputError(
            f"expected columns from {', '.join(sorted(_FIELDS))} with {' and '.join(sorted(needed))}, got '{columns}'"
        )
    files = [Path(source)] if not os.path.isdir(source) else sorted(Path(source).rglob("[!.]*"))
    for file in (file for file in files if not file.is_dir()):
        gender = _folder_gender(Path(file.parent.name, file.stem))
        layout = next((layout_of(line, needs_model=False) for _, line in _lines(file)), Layout("", []))
        for row in _rows_by_header(file, layout, needed) if layout.header else _rows_by_position(file, columns):
            with located(row.place):
                row.fields["gender"] = parse_gender(row.fields["gender"]) if "gender" in row.fields else gender
            yield row


class Tree:
    """Audio by base name, at any depth and in any letter case."""

    def __init__(self, root: str) -> None:
        self.root = Path(root).absolute()
        self._files: dict[str, list[Path]] = {}
        for folder, _, names in os.walk(self.root, followlinks=True):
            for name in names:
                if name.lower().endswith(_AUDIO_SUFFIXES):
                    self._files.setdefault(os.path.splitext(name)[0].lower(), []).append(Path(folder, name))

    def data_dir(self, utterances: dict[str, tuple[str, Row]], with_genders: bool) -> DataDir:
        """From each utterance's speaker and row. Every missing file is reported at once."""
        tables: dict[str, dict[str, str]] = {name: {} for name in ("wav.scp", "segments", "utt2spk", "spk2gender")}
        faults = []
        for key, (speaker, row) in utterances.items():
            name, side = row.audio_name()
            if len(found := self._files.get(name, [])) != 1:
                where = f"both at {found[0]} and at {found[1]}" if found else f"not under {self.root}"
                faults.append(f"{row.place}: the audio {name} is {where}")
                continue
            tables["wav.scp"][name], tables["utt2spk"][key] = str(found[0]), speaker
            tables["segments"][key] = str(Segment(name, side=_SIDES[side]))
            gender = row.fields["gender"] or _folder_gender(found[0].relative_to(self.root.parent))
            if with_genders and gender and tables["spk2gender"].setdefault(speaker, gender) != gender:
                faults.append(f"{row.place}: {speaker} is both male and female")
            for field in "channel", "condition":
                if field in row.fields:
                    tables.setdefault(f"utt2{field}", {})[key] = row.fields[field]
        raise_faults(faults)
        if not utterances:
            raise InputError("the list has no lines")
        return DataDir({name: rows for name, rows in tables.items() if rows})
