"""The steps behind some of an experiment's files, read back from their records. It loads nothing numerical."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from voxfuse.workflow.records import Record, named_path, read_json, read_record

_OPTION_FILES = "conf"  # A copy of a whole folder, of which a run may use little.
_MANIFEST = "manifest.json"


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
        self.own_files: set[str] = set()  # Those that the user put there, and no step made.
        self.named: dict[str, list[str]] = {}  # Each path that was read or written, and the steps' outputs.
        for output in outputs:
            self._follow(path := _within(os.path.abspath(output), self.exp))
            self.named.setdefault(path, [])

    def _follow(self, path: str) -> None:
        """A file with no record of its own may be in a folder that has one."""
        if path == _MANIFEST:  # It stands for the system whose scores its last step makes.
            manifest = read_json(os.path.join(self.exp, path))
            if manifest:
                self._follow(f"scores/eval/{manifest['steps'][-1]['arguments'][-1]}")
            return
        output = path
        while output and not os.path.isabs(output):
            if output in self.records:
                return
            if record := read_record(os.path.join(self.exp, output)):
                self._add(output, record)
                return
            output = os.path.dirname(output)
        is_inside = not os.path.isabs(path) and path.partition(os.sep)[0] != _OPTION_FILES
        if is_inside and os.path.isfile(os.path.join(self.exp, path)):
            self.own_files.add(path)

    def _add(self, output: str, record: Record) -> None:
        self.records[output] = record
        if record.get("replaced"):
            self.own_files.add(output)
        if record.get("replaced") or output == _OPTION_FILES:
            return
        commands = record.get("commands", [])
        root = self._root_when_made(output, commands)
        # What one command hands to the next is not stored. A record of that name is left from another run.
        handed_on = {named_path(command[-1]) for command in commands[:-1]}
        for program, *words in commands:
            for path in filter(os.path.isabs, map(named_path, [*words, record.get("data", "")])):
                self.named.setdefault(_within(path, root), []).append(output)
                if path not in handed_on:
                    self._follow(_within(path, root))
            self.commands.append(Command(output, _within(program, root), [_within(word, root) for word in words]))

    def _root_when_made(self, output: str, commands: list[list[str]]) -> str:
        """The experiment may have been moved since, or reached through a link."""
        paths = [named_path(word) for command in commands for word in command]
        roots = [path.removesuffix(os.sep + output) for path in paths if path.endswith(os.sep + output)]
        return roots[-1] if roots and self.exp not in roots else self.exp


def _within(word: str, root: str) -> str:
    path = named_path(word)
    return word.removesuffix(path) + os.path.relpath(path, root) if f"{path}/".startswith(f"{root}/") else word
