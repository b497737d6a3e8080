"""Files as people really save them give the same result as clean ones."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

from support import ROOT, fails, load, run, scores, sh, write

HABITS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs and runs of spaces": lambda text: text.replace(" ", " \t  ").replace("\n", " \n "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\r\n"),
    "no final newline": str.rstrip,
    "other spellings": lambda text: text.replace(" nontarget", " imp").replace(" target", " Target").replace(" m\n", " M\n").replace(" f\n", " female\n"),
}  # fmt: skip


@pytest.mark.parametrize("habit", HABITS)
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
        lambda name: Path(name).write_bytes(HABITS[habit](Path(name).read_text()).encode())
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
    "e.wav": ("ULAW", 0.02), "f.wav": ("ALAW", 0.02), "g.sph": ("ULAW", 0.02), "h.wav": ("GSM610", 0.5),
    "i.mp3": ("MPEG_LAYER_III", 0.3), "j.ogg": ("VORBIS", 0.3), "k.ogg": ("OPUS", 0.3),
}  # fmt: skip


def save_audio(name, samples, rate=8000):
    soundfile.write(
        name, samples / 32768, rate, FORMATS.get(name, ["PCM_16"])[0], format="NIST" if name.endswith("sph") else None
    )


def test_every_audio_format_from_a_file_and_from_a_pipe(speech):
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


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_with_a_placeholder_length(speech, length):
    save_audio("clean.wav", speech)
    data = bytearray(Path("clean.wav").read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", length)
    Path("streamed.wav").write_bytes(data)
    found = mfcc("clean clean.wav", "pipe cat streamed.wav |", "file streamed.wav")
    np.testing.assert_array_equal(found["pipe"], found["clean"])
    np.testing.assert_array_equal(found["file"], found["clean"])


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
    np.testing.assert_array_equal(mfcc("two two.sph", options=["--channel=1"])["two"], clean["mono"])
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


def test_kaldis_archive_of_audio(kaldi, wav_scp):
    sh(f"wav-copy {wav_scp} ark,scp:wav.ark,copy.scp; compute-mfcc {wav_scp} ark:0.ark")
    sh("compute-mfcc ark:- ark:1.ark < wav.ark; compute-mfcc scp:copy.scp ark:2.ark; cmp 0.ark 1.ark; cmp 0.ark 2.ark")
    assert list(load("ark:2.ark")) == ["a", "b"]


def test_shorten_coded_sphere(speech):
    pytest.importorskip("desphere")
    samples = speech[:1024].astype(int)
    bits = io.StringIO()

    def unsigned(value, width):
        bits.write("0" * (value >> width) + "1" + (f"{value % (1 << width):0{width}b}" if width else ""))

    for field in (
        5,
        1,
        256,
        0,
        0,
        0,
    ):  # 16-bit little-endian, one channel, blocks of 256, no LPC, means or skipped bytes.
        unsigned(field.bit_length(), 2)
        unsigned(field, field.bit_length())
    for block in np.split(np.diff(samples, prepend=0), 4):
        unsigned(1, 2)  # First differences.
        unsigned(8, 3)
        for value in block.tolist():
            unsigned(2 * value if value >= 0 else ~value * 2 + 1, 9)
    unsigned(4, 2)
    stream = bits.getvalue() + "0" * (-len(bits.getvalue()) % 32)
    fields = "sample_count -i 1024\nsample_rate -i 8000\nchannel_count -i 1\nsample_n_bytes -i 2\nsample_byte_format -s2 01\n"
    header = f"NIST_1A\n   1024\n{fields}sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n".encode().ljust(1024)
    Path("short.sph").write_bytes(header + b"ajkg\x02" + int(stream, 2).to_bytes(len(stream) // 8))
    save_audio("plain.wav", samples)
    found = mfcc("short short.sph", "plain plain.wav")
    np.testing.assert_array_equal(found["short"], found["plain"])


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
