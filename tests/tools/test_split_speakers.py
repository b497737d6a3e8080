from pathlib import Path

import numpy as np
import pytest
import soundfile

from dialogue import RATE, in_turns, said, share_in_turns
from support import fails, run, sh, write
from voxfuse.api import audio
from voxfuse.arrays import to_int16
from voxfuse.io.segments import read_segments
from voxfuse.io.text import invert, read_map


@pytest.fixture
def calls():
    both = in_turns(said("ann", "f"), said("bob", "m")).sum(axis=1, dtype=np.int16)
    for key, samples in {"call": both, "call-1": to_int16(said("bob", "m")), "dead": np.zeros(RATE)}.items():
        soundfile.write(f"{key}.wav", samples, RATE)
    soundfile.write("sides.wav", np.column_stack([0 * both, both]), RATE)
    return "scp:" + write("wav.scp", "call call.wav", "call-1 call-1.wav", "dead dead.wav")


def spans_by_speaker():
    segments = read_segments("segments")
    return {who: [segments[key][1:3] for key in keys] for who, keys in invert(read_map("utt2spk")).items()}


def test_rttm_and_segments_say_the_same_and_kaldi_takes_them(calls, kaldi):
    log = run("split-speakers", "--utt2spk-out=utt2spk", "--evidence-out=evidence", calls, "rttm", "segments").stderr
    assert "dead has no speech" in log
    spans = spans_by_speaker()
    assert list(spans) == ["call-1-voice1", "call-voice1", "call-voice2"]
    assert min(share_in_turns(spans[f"call-voice{side + 1}"], side) for side in (0, 1)) > 0.95
    assert [float(value) > 0 for value in read_map("evidence").values()] == [True, False, False]
    assert audio.split_speakers("call.wav") == [tuple(spans["call-voice1"]), tuple(spans["call-voice2"])]
    assert [len(audio.split_speakers(name, threshold=99)) for name in ("call.wav", "dead.wav")] == [1, 0]
    lines = [line.split() for line in Path("rttm").read_text().splitlines()]
    assert {(len(line), line[0], line[2]) for line in lines} == {(10, "SPEAKER", "1")}
    found = sorted((line[7], float(line[3]), round(float(line[3]) + float(line[4]), 3)) for line in lines)
    assert found == [(who, *span) for who, own in spans.items() for span in own]
    sh("LC_ALL=C sort -c -s -k2,2 utt2spk; extract-segments scp:wav.scp segments ark,scp:cut.ark,cut.scp")
    assert read_map("cut.scp").keys() == read_segments("segments").keys()


def test_times_are_within_the_whole_recording(calls):
    part, sides = write("part", "late sides 3 -1 B"), "scp:" + write("sides.scp", "sides sides.wav")
    run("split-speakers", f"--segments={part}", "--utt2spk-out=utt2spk", sides, "rttm", "segments")
    assert share_in_turns(spans_by_speaker()["late-voice1"], 1) > 0.95
    assert {(each.recording, each.side) for each in read_segments("segments").values()} == {("sides", 1)}
    assert Path("rttm").read_text().startswith("SPEAKER sides 2 3.")
    fails("split-speakers", sides, "other.rttm", "other", saying="could not read sides")
    assert not Path("other.rttm").exists()
