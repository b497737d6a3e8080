from pathlib import Path

import pytest

from support import write
from voxfuse.workflow.digests import RUN, Digests

HIDDEN = [
    "cat audio/*.wav |",
    "cat audio/{a,b}.wav |",
    "cat audio/[a].wav audio/b.wav |",
    "cat $AUDIO/a.wav audio/b.wav |",
    "cat `ls audio/a.w*` |",
    "bash wrapper.sh a |",
    "./wrapper.sh a |",
    "cat audio/b.wav | ./wrapper.sh a |",
    "cd . && cd audio && cat a.wav b.wav |",
    "echo audio/a.wav | xargs cat |",
]
NAMED = ["audio/a.wav", "cat audio/a.wav |", "cd audio && cat 'a.wav' | cat |"]


def content(monkeypatch, run):
    monkeypatch.setenv(RUN, run)
    digests = Digests("cache")
    found = digests("data").content, digests("data/wav.scp").content
    digests.save()
    return found


@pytest.fixture(autouse=True)
def _audio(monkeypatch):
    write("audio/a.wav", "one"), write("audio/b.wav", "two")
    Path(write("wrapper.sh", "#!/bin/bash", "echo >> runs; cat - audio/$1.wav")).chmod(0o755)
    monkeypatch.setenv("AUDIO", "audio")


@pytest.mark.parametrize("location", HIDDEN + NAMED)
def test_audio_counts_by_its_content_however_it_is_reached(monkeypatch, location):
    write("data/wav.scp", f"call {location}")
    before = content(monkeypatch, "first")
    assert content(monkeypatch, "second") == before
    write("audio/a.wav", "ONE")
    assert not set(content(monkeypatch, "third")) & set(before)


def test_a_command_runs_once_in_a_run_and_only_from_a_wav_scp(monkeypatch):
    write("data/wav.scp", "call ./wrapper.sh a |")
    write("data/stray.scp", "call ./wrapper.sh b |")
    for run in "first", "first", "second":
        content(monkeypatch, run)
    assert Path("runs").read_text() == "\n\n"


def test_a_failing_command_is_never_current(monkeypatch):
    write("data/wav.scp", "call ./wrapper.sh missing |")
    assert content(monkeypatch, "first") != content(monkeypatch, "second")
