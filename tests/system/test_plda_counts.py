"""PLDA in a trained system must count a model's recordings as the tools of its recipe do."""

import os

import numpy as np
import pytest

from support import load, run, save, scores, sh, write
from voxfuse.io.audio import write_wav
from voxfuse.system.manifest import Manifest
from voxfuse.system.resolving import resolve
from voxfuse.system.trained import System

FOR_EACH_SET = """compute-mfcc scp:data/SET/wav.scp ark:SET.raw
    detect-speech ark:SET.raw ark:SET.vad
    process-feats --vad=ark:SET.vad ark:SET.raw ark:SET.feats
    glds-expand --degree=1 ark:SET.feats ark:SET.vectors"""
COMMANDS = f"""{FOR_EACH_SET.replace("SET", "enroll")}
    {FOR_EACH_SET.replace("SET", "test")}
    measure-speech --frame-shift=10 --spk2utt=data/enroll/spk2utt ark:enroll.vad seconds/enroll
    measure-speech --frame-shift=10 ark:test.vad seconds/test
    project-vectors --spk2utt=data/enroll/spk2utt ark:enroll.vectors ark:means
    project-vectors --length-norm ark:means ark:models
    project-vectors --length-norm ark:test.vectors ark:tests
    score --method=plda --plda=plda ark:models ark:tests data/test/trials scores"""


@pytest.mark.slow
def test_a_silent_recording_does_not_count(speech, rng):
    sounds = {"a": speech[:16000], "b": speech[16000:32000], "dead": np.zeros(16000), "call": speech[32000:]}
    for key, samples in sounds.items():
        write_wav(f"{key}.wav", samples, 8000)
    write("data/enroll/wav.scp", "a a.wav", "b b.wav", "dead dead.wav")
    write("data/enroll/spk2utt", "ann a b dead")
    write("data/test/wav.scp", "call call.wav")
    write("data/test/trials", "ann call")
    os.mkdir("seconds")
    *making, scoring = COMMANDS.splitlines()
    sh("\n".join(making))
    voices = rng.normal(size=(40, len(load("ark:models", "vector")["ann"])))
    background = {f"{number}-{take}": rng.normal(voice) for number, voice in enumerate(voices) for take in range(4)}
    utt2spk = write("utt2spk", *(f"{key} {key[:-2]}" for key in background))
    run("train-plda", save("background", background), utt2spk, "plda")
    sh(scoring)
    expected = pytest.approx(scores("scores")["ann", "call"], abs=1e-3)

    steps = [resolve(tool, words) for tool, *words in map(str.split, COMMANDS.splitlines())]
    system = System(".", Manifest(steps), {"plda": "plda"})
    assert system.verify(system.enroll(["a.wav", "b.wav", "dead.wav"]), "call.wav").score == expected
    system.add("list", "ann", ["a.wav", "dead.wav"])
    system.add("list", "ann", "b.wav")
    assert system.verify(system.read_models("list")["ann"], "call.wav").score == expected
