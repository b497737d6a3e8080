"""The steps behind some of an experiment's files, read back from their records. It loads nothing numerical."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from voxfuse.workflow.records import Record, named_path, read_record

_OPTION_FILES = "conf"  # A copy of a whole folder, of which a run may use little.


class Command(NamedTuple):
    output: str  # Of its step, which may have several commands.
    program: str
    words: list[str]


class History:
    """Every path is relative if it is inside the experiment, and absolute if it is not."""

    def __init__(self, exp: str, outputs: Iterable[str]) -> None:
        self.exp = os.path.abspath(exp)
        self.records: dict[str, Record] = {}
        self.commands: list[Command] = []  # Each comes after those that make its inputs.
        self.own_files: list[str] = []  # The user's, in the place of a step's output.
        self.named: dict[str, list[str]] = {}  # Each path that was read or written, and the steps' outputs.
        for output in outputs:
            self._follow(_within(os.path.abspath(output), self.exp))

    def _follow(self, path: str) -> None:
        """A file with no record of its own may be in a folder that has one."""
        while path and not os.path.isabs(path) and path not in self.records:
            if record := read_record(os.path.join(self.exp, path)):
                self._add(path, record)
                return
            path = os.path.dirname(path)

    def _add(self, output: str, record: Record) -> None:
        self.records[output] = record
        if record.get("replaced"):
            self.own_files.append(output)
        if record.get("replaced") or output == _OPTION_FILES:
            return
        commands = record.get("commands", [])
        root = self._root_when_made(output, commands)
        for program, *words in commands:
            paths = [path for word in [*words, record.get("data", "")] if os.path.isabs(path := named_path(word))]
            for path in (_within(path, root) for path in paths):
                self.named.setdefault(path, []).append(output)
                self._follow(path)
            self.commands.append(Command(output, _within(program, root), [_within(word, root) for word in words]))

    def _root_when_made(self, output: str, commands: list[list[str]]) -> str:
        """The experiment may have been moved since, or reached through a link."""
        paths = [named_path(word) for command in commands for word in command]
        roots = [path.removesuffix(os.sep + output) for path in paths if path.endswith(os.sep + output)]
        return roots[-1] if roots and self.exp not in roots else self.exp


def _within(word: str, root: str) -> str:
    path = named_path(word)
    return word.removesuffix(path) + os.path.relpath(path, root) if f"{path}/".startswith(f"{root}/") else word
