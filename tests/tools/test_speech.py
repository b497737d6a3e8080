from pathlib import Path

import numpy as np
import pytest
import soundfile

from support import ROOT, fails, load, run, save, sh, write
from voxfuse.frontend.resample import resample
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.io.text import read_map
from voxfuse.simulate.channel import rms


def hum(count):
    return 2000 * np.sin(2 * np.pi * 50 * np.arange(count) / 8000)


def test_only_changed_audio_is_copied_and_kaldi_reads_the_result(kaldi, speech):
    write_wav("plain.wav", speech, 8000)
    write_wav("hum.wav", speech + hum(len(speech)), 8000)
    write("wav.scp", "plain plain.wav", "hum hum.wav", "piped cat plain.wav |")
    sh("""remove-tones --link-unchanged scp:wav.scp ark,scp:audio.ark,audio.scp
          compute-mfcc-feats --sample-frequency=8000 scp:audio.scp ark:raw.ark""")
    locations = read_map("audio.scp")
    assert [location.partition(":")[0] for location in locations.values()] == ["plain.wav", "audio.ark", "audio.ark"]
    np.testing.assert_array_equal(read_audio(locations["piped"])[0][:, 0], speech)
    assert rms(read_audio(locations["hum"])[0][:, 0] - speech) < 20
    assert list(load("ark:raw.ark")) == ["plain", "hum", "piped"]
    fails("remove-tones", "--link-unchanged", "scp:wav.scp", "ark:audio.ark", saying="ark,scp:")


def test_segments_and_sides_are_cut_out_at_the_audios_own_rate(speech):
    sides = np.column_stack([speech, speech[::-1]]).astype(np.int16)
    soundfile.write("call.wav", sides, 11025)
    segments = write("segments", "late call 1 3 B", "all call 0 -1 A")
    wav = "scp:" + write("wav.scp", "call call.wav")
    run("remove-tones", "--link-unchanged", f"--segments={segments}", wav, "ark,scp:audio.ark,audio.scp")
    audio = {key: read_audio(location) for key, location in read_map("audio.scp").items()}
    np.testing.assert_array_equal(audio["late"][0], sides[11025:33075, 1:])
    np.testing.assert_array_equal(audio["all"][0], sides[:, :1])
    assert audio["all"][1] == 11025


def test_from_audio_to_frames_only_speech_is_left(speech):
    ring = 3000 * np.sin(2 * np.pi * 425 * np.arange(64000) / 8000) * (np.arange(64000) % 32000 < 8000)
    calls = {
        "plain": speech,
        "rung": np.append(ring, speech),
        "hum": speech + hum(len(speech)),
        "ring": ring,
        "none": [],
    }
    for name, samples in calls.items():
        write_wav(f"{name}.wav", np.array(samples), 8000)
    write("wav.scp", *(f"{name} {name}.wav" for name in calls))
    write("mfcc.conf", "--frame-shift=20")
    result = sh("""remove-tones scp:wav.scp ark:audio.ark; find-speech ark:audio.ark ark:speech.ark
                   compute-mfcc --config=mfcc.conf ark:audio.ark ark:raw.ark
                   detect-speech --speech=ark:speech.ark --front-end=mfcc.conf ark:raw.ark ark:vad.ark""")
    assert result.stderr.count("ring has no speech") == 1
    frames = {key: selected.sum() for key, selected in load("ark:vad.ark", "vector").items()}
    assert frames["ring"] == frames["none"] == 0
    assert frames["plain"] > 150
    np.testing.assert_allclose([frames["rung"], frames["hum"]], frames["plain"], rtol=0.06)
    fails("detect-speech", "--speech=ark:speech.ark", "ark:raw.ark", "ark:vad.ark", saying=["plain", "do not fit"])


def test_a_file_that_is_not_a_network_is_refused(wav_scp):
    save("other.ark", {"layer0": np.ones((3, 3))})
    fails("find-speech", "--network=other.ark", wav_scp, "ark:out", saying="expected layers of shapes")


@pytest.mark.slow
def test_a_retrained_network_runs(wav_scp, rng):
    write_wav("noise.wav", rng.normal(0, 500, 30000), 8000)
    lists = write("speech", "a.wav", "b.wav"), write("music", "noise.wav"), write("effects", "noise.wav")
    run(ROOT / "local/train_speech_network.py", "--scenes=8", "--epochs=1", *lists, "mine.ark")
    run("find-speech", "--network=mine.ark", wav_scp, "ark:speech.ark")
    assert len(load("ark:speech.ark", "vector")["a"]) == 600


def test_a_role_of_resampled_telephone_speech_makes_the_data_narrow(speech, rng):
    bursts = rng.normal(0, 1000, 64000) * np.where(np.arange(64000) % 8000 < 3000, 1, 0.01)
    write_wav("wide.wav", bursts, 16000)
    write_wav("narrow.wav", resample(speech, 8000, 16000), 16000)
    write("data/lowest_rate", 16000)
    write("data/background/wav.scp", "a wide.wav")
    for band in "wide", "narrow":
        write("data/eval_test/wav.scp", f"b {band}.wav")
        run(ROOT / "utils/measure_band.py", "data", "band")
        assert Path("band").read_text() == f"{band}\n"
