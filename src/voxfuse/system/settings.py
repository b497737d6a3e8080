"""The settings behind a system's scores, and whether another run's fusion holds for them."""

import glob
import os
from collections import Counter
from collections.abc import Mapping

from voxfuse.errors import InputError, located
from voxfuse.io.arguments import read_config
from voxfuse.system.history import History
from voxfuse.system.integrity import sha256
from voxfuse.system.loading import Stored, open_stored
from voxfuse.system.manifest import COPIED, Step, Value, Word
from voxfuse.system.resolving import file_options, with_defaults
from voxfuse.system.tracing import SECONDS, Trace, commands_of

# Data with or without channel labels or genders gives scores of one kind.
_FOLLOWING_THE_DATA = {"map-features", "concatenate.sh"}
# What a system of the first release has so as to keep its scores exactly. It changes them only slightly.
_FIRST_RELEASE_OPTIONS = {"tolerance", "min-level", "round-segments"}


def _settings_in(path: str) -> dict[str, str] | None:
    """None for a file of another form, which a stage of the user's own may have."""
    try:
        return read_config(path)
    except InputError:
        return None


def training_settings(exp: str) -> dict[str, dict[str, str]]:
    """Each option file that any command behind the raw scores read, key by key. A launcher's is not among them."""
    history = History(exp, glob.glob(f"{glob.escape(exp)}/scores/eval/raw/*.txt"))
    files = {name: _settings_in(f"{exp}/{name}") for name in sorted(history.named) if name.startswith("conf/")}
    return {name: settings for name, settings in files.items() if settings is not None}


def _stages(steps: list[Step], hashes: dict[str, str], ignored: set[str]) -> dict[str, dict[str, Value]]:
    """What each step does, without the trained files that it does it with, by its output."""
    stages: dict[str, dict[str, Value]] = {}
    for step in map(with_defaults, steps):
        output = "/".join(part for part in step.output.split("/") if part not in ("m", "f", "any"))
        if step.own:
            words = [hashes.get(Word.of(word).name, word) for word in step.command()]
            stages[output] = {"stage": step.tool, "script and arguments": " ".join(words)}
        elif step.tool not in _FOLLOWING_THE_DATA:
            left_out = file_options(step.tool) | ignored
            options = {f"--{key}": value for key, value in step.options.items() if key not in left_out}
            stages[output] = {"stage": step.tool, **options}
    return stages


def _tools(stages: dict[str, dict[str, Value]]) -> dict[str, int]:
    return Counter(f"number of {stage['stage']} steps" for stage in stages.values())


def _require_same(place: str, ours: Mapping[str, Value], theirs: Mapping[str, Value]) -> None:
    for key in {**ours, **theirs}:
        if ours.get(key) != theirs.get(key):
            raise InputError(
                f"it has other settings, so its scores differ in kind. For {place}, its {key} is "
                f"{theirs.get(key, 'not given')}, and this run's is {ours.get(key, 'not given')}"
            )


def _require_same_stages(source: Stored, exp: str, raw_scores: list[str]) -> None:
    trace = Trace(exp, commands_of)
    with located("this run cannot be compared with it"):
        for relative in *SECONDS, *(os.path.relpath(path, exp) for path in raw_scores):
            trace.follow(relative)
    ignored = _FIRST_RELEASE_OPTIONS if source.is_first_release else set()
    our_hashes = {name: sha256(path) for name, path in trace.paths.items() if name.startswith(COPIED)}
    their_hashes = {name: digest for name, digest in source.manifest.files.items() if name.startswith(COPIED)}
    ours = _stages(trace.steps, our_hashes, ignored)
    theirs = _stages(source.manifest.steps[:-1], their_hashes, ignored)  # The last is the fusion itself.
    for output in ours:
        _require_same(output, ours[output], theirs.get(output, ours[output]))
    _require_same("its stages", _tools(ours), _tools(theirs))


def check_fusion_source(folder: str, exp: str, raw_scores: list[str]) -> None:
    """Refuse unless the system in `folder` is calibrated, and made its raw scores as the run in `exp` has."""
    folder, exp = os.path.abspath(folder), os.path.abspath(exp)
    source = open_stored(folder)
    if not source.manifest.calibrated:
        raise InputError(f"{folder} is not a calibrated run")
    source.check_files()
    with located(folder):
        _require_same_stages(source, exp, raw_scores)
        for name, ours in training_settings(exp).items():
            theirs = _settings_in(f"{folder}/{name}") if source.is_first_release else source.manifest.settings.get(name)
            if theirs is not None:
                _require_same(name, ours, theirs)
