import runpy
import shutil
import types

import pytest

from support import ROOT, write
from voxfuse.errors import InputError


@pytest.fixture
def check(monkeypatch):
    monkeypatch.setattr("voxfuse.cli.run", lambda main: None)
    main = runpy.run_path(str(ROOT / "utils/check_disk.py"))["main"]
    write("exp/data/lowest_rate", "8000")
    write("exp/data/a/utt2dur", "x 3600", "y 3600"), write("exp/data/a/wav.scp", "x x.wav", "y y.wav")
    write("exp/data/a/spk2utt", "someone x y")

    def with_free(megabytes, *words):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=megabytes * 1e6))
        return main("exp", list(words))

    return with_free


def sparse(path, megabytes):
    with open(write(path), "wb") as file:
        file.truncate(megabytes * 10**6)


def test_a_run_stops_unless_there_is_room_for_what_is_left(check):
    rates = "40MB/h", "a", "2500kB/recording", "a", "5MB/model", "a"
    assert check(101, *rates).endswith("about 100 MB")
    sparse("exp/work/source/audio.wav", 50)  # The input is not part of the estimate.
    with pytest.raises(InputError, match="needs about 100 MB more in exp, and 70 MB is free"):
        check(70, *rates)
    sparse("exp/feats/work/out.ark", 31)
    assert check(70, *rates)


def test_audio_that_must_be_copied_counts(check):
    write("exp/data/a/wav.scp", "x x.wav", "y sox y.flac -t wav - |")
    assert check(1e6, "0MB/h", "a").endswith("about 68 MB")
    write("exp/data/a/segments")
    assert check(1e6, "0MB/h", "a", "0kB/recording", "a").endswith("about 125 MB")
