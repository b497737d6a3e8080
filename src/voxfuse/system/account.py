"""From a run's history to what its report says of it: its data, stages, settings and weights."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from voxfuse.errors import InputError
from voxfuse.io.models import read_fusion
from voxfuse.io.text import numbered_lines, read_map
from voxfuse.report.run import OptionFile, Role, Run, Stage, Weights
from voxfuse.system.history import Command, History
from voxfuse.workflow.records import named_path

_PLUMBING = {"cp", "cat", "ln", "concatenate.sh"}
_DURATION_TERMS = (
    "log seconds of enrolment speech",
    "log seconds of test speech",
    "log seconds of enrolment speech, times the mean input",
    "log seconds of test speech, times the mean input",
)


def _people(folder: Path) -> set[str] | None:
    """A test set that names each recording as its own speaker does not say who speaks."""
    table = read_map(str(folder / ("utt2person" if (folder / "utt2person").is_file() else "utt2spk")))
    is_unknown = folder.name.endswith("_test") and all(key == person for key, person in table.items())
    return None if is_unknown or folder.name == "by_channel" else set(table.values())


def _roles(history: History) -> tuple[list[Role], int]:
    """The data directories that were used, and the number of evaluated people who are in the others too."""
    names = {match[1] for path in history.named if (match := re.match(r"data/([^/]+)", path))}
    roles, evaluated, others = [], set[str](), set[str]()
    for folder in sorted(Path(history.exp, "data", name) for name in names):
        if (folder / "utt2spk").is_file():
            keys, people = read_map(str(folder / "utt2spk")), _people(folder)
            durations = read_map(str(folder / "utt2dur")) if (folder / "utt2dur").is_file() else {}
            seconds = sum(float(durations[key]) for key in keys) if keys.keys() <= durations.keys() else 0
            roles.append(Role(folder.name, len(people) if people else None, len(keys), seconds or None))
            (evaluated if folder.name.startswith("eval_") else others).update(people or ())
    return roles, len(evaluated & others)


def _is_shipped(command: Command, exp: str, home: Path, preparation: Collection[str]) -> bool:
    if os.sep not in command.program:
        return command.program in _PLUMBING or (home / "bin" / command.program).is_file()
    used = Path(exp, command.program)
    # In a checkout, users' scripts lie among ours in local/. Ours there only prepare the data.
    if used.parent.name == "local" and command.output not in preparation:
        return False
    shipped = home / used.parent.name / used.name
    if used.parent.name not in ("bin", "utils", "local") or not shipped.is_file():
        return False
    return not used.exists() or used.read_bytes() == shipped.read_bytes()


def _is_option_file(word: str) -> bool:
    path = named_path(word)
    return bool(path) and (word.startswith("--config=") or path.startswith("conf/") or path.endswith(".conf"))


def _settings(command: Command, history: History) -> tuple[str, ...]:
    """The command's words, less the files that it works on and the options that are empty."""
    return tuple(
        word
        for word in command.words
        if (_is_option_file(word) and word != command.output)
        or (named_path(word) and named_path(word) not in history.named)
    )


def _general(outputs: list[str], roles: list[Role]) -> list[str]:
    """With a star for the data set, where several have the same file."""
    sets = {role.name for role in roles} | {"dev", "eval", "augmented"}
    groups: dict[str, list[str]] = {}
    for output in dict.fromkeys(outputs):
        groups.setdefault("/".join("*" if part in sets else part for part in output.split("/")), []).append(output)
    return [pattern if len(members) > 1 else members[0] for pattern, members in groups.items()]


def _stages(history: History, roles: list[Role], home: Path, preparation: Collection[str]) -> list[Stage]:
    outputs: dict[tuple[str, tuple[str, ...], bool], list[str]] = {}
    for command in history.commands:
        is_own = not _is_shipped(command, history.exp, home, preparation)
        program = command.program if is_own else os.path.basename(command.program)
        if is_own and command.words and command.words[0].endswith((".py", ".sh", ".pl", ".R")):  # An interpreter's.
            program += f" {command.words[0]}"
        if is_own or program not in _PLUMBING:
            outputs.setdefault((program, _settings(command, history), is_own), []).append(command.output)
    stages = [Stage(name, words, _general(made, roles), is_own) for (name, words, is_own), made in outputs.items()]
    first_uses = [stage.program for stage in stages]
    return sorted(stages, key=lambda stage: first_uses.index(stage.program))


def _option_lines(file: Path) -> list[str]:
    try:
        return [text for _, line in numbered_lines(str(file)) if (text := line.partition("#")[0].strip())]
    except (InputError, OSError):  # A stage of the user's own may have a file of any form.
        return ["(cannot be shown as text)"]


def _option_files(history: History, home: Path) -> list[OptionFile]:
    names = {named_path(word) for command in history.commands for word in command.words if _is_option_file(word)}
    files = []
    for name in sorted(names):
        settings, shipped = _option_lines(Path(history.exp, name)), home / name
        files.append(OptionFile(name, settings, shipped.is_file() and settings != _option_lines(shipped)))
    return files


def _weights(command: Command, history: History) -> Weights | None:
    """None if the command only passes one system's scores on."""
    from voxfuse.system.resolving import resolve  # It loads every tool.

    def absolute(word: str) -> str:
        path = named_path(word)
        return word.removesuffix(path) + os.path.join(history.exp, path) if path in history.named else word

    step = resolve("fuse", list(map(absolute, command.words)))
    inputs = [Path(file).name.removesuffix(".txt") for file in step.arguments[:-1]]
    output = Path(command.output).name.removesuffix(".txt")
    if model := step.options["model"]:
        *weights, offset = read_fusion(str(model)).weights.tolist()
        terms = list(zip([*inputs, *_DURATION_TERMS], weights, strict=False))
        return Weights(output, terms[: len(inputs)], terms[len(inputs) :], offset)
    if len(inputs) == 1:
        return None
    given = str(step.options["weights"])
    weights = list(map(float, given.split(","))) if given else [1 / len(inputs)] * len(inputs)
    return Weights(output, list(zip(inputs, weights, strict=True)), [], None)


def _all_weights(history: History) -> list[Weights]:
    """Those behind the evaluation's scores."""
    fusing = [each for each in history.commands if each.program == "fuse" and each.output.startswith("scores/eval/")]
    found = []
    for command in fusing:
        try:
            found.append(_weights(command, history))
        except (InputError, FileNotFoundError):  # The scores can be reported without their model.
            continue
    return [weights for weights in found if weights]


def account_of(history: History, home: Path) -> Run:
    """`home` is where voxfuse's own bin/, utils/, local/ and conf/ are."""
    roles, also_in_training = _roles(history)
    preparation = History(history.exp, [os.path.join(history.exp, "data")]).records.keys()
    outside = {
        path: _general(outputs, roles)
        for path, outputs in history.named.items()
        if os.path.isabs(path) and not path.startswith("/dev/")
    }
    return Run(
        roles,
        also_in_training,
        _stages(history, roles, home, preparation),
        _option_files(history, home),
        _all_weights(history),
        sorted(history.own_files),
        outside,
        [path for path in outside if not set(history.named[path]) & preparation],
    )
