import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from scipy.fft import dct

import naive
from support import load, sh
from voxfuse.errors import InputError
from voxfuse.frontend.mel import MelOptions
from voxfuse.frontend.mfcc import Mfcc
from voxfuse.frontend.process import ProcessOptions, process
from voxfuse.frontend.vad import VadOptions, detect_speech


@st.composite
def recordings(draw):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    cepstra = rng.normal(3, 2, (draw(st.integers(4, 60)), draw(st.sampled_from([2, 13, 16, 17, 32, 33])))).astype("f")
    speech = rng.random(len(cepstra)) < 0.7
    speech[:3] = True
    return cepstra, speech


@given(recordings())
def test_the_mfcc_chain_is_rasta_then_deltas_then_selection(recording):
    cepstra, speech = recording
    filtered = naive.rasta(cepstra[:, 1:])
    expected = np.hstack([filtered, naive.deltas(filtered)])[speech]
    for offset in 0, 50:  # A constant offset leaves no trace, even at the start.
        np.testing.assert_allclose(process(cepstra + offset, speech, ProcessOptions(rasta=True)), expected, atol=1e-4)


@given(recordings())
def test_the_lpcc_chain_is_normalisation_over_speech_then_deltas(recording):
    cepstra, speech = recording
    static = ((cepstra - cepstra[speech].mean(0)) / cepstra[speech].std(0))[:, 1:]
    found = process(cepstra, speech, ProcessOptions(norm="cmvn", norm_first=True))
    np.testing.assert_allclose(found, np.hstack([static, naive.deltas(static)])[speech], atol=1e-3, rtol=1e-4)


@given(recordings(), st.integers(2, 80))
def test_the_plp_chain_is_deltas_then_selection_then_warping(recording, window):
    cepstra, speech = recording
    cepstra = np.round(cepstra)  # So that there are ties.
    selected = process(cepstra, speech, ProcessOptions(energy="delta"))
    np.testing.assert_allclose(selected, np.hstack([cepstra[:, 1:], naive.deltas(cepstra)])[speech], atol=1e-5)
    warped = process(cepstra, speech, ProcessOptions(energy="delta", norm="warp", norm_window=window))
    np.testing.assert_allclose(warped, naive.warp(selected, window), atol=1e-5)


def test_warped_features_are_standard_normal(rng):
    warped = process(rng.exponential(size=(6000, 4)).astype("f") ** 3, None, ProcessOptions(norm="warp"))
    assert all(stats.kstest(track, "norm").statistic < 0.02 for track in warped.T)


@pytest.mark.parametrize("norm", ["cms", "cmvn", "warp", "sliding-cms"])
@pytest.mark.parametrize("frames", [1, 5])
def test_constant_or_single_frames_normalise_to_zero(norm, frames):
    assert np.abs(process(np.full((frames, 4), 7.3, "f"), None, ProcessOptions(norm=norm))).max() < 1e-5


def test_equal_to_kaldis_three_tool_pipe(kaldi, wav_scp):
    sh(f"""compute-mfcc {wav_scp} ark:raw.ark; detect-speech ark:raw.ark ark:vad.ark
           process-feats --energy=keep --delta-order=2 --delta-window=3 --norm=sliding-cms --vad=ark:vad.ark ark:raw.ark ark:ours.ark
           add-deltas --delta-window=3 ark:raw.ark ark:- | apply-cmvn-sliding --center=true --cmn-window=300 ark:- ark:- |
             select-voiced-frames ark:- ark:vad.ark ark:kaldi.ark""")  # fmt: skip
    for key, expected in load("ark:kaldi.ark").items():
        np.testing.assert_allclose(load("ark:ours.ark")[key], expected, atol=1e-3)


def decisions(samples):
    return detect_speech(Mfcc(MelOptions())(samples.astype("f"))[:, 0], VadOptions())


def test_gain_does_not_change_the_decisions(speech):
    assert 0.4 < decisions(speech).mean() < 0.95
    for gain in 1 / 8, 8:
        np.testing.assert_array_equal(decisions(speech * gain), decisions(speech))


@pytest.mark.parametrize("padding", [0, 40000])
@pytest.mark.parametrize("kind", ["silence", "white", "rumble", "tone", "hum"])
def test_what_is_steady_holds_no_speech(rng, kind, padding):
    noise, time = rng.normal(0, 500, 240000), np.arange(240000) / 8000
    signals = {
        "silence": 0 * noise, "white": noise, "rumble": signal.lfilter([0.1], [1, -0.98], noise),
        "tone": 9000 * np.sin(2 * np.pi * 425 * time), "hum": 900 * np.sin(2 * np.pi * 50 * time),
    }  # fmt: skip
    assert not decisions(np.pad(signals[kind], padding)).any()


def test_speech_is_found_beside_digital_silence_and_in_long_noise(speech, rng):
    alone = decisions(speech)
    assert (decisions(np.pad(speech, (0, 800000)))[: len(alone)] == alone).mean() > 0.97
    sparse = decisions(np.append(speech, rng.normal(0, 30, 8000 * 900)))
    assert sparse[: len(alone)][alone].mean() > 0.9
    assert not sparse[len(alone) + 10 :].any()


@pytest.mark.parametrize("root", [0, 0.12])
def test_root_cepstra_follow_their_definition_whatever_the_gain_and_filter(rng, root):
    filterbank, speech = rng.normal(12, 3, (200, 11)).astype("f"), rng.random(200) < 0.6
    relative = np.exp(filterbank[:, 1:].astype(float)) / np.exp(filterbank[speech, 1:].astype(float)).mean(0)
    expected = dct((relative**root - 1) / root if root else np.log(relative), norm="ortho")[speech, 1:6]
    options = ProcessOptions(delta_order=0, root_cepstra=6, root=root)
    for filtered in filterbank, filterbank + rng.normal(0, 4, 11).astype("f"):
        np.testing.assert_allclose(process(filtered, speech, options), expected, atol=2e-4)
    with pytest.raises(InputError, match="compute-fbank --use-energy; got 6 columns"):
        process(filterbank[:, :6], speech, options)
