"""The one exception that reaches users as a message, without a traceback."""

from collections.abc import Collection
from itertools import islice


class InputError(Exception):
    """Input that cannot give a right result. The text names the place and the cause."""


class located:
    """Puts `place` in front of any InputError raised inside a `with` block."""

    def __init__(self, place: str) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            raise InputError(f"{self._place}: {error}") from None


def and_more(offenders: Collection[str]) -> str:
    """What follows a message about the first offender: ' (and 11 more, such as a, b)'."""
    if len(offenders) < 2:
        return ""
    return f" (and {len(offenders) - 1} more, such as {', '.join(islice(offenders, 1, 3))})"


def require_keys(kind: str, wanted: Collection[str], present: Collection[str], where: str) -> None:
    """Refuse, with a count and examples, if any wanted key is absent."""
    if missing := [key for key in wanted if key not in present]:
        raise InputError(f"{kind} {missing[0]} is not in {where}{and_more(missing)}")
