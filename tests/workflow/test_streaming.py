"""A streamed front end gives what the stored one gives, and its joints can still be swapped."""

import os
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, fails, load, random_gmm, run, write
from voxfuse.io.audio import write_wav
from voxfuse.io.models import write_gmm
from voxfuse.io.origin import Origin
from voxfuse.io.writer import write_table

MAKE_FEATS = ROOT / "steps/make_feats.sh", "--nj", "1", "--ubm", "./ubm.mdl"
FIRST_HALF = """#!/usr/bin/env python3
import sys
import numpy as np
from voxfuse.api import tables
tables.write(sys.argv[-1], {key: np.arange(len(raw)) < len(raw) / 2 for key, raw in tables.read(sys.argv[-2])})
"""


@pytest.fixture(autouse=True)
def _data(speech, rng):
    sounds = {"call": speech, "shorter": speech[:20000], "dead": np.zeros(8000)}
    write("data/utt2spk", *(f"{key} {key}" for key in sounds))
    write("speech/audio.scp", *(f"{key} {os.path.abspath(key)}.wav" for key in sounds))
    with write_table(f"ark,scp:{os.path.abspath('speech.ark')},speech/speech.scp") as decisions:
        for key, samples in sounds.items():
            write_wav(f"{key}.wav", samples, 8000)
            decisions[key] = np.full(len(samples) // 80, key != "dead")
    write_gmm("ubm.mdl", random_gmm(rng, 4, 38), Origin())


def vectors(folder):
    return load(f"scp:{folder}/vectors.scp", "vector")


@pytest.mark.parametrize("options", [[], pytest.param(["--detector", "./first_half.py"], marks=pytest.mark.slow)])
def test_it_stores_only_the_last_table_with_the_same_values(options):
    Path(write("first_half.py", FIRST_HALF)).chmod(0o755)
    run(*MAKE_FEATS, *options, "data", "speech", "stored")
    run(*MAKE_FEATS, *options, "--stream", "true", "data", "speech", "streamed")
    assert [file.name for file in Path("streamed").glob("*.scp")] == ["vectors.scp"]
    np.testing.assert_equal(vectors("streamed"), vectors("stored"))
    assert len(vectors("streamed")["call"]) == 4 * 38
    [stored], [streamed] = (Path(folder).glob("work/vectors.scp/*/1/out.ark") for folder in ("stored", "streamed"))
    assert streamed.read_bytes() == stored.read_bytes()
    assert b"CM2 " in streamed.read_bytes()
    assert len(vectors("streamed")["dead"]) == (4 * 38 if options else 0)  # That detector keeps frames of silence too.


@pytest.mark.slow
def test_a_table_of_the_users_is_used():
    run(*MAKE_FEATS, "--stream", "true", "data", "speech", "out")
    with write_table("ark,scp:mine.ark,out/feats.scp") as mine:
        for key in "call", "shorter", "dead":
            mine[key] = np.ones((10, 38))
    assert "keeping your own" in run(*MAKE_FEATS, "--stream", "true", "data", "speech", "out").stderr
    np.testing.assert_equal(vectors("out")["dead"], vectors("out")["call"])


def test_a_bad_recording_is_named_and_nothing_is_stored():
    Path("shorter.wav").write_bytes(Path("shorter.wav").read_bytes()[:9000])
    fails(*MAKE_FEATS, "--stream", "true", "data", "speech", "out", saying="shorter")
    assert not Path("out/vectors.scp").exists()
