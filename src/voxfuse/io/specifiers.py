"""Kaldi's table specifiers, such as `scp,p:feats.scp` and `ark,scp:feats.ark,feats.scp`."""

import re
from typing import NamedTuple

from voxfuse.errors import InputError
from voxfuse.io.streams import is_pipe

_READ_OPTIONS = {"b", "t", "o", "no", "s", "ns", "cs", "ncs", "p", "np", "bg", "nbg"}
_WRITE_OPTIONS = {"b", "t", "f", "nf", "p"}
_SPAN = r"(?:(\d{1,10}):(\d{1,10})|:?)"
_RANGE = re.compile(rf"{_SPAN}(?:,{_SPAN})?", re.ASCII)


class ReadSpecifier(NamedTuple):
    kind: str  # "ark" or "scp"
    name: str
    permissive: bool


class WriteSpecifier(NamedTuple):
    ark: str
    scp: str | None
    text: bool


def _split(specifier: str, allowed: set[str], example: str) -> tuple[list[str], list[str], str]:
    prefix, colon, name = specifier.partition(":")
    words = [word.strip() for word in prefix.split(",")]
    kinds = [word for word in words if word in ("ark", "scp")]
    if not colon or not kinds or not name.strip():
        raise InputError(f"expected a table specifier such as {example}, got '{specifier}'")
    if unknown := set(words) - set(kinds) - allowed:
        raise InputError(f"unknown option '{min(unknown)}' in the specifier '{specifier}'")
    return kinds, words, name


def parse_rspecifier(specifier: str) -> ReadSpecifier:
    kinds, words, name = _split(specifier, _READ_OPTIONS, "scp:FILE or ark:FILE")
    if len(kinds) != 1:
        raise InputError(f"a table is read from either ark: or scp:, got '{specifier}'")
    return ReadSpecifier(kinds[0], name, [word for word in words if word in ("p", "np")][-1:] == ["p"])


def parse_wspecifier(specifier: str) -> WriteSpecifier:
    kinds, words, name = _split(specifier, _WRITE_OPTIONS, "ark:FILE or ark,scp:ARK,SCP")
    if kinds == ["ark"]:
        return WriteSpecifier(name, None, "t" in words)
    ark, _, scp = name.partition(",")
    if kinds != ["ark", "scp"] or not ark or not scp or ark == scp or ("," in scp and not is_pipe(scp)):
        raise InputError(f"expected ark:FILE or ark,scp:ARK,SCP with one comma between the files, got '{specifier}'")
    if ark == "-" or is_pipe(ark):
        raise InputError(f"an scp needs its archive to be a file, got '{specifier}'")
    return WriteSpecifier(ark, scp, "t" in words)


def split_range(location: str) -> tuple[str, tuple[slice, slice] | None]:
    """Take Kaldi's inclusive `[r1:r2,c1:c2]` off the end of an scp entry."""
    name, bracket, inside = location.removesuffix("]").rpartition("[")
    if not bracket or not location.endswith("]"):
        return location, None
    if not (match := _RANGE.fullmatch(inside)):
        raise InputError(f"expected a range such as [0:99] or [0:99,1:19], got [{inside}]")
    rows, columns = (slice(int(a), int(b) + 1) if a else slice(None) for a, b in (match.group(1, 2), match.group(3, 4)))
    return name, (rows, columns)
