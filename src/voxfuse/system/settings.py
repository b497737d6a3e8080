"""The settings behind a system's scores, and whether another run's fusion holds for them."""

import glob
import os
from collections import Counter

from voxfuse.errors import InputError, located
from voxfuse.io.arguments import read_config
from voxfuse.system.integrity import sha256
from voxfuse.system.loading import open_stored
from voxfuse.system.manifest import COPIED, Manifest, Step, Value, Word
from voxfuse.system.resolving import file_options, with_defaults
from voxfuse.system.tracing import Trace, commands_of

# Data with or without channel labels or genders gives scores of one kind.
_FOLLOWING_THE_DATA = {"map-features", "concatenate.sh"}
# What a system of the first release has so as to keep its scores exactly. It changes them only slightly.
_FIRST_RELEASE_OPTIONS = {"tolerance", "round-segments"}


def _settings_in(path: str) -> dict[str, str] | None:
    """None for a file of another form, which a stage of the user's own may have."""
    try:
        return read_config(path)
    except InputError:
        return None


def training_settings(exp: str) -> dict[str, dict[str, str]]:
    """Each option file that any command behind the raw scores read, key by key. A launcher's is not among them."""
    unread = dict.fromkeys(glob.glob(f"{glob.escape(exp)}/scores/eval/raw/*.txt"))
    seen = set(unread)
    while unread:
        for command in commands_of(unread.popitem()[0]) or []:
            named = {Word.of(word).name for word in command}
            for path in {path for path in named if path.startswith(exp + os.sep)} - seen:
                seen.add(path)
                unread[path] = None
    files = {os.path.relpath(path, exp): _settings_in(path) for path in sorted(seen) if path.startswith(f"{exp}/conf/")}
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


def _require_same(
    place: str, ours: dict[str, Value] | dict[str, str], theirs: dict[str, Value] | dict[str, str]
) -> None:
    for key in {**ours, **theirs}:
        if ours.get(key) != theirs.get(key):
            raise InputError(
                f"it has other settings, so its scores differ in kind. For {place}, its {key} is "
                f"{theirs.get(key, 'not given')}, and this run's is {ours.get(key, 'not given')}"
            )


def _own_hashes(manifest: Manifest) -> dict[str, str]:
    return {name: digest for name, digest in manifest.files.items() if name.startswith(COPIED)}


def check_fusion_source(source: str, exp: str, raw_scores: list[str]) -> None:
    """Refuse unless the system in `source` is calibrated, and made its raw scores as the run in `exp` has."""
    source, exp = os.path.abspath(source), os.path.abspath(exp)
    manifest, _, check_files, is_first_release = open_stored(source)
    with located(source):
        if not manifest.calibrated:
            raise InputError("it is not a calibrated run")
        check_files()
        their_steps = manifest.steps[:-1]
        trace = Trace(exp, commands_of)
        with located("this run cannot be compared with it"):
            for path in f"{exp}/seconds/eval_enroll", f"{exp}/seconds/eval_test", *raw_scores:
                trace.follow(os.path.relpath(path, exp))
        ignored = _FIRST_RELEASE_OPTIONS if is_first_release else set()
        our_hashes = {name: sha256(path) for name, path in trace.paths.items() if name.startswith(COPIED)}
        ours, theirs = _stages(trace.steps, our_hashes, ignored), _stages(their_steps, _own_hashes(manifest), ignored)
        for output in ours.keys() & theirs.keys():
            _require_same(output, ours[output], theirs[output])
        _require_same("its stages", _tools(ours), _tools(theirs))
        for name, settings in training_settings(exp).items():
            theirs_too = _settings_in(os.path.join(source, name)) if is_first_release else manifest.settings.get(name)
            if theirs_too is not None:
                _require_same(name, settings, theirs_too)


def _tools(stages: dict[str, dict[str, Value]]) -> dict[str, Value]:
    tools = Counter(str(stage["stage"]) for stage in stages.values())
    return {f"number of {tool} steps": count for tool, count in tools.items()}
