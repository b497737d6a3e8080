"""From a tool's command line to a step with every option spelled out, and from a step to the call of its tool."""

from collections.abc import Callable, Collection
from dataclasses import replace

from voxfuse.errors import InputError, located
from voxfuse.io.arguments import default_options, parse, resolved_options
from voxfuse.stages.features import ShiftOptions
from voxfuse.system.batch import in_memory
from voxfuse.system.manifest import Step, Word
from voxfuse.system.tools import TOOLS, Run

_NOT_FILES = {"weights"}  # Any other option that takes free text names a file.


def file_options(tool: str) -> set[str]:
    return {key for key, default in default_options(TOOLS[tool]).items() if default == ""} - _NOT_FILES


def resolve(tool: str, words: list[str]) -> Step:
    """Option files are read now, so that the step does not depend on them."""
    options, arguments = resolved_options(TOOLS[tool], words)
    if "front-end" in options:
        shift = ShiftOptions(options["frame-shift"], options["front-end"])
        options |= {"frame-shift": shift.milliseconds(), "front-end": ""}
    return Step(tool, arguments, options)


def with_defaults(step: Step) -> Step:
    """As this release would have recorded it: an option that is newer than the step takes its default."""
    if step.own:
        return step
    if step.tool not in TOOLS:
        raise InputError(f"this release has no tool {step.tool}; upgrade voxfuse")
    defaults = default_options(TOOLS[step.tool])
    if unknown := step.options.keys() - defaults.keys():
        raise InputError(f"this release's {step.tool} has no option --{min(unknown)}; upgrade voxfuse")
    return replace(step, options=defaults | step.options)


def renamed(step: Step, rename: Callable[[Word], str]) -> Step:
    """A shipped tool's step, with each word that names a file replaced."""
    files = file_options(step.tool)
    options = {
        key: rename(Word.of(str(value))) if key in files and value != "" else value
        for key, value in step.options.items()
    }
    return replace(step, options=options, arguments=[rename(Word.of(word)) for word in step.arguments])


def bind(step: Step, paths: dict[str, str], made: Collection[str]) -> Callable[[], Run]:
    """What opens a shipped tool's step. It can name only trained files, which are at `paths`, and what steps make."""

    def place(word: Word) -> str:
        if word.name in made and not word.option:
            return word.naming(in_memory(word.name))
        if word.name in paths and not word.option and word.specifier in ("", "ark:"):  # An scp could list commands.
            return word.naming(paths[word.name])
        raise InputError(f"{word.naming(word.name)!r} is neither one of its files nor made by an earlier step")

    with located(step.tool):
        positional, keywords = parse(TOOLS[step.tool], renamed(step, place).command()[1:])
    return lambda: TOOLS[step.tool](*positional, **keywords)
