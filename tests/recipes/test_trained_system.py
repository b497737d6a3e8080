"""A trained system from Python, and its manifest. test_casework.py has the scripts."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voxfuse
from support import PATH, run, scores, write
from voxfuse import InputError
from voxfuse.arrays import moving_average
from voxfuse.frontend.resample import resample
from voxfuse.system import audio as new_audio
from voxfuse.system import tools
from voxfuse.system.grounds import read_grounds, write_grounds
from voxfuse.system.integrity import sha256
from voxfuse.system.manifest import Step


@pytest.fixture(scope="module")
def model(system, calls):
    return system.enroll([calls["eval000-enroll0"]], gender="m")


@pytest.fixture
def edited(demo):
    """Makes a folder with only the grounds and the files that the manifest lists, after `change` has been at the manifest."""

    def make(change=lambda manifest: None):
        manifest = json.loads((demo / "manifest.json").read_text())
        for name in manifest["files"]:
            Path("exp", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(demo / name, Path("exp", name))
        change(manifest)
        write("exp/manifest.json", json.dumps(manifest))
        write_grounds("exp/fusion/grounds.ark", "exp", read_grounds(str(demo)))
        return "exp"

    return make


def steps_of(manifest, tool):
    return [step for step in manifest["steps"] if step["tool"] == tool]


def test_files_and_arrays_get_the_recipes_own_score(demo, system, model, calls):
    call, own = calls["eval000-test0"], scores(demo / "scores/eval/fusion.txt")["eval000", "eval000-test0"]
    samples, rate = soundfile.read(call)
    arrays = [soundfile.read(call, dtype=dtype) for dtype in ("float64", "float32", "int32", "int16")]
    for questioned in call, Path(call), *arrays, soundfile.read(call, always_2d=True):
        verdict = system.verify(model, questioned)
        assert verdict.score == pytest.approx(own, abs=1e-4)
        assert verdict.log_likelihood_ratio == pytest.approx(system.verify(model, call).log_likelihood_ratio, abs=1e-4)
    two_sides = np.column_stack([samples[::-1], samples]), rate
    assert system.verify(model, two_sides, channel="B").score == pytest.approx(own, abs=1e-4)
    from_array = system.enroll(soundfile.read(calls["eval000-enroll0"]), gender="male")
    assert system.verify(from_array, call).score == pytest.approx(own, abs=1e-4)


def test_a_model_takes_all_its_recordings_whatever_their_names_and_batches(system, calls, monkeypatch):
    for folder, key in ("a", "eval000-test1"), ("b", "eval000-test2"):
        Path(folder).mkdir()
        shutil.copy(calls[key], f"{folder}/call.wav")
    both = system.enroll(["a/call.wav", "b/call.wav"], gender="m")
    assert both.seconds == pytest.approx(sum(system.enroll(f"{each}/call.wav", gender="m").seconds for each in "ab"))
    monkeypatch.setattr(new_audio, "_BATCH_RECORDINGS", 1)
    apart = system.enroll(("a/call.wav", soundfile.read("b/call.wav")), gender="m")
    found = [system.verify(each, calls["eval000-test0"]).score for each in (both, apart)]
    assert found[0] == pytest.approx(found[1], abs=1e-4)


@pytest.mark.parametrize("samples", [np.zeros(16000), np.zeros(0), np.ones(5) / 2])
def test_no_speech_gets_no_ratio(system, model, samples):
    verdict = system.verify(model, (samples, 8000))
    assert (verdict.score, verdict.log_likelihood_ratio, verdict.note) == (-np.inf, None, "no speech")
    with pytest.raises(InputError, match="no speech"):
        system.enroll((samples, 8000), gender="m")


@pytest.mark.parametrize(
    ("sound", "message"),
    [
        (np.zeros(8000), r"\(samples, rate\)"),
        ((8000, np.zeros(8000)), "whole rate"),
        ((np.zeros(8000), 0), "whole rate"),
        ((np.zeros(8000), 4000), "4000 Hz"),
        ((np.full(8000, 3000.0), 8000), "from -1 to 1"),
        ((np.full(8000, np.nan), 8000), "from -1 to 1"),
        ((np.zeros(8000, np.uint8), 8000), "uint8"),
        ((np.zeros((2, 8000)), 8000), "shape"),
        ((np.random.default_rng(1).uniform(-1, 1, (8000, 2)), 8000), "2 channels"),
        ("missing.wav", "missing.wav"),
        ("touch ran |", "rename"),
    ],
)
def test_bad_audio_is_named(system, model, sound, message):
    with pytest.raises(InputError, match=message):
        system.verify(model, sound)
    with pytest.raises(InputError, match=message):
        system.enroll(sound, gender="m")


def test_bad_requests_are_named(system, calls):
    call = calls["eval000-test0"]
    for request, message in [
        (lambda: system.enroll([call]), "depends on gender"),
        (lambda: system.enroll([call], gender="x"), "expected a gender"),
        (lambda: system.enroll([], gender="m"), "no recordings"),
        (lambda: system.enroll(call, gender="m", channel="left"), "channel: expected A, B"),
        (lambda: system.verify(call, call), "expected a model"),
        (lambda: voxfuse.load("."), "not the --exp of a finished run"),
    ]:
        with pytest.raises(InputError, match=message):
            request()


def test_threads_may_share_a_system(system, model, calls):
    files = [calls[f"eval00{person}-test0"] for person in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda file: system.verify(model, file), files)) == [
            system.verify(model, f) for f in files
        ]


@pytest.mark.slow
def test_python_keeps_its_threads_and_its_collector(demo, calls):
    script = """
import gc, os, signal, sys
for name in [name for name in os.environ if name.endswith("_THREADS")]:
    del os.environ[name]
import numpy, threadpoolctl
state = lambda: (dict(os.environ), gc.get_threshold(), gc.isenabled(), signal.getsignal(signal.SIGTERM), threadpoolctl.threadpool_info())
before = state()
import voxfuse
system = voxfuse.load(sys.argv[1])
system.verify(system.enroll(sys.argv[2], gender="m"), sys.argv[2])
assert state() == before and "voxfuse.cli" not in sys.modules
"""
    outcome = run(sys.executable, "-c", script, demo, calls["eval000-test0"])
    assert outcome.stdout == outcome.stderr == ""


def test_the_manifest_has_no_path_and_no_launchers_setting(demo):
    text = (demo / "manifest.json").read_text()
    assert str(demo.parent) not in text
    assert "conf/mfcc.conf" in text
    assert "slurm" not in text


def test_a_manifest_from_before_an_option_existed_takes_its_default(edited, system, model, calls):
    def forget(manifest):
        for step in steps_of(manifest, "compute-mfcc"):
            del step["options"]["dither"]

    call = calls["eval000-test0"]
    assert voxfuse.load(edited(forget)).verify(model, call) == system.verify(model, call)


def test_a_model_of_another_system_is_refused(edited, model, calls):
    def change(manifest):
        steps_of(manifest, "map-adapt")[0]["options"]["relevance"] = 4
        manifest["probe_scores"] = {}

    with pytest.raises(InputError, match="enrolled with another system"):
        voxfuse.load(edited(change)).verify(model, calls["eval000-test0"])


def test_the_probe_notices_a_tool_that_behaves_otherwise(edited, monkeypatch):
    cepstra_of = tools.features.cepstra_of
    monkeypatch.setattr(tools.features, "cepstra_of", lambda *arguments: cepstra_of(*arguments)[::-1].copy())
    with pytest.raises(InputError, match="no longer behaves as it did"):
        voxfuse.load(edited())


def test_a_changed_file_is_noticed_by_a_loaded_system_and_by_the_next_load(edited, model, calls):
    loaded = voxfuse.load(edited())
    with open("exp/model/gmm/cohort.ark", "r+b") as file:
        file.seek(-4, 2)
        file.write(bytes(4))
    with pytest.raises(InputError, match="load it again"):
        loaded.verify(model, calls["eval000-test0"])
    with pytest.raises(InputError, match=r"have changed since.*cohort\.ark"):
        voxfuse.load("exp")


def test_a_cache_that_cannot_be_written_does_no_harm(edited, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", write("a file"))
    assert voxfuse.load(edited()).manifest.calibrated


def set_option(tool, key, value):
    return lambda manifest: steps_of(manifest, tool)[0]["options"].update({key: value})


def list_as_trained(name, word):
    def change(manifest):
        manifest["files"][name] = sha256(write(Path("exp", name), "key touch ran |"))
        steps_of(manifest, "score")[0]["options"]["cohort"] = word

    return change


def set_output(name):
    return lambda manifest: manifest["steps"][-1]["arguments"].__setitem__(-1, name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format=2), "upgrade voxfuse"),
        (lambda manifest: manifest.update(steps={}), "damaged"),
        (lambda manifest: manifest.update(steps=[]), "no step measures"),
        (lambda manifest: manifest["steps"][0].update(tool="touch"), "no tool touch"),
        (lambda manifest: manifest["steps"][0].update(tool="touch", arguments=["ran"], own=True), "--run-own-stages"),
        (set_option("score", "top", 1000), "expected a value"),
        (set_option("score", "config", "touch ran |"), "no option --config"),
        (set_option("score", "ubm", "touch ran |"), "neither one of its files"),
        (set_option("score", "cohort", "ark:/etc/hosts"), "neither one of its files"),
        (set_option("score", "cohort", "scp:seconds/test"), "cannot read"),
        (set_option("score", "cohort-scores", "ark:| touch ran"), "not the plain name"),
        (set_option("glds-expand", "squares", "ran"), "no option --squares"),
        (list_as_trained("cohort.scp", "scp:cohort.scp"), "neither one of its files"),
        (list_as_trained("x; touch ran |", "ark:x; touch ran |"), "not the plain name"),
        (set_output("../ran"), "not the plain name"),
        (set_output("/ran"), "not the plain name"),
    ],
)
def test_a_manifest_can_run_no_command_and_name_no_outside_file(edited, change, message):
    write("seconds/test", "key touch ran |")
    with pytest.raises(InputError, match=message):
        voxfuse.load(edited(change))
    assert not Path("ran").exists()


def test_a_wide_band_system_gives_telephone_speech_a_score_but_no_ratio(edited, model, calls):
    wide = voxfuse.load(edited(lambda manifest: manifest.update(wide_band=True, probe_scores={})))
    wide.grounds = None  # The demo's are for the telephone band.
    samples, _ = soundfile.read(calls["eval000-test0"])
    upsampled = resample(samples, 8000, 16000)
    for narrow in (samples, 8000), (upsampled, 16000):
        verdict = wide.verify(model, narrow)
        assert np.isfinite(verdict.score)
        assert verdict.log_likelihood_ratio is None
        assert "only the telephone band" in verdict.note
        with pytest.raises(InputError, match="only the telephone band"):
            wide.enroll(narrow, gender="m")
    assert wide.verify(model, (np.zeros(8000), 8000)).note == "no speech"
    hiss = np.diff(np.random.default_rng(1).normal(0, 0.02, len(upsampled) + 4), 4)  # Mostly above 4 kHz.
    verdict = wide.verify(model, (upsampled + hiss * moving_average(np.abs(upsampled), 80), 16000))
    assert "telephone band" not in verdict.note


@pytest.mark.slow
def test_a_program_of_your_own_gets_every_kind_of_input_as_a_tool_would(edited, system, model, calls, monkeypatch):
    def as_programs(manifest):
        manifest["probe_scores"] = {}
        for step in manifest["steps"]:
            step["options"].pop("round-segments", None)
            if step["tool"] != "score":  # It has a second output.
                step.update(arguments=Step(**step).command()[1:], options={}, own=True)

    monkeypatch.setenv("PATH", PATH)
    by_programs = voxfuse.load(edited(as_programs), run_own_stages=True)
    call = calls["eval000-test0"]
    verdict = by_programs.verify(by_programs.enroll(calls["eval000-enroll0"], gender="m"), soundfile.read(call))
    assert astuple(verdict)[:-1] == pytest.approx(astuple(system.verify(model, call))[:-1], abs=1e-4)
