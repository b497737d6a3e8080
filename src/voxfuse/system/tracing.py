"""Following a recipe's commands back from its final scores to the evaluation's audio, as steps for any audio."""

import os
import re
from collections.abc import Callable
from dataclasses import replace

from voxfuse.errors import InputError
from voxfuse.io.text import read_genders
from voxfuse.system.manifest import COPIED, INPUTS, TRIALS, Manifest, Step, Word
from voxfuse.system.resolving import renamed, resolve
from voxfuse.system.tools import TOOLS

Commands = Callable[[str], list[list[str]] | None]  # Those that made a file; None if it is the user's own.
SECONDS = "seconds/eval_enroll", "seconds/eval_test"
_TRAINED_FOLDERS = ("model/", "fusion/", "conf/", "data/")
_GENDER_LIST = re.compile(r"by_gender/(eval_\w+)/(m|f|any)/(\w+)")


def commands_of(output: str) -> list[list[str]] | None:
    from voxfuse.workflow.records import read_record  # A system at work does without.

    record = read_record(output)
    return record.get("commands") if record and not record.get("replaced") else None


def general_name(relative: str) -> str:
    """What a file of the evaluation is called when it stands for any audio."""
    if listed := _GENDER_LIST.fullmatch(relative):
        relative = f"data/{listed[1]}/{listed[3]}"
    return re.sub(r"\beval_(enroll|test)\b", r"\1", relative).removeprefix("scores/eval/")


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(2) == b"#!"


class Trace:
    """The steps behind some of an experiment's files, each after those that make its inputs."""

    def __init__(self, exp: str, commands_of: Commands) -> None:
        self._exp, self._commands_of = os.path.abspath(exp), commands_of
        self.steps: list[Step] = []
        self.paths: dict[str, str] = {}  # Of the trained files, and of the files of the user's own stages.
        self._made: set[str] = set()

    def follow(self, relative: str) -> None:
        """Add the steps that make this file."""
        if general_name(relative) in self._made:
            return
        commands = self._commands_of(os.path.join(self._exp, relative))
        if not commands:
            raise InputError(
                f"it was built on your own {relative}, which cannot be made for new audio. "
                "Put your stage into the recipe instead, and run that again"
            )
        for command in commands:
            program, *words = (word for word in command if not word.startswith("--segments="))
            self._add(program, words)

    def _relative(self, path: str) -> str | None:
        return os.path.relpath(path, self._exp) if path.startswith(self._exp + os.sep) else None

    def _copied(self, path: str) -> str:
        name = COPIED + os.path.basename(path)
        while self.paths.setdefault(name, path) != path:  # Two files of one name.
            name = f"{COPIED}other/{name.removeprefix(COPIED)}"
        return name

    def _name(self, path: str) -> str:
        """The name of a command's input. If that is made from the evaluation's audio, its steps are added."""
        relative = self._relative(path)
        if relative is None:
            return self._copied(path)
        name = general_name(relative)
        if name in INPUTS or name in self._made:
            return name
        if relative.startswith(("data/eval_", "by_gender/")) or os.path.isdir(path):
            raise InputError(f"one of its stages reads {relative}, which new audio does not have")
        if relative.startswith(_TRAINED_FOLDERS):
            self.paths[relative] = path
            return relative
        if name != relative:  # Its path names the evaluation.
            self.follow(relative)
            return name
        if path.endswith(".scp") or not os.path.isfile(path):
            raise InputError(f"one of its stages reads {relative}. Keep what it needs as an archive under model/")
        return self._copied(path)

    def _shipped(self, tool: str, words: list[str]) -> Step | None:
        """None if the command has an option that only the tool itself can carry out."""
        try:
            step = resolve(tool, words)
        except InputError:
            return None

        def rename(word: Word) -> str:
            if word.name in step.outputs:
                return word.naming(general_name(str(self._relative(word.name))))
            return word.naming(self._name(os.path.abspath(word.name)))

        return renamed(step, rename)

    def _own(self, program: str, words: list[str]) -> Step:
        def rename(text: str) -> str:
            word = Word.of(text)
            is_file = os.path.isfile(word.name) or self._relative(word.name)
            return word.naming(self._name(os.path.abspath(word.name))) if is_file else text

        # A compiled program stays where it is, with its libraries.
        tool = self._name(os.path.abspath(program)) if os.sep in program and _is_script(program) else program
        output = Word.of(words[-1])
        arguments = [*map(rename, words[:-1]), output.naming(general_name(str(self._relative(output.name))))]
        return Step(tool, arguments, own=True)

    def _add(self, program: str, words: list[str]) -> None:
        tool = "concatenate.sh" if program.endswith("utils/concatenate.sh") else program
        step = (self._shipped(tool, words) if tool in TOOLS else None) or self._own(program, words)
        for word in words:
            listed = _GENDER_LIST.fullmatch(self._relative(Word.of(word).name) or "")
            if listed and listed[2] != "any":
                step = replace(step, gender=listed[2])
        self.steps.append(step)
        self._made.update(step.outputs)

    def _genders(self) -> list[str]:
        if scored := {step.gender for step in self.steps if step.gender and TRIALS in step.names}:
            return sorted(scored)
        if any("data/enroll/spk2gender" in step.names for step in self.steps):
            return sorted(set(read_genders(f"{self._exp}/data/eval_enroll/spk2gender").values()))
        return []

    def manifest(self, final: str) -> Manifest:
        """All that the commands say of the system whose scores are `final`. It has no hashes yet."""
        for relative in *SECONDS, final:
            self.follow(relative)
        return Manifest(
            self.steps,
            dict.fromkeys(self.paths, ""),
            genders=self._genders(),
            calibrated=self.steps[-1].tool == "fuse" and bool(self.steps[-1].options["model"]),
        )
