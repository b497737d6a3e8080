import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT, real_data
from voxfuse.errors import InputError
from voxfuse.frontend import speech_network as network
from voxfuse.frontend.mel import MelOptions
from voxfuse.frontend.mfcc import Mfcc
from voxfuse.frontend.resample import resample
from voxfuse.frontend.speech import SpeechOptions, find_speech, speech_log_odds
from voxfuse.frontend.vad import VadOptions, detect_speech, select_within
from voxfuse.io.audio import read_audio
from voxfuse.io.speech_network import read_speech_network
from voxfuse.simulate import sounds
from voxfuse.simulate.channel import rms

LAYERS = read_speech_network()
SOUNDS = ["signalling", "keys", "modem", "siren", "hum", "steady_noise", "swelling_noise", "clicks", "chip_tune"]


def found(samples, rate=8000):
    return find_speech(samples, rate, LAYERS, SpeechOptions())


def log_energy(samples, **options):
    return Mfcc(MelOptions(**options))(samples.astype("f"))[:, 0]


def sound(name, rng, level):
    samples = getattr(sounds, name)(64000, rng)
    return samples * (level / rms(samples))


@pytest.mark.parametrize("name", SOUNDS)
def test_other_sounds_are_not_speech_alone_or_before_a_call(name, speech, rng):
    alone = found(speech)
    for _ in range(3):
        other = sound(name, rng, rms(speech))
        assert not found(other).any()
        assert not found(resample(other, 8000, 16000), 16000).any()
        call = found(np.append(other, speech))
        assert not call[:770].any()
        assert (call[800:] == alone).mean() > 0.9


def test_loud_speech_is_found_whatever_the_gain_the_rate_or_the_hum(speech, rng):
    loud = np.pad(detect_speech(log_energy(speech), VadOptions(threshold=0.6)), 1)
    plain = found(speech)
    assert plain[loud].mean() > 0.98
    assert found(speech + sound("hum", rng, rms(speech))[: len(speech)])[loud].mean() > 0.95
    for gain in 1 / 8, 8:
        assert (found(speech * gain) == plain).mean() > 0.99
    for rate in 11025, 16000, 48000:
        assert (found(resample(speech, 8000, rate), rate)[: len(plain)] == plain).mean() > 0.98


def test_real_home_recordings_hold_speech():
    for file in sorted(real_data("corpora/speechocean762").glob("*/*.opus"))[::40]:
        audio, rate = read_audio(str(file))
        assert found(audio[:, 0], rate).sum() > 50, file


@given(st.integers(0, 3000), st.sampled_from([4000, 8000, 16000, 22050]), st.sampled_from([0, 1, 32767]))
def test_there_is_one_decision_for_each_10_ms_and_a_constant_is_not_speech(count, rate, value):
    decisions = found(np.full(count, value, np.int16), rate)
    assert decisions.shape == (count * 100 // rate,)
    assert not decisions.any()


def test_blocks_give_the_network_as_its_equations_have_it(speech):
    samples = np.tile(speech, 11)
    hidden = network.network_inputs(network.band_energies(samples, 8000)).astype(float)
    for depth, (layer, dilation) in enumerate(zip(LAYERS, network.DILATIONS, strict=False)):
        padded = np.pad(hidden, ((dilation, dilation), (0, 0)))
        taps = np.split(layer[:-1], 3)
        output = np.maximum(sum(padded[k * dilation :][: len(hidden)] @ taps[k] for k in range(3)) + layer[-1], 0)
        hidden = hidden + output if depth else output
    expected = hidden @ LAYERS[-1][:-1, 0] + LAYERS[-1][-1]
    np.testing.assert_allclose(speech_log_odds(samples, 8000, LAYERS), expected, atol=2e-3)


def test_trainings_gradients_are_the_slopes_of_its_loss(rng, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "local"), *sys.path])
    from train_speech_network import _gradients

    layers = [rng.normal(0, 0.05, shape).astype("f") for shape in network.SHAPES]
    inputs, labels = rng.normal(size=(90, network.INPUTS)).astype("f"), rng.random(90)
    for depth, gradient in enumerate(_gradients(layers, inputs, labels)[1]):
        step = 2e-3 * gradient / np.linalg.norm(gradient)
        up, down = (
            _gradients([*layers[:depth], layers[depth] + sign * step, *layers[depth + 1 :]], inputs, labels)[0]
            for sign in (1, -1)
        )
        assert up - down == pytest.approx(2 * np.vdot(step, gradient), rel=0.03)


@pytest.mark.parametrize("framing", [{}, {"frame_length": 64}, {"frame_shift": 5}, {"snip_edges": False}])
@pytest.mark.parametrize("level", [1, 20000])
def test_levels_come_from_the_speech_alone(speech, rng, framing, level):
    shift = framing.get("frame_shift", 10)
    alone = select_within(found(speech), log_energy(speech, **framing), shift, VadOptions())
    call = np.append(sound("keys", rng, level) + rng.normal(0, 2, 64000), speech)
    selected = select_within(np.append(np.zeros(800), found(speech)), log_energy(call, **framing), shift, VadOptions())
    assert not selected[: 7950 // shift].any()
    assert (selected[-len(alone) :] == alone).mean() > 0.93


def test_a_front_end_whose_energy_is_level_does_not_veto_the_speech():
    level = np.full(298, 18, np.float32)
    assert not detect_speech(level, VadOptions()).any()
    assert select_within(np.ones(300), level, 10, VadOptions()).all()


def test_with_a_tolerance_only_a_real_intrusion_changes_the_selection(speech, rng):
    tolerant = VadOptions(tolerance=1)
    np.testing.assert_array_equal(
        select_within(found(speech), log_energy(speech), 10, tolerant), detect_speech(log_energy(speech), tolerant)
    )
    call = np.append(sound("keys", rng, rms(speech)), speech)
    assert not select_within(found(call), log_energy(call), 10, tolerant)[:770].any()


@pytest.mark.parametrize(("decisions", "message"), [(np.ones(200), "do not fit"), (np.full(300, 0.5), "0 or 1")])
def test_decisions_that_are_not_this_recordings_are_refused(decisions, message):
    with pytest.raises(InputError, match=message):
        select_within(decisions, np.full(298, 18.0), 10, VadOptions())
