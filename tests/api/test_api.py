"""The Python interface gives the tools' numbers, and refuses what would give wrong ones."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from support import ROOT, load, run, sh, write
from voxfuse import InputError
from voxfuse.api import audio, features, metrics, tables


@pytest.fixture
def call(speech):
    hum = 1000 * np.sin(2 * np.pi * 50 * np.arange(len(speech)) / 8000)
    audio.write("call.wav", ((speech + hum) / 32768, 8000))
    return "call.wav"


def test_the_manuals_examples_give_the_tools_numbers(call):
    Path("conf").symlink_to(ROOT / "conf")
    examples = re.findall(r"<!-- tested -->\n```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    assert len(examples) == 4
    exec("\n".join(examples), {})
    write("wav.scp", "call call.wav")
    sh("""remove-tones scp:wav.scp ark:audio.ark; find-speech ark:audio.ark ark:speech.ark
          compute-mfcc --config=conf/mfcc.conf ark:audio.ark ark:raw.ark
          detect-speech --config=conf/mfcc_vad.conf --speech=ark:speech.ark ark:raw.ark ark:vad.ark
          process-feats --rasta --vad=ark:vad.ark ark:raw.ark ark:tools.ark""")  # fmt: skip
    expected = load("ark:tools.ark")["call"]
    assert len(expected) > 100
    np.testing.assert_allclose(load("ark:feats.ark")["call"], expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["lpcc", "plp"])
def test_options_are_the_tools_own(call, kind):
    run(f"compute-{kind}", "--num-ceps=9", "--snip-edges=false", f"scp:{write('scp', 'a call.wav')}", "ark:out")
    found = getattr(features, kind)(call, config=Path(write("conf", "--num-ceps=5")), num_ceps=9, snip_edges=False)
    np.testing.assert_array_equal(found, load("ark:out")["a"])


def test_a_sound_is_the_same_however_it_is_given(call):
    expected, (samples, rate) = features.mfcc(call), soundfile.read(call)
    for sound in Path(call), audio.read(call), (samples, rate), soundfile.read(call, dtype="int16"):
        np.testing.assert_allclose(features.mfcc(sound), expected, atol=1e-3)
    two_sides = np.column_stack([samples[::-1], samples]), rate
    np.testing.assert_allclose(features.mfcc(two_sides, channel="B"), expected, atol=1e-3)
    assert len(features.mfcc((samples, 16000))) == len(expected) // 2 - 1


CEPSTRA, SOUND = np.ones((50, 3)), (np.linspace(-0.1, 0.1, 800), 8000)
MISTAKES = {
    "from -1 to 1": lambda: audio.read((np.full(800, 3000.0), 8000)),
    "(samples, rate)": lambda: features.mfcc(np.zeros(800)),
    "2 channels": lambda: audio.find_speech((np.column_stack([SOUND[0], -SOUND[0]]), 8000)),
    "expected A, B": lambda: audio.read(SOUND, channel="left"),
    "below the 16000 Hz": lambda: features.mfcc(SOUND, sample_frequency=16000),
    "--num-cep: no such option": lambda: features.mfcc(SOUND, num_cep=3),
    "from 2 to 256": lambda: features.lpcc(SOUND, num_ceps=0),
    "expected one of none": lambda: features.process(CEPSTRA, norm="z"),
    "expected a matrix": lambda: features.process(np.ones(50)),
    "NaN": lambda: features.detect_speech(CEPSTRA * np.nan),
    "50 frames, but 49": lambda: features.process(CEPSTRA, np.ones(49)),
    "not all 0 or 1": lambda: features.process(CEPSTRA, np.arange(50)),
    "do not fit": lambda: features.detect_speech(CEPSTRA, np.ones(500)),
    "--frame-shift": lambda: features.detect_speech(CEPSTRA, np.ones(50), frame_shift=0.01),
    "a vector or a matrix": lambda: tables.write("ark:out", {"a": np.ones((2, 2, 2))}),
    "real numbers": lambda: tables.write("ark:out", {"a": [1j]}),
    "differ in length": lambda: tables.write("ark:out", {"a": [[1], [1, 2]]}),
    "must be a string": lambda: tables.write("ark:out", {7: [1]}),
    "one printable word": lambda: tables.write("ark:out", {"a b": [1]}),
    "such as 'ark:out'": lambda: tables.read(Path("out")),
    "expected labels": lambda: metrics.evaluate([1, 2], [-1, 1]),
    "True or 1": lambda: metrics.evaluate([1, 2], ["target", "nontarget"]),
    "a label for each": lambda: metrics.evaluate([1, 2, 3], [0, 1]),
    "not NaN": lambda: metrics.evaluate([1, np.nan], [0, 1]),
    "both classes": lambda: metrics.evaluate([1, 2], [1, 1]),
    "--p-target": lambda: metrics.evaluate([1, 2], [0, 1], p_target=1),
}


@pytest.mark.parametrize("saying", MISTAKES)
def test_a_mistake_is_named(saying):
    with pytest.raises(InputError, match=re.escape(saying)):
        MISTAKES[saying]()
    assert not Path("out").exists()


def test_a_files_name_is_never_a_command(call):
    with pytest.raises(InputError):
        audio.read("touch ran; cat call.wav |")
    audio.write("| touch ran", call)
    assert not Path("ran").exists()


def test_the_callers_arrays_are_left_alone(call):
    samples, rate = audio.read(call)
    cepstra = features.mfcc((samples, rate))
    copies = samples.copy(), cepstra.copy()
    audio.remove_tones((samples, rate))
    features.process(cepstra, norm="cmvn", norm_first=True)
    np.testing.assert_equal((samples, cepstra), copies)


def test_labels_of_any_type_give_the_tools_figures(rng):
    labels = np.arange(200) % 4 == 0
    values = rng.normal(2 * labels).round(3)
    write("scores", *(f"m t{n} {values[n]}" for n in rng.permutation(200)))
    write("trials", *(f"m t{n} {'target' if label else 'nontarget'}" for n, label in enumerate(labels)))
    expected = json.loads(run("evaluate", "--json", "--c-miss=3", "scores", "trials").stdout)
    for trials in (values, labels * 1), (list(values), list(labels * 1.0)), metrics.read_scores("scores", "trials"):
        assert metrics.evaluate(*trials, c_miss=3).items() <= expected.items()


def test_importing_changes_no_setting():
    script = """
import gc, os, signal
def settings(): return dict(os.environ), gc.get_threshold(), signal.getsignal(signal.SIGTERM)
for name in [name for name in os.environ if name.endswith("_THREADS")]: del os.environ[name]
before = settings()
from voxfuse.api import audio, features, metrics, tables
print(settings() == before)
"""
    assert run(sys.executable, "-c", script).stdout == "True\n"
