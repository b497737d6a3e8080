import numpy as np
import pytest
from scipy import signal

from support import real_data
from voxfuse.frontend.band import is_narrow
from voxfuse.frontend.resample import resample
from voxfuse.io.audio import read_audio


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_telephone_speech_is_narrow_at_any_rate(speech, rate, rng):
    stored = resample(speech, 8000, rate)
    assert is_narrow(stored, rate)
    assert is_narrow(stored + rng.normal(0, 20, len(stored)), rate)


def test_other_resamplers_and_crude_ones_do_not_widen_it(speech):
    assert is_narrow(signal.resample_poly(speech, 2, 1), 16000)
    assert is_narrow(speech.repeat(2), 16000)
    assert is_narrow(np.interp(np.arange(6 * len(speech)) / 6, np.arange(len(speech)), speech), 48000)


def test_real_wide_band_speech_is_not_narrow():
    for speaker in sorted(real_data("corpora/speechocean762").glob("[0-9]*"))[::8]:
        samples = np.concatenate([read_audio(str(file))[0][:, 0] for file in sorted(speaker.glob("*.opus"))[:2]])
        assert not is_narrow(samples, 16000), speaker
        assert not is_narrow(resample(samples, 16000, 44100), 44100), speaker


def test_silence_is_not_narrow():
    assert not is_narrow(np.zeros(16000), 16000)
    assert not is_narrow(np.zeros(0), 16000)
