"""Files as people really save them give the same result as clean ones."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

from support import ROOT, fails, load, run, scores, sh, write
from voxfuse.simulate.voices import speak

HABITS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs and runs of spaces": lambda text: text.replace(" ", " \t  ").replace("\n", " \n "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\r\n"),
    "no final newline": str.rstrip,
    "other spellings": lambda text: text.replace(" nontarget", " imp").replace(" target", " Target").replace(" m\n", " M\n").replace(" f\n", " female\n"),
}  # fmt: skip


def all_habits(text):
    for habit in "other spellings", "tabs and runs of spaces", "crlf", "blank lines", "no final newline", "bom":
        text = HABITS[habit](text)
    return text


@pytest.mark.slow
@pytest.mark.parametrize("habit", [all_habits, *HABITS.values()], ids=["all", *HABITS])
def test_text_tables(world, habit):
    sh("copy-table ark:enrol.ark ark,scp:e.ark,enrol.scp")
    write("spk2utt", *(f"{name} {name}" for name in world.enrolment))
    write("conf", "# A comment", "--relevance=3 # Another")

    def pipeline(resave):
        for name in "enrol.scp", "spk2utt", "conf", "trials", "spk2gender":
            resave(name)
        sh("""map-adapt --config=conf --spk2utt=spk2utt ubm scp:enrol.scp ark:m.ark
              score --ubm=ubm --spk2gender=spk2gender --cohort=ark:m.ark --cohort-scores=ark:c.ark ark:m.ark ark:tests.ark trials raw""")  # fmt: skip
        resave("raw")
        return sh("""tnorm --spk2gender=spk2gender raw ark:c.ark normed; train-fusion trials raw normed model
                     fuse --model=model raw normed - | tee fused | evaluate - trials; cat fused""").stdout  # fmt: skip

    assert pipeline(lambda name: None) == pipeline(
        lambda name: Path(name).write_bytes(habit(Path(name).read_text()).encode())
    )


def test_ids_stay_text_and_voxceleb_order_works():
    write("trials", "1 007 1_2", "0 7 1_2", "0 007 13_1", "1 Zoë 話者")
    write("a", "Zoë 話者 4", "7 1_2 2", "007 13_1 3", "007 1_2 1")
    run("fuse", "a", "out", env={"LC_ALL": "C"})
    assert scores("out") == scores("a")
    assert "2 target, 2 non-target" in run("evaluate", "out", "trials").stdout
    fails("evaluate", "a", write("trials", "1 x 0", "0 y 1"), saying="either could be the label")
    Path("trials").write_text("a b target\n", "utf-16")
    fails("evaluate", "a", "trials", saying="save it as UTF-8")


def mfcc(*entries, options=()):
    run(
        "compute-mfcc",
        f"--config={ROOT}/conf/mfcc.conf",
        *options,
        f"scp:{write('my wav.scp', *entries)}",
        "ark:my feats.ark",
    )
    return load("ark:my feats.ark")


FORMATS = {
    "a.wav": ("PCM_24", 1e-4), "b.wav": ("FLOAT", 1e-4), "c.flac": ("PCM_16", 1e-4), "d.sph": ("PCM_16", 1e-4),
    "e.wav": ("ULAW", 0.02), "f.wav": ("ALAW", 0.02), "g.sph": ("ULAW", 0.02), "h.wav": ("GSM610", 0.3),
    "i.mp3": ("MPEG_LAYER_III", 0.3), "j.ogg": ("VORBIS", 0.3), "k.ogg": ("OPUS", 0.3),
}  # fmt: skip


def save_audio(name, samples, rate=8000):
    soundfile.write(
        name, samples / 32768, rate, FORMATS.get(name, ["PCM_16"])[0], format="NIST" if name.endswith("sph") else None
    )


def test_every_audio_format_from_a_file_and_from_a_pipe(rng):
    voice = speak("someone", "m", 6, rng)  # GSM's pitch predictor stops at 200 Hz, so the voice is a low one.
    speech = np.rint(voice * (1500 / voice.std()) + rng.normal(0, 15, len(voice)))
    for name in *FORMATS, "my call.wav":
        save_audio(name, speech)
    found = mfcc(
        "clean my call.wav", *(f"{name} {name}" for name in FORMATS), *(f"|{name} cat {name} |" for name in FORMATS)
    )
    for name, (_, tolerance) in FORMATS.items():
        np.testing.assert_array_equal(found[name], found[f"|{name}"])
        assert 0 <= len(found[name]) - len(found["clean"]) < 5
        loud = np.flatnonzero(found["clean"][:, 0] > 16)
        assert np.abs(found[name][loud, 0] - found["clean"][loud, 0]).mean() < tolerance, name


def test_every_format_cut_in_half_is_named(speech):
    for name in FORMATS:
        save_audio(name, speech)
        Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size // 2])
    scp = write("wav.scp", *(f"{name} {name}" for name in FORMATS))
    lines = fails("compute-lpcc", f"scp:{scp}", "ark:out", saying="10 more").stderr.splitlines()
    assert [name for name in FORMATS if not any(f"({name})" in line and "truncated" in line for line in lines)] == []


@pytest.mark.slow
def test_segments_sides_and_higher_rates(speech):
    for name, samples in {
        "mono.wav": speech,
        "piece.wav": speech[8000:20000],
        "two.sph": np.column_stack([speech[::-1], speech]),
    }.items():
        save_audio(name, samples)
    save_audio("high.wav", signal.resample(speech, len(speech) * 441 // 80), 44100)
    clean = mfcc("mono mono.wav", "piece piece.wav", "high high.wav")
    assert np.abs(clean["high"] - clean["mono"]).mean() < 0.1  # The rest is rounding to 16 bits.
    for side in "1", "B":
        np.testing.assert_array_equal(mfcc("two two.sph", options=[f"--channel={side}"])["two"], clean["mono"])
    fails("compute-plp", "--channel=C", "scp:wav.scp", "ark:out", saying="expected A, B, or a whole number")
    write("segments", "piece mono 1 2.5", "whole two 0 -1 B", "late mono 0 6.2")
    cut = mfcc("two two.sph", "mono mono.wav", "unused missing.wav", options=["--segments=segments"])
    for key, same in ("piece", "piece"), ("whole", "mono"), ("late", "mono"):
        np.testing.assert_array_equal(cut[key], clean[same])
    fails("compute-plp", f"scp:{write('wav.scp', 'two two.sph')}", "ark:out", saying=["2 channels", "--channel"])
    fails(
        "compute-plp", "--sample-frequency=16000", f"scp:{write('wav.scp', 'a mono.wav')}", "ark:out", saying="8000 Hz"
    )
    fails(
        "compute-plp",
        f"--segments={write('segments', 'x a 5 9')}",
        "scp:wav.scp",
        "ark:out",
        saying="outside its recording",
    )


@pytest.mark.slow
def test_two_identical_channels_need_no_side(speech):
    save_audio("mono.wav", speech)
    save_audio("twice.wav", np.column_stack([speech, speech]))
    save_audio("call.wav", np.column_stack([speech, speech[::-1]]))
    found = mfcc("mono mono.wav", "twice twice.wav")
    np.testing.assert_array_equal(found["twice"], found["mono"])
    write("data/wav.scp", "file twice.wav", "pipe cat twice.wav |")
    run(ROOT / "utils/validate_data_dir.py", "data")
    write("data/wav.scp", "same twice.wav", "call call.wav")
    fails(ROOT / "utils/validate_data_dir.py", "data", saying=["call.wav): it has 2 channels", "--channel"])
    run(ROOT / "utils/validate_data_dir.py", "--channel=b", "data")


@pytest.mark.slow
def test_kaldis_archive_of_audio(kaldi, wav_scp):
    sh(f"wav-copy {wav_scp} ark,scp:wav.ark,copy.scp; compute-mfcc {wav_scp} ark:0.ark")
    sh("compute-mfcc ark:- ark:1.ark < wav.ark; compute-mfcc scp:copy.scp ark:2.ark; cmp 0.ark 1.ark; cmp 0.ark 2.ark")
    assert list(load("ark:2.ark")) == ["a", "b"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mfcc", "lpcc", "plp"])
def test_hard_audio_gives_no_nan(speech, kind):
    calls = {
        "clipped": np.clip(speech * 100, -32768, 32767), "gap": np.insert(speech, 20000, np.zeros(80000)),
        "under_a_frame": speech[:50], "under_the_window": speech[8000:20000], "nothing": speech[:0], "silence": 0 * speech,
    }  # fmt: skip
    for name, samples in calls.items():
        save_audio(f"{name}.wav", samples)
    write("wav.scp", *(f"{name} {name}.wav" for name in calls))
    sh(f"""compute-{kind} --config='{ROOT}/conf/{kind}.conf' scp:wav.scp ark:raw.ark; detect-speech ark:raw.ark ark,t:vad.ark
           process-feats --config='{ROOT}/conf/{kind}_process.conf' --vad=ark:vad.ark ark:raw.ark ark:feats.ark""")  # fmt: skip
    found = load("ark:feats.ark")  # Reading refuses NaN.
    assert [name for name in calls if len(found[name])] == ["clipped", "gap", "under_the_window"]
    assert found["gap"].shape[1] == {"mfcc": 38, "lpcc": 36, "plp": 31}[kind]
