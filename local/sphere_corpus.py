"""A licensed corpus: a tree of SPHERE files, and lists whose columns the user names."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from voxfuse.errors import InputError, located
from voxfuse.io.datadir import DataDir
from voxfuse.io.segments import Segment
from voxfuse.io.text import numbered_lines, parse_gender
from voxfuse.io.validation import raise_faults

_AUDIO_SUFFIXES = (".sph", ".wav")
_FIELDS = {"model", "segment", "speaker", "gender", "side", "label", "channel", "condition", "-"}
_SIDES = {"": -1, "a": 0, "b": 1}


class Row(NamedTuple):
    place: str  # file:line
    fields: dict[str, str]

    def audio_name(self) -> tuple[str, str]:
        """The segment's base name and its side, from 'xabc', 'data/XABC.SPH' or 'xabc.sph:B'."""
        name, _, side = self.fields["segment"].lower().partition(":")
        side = self.fields.get("side", side).lower()
        if side not in _SIDES:
            raise InputError(f"{self.place}: expected the side A or B, got '{side}'")
        name = name.replace("\\", "/").rpartition("/")[2]
        return name[:-4] if name.endswith(_AUDIO_SUFFIXES) else name, side

    @property
    def utterance(self) -> str:
        return "-".join(filter(None, self.audio_name()))


def _folder_gender(path: Path) -> str:
    return next((parse_gender(part) for part in reversed(path.parts) if part.lower() in ("male", "female")), "")


def read_rows(source: str, columns: str, needed: set[str]) -> Iterator[Row]:
    """The lines of a list, or of every list in a folder. A last column `name...` takes the rest of its line."""
    names = columns.removesuffix("...").split(",")
    if set(names) - _FIELDS or needed - set(names):
        raise InputError(
            f"expected columns from {', '.join(sorted(_FIELDS))} with {' and '.join(sorted(needed))}, got '{columns}'"
        )
    files = [Path(source)] if not os.path.isdir(source) else sorted(Path(source).rglob("[!.]*"))
    for file in (file for file in files if not file.is_dir()):
        gender = _folder_gender(Path(file.parent.name, file.stem))
        for number, line in numbered_lines(str(file)):
            if line.startswith(("#", ";")):
                continue
            words, place = line.replace(",", " ").split(), f"{file}:{number}"
            if len(words) < len(names) or (len(words) > len(names) and not columns.endswith("...")):
                raise InputError(f"{place}: expected the columns {columns}, got '{line[:80]}'")
            for last in words[len(names) - 1 :]:
                fields = dict(zip(names, [*words[: len(names) - 1], last], strict=True))
                with located(place):
                    fields["gender"] = parse_gender(fields["gender"]) if "gender" in fields else gender
                yield Row(place, fields)


class Tree:
    """Audio by base name, at any depth and in any letter case."""

    def __init__(self, root: str) -> None:
        self.root = Path(root).absolute()
        self._files: dict[str, list[Path]] = {}
        for folder, _, names in os.walk(self.root, followlinks=True):
            for name in names:
                if name.lower().endswith(_AUDIO_SUFFIXES):
                    self._files.setdefault(name[:-4].lower(), []).append(Path(folder, name))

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
