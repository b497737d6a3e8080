"""Writing a finished experiment's manifest, from the records that its steps left."""

import math
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxfuse import __version__
from voxfuse.errors import InputError
from voxfuse.frontend.band import WIDE_RATE
from voxfuse.io.datadir import DataDir
from voxfuse.io.messages import warn
from voxfuse.io.speech_network import SHIPPED
from voxfuse.io.text import read_genders, read_keys, read_map, write_lines
from voxfuse.io.trials import read_scores
from voxfuse.stages.speakers import NoSpeech
from voxfuse.system import first_release, probe
from voxfuse.system.audio import recordings_of
from voxfuse.system.batch import Audio, Speaker
from voxfuse.system.engine import Engine
from voxfuse.system.integrity import Watched, sha256
from voxfuse.system.loading import paths_in
from voxfuse.system.manifest import COPIED, FILE, Manifest, as_versioned, read_manifest
from voxfuse.system.settings import training_settings
from voxfuse.system.tracing import Trace, commands_of
from voxfuse.workflow.published import publish
from voxfuse.workflow.scripts import sibling_modules

_NETWORK = COPIED + os.path.basename(SHIPPED)


def _with_sibling_modules(paths: dict[str, str]) -> dict[str, str]:
    paths = dict(paths)
    for script in [name for name in paths if name.startswith(COPIED)]:
        for name, module in sibling_modules(paths[script]).items():
            paths.setdefault(f"{os.path.dirname(script)}/{name}", module)
    return paths


def _is_wide_band(exp: str, manifest: Manifest) -> bool:
    band = os.path.join(exp, "model/band")
    return manifest.sample_rate >= WIDE_RATE and not (os.path.isfile(band) and read_keys(band) == ["narrow"])


def _lists(folder: str) -> DataDir:
    """A data directory that the recipe has checked already."""
    names = [name for name in ("wav.scp", "segments", "utt2spk", "model2spk") if os.path.exists(f"{folder}/{name}")]
    return DataDir({name: read_map(f"{folder}/{name}", fields=None) for name in names})


def _require_recipes_score(system: Engine, exp: str, final: str) -> None:
    """One of the evaluation's trials, done as for new audio. A stage that looks at other recordings fails this."""
    trials, scores = read_scores(os.path.join(exp, final))
    row = int(scores.argmax())
    model, test = trials.models[row], trials.tests[row]
    known, questioned = _lists(f"{exp}/data/eval_enroll"), _lists(f"{exp}/data/eval_test")
    gender = read_genders(f"{exp}/data/eval_enroll/spk2gender")[model] if system.manifest.genders else ""
    speaker = Speaker(known.person(model), gender, known.spk2utt[model])
    enrolment = system.enroll_speakers({model: speaker}, recordings_of(known, speaker.recordings), check_band=False)
    prepared = system.prepare(Audio({test: next(recordings_of(questioned, [test]))}))
    [found] = system.run_trials(enrolment, prepared, trials.where(np.array([row])))[0]
    if not probe.is_same_score(found, scores[row]):
        raise InputError(
            f"done alone, the trial '{model} {test}' scores {found:.4f}, and the recipe gave it {scores[row]:.4f}. "
            "A stage must treat each recording or model by itself"
        )


def _described(exp: str, final: str) -> tuple[Manifest, dict[str, str]]:
    """The manifest without hashes or probe, and where its files are now."""
    trace = Trace(exp, commands_of)
    manifest = trace.manifest(final)
    paths = _with_sibling_modules(trace.paths)
    for step in manifest.steps:
        if step.options.get("network") == "":  # A later release may ship other weights.
            step.options["network"], paths[_NETWORK] = _NETWORK, SHIPPED
    manifest = replace(
        manifest,
        files=dict.fromkeys(paths, ""),
        wide_band=_is_wide_band(exp, manifest),
        settings=training_settings(exp),
        written_by=__version__,
    )
    manifest.check()
    return manifest, paths


def _is_current(exp: str, manifest: Manifest, paths: dict[str, str]) -> bool:
    """Whether the stored manifest says the same, and has passed its checks since any file changed."""
    try:
        stored = read_manifest(os.path.join(exp, FILE))
    except InputError:
        return False
    files = {name: "" for name in stored.files if not name.startswith("probe/")}
    return (
        replace(stored, files=files, probe_scores={}) == manifest
        and all(sha256(path) == stored.files[name] for name, path in paths.items() if name.startswith(COPIED))
        and Watched(exp, paths_in(exp, stored).values()).memo(stored).passed
    )


def _completed(exp: str, final: str, manifest: Manifest, paths: dict[str, str], staging: str) -> Manifest:
    """With hashes and the probe's scores. The probe, and copies of the files from elsewhere, are put in `staging`."""
    probe.write_probe(staging, manifest.sample_rate)
    paths = paths | {name: os.path.join(staging, name) for name in (probe.KNOWN, probe.QUESTIONED)}
    for name in [name for name in paths if name.startswith(COPIED)]:
        Path(staging, name).parent.mkdir(parents=True, exist_ok=True)
        paths[name] = shutil.copy(paths[name], os.path.join(staging, name))
    manifest = replace(manifest, files={name: sha256(path) for name, path in paths.items()})
    system = Engine(exp, manifest, paths)
    _require_recipes_score(system, exp, final)
    try:
        scores = probe.probe_scores(system, paths)
    except NoSpeech:
        scores = {}
    if not scores or not all(map(math.isfinite, scores.values())):
        warn(
            "its speech detector passes over the probe's synthetic voice, so a change in its behaviour would go unseen"
        )
        scores = {}
    return replace(manifest, probe_scores=scores)


def write_manifest(exp: str, final_scores: str, unusable: str = "") -> str:
    """Returns why the system cannot take new audio, if it cannot. Its evaluation is sound all the same.

    `unusable` is such a reason that the caller knows already.
    """
    exp = os.path.abspath(exp)
    final = os.path.relpath(final_scores, exp)
    if not final.startswith("scores/eval/") or not os.path.isfile(final_scores):
        raise InputError(f"expected a file of scores in {exp}/scores/eval, got {final_scores}")
    os.makedirs(f"{exp}/work", exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="manifest-", dir=f"{exp}/work") as staging:
        try:
            if unusable:
                raise InputError(unusable)
            manifest, paths = _described(exp, final)
            if _is_current(exp, manifest, paths):
                return ""
            manifest = _completed(exp, final, manifest, paths, staging)
        except InputError as error:
            manifest = Manifest(unusable=str(error), written_by=__version__)
        write_lines(os.path.join(staging, FILE), [as_versioned(manifest)])
        publish(staging, exp, "manifest")
    first_release.retire(exp)
    if not manifest.unusable:
        stored = read_manifest(os.path.join(exp, FILE))
        Watched(exp, paths_in(exp, stored).values()).memo(stored).remember()
    return manifest.unusable
