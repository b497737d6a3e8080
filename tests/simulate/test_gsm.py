import io

import numpy as np
import pytest
import soundfile

from voxfuse.arrays import seeded_by, to_int16
from voxfuse.simulate.gsm import through_gsm

TIMES = np.arange(4001)


def assert_as_libsndfile(sound):
    samples, encoded = to_int16(sound), io.BytesIO()
    soundfile.write(encoded, samples, 8000, "GSM610", format="WAV")
    encoded.seek(0)
    np.testing.assert_array_equal(through_gsm(samples), soundfile.read(encoded, len(samples), dtype="int16")[0])


@pytest.mark.parametrize("gain", [0, 0.005, 1, 30])
def test_speech_at_any_level_comes_out_as_from_libsndfile(speech, gain):
    assert_as_libsndfile(speech * gain)


@pytest.mark.parametrize("count", [0, 1, 159, 160, 161, 321])
def test_a_partial_frame_comes_out_as_from_libsndfile(rng, count):
    assert_as_libsndfile(3000 * rng.standard_normal(count))


@pytest.mark.parametrize(
    "wave",
    [np.sign(np.sin(TIMES / 100)), (-1.0) ** TIMES, np.sin(TIMES**2 / 2500), TIMES % 50 == 0],
    ids=["square", "nyquist", "chirp", "clicks"],
)
def test_full_scale_saturates_as_in_libsndfile(wave):
    assert_as_libsndfile(40000.0 * wave)


def test_lags_that_nearly_tie_are_chosen_as_by_libsndfile():
    """In loud periodic sound, the choice can turn on how a sum is rounded."""
    rng = seeded_by("periods")
    for _ in range(200):
        assert_as_libsndfile(np.resize(rng.uniform(1e4, 9e4) * rng.standard_normal(rng.integers(11, 60)), 8000))
