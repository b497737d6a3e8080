from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from voxfuse.frontend.conditions import MEASURES, audio_print, describe, energies_of
from voxfuse.frontend.resample import resample
from voxfuse.scores.copies import SHARED, likeness
from voxfuse.simulate.augment import room_response
from voxfuse.simulate.channel import Channel, Resonance, add_noise, transmit
from voxfuse.simulate.voices import speak


def heard(samples, rate=8000):
    return energies_of(samples, rate, np.ones(len(samples) * 100 // rate))


def test_gain_and_rate_do_not_change_a_description(speech):
    plain = describe(*heard(speech))
    np.testing.assert_allclose(describe(*heard(speech * 8)), plain, atol=0.02)
    np.testing.assert_allclose(describe(*heard(resample(speech, 8000, 16000), 16000)), plain, atol=0.1)


def test_each_measure_falls_as_its_words_say(speech, rng):
    changed = {
        "noisier": add_noise(speech, rng.normal(size=len(speech)), 10),
        "more reverberant": signal.oaconvolve(speech, room_response(8000, 0.8, -5, rng))[: len(speech)],
        "narrower in band at the low end": signal.lfilter(*signal.butter(4, 400, "highpass", fs=8000), speech),
        "narrower in band at the high end": signal.lfilter(*signal.butter(4, 2500, fs=8000), speech),
    }
    for index, (words, _) in enumerate(MEASURES[:4], 1):
        assert describe(*heard(changed[words]))[index] < describe(*heard(speech))[index] - 0.25, words


def test_noise_that_swells_in_the_pauses_is_less_steady(speech, rng):
    call, spoken = np.concatenate([speech, np.zeros(6400), speech]), np.repeat([1, 0, 1], [600, 80, 600])
    noise, swell = rng.normal(0, 100, len(call)), 1.1 + np.sin(np.arange(len(call)) / 500)
    steady, swelling = (
        describe(*energies_of(call + each, 8000, spoken))[len(MEASURES)] for each in (noise, noise * swell)
    )
    assert swelling > steady + 1


def test_a_wide_band_description_hears_above_the_telephone_band(speech, rng):
    wide = resample(speech, 8000, 16000)
    hissing = wide + signal.lfilter(*signal.butter(12, 5000, "highpass", fs=16000), rng.normal(0, 200, len(wide)))
    for wide_band in False, True:
        plain, changed = (describe(*energies_of(each, 16000, np.ones(600), wide_band)) for each in (wide, hissing))
        assert (np.abs(changed - plain).max() > 2) == wide_band


def test_threads_do_not_disturb_each_others_energies(speech):
    calls = [np.roll(np.tile(speech, 4), 1000 * shift) for shift in range(24)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(heard, calls))
    for samples, (energies, _) in zip(calls, together, strict=True):
        np.testing.assert_array_equal(energies, heard(samples)[0])


@given(st.integers(0, 9000), st.sampled_from([0, 1, 3000]), st.floats(0, 1))
def test_any_audio_gives_finite_values_or_none(count, level, share):
    rng = np.random.default_rng(count)
    both = energies_of(rng.normal(0, 1, count) * level, 8000, rng.random(count // 80) < share)
    assert np.isfinite(describe(*both)).all()
    assert 0 <= likeness(audio_print(*both), audio_print(*both)) < 2


@pytest.mark.parametrize("lead", [0, 95])
def test_an_excerpt_through_another_line_is_found_and_other_speech_is_not(speech, rng, lead):
    known = audio_print(*heard(np.append(speak("someone", "f", lead + 1, rng) * 1500, speech)))
    line = Channel((300, 3400), (Resonance(1500, 6),), 1, "GSM610")
    excerpt = transmit(add_noise(speech[9037:37000], rng.normal(size=27963), 20), 8000, line, -30)
    other = np.append(speak("someone", "f", 4, rng) * 1500, speech[::-1])
    assert likeness(known, audio_print(*heard(np.append(other, excerpt)))) > SHARED
    assert likeness(known, audio_print(*heard(other))) < 0.8 * SHARED
