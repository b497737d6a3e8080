"""Text tables as people save them: any line ending, a BOM, tabs, blank lines. Ids stay text."""

import io
from collections.abc import Iterable, Iterator
from typing import TypeVar

from voxfuse.errors import InputError
from voxfuse.io.streams import open_input, open_output

_GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f"}
_Key = TypeVar("_Key", str, int)
_Value = TypeVar("_Value")


def text_blocks(name: str) -> Iterator[str]:
    """A file's text in blocks of whole lines, each line ending in one newline."""
    with open_input(name) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig")
        try:
            while block := text.read(1 << 16) + text.readline():
                if "\0" in block:
                    raise UnicodeError
                yield block if block.endswith("\n") else block + "\n"
        except UnicodeError:
            raise InputError(f"{name} is not UTF-8 text; save it as UTF-8") from None
        finally:
            if not stream.closed:
                text.detach()


def numbered_lines(name: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number."""
    lines = (line for block in text_blocks(name) for line in block[:-1].split("\n"))
    return ((number, text) for number, line in enumerate(lines, 1) if (text := line.strip()))


def read_map(
    name: str, fields: int | None = 1, faults: list[str] | None = None, allow_empty: bool = False
) -> dict[str, str]:
    """Each line's key and the rest of the line, which has `fields` words (None for any number).

    Faulty lines raise, or are left out and described in `faults` if that is given.
    """
    table: dict[str, str] = {}
    # Kaldi's tools take utt2spk and its like as `ark:FILE`, and fingers remember.
    for number, line in numbered_lines(name.removeprefix("ark:").removeprefix("ark,t:")):
        key, *rest = line.split(maxsplit=1)
        if key in table:
            fault = f"{key} is listed twice"
        elif not rest and allow_empty:
            table[key] = ""
            continue
        elif not rest or fields not in (None, len(rest[0].split())):
            fault = f"expected {fields + 1 if fields else 'at least 2'} fields, got '{line[:80]}'"
        else:
            table[key] = rest[0]
            continue
        if faults is None:
            raise InputError(f"{name}:{number}: {fault}")
        faults.append(f"{name}:{number}: {fault}")
    return table


def read_keys(name: str) -> list[str]:
    """The first word of each line."""
    return list(dict.fromkeys(line.split()[0] for _, line in numbered_lines(name)))


def read_groups(name: str) -> dict[str, list[str]]:
    """A file like spk2utt: each key with its members."""
    groups = {key: rest.split() for key, rest in read_map(name, fields=None).items()}
    for key, members in groups.items():
        if len(set(members)) < len(members):
            raise InputError(f"{name}: {key} lists a member twice")
    return groups


def parse_gender(text: str) -> str:
    if text.lower() not in _GENDERS:
        raise InputError(f"expected a gender (m, f, male or female), got '{text}'")
    return _GENDERS[text.lower()]


def folder_gender(name: str) -> str:
    """'m' or 'f' for a folder called male, males, female or females, and nothing for any other."""
    return {"male": "m", "female": "f"}.get(name.lower().removesuffix("s"), "")


def read_genders(name: str, faults: list[str] | None = None) -> dict[str, str]:
    """A spk2gender file, with every value as 'm' or 'f'."""
    genders = {}
    for key, text in read_map(name, faults=faults).items():
        try:
            genders[key] = parse_gender(text)
        except InputError as error:
            if faults is None:
                raise InputError(f"{name}: {key}: {error}") from None
            faults.append(f"{name}: {key}: {error}")
    return genders


def invert(table: dict[_Key, _Value]) -> dict[_Value, list[_Key]]:
    """From utt2spk to spk2utt, members sorted."""
    groups: dict[_Value, list[_Key]] = {}
    for key in sorted(table):
        groups.setdefault(table[key], []).append(key)
    return groups


def write_lines(name: str, lines: Iterable[str]) -> None:
    with open_output(name) as stream:
        stream.write("".join(f"{line}\n" for line in lines).encode())


def write_map(name: str, table: dict[str, str]) -> None:
    """Sorted by key. The order of code points is the order of UTF-8 bytes, so this is `LC_ALL=C` order."""
    write_lines(name, (f"{key} {table[key]}" for key in sorted(table)))
