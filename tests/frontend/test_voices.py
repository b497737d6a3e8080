import itertools
import sys

import numpy as np
import pytest

from dialogue import RATE, in_turns, said, share_in_turns
from support import ROOT, real_data
from voxfuse.frontend import voice_network
from voxfuse.frontend.resample import resample
from voxfuse.frontend.two_groups import divide, posteriors, whitened
from voxfuse.io.audio import read_audio
from voxfuse.scores.voices import pooled_log_ratios
from voxfuse.stages.voices import find_voices


@pytest.fixture(scope="module")
def call():
    return in_turns(said("ann", "f"), said("bob", "m")).sum(axis=1, dtype=np.int16)


def test_posteriors_are_sums_over_every_path(rng):
    log_odds, changes = rng.normal(0, 2, 7), rng.uniform(0.01, 0.4, 7)
    paths = np.array(list(itertools.product([0, 1], repeat=7)))
    moves = np.where(np.diff(paths), changes[1:], 1 - changes[1:]).prod(axis=1)
    weights = 0.5 * moves * np.exp((paths - 0.5) @ log_odds)
    shares, log_likelihood = posteriors(log_odds, changes)
    np.testing.assert_allclose(shares, weights @ paths / weights.sum())
    assert log_likelihood == pytest.approx(np.log(weights.sum()))


def test_only_a_real_division_gains(rng):
    noise, source = rng.normal(size=(400, 30)).astype("f"), np.arange(400) // 25 % 4 == 0
    changes = np.full(400, 0.02)
    two = divide(whitened(noise + np.float32(0.7) * source[:, None], 30), changes)
    assert abs(np.corrcoef(two.shares, source)[0, 1]) > 0.95
    assert divide(whitened(noise, 30), changes).gain < 0 < two.gain


@pytest.mark.parametrize(("rate", "gain"), [(8000, 1), (16000, 0.1), (11025, 3)])
def test_two_voices_are_found_and_numbered_as_they_come(call, rate, gain):
    voices = find_voices(resample(call * np.float32(gain), RATE, rate), rate)
    assert voices.number == 2
    for voice in 0, 1:
        assert share_in_turns(voices.speech_of(voice), voice) > 0.95
        assert len(voices.turns_of(voice)) == 4
        assert 11 < len(voices.audio_of(voice)) / rate < 12.5


def test_hum_and_ringing_are_no_voice(call):
    times = np.arange(20 * RATE) / RATE
    ringing = 3000 * np.sin(2 * np.pi * 425 * times[: 8 * RATE]) * (times[: 8 * RATE] % 4 < 1)
    one = np.append(ringing, said("bob", "m")) + 1000 * np.sin(2 * np.pi * 150 * times)
    assert find_voices(one.astype("f"), RATE).number == 1


@pytest.mark.parametrize("seconds", [0, 0.001, 0.05, 1, 4.3])
def test_too_little_speech_is_one_voice(call, seconds):
    for samples in call[: int(seconds * RATE)], np.zeros(int(seconds * RATE), "f"):
        voices = find_voices(samples, RATE)
        assert (voices.number, voices.evidence) == (1, -np.inf)


def test_any_length_will_do(call):
    assert {find_voices(call[: 12 * RATE + extra], RATE).number for extra in range(0, 960, 79)} == {2}


def test_real_readers():
    def reading(speaker):
        files = sorted(real_data(f"corpora/LibriSpeech/dev-other/{speaker}").glob("*/*.opus"))[:4]
        samples = np.concatenate([read_audio(str(file))[0][:, 0] for file in files])[: 15 * RATE]
        return samples * (1500 / samples.std())

    first, second = reading(1686), reading(6455)  # Two women.
    voices = find_voices(in_turns(first, second).sum(axis=1, dtype="f"), RATE)
    assert [share_in_turns(voices.speech_of(voice), voice) > 0.9 for voice in range(voices.number)] == [True, True]
    assert find_voices(first, RATE).number == find_voices(second, RATE).number == 1


def test_trainings_gradients_are_the_slopes_of_its_loss(rng, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "local"), *sys.path])
    from train_voice_network import EXCERPTS, gradients

    layers = [rng.normal(0, 0.1, shape) for shape in voice_network.SHAPES]
    inputs = rng.normal(size=(4 * EXCERPTS * 5, voice_network.WIDTHS[0]))
    for depth, gradient in enumerate(gradients(layers, inputs, 4)[1]):
        step = 1e-6 * rng.normal(size=gradient.shape)
        up, down = (
            gradients([*layers[:depth], layers[depth] + sign * step, *layers[depth + 1 :]], inputs, 4)[0]
            for sign in (1, -1)
        )
        assert up - down == pytest.approx(2 * np.vdot(step, gradient), rel=0.02)


def test_a_calls_ratio_is_the_mean_of_its_voices():
    ratios = np.log([[900, 100], [900, np.nan], [np.nan, 100], [0.01, np.nan], [7, np.nan], [np.nan, np.nan]])
    scores = np.array([[5, 1], [5, 1], [5, 1], [-4, -5], [2, -np.inf], [-np.inf, -np.inf]])
    np.testing.assert_allclose(np.exp(pooled_log_ratios(ratios, scores)), [500, 450.5, np.nan, 0.505, 7, np.nan])
