import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxfuse.frontend import tones
from voxfuse.frontend.resample import resample
from voxfuse.frontend.tones import ToneOptions, remove_tones
from voxfuse.simulate.channel import rms


def harmonics(hertz, orders, count, rate=8000):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, count)) / rate
    return sum(np.sin(order * phase + order**2) / order for order in orders)


def residue_db(speech, tone, rate=8000):
    """What is left of a tone as loud as the speech, together with the harm done to the speech."""
    cleaned = remove_tones(speech + tone * (rms(speech) / rms(tone)), rate, ToneOptions())
    return 20 * np.log10(rms(cleaned - speech) / rms(speech))


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize(("hertz", "orders"), [(50, [1]), (60, range(1, 8)), (49.93, range(1, 30)), (1003.7, [1])])
def test_steady_tones_go_and_the_speech_stays(speech, rate, hertz, orders):
    speech = resample(speech, 8000, rate)
    assert residue_db(speech, harmonics(hertz, orders, len(speech), rate), rate) < -25


def test_drifting_mains_are_followed_through_a_long_call(speech):
    call = np.concatenate([resample(speech, 100, pace) for pace in range(94, 106)])
    hertz = 50 + 0.05 * np.sin(np.arange(len(call)) / 8000 / 5)
    assert residue_db(call, harmonics(hertz, range(1, 12), len(call))) < -25


def test_no_hum_is_put_where_there_was_none(speech):
    call = np.concatenate([speech[:24000], speech, speech[::-1]])
    hum = harmonics(60, [1, 2, 3], len(call)) * (np.arange(len(call)) >= 24000) * rms(call)
    error = remove_tones(call + hum, 8000, ToneOptions()) - call
    assert rms(error[:20000] + 1e-3) < 0.05 * rms(hum)
    assert rms(error[28000:]) < 0.05 * rms(hum)


def test_audio_with_no_tones_is_not_touched(speech, rng):
    for samples in speech, speech[8000:24000], rng.normal(0, 100, 300000), np.zeros(50000), np.ones(5), np.zeros(0):
        assert remove_tones(samples, 8000, ToneOptions()) is samples


@given(st.integers(0, 40000), st.floats(1, 3999), st.integers(0, 40000), st.sampled_from([1, 30000]))
def test_any_tone_beside_any_silence_comes_out_finite_and_no_louder(count, hertz, silence, level):
    samples = np.append(np.rint(level * harmonics(hertz, [1], count)), np.zeros(silence)).astype(np.int16)
    cleaned = remove_tones(samples, 8000, ToneOptions())
    assert cleaned.shape == samples.shape
    assert np.square(cleaned, dtype=float).sum() <= np.square(samples, dtype=float).sum() * 1.01


def test_each_estimate_is_the_random_walks_posterior_mean_from_the_other_hops(rng):
    hops, drift = 12, 0.3
    measured, weights = rng.normal(size=(hops, 2)).view(complex), rng.uniform(0.1, 3, (hops, 1))
    steps = np.diff(np.eye(hops), axis=0)
    found = tones._from_neighbours(measured, weights, np.array([drift]))
    for hop in range(hops):
        used = weights[:, 0] * (np.abs(np.arange(hops) - hop) > 1)
        expected = np.linalg.solve(np.diag(used) + steps.T @ steps / drift, used * measured[:, 0])
        assert found[hop, 0] == pytest.approx(expected[hop])
