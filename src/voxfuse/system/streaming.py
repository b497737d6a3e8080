"""Carrying out a recipe's commands on batches of recordings, with no file between one command and the next."""

import contextlib
import functools
import os

from voxfuse.errors import InputError
from voxfuse.io.arguments import parse, split_commands
from voxfuse.io.compression import Method
from voxfuse.io.tables import InMemory, Keyed, Lookup
from voxfuse.system.batch import Audio, Batch
from voxfuse.system.manifest import Step, Word
from voxfuse.system.tools import TOOLS, Run


def _open(command: list[str], made: set[str], is_last: bool) -> tuple[Run, Method]:
    """Its work, and the compression that is left to the archive. `made` names the tables in memory by then."""
    program, *words = command
    call = None
    if program in TOOLS:
        with contextlib.suppress(InputError):  # It has an option that only the tool itself can carry out.
            call = parse(TOOLS[program], words)
    if call:
        arguments, options = call
        compress: Method = options.pop("compress", "none") if is_last else "none"
        return TOOLS[program](*arguments, **options), compress
    from voxfuse.system.own_stage import run_own_stage  # Few recipes have one, and its imports take time.

    files = [name for word in command if os.path.isfile(name := Word.of(word).name)]
    paths = {name: os.path.abspath(name) for name in files}  # It runs in another folder.
    return functools.partial(run_own_stage, Step(program, words, own=True), paths, made), "none"


class Chain:
    """Commands with `&&` between them. Each ends in its input and its output, and the first one's input is audio."""

    def __init__(self, words: list[str]) -> None:
        commands = split_commands(words)
        if not commands or min(map(len, commands)) < 3:
            raise InputError("each command needs a program, an input and an output")
        self._audio, self._output = Word.of(commands[0][-2]).name, commands[-1][-1]
        self._steps: list[Run] = []
        self._stored: dict[str, Lookup] = {}  # The other tables that the commands read.
        made = {self._audio}
        for command in commands:
            for word in map(Word.of, command[1:-1]):
                if word.specifier and word.name not in made:
                    self._stored[word.name] = Lookup(word.specifier + word.name, kind=None, uniform=False)
            step, compress = _open(command, set(made), is_last=command is commands[-1])
            self._steps.append(step)
            made.add(Word.of(command[-1]).name)
        self.compress = compress  # How the last command's table is to be stored.

    def __call__(self, audio: Audio) -> Keyed:
        batch = Batch({self._audio: audio, **self._stored}, {})
        for step in self._steps:
            step(batch)
        table = batch.table(self._output)
        return InMemory(table.name, ((key, table[key]) for key in audio))
