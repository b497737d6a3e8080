"""How a list is laid out, as its first line shows: what separates the fields, and whether a header names them."""

import csv
import re
from typing import NamedTuple

from voxfuse.errors import InputError

_ROLES = {
    "model": "model modelid enrol enroll enrolid enrollid enrolment enrollment enrolmentid enrollmentid",
    "test": "test testid segment segmentid",
    "side": "side",
    "label": "label targettype target istarget key",
    "score": "score llr",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)", re.IGNORECASE)


class Layout(NamedTuple):
    separator: str  # Empty for any white space.
    header: list[str]  # Empty if there is none. A column that has a role is called by it.


def is_number(text: str) -> bool:
    """Unlike `float`, this does not take an id such as 1_2 for one."""
    return bool(_NUMBER.fullmatch(text))


def split_fields(line: str, separator: str) -> list[str]:
    """A line's fields, unquoted and stripped, less any empty ones at the end."""
    if not separator:
        return line.split()
    try:
        fields = [field.strip() for field in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(str(error)) from None
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _as_header(fields: list[str], needs_model: bool) -> list[str]:
    """The columns' names if these fields name a model and a test, as in `modelid segmentid side targettype`."""
    roles = [_ROLE_OF.get(re.sub(r"[\W_]", "", field.lower())) for field in fields]
    names_ids = {"model", "test"} <= set(roles) or (not needs_model and "segmentid" in fields)
    if not names_ids or any(is_number(field) or field == "nontarget" for field in fields):
        return []
    names = [role or field for role, field in zip(roles, fields, strict=True)]
    if repeated := [field for name, field in zip(names, fields, strict=True) if name and names.count(name) > 1]:
        raise InputError(f"the columns {' and '.join(repeated)} mean the same; remove or rename one")
    return names


def layout_of(first_line: str, needs_model: bool = True) -> Layout:
    words = first_line.split()
    if words[1:] in (["test"], ["test", "target"]) and "\t" not in first_line:
        return Layout("", [])  # This may well be a trial, which must not be dropped as a header.
    for separator in "\t", ";", ",":
        fields = split_fields(first_line, separator)
        if header := _as_header(fields, needs_model):
            return Layout(separator, header)
        # An id may hold a comma, so one separates only where white space does not.
        if separator != "\t" and len(fields) > 1 and all(len(field.split()) <= 1 for field in fields):
            return Layout(separator, [])
    return Layout("", _as_header(words[1:] if words[0] == "#" else words, needs_model))
