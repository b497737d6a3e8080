"""Opening a trained system's folder, which is only ever read."""

import os
from collections.abc import Callable
from typing import Annotated, NamedTuple

from voxfuse.errors import InputError, located
from voxfuse.system import first_release, probe
from voxfuse.system.integrity import Watched, sha256
from voxfuse.system.manifest import FILE, Manifest, Step, read_manifest
from voxfuse.system.trained import System

RunOwnStages = Annotated[bool, "Run the programs that the system holds as stages of its own"]


class Stored(NamedTuple):
    manifest: Manifest
    paths: dict[str, str]
    files: Watched
    check_files: Callable[[], None]
    is_first_release: bool = False


def paths_in(folder: str, manifest: Manifest) -> dict[str, str]:
    return {name: os.path.join(folder, name) for name in manifest.files}


def _open_current(folder: str) -> Stored:
    manifest = read_manifest(os.path.join(folder, FILE))
    paths = paths_in(folder, manifest)
    files = Watched(folder, paths.values())

    def check_files() -> None:
        files.require_present()
        for name, path in paths.items():
            if sha256(path) != manifest.files[name]:
                raise files.changed(path)
        if manifest.probe_scores and not {probe.KNOWN, probe.QUESTIONED} <= paths.keys():
            raise InputError(f"{folder}/{FILE} lacks the files of its probe")

    return Stored(manifest, paths, files, check_files)


def _open_first_release(folder: str) -> Stored:
    system = first_release.OldSystem(folder)
    files = Watched(folder, system.paths)

    def check_files() -> None:
        files.require_present()
        if not system.is_intact():
            raise files.changed()

    try:
        with located(folder):
            manifest, paths = system.manifest()
    except InputError:
        check_files()  # That is the likelier cause.
        raise
    return Stored(manifest, paths, files, check_files, is_first_release=True)


def open_stored(folder: str) -> Stored:
    """A folder's manifest, of any release. Nothing that it names is checked or run yet."""
    if os.path.isfile(os.path.join(folder, FILE)):
        stored = _open_current(folder)
    elif os.path.isfile(os.path.join(folder, first_release.FILE)):
        stored = _open_first_release(folder)
    else:
        raise InputError(f"{folder} is not the --exp of a finished run: it has no {FILE}")
    if stored.manifest.unusable:
        raise InputError(f"{folder} cannot take new audio: {stored.manifest.unusable}")
    return stored


def _refusal(folder: str, own: list[Step]) -> InputError:
    commands = "".join(f"\n  {' '.join(step.command())!a}" for step in own)  # Escaped, so that nothing is hidden.
    return InputError(
        f"{folder} has stages of its own, which are programs. If you trust whoever trained it, give "
        f"--run-own-stages true (in Python, run_own_stages=True). They are:{commands}"
    )


def load_system(folder: str, run_own_stages: bool) -> System:
    stored = open_stored(folder)
    memo = stored.files.memo(stored.manifest)
    checked_before = memo.passed
    if not checked_before:
        stored.check_files()
    own = [step for step in stored.manifest.steps if step.own]
    if own and not run_own_stages:
        raise _refusal(folder, own)
    with located(os.path.join(folder, FILE)):
        system = System(folder, stored.manifest, stored.paths)
    # An own stage may call on programs that have changed since.
    if stored.manifest.probe_scores and (own or not checked_before):
        probe.check_probe(system, stored.paths)
    if not checked_before:
        memo.remember()
    return system
