import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive
from support import ROOT, fails, load, run, write
from voxfuse.api import features
from voxfuse.errors import InputError
from voxfuse.frontend.lpcc import Lpcc, LpccOptions
from voxfuse.frontend.mel import MelOptions
from voxfuse.frontend.mfcc import Mfcc
from voxfuse.frontend.plp import Plp, PlpOptions
from voxfuse.frontend.resample import resample
from voxfuse.io.audio import write_wav
from voxfuse.io.origin import describe
from voxfuse.io.text import read_map
from voxfuse.stages.features import ShiftOptions

OPTIONS = [
    "--config={conf}",
    "",
    "--snip-edges=false --use-energy=false --window-type=hanning --cepstral-lifter=0",
    "--raw-energy=false --remove-dc-offset=false --window-type=blackman --high-freq=-300 --energy-floor=1e6",
    "--preemphasis-coefficient=0 --frame-length=32.125 --frame-shift=7.5 --window-type=rectangular --num-mel-bins=30",
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("kind", ["mfcc", "plp"])
def test_equal_to_kaldi(kaldi, wav_scp, kind, options):
    words = ["--sample-frequency=8000", *(word.format(conf=ROOT / f"conf/{kind}.conf") for word in options.split())]
    run(f"compute-{kind}", *words, wav_scp, "ark:ours.ark")
    run(f"compute-{kind}-feats", "--dither=0", *words, wav_scp, "ark:kaldi.ark")
    for key, expected in load("ark:kaldi.ark").items():
        np.testing.assert_allclose(load("ark:ours.ark")[key], expected, atol=2e-3)


def test_equal_to_kaldi_at_16_khz_and_over_many_blocks(kaldi, speech):
    write_wav("a.wav", np.tile(speech, 30), 16000)
    arguments = "--sample-frequency=16000", "--dither=0", f"scp:{write('wav.scp', 'a a.wav')}"
    run("compute-mfcc", *arguments, "ark:ours.ark")
    run("compute-mfcc-feats", *arguments, "ark:kaldi.ark")
    np.testing.assert_allclose(load("ark:ours.ark")["a"], load("ark:kaldi.ark")["a"], atol=2e-3)


def test_lpcc_equals_the_cepstrum_of_the_all_pole_model(speech):
    np.testing.assert_allclose(Lpcc(LpccOptions())(speech[8000:16000]), naive.lpcc(speech[8000:16000]), atol=2e-3)


@given(
    st.sampled_from([0, 1, 199, 200, 239, 240, 1500, 4000]),
    st.sampled_from(["silence", "constant", "tone", "square", "click"]),
    st.booleans(),
)
def test_no_signal_gives_nan(count, shape, snip):
    wave = np.sin(np.arange(count) * np.pi / 4)
    signals = {
        "silence": 0 * wave,
        "constant": 0 * wave + 1,
        "tone": wave,
        "square": np.sign(wave),
        "click": np.arange(count) == 99,
    }
    for extractor, options in (Mfcc, MelOptions), (Lpcc, LpccOptions), (Plp, PlpOptions):
        options = options(snip_edges=snip)
        features = extractor(options)(signals[shape].astype("f") * 32767)
        assert len(features) == (max((count - options.window_size) // 80 + 1, 0) if snip else (count + 40) // 80)
        assert np.isfinite(features).all()


@pytest.mark.parametrize("rate", [11025, 16000, 44100, 48000, 8001])
def test_resampling_keeps_the_band_and_removes_what_would_alias(rate):
    def tone(hertz, at):
        return np.sin(2 * np.pi * hertz * np.arange(10 * at) / at).astype("f")

    for hertz in 300, 3500:
        np.testing.assert_allclose(
            resample(tone(hertz, rate), rate, 8000)[99:-99], tone(hertz, 8000)[99:-99], atol=2e-3
        )
    if rate > 9000:
        assert np.abs(resample(tone(4400, rate), rate, 8000)[99:-99]).max() < 1e-3


def test_dither_follows_the_key(wav_scp):
    run("compute-mfcc", "--dither=1", f"scp:{write('one.scp', 'x a.wav', 'y a.wav')}", "ark:one.ark")
    run("compute-mfcc", "--dither=1", f"scp:{write('two.scp', 'y a.wav')}", "ark:two.ark")
    one, two = load("ark:one.ark"), load("ark:two.ark")
    assert np.array_equal(one["y"], two["y"])
    assert not np.array_equal(one["x"], one["y"])


@pytest.mark.parametrize(
    "options",
    [
        "--num-mel-bins=40 --window-type=hamming --subtract-mean --allow-downsample --verbose=2",
        "--use-energy --use-log-fbank=false --snip-edges=false --low-freq=100",
    ],
)
def test_filterbanks_and_durations_equal_kaldis(kaldi, wav_scp, options):
    words = "--sample-frequency=8000", "--dither=0", *options.split(), wav_scp
    logged = run("compute-fbank", "--write-utt2dur=ark,t:our_durations", *words, "ark:ours.ark").stderr
    theirs = run("compute-fbank-feats", "--write-utt2dur=ark,t:durations", *words, "ark:kaldi.ark").stderr
    for key, expected in load("ark:kaldi.ark").items():
        np.testing.assert_allclose(load("ark:ours.ark")[key], expected, rtol=1e-3, atol=2e-3)
    ours, kaldis = (
        {key: float(text) for key, text in read_map(name).items()} for name in ("our_durations", "durations")
    )
    assert ours == pytest.approx(kaldis)
    assert logged.count("Processed features for key") == theirs.count("Processed features for key")


def test_resampling_is_allowed_or_refused_as_asked(speech):
    sound = speech / 32768, 8000
    assert features.fbank(sound, sample_frequency=16000, allow_upsample=True).shape == features.fbank(sound).shape
    with pytest.raises(InputError, match="below the 16000 Hz"):
        features.mfcc(sound, sample_frequency=16000)
    with pytest.raises(InputError, match="above the 4000 Hz"):
        features.mfcc(sound, sample_frequency=4000, allow_downsample=False)
    assert describe("tool", MelOptions(allow_upsample=True)) == describe("tool", MelOptions())


def test_speech_is_not_detected_from_energies_that_lost_their_level(wav_scp):
    run("compute-mfcc", f"--config={write('mfcc.conf', '--subtract-mean')}", wav_scp, "ark:raw")
    fails("detect-speech", "--verbose=1", "ark:raw", "ark:vad", saying="--subtract-mean takes away the levels")
    with pytest.raises(InputError, match="--subtract-mean takes away the levels"):
        ShiftOptions(front_end="mfcc.conf").milliseconds()
