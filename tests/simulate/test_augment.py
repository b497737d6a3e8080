from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from support import ROOT, run, write
from voxfuse.arrays import seeded_by
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.io.segments import read_segments
from voxfuse.io.text import read_map
from voxfuse.simulate.augment import as_voice, degrade, reverberate, room_response


@given(st.integers(1, 3000), st.integers(1, 400))
def test_reverberation_is_a_convolution(samples, taps):
    sound, response = seeded_by("sound").standard_normal(samples), seeded_by("room").standard_normal(taps)
    np.testing.assert_allclose(reverberate(sound, response), np.convolve(sound, response)[:samples], atol=1e-3)


def test_a_room_has_its_direct_ratio_and_decay_and_loses_its_high_frequencies_first(rng):
    response = room_response(8000, 0.6, -3, rng)
    assert 10 * np.log10(response[0] ** 2 / np.sum(response[1:] ** 2)) == pytest.approx(-3)

    def fall(band):
        part = signal.sosfilt(signal.butter(4, band, "bandpass", fs=8000, output="sos"), response)
        return 10 * np.log10(np.sum(part[800:1600] ** 2) / np.sum(part[2400:3200] ** 2))

    assert fall((100, 600)) == pytest.approx(20, abs=4)  # 60 dB in 0.6 s, over 0.2 s.
    assert fall((2500, 3900)) > fall((100, 600))


def test_some_copies_hold_the_other_voices():
    own, other = (3000 * np.sin(2 * np.pi * hertz / 8000 * np.arange(4000)) for hertz in (1000, 1700))

    def holds_other(seed, voices):
        power = np.abs(np.fft.rfft(degrade(own, 8000, seeded_by(str(seed)), voices))) ** 2
        return power[850] > 100 * np.median(power[800:900])

    assert 4 <= sum(holds_other(seed, [as_voice(other, 8000)]) for seed in range(40)) <= 18
    assert not any(holds_other(seed, []) for seed in range(40))


def test_short_utterances_do_not_multiply_and_the_copies_cover_them_all(rng):
    keys = [f"{speaker}-{number:02}" for speaker in "ab" for number in range(20)]
    write_wav("short.wav", rng.normal(0, 1000, 8000), 8000)
    write("data/wav.scp", *(f"{key} short.wav" for key in keys))
    write("data/utt2spk", *(f"{key} {key[0]}" for key in keys))
    run(ROOT / "utils/plan_augmentation.py", "--speeds=1.1", "--copies=2", "data", "plan")
    assert Counter(read_map("plan/plan", 2).values()) == {
        "1 clean": 40, "1 degraded": 16, "1.1 clean": 8, "1.1 degraded": 16
    }  # fmt: skip
    copied = [name.removeprefix("sp1.1-")[:4] for name in read_map("plan/plan", 2) if "copy" in name]
    assert sorted(copied) == keys

    options = "--plan=plan/plan", "--voices=plan/voices", "--segments=plan/segments", "--mu-law", "--link-unchanged"
    run("augment-audio", *options, "scp:plan/wav.scp", "ark,scp:copies.ark,copies.scp")
    copies = read_map("copies.scp", None)
    assert [key for key, place in sorted(copies.items()) if place.endswith("short.wav")] == keys
    lengths = {len(read_audio(place)[0]) for place in copies.values()}
    assert lengths == {8000, 7273}


@pytest.mark.parametrize(("options", "seconds"), [([], 6), (["--ubm-hours=0.001"], 4)])
def test_the_ubms_sample_is_three_times_a_small_background(rng, options, seconds):
    write_wav("short.wav", rng.normal(0, 1000, 8000), 8000)
    write("data/wav.scp", "a short.wav", "b short.wav")
    write("data/utt2spk", "a a", "b b")
    run(ROOT / "utils/plan_augmentation.py", "--speeds=", "--copies=9", *options, "data", "plan")
    assert sum(map(float, read_map("plan/ubm/utt2dur").values())) == seconds


def test_each_copy_of_a_long_call_is_another_excerpt(rng):
    write_wav("long.wav", rng.normal(0, 1000, 160000), 8000)
    write("data/wav.scp", "call long.wav")
    write("data/utt2spk", "call someone")
    run(ROOT / "utils/plan_augmentation.py", "--speeds=", "--copies=3", "--speaker-seconds=2", "data", "plan")
    segments = read_segments("plan/segments")
    assert segments.pop("call").span(20) == (0, 20)
    assert [segment.end - segment.start for segment in segments.values()] == pytest.approx([2, 2, 2])
    assert len({segment.start for segment in segments.values()}) == 3
