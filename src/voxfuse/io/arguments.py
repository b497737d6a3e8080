"""Kaldi's command-line conventions, driven by the signature of a tool's `main`."""

import dataclasses
import functools
import inspect
import itertools
import math
import sys
import textwrap
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from voxfuse.errors import InputError, located
from voxfuse.io.text import numbered_lines
from voxfuse.options import Names, Range

_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_TYPE_NAMES = {int: "a whole number", float: "a number", bool: "true or false"}


class UsageError(InputError):
    """The command line has the wrong shape, so the help is worth showing."""


class HelpWanted(Exception):
    pass


class _Option(NamedTuple):
    group: str | None  # The parameter of `main` whose dataclass holds it.
    field: str
    kind: Any
    default: Any
    help: str
    limits: Range = Range(-math.inf)
    names: Names = Names()

    def convert(self, text: str) -> Any:
        if get_origin(self.kind) is Literal:
            if text not in get_args(self.kind):
                raise InputError(f"expected one of {', '.join(get_args(self.kind))}, got '{text}'")
            return text
        if text.lower() in self.names:
            return self.names[text.lower()]
        try:
            value = _BOOLEANS[text.lower()] if self.kind is bool else self.kind(text)
        except (KeyError, ValueError):
            expected = _TYPE_NAMES[self.kind]
            if words := [name.upper() for name in self.names if name.isalpha()]:
                expected = f"{', '.join(words)}, or {expected}"
            raise InputError(f"expected {expected}, got '{text}'") from None
        if self.kind in (int, float) and not self.limits.low <= value <= self.limits.high:
            raise InputError(f"expected a value from {self.limits.low:g} to {self.limits.high:g}, got {text}")
        return value

    def describe(self) -> str:
        kind = "|".join(get_args(self.kind)) or self.kind.__name__.replace("str", "string")
        default = str(self.default).lower() if self.kind is bool else self.default
        return f"{self.help} ({kind}{f', default = {default}' if default != '' else ''})"


@functools.cache
def _parameters(main: Callable[..., Any], keyword: bool) -> list[inspect.Parameter]:
    return [p for p in inspect.signature(main).parameters.values() if (p.kind is p.KEYWORD_ONLY) == keyword]


@functools.cache
def _options(main: Callable[..., Any]) -> dict[str, _Option]:
    declared: list[tuple[str | None, str, Any, Any]] = []
    for parameter in _parameters(main, keyword=True):
        if dataclasses.is_dataclass(parameter.annotation):
            declared += [(parameter.name, f.name, f.type, f.default) for f in dataclasses.fields(parameter.annotation)]
        else:
            declared.append((None, parameter.name, parameter.annotation, parameter.default))
    return {
        field.rstrip("_").replace("_", "-"): _Option(
            group, field, annotated.__origin__, default, *annotated.__metadata__
        )
        for group, field, annotated, default in declared
    }


def help_text(main: Callable[..., Any]) -> str:
    descriptions = {name: option.describe() for name, option in _options(main).items()}
    descriptions["config"] = "File of options, one to a line; the command line wins (string)"
    width = max(map(len, descriptions)) + 6
    lines = [
        textwrap.fill(text, 110, initial_indent=f"  --{name}".ljust(width), subsequent_indent=" " * width)
        for name, text in descriptions.items()
    ]
    return "\n".join([str(sys.modules[main.__module__].__doc__).strip(), "", "Options:", *lines])


def _split_option(word: str) -> tuple[str, str | None]:
    name, equals, value = word.removeprefix("--").partition("=")
    return name.strip().replace("_", "-"), value.strip() if equals else None


def config_settings(path: str) -> Iterator[tuple[str, str, str | None]]:
    """Each option's place, name and value."""
    for number, line in numbered_lines(path):
        if text := line.partition("#")[0].strip():
            if not text.startswith("--"):
                raise InputError(f"{path}:{number}: expected --name=value, got '{text}'")
            name, value = _split_option(text)
            yield f"{path}:{number}: --{name}", name, value


def convert_value(annotated: Any, text: str) -> Any:
    """What an option with this annotation makes of `text`."""
    return _Option(None, "", annotated.__origin__, None, *annotated.__metadata__).convert(text)


def read_config(path: str) -> dict[str, str]:
    """An option file's settings, as text. A bare flag is true."""
    return {f"--{name}": "true" if value is None else value for _, name, value in config_settings(path)}


def borrowed_option(config: str, name: str, annotated: Any, value: Any) -> Any:
    """What another tool's option file sets `name` to, or else `value`."""
    for place, found, text in config_settings(config) if config else ():
        if found == name:
            with located(place):
                value = convert_value(annotated, "true" if text is None else text)
    return value


def _assign_positional(main: Callable[..., Any], words: list[str]) -> list[Any]:
    """One word for each parameter; a `list[str]` parameter takes what the others leave."""
    takes_many = [parameter.annotation == list[str] for parameter in _parameters(main, keyword=False)]
    surplus = len(words) - len(takes_many)
    if surplus < 0 or (surplus and not any(takes_many)):
        least = "at least " if any(takes_many) else ""
        raise UsageError(f"expected {least}{len(takes_many)} arguments, got {len(words)}")
    unused = iter(words)
    return [[next(unused) for _ in range(surplus + 1)] if many else next(unused) for many in takes_many]


def parse(
    main: Callable[..., Any], arguments: list[str], wraps_command: bool = False
) -> tuple[list[Any], dict[str, Any]]:
    """The positional and keyword arguments to call `main` with."""
    options = _options(main)
    words: list[str] = []
    from_files: list[tuple[str, str, str | None]] = []
    typed: list[tuple[str, str, str | None]] = []
    unread = arguments[::-1]
    while unread:
        word = unread.pop()
        if word in ("--help", "-h"):
            raise HelpWanted
        if word == "--" or (wraps_command and not word.startswith("--")):
            if word != "--":
                words.append(word)
            words += reversed(unread)
            break
        if not word.startswith("--"):
            words.append(word)
            continue
        name, value = _split_option(word)
        is_flag = name in options and options[name].kind is bool
        if value is None and unread and (not is_flag or unread[-1] in ("true", "false")):
            value = unread.pop()
        if name != "config":
            typed.append((f"--{name}", name, value))
        elif value:
            from_files += config_settings(value)

    groups: dict[str | None, dict[str, Any]] = {option.group: {} for option in options.values()}
    for place, name, value in from_files + typed:
        with located(place):
            if name == "verbose" and name not in options:  # Kaldi's scripts give it to any tool.
                convert_value(Annotated[int, ""], value or "")
                continue
            if name not in options:
                raise InputError("no such option; --help lists them")
            option = options[name]
            if value is None and option.kind is not bool:
                raise InputError("needs a value")
            groups[option.group][option.field] = True if value is None else option.convert(value)
    keywords = groups.pop(None, {})
    positional = _assign_positional(main, words)
    for parameter in _parameters(main, keyword=True):
        if parameter.name in groups:
            keywords[parameter.name] = parameter.annotation(**groups[parameter.name])
    return positional, keywords


def default_options(main: Callable[..., Any]) -> dict[str, Any]:
    return {name: option.default for name, option in _options(main).items()}


def resolved_options(main: Callable[..., Any], arguments: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The value that each option takes under a command line and its option files, and the line's other words."""
    positional, keywords = parse(main, arguments)
    options = {}
    for name, option in _options(main).items():
        values = vars(keywords[option.group]) if option.group else keywords
        options[name] = values.get(option.field, option.default)
    return options, [word for each in positional for word in (each if isinstance(each, list) else [each])]


def split_commands(words: list[str]) -> list[list[str]]:
    """The commands that `&&` separates."""
    parts = itertools.groupby(words, key=lambda word: word == "&&")
    return [list(part) for is_separator, part in parts if not is_separator]
