"""Which front end and UBM a file belongs to, and what its means were taken over, recorded beside it in `FILE.origin`.

The record carries a fingerprint of its file, so one left behind by a replaced file is ignored.
"""

import contextlib
import dataclasses
import json
import math
import os
import zlib
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from voxfuse.errors import InputError
from voxfuse.io.streams import is_plain_file
from voxfuse.io.text import write_lines

SUFFIX = ".origin"


def _settings(words: list[str]) -> dict[str, str]:
    return {word.strip("[]").partition("=")[0]: word for word in words}


def _differing(ours: dict[str, str], theirs: dict[str, str]) -> list[str]:
    """Those of our settings that the other record contradicts. One that it lacks must be at its default."""
    return [
        word.strip("[]")
        for key, word in ours.items()
        if (word.strip("[]") != theirs[key].strip("[]") if key in theirs else not word.startswith("["))
    ]


def _conflict(ours: str, theirs: str) -> tuple[str, str] | None:
    """What each of two stages' lines says and the other does not, compared key by key."""
    (our_tool, *our_words), (their_tool, *their_words) = ours.split(" "), theirs.split(" ")
    our_settings, their_settings = _settings(our_words), _settings(their_words)
    only_ours, only_theirs = _differing(our_settings, their_settings), _differing(their_settings, our_settings)
    if our_tool == their_tool and not only_ours and not only_theirs:
        return None
    return " ".join([our_tool, *only_ours]), " ".join([their_tool, *only_theirs])


@dataclass(frozen=True)
class Origin:
    """An empty field is unknown, and agrees with anything."""

    front_end: tuple[str, ...] = ()  # One line for each stage that shaped the values.
    ubm: tuple[float, ...] = ()  # Checksums of the UBM's parameters.
    # The recordings behind each vector that is the mean of several.
    counts: dict[str, int] = dataclasses.field(default_factory=dict, hash=False)

    def then(self, stage: str) -> "Origin":
        """The origin of what `stage` makes from this."""
        return dataclasses.replace(self, front_end=self.front_end and (*self.front_end, stage))

    def agree(self, name: str, other: "Origin", other_name: str) -> "Origin":
        """All that the two records know, or an error if they conflict."""
        if self.front_end and other.front_end:
            for ours, theirs in zip_longest(self.front_end, other.front_end, fillvalue="nothing"):
                if conflict := _conflict(ours, theirs):
                    raise InputError(
                        f"front-end mismatch: {name} has '{conflict[0]}' where {other_name} has '{conflict[1]}'"
                    )
        # The tolerance lets a UBM pass through Kaldi's text format.
        if not all(math.isclose(a, b, rel_tol=2e-6) for a, b in zip(self.ubm, other.ubm, strict=False)):
            raise InputError(f"UBM mismatch: {name} and {other_name} belong to different UBMs")
        return Origin(self.front_end or other.front_end, self.ubm or other.ubm, self.counts | other.counts)


def common_origin(origins: dict[str, Origin]) -> Origin:
    """All that is known about some named files that must belong together."""
    known: dict[Origin, str] = {}
    merged = Origin()
    for name, origin in origins.items():
        for other, other_name in known.items():
            origin.agree(name, other, other_name)
        known.setdefault(origin, name)
        merged = merged.agree(name, origin, name)
    return merged


def describe(tool: str, options: Any) -> str:
    """A stage as one line: the tool, and the values in its options dataclass.

    A value that is the default stands in brackets. Files from before its option existed then agree with it.
    A field that is left out of comparisons is left out here.
    """
    words = [tool]
    for field in dataclasses.fields(options):
        if not field.compare:
            continue
        value = getattr(options, field.name)
        text = f"{value:g}" if type(value) in (int, float) else str(value).lower()
        word = f"--{field.name.replace('_', '-')}={text}"
        words.append(f"[{word}]" if value == field.default else word)
    return " ".join(words)


def _fingerprint(path: str) -> str:
    with open(path, "rb") as file:
        return f"{os.path.getsize(path)}:{zlib.crc32(file.read(1 << 16)):08x}"


def read_origin(name: str) -> Origin:
    if is_plain_file(name):
        with contextlib.suppress(FileNotFoundError), open(name + SUFFIX, "rb") as file:
            try:
                record = json.load(file)
                if record["file"] == _fingerprint(name):
                    counts = {key: max(int(count), 1) for key, count in record.get("counts", {}).items()}
                    return Origin(tuple(map(str, record["front_end"])), tuple(map(float, record["ubm"])), counts)
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
                raise InputError(f"{name}{SUFFIX} is damaged; remove it to go on without its checks") from None
    return Origin()


def write_origin(name: str, origin: Origin) -> None:
    """Record the origin of a finished file. Pipes and devices have none."""
    if not is_plain_file(name) or name.startswith(("/dev/std", "/dev/fd/")):
        return
    if origin == Origin():
        with contextlib.suppress(FileNotFoundError):
            os.unlink(name + SUFFIX)
    else:
        write_lines(name + SUFFIX, [json.dumps({"file": _fingerprint(name), **vars(origin)}, indent=1)])
