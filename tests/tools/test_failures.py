"""Broken input gives a message that names the cause, and never a short or wrong result."""

import os
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from support import environment, fails, load, run, save, scores, sh, write

SCORE = "score", "--ubm=ubm", "ark:models.ark", "ark:tests.ark"


@pytest.mark.slow
def test_each_bad_recording_is_named_and_the_rest_finished(wav_scp):
    scp = "scp:" + write("wav.scp", "gone gone.wav", "a a.wav", "text wav.scp", "pipe cat a.wav; false |", "b b.wav")
    fails(
        "compute-mfcc",
        scp,
        "ark:out",
        saying=["gone.wav", "text (wav.scp)", "failed with status 1", "wrote the other 2"],
    )
    assert list(load("ark:out")) == ["a", "b"]
    save("out", {"earlier": [[1.0]]})
    fails("compute-mfcc", scp, "ark:out", saying="the earlier output is kept")
    assert list(load("ark:out")) == ["earlier"]
    assert "skipped 3" in run("compute-mfcc", "--skip-bad", scp, "ark:out").stderr
    assert "skipped 3" in run("compute-mfcc", scp.replace("scp:", "scp,p:"), "ark:out").stderr
    fails(
        "compute-mfcc",
        f"scp:{write('wav.scp', 'a a.wav', 'a b.wav')}",
        "ark:out",
        saying="wav.scp:2: a is listed twice",
    )


@pytest.mark.slow
def test_enrolment_with_no_speech_names_the_model(world):
    fails("map-adapt", "ubm", "ark:tests.ark", "ark:out", saying=["model silent", "no speech"])
    sh("glds-expand ark:tests.ark ark:vectors")
    fails("svm-train", "ark:vectors", "ark:vectors", "ark:out", saying=["model silent", "no speech"])
    fails("project-vectors", f"--spk2utt={write('spk2utt', 'm silent')}", "ark:vectors", "ark:out", saying="model m")
    assert not Path("out").exists()
    run("map-adapt", f"--spk2utt={write('spk2utt', 'm silent t0')}", "ubm", "ark:tests.ark", "ark:out")


@pytest.mark.slow
def test_a_test_with_no_speech_goes_all_the_way_down(world):
    report = sh("""map-adapt --adapt-variances ubm ark:enrol.ark ark:channels.ark
                   map-features ubm ark:channels.ark ark:tests.ark ark:mapped.ark
                   score --ubm=ubm --cohort=ark:models.ark --cohort-scores=ark:c.ark ark:models.ark ark:mapped.ark trials raw
                   tnorm raw ark:c.ark normed; train-fusion trials raw normed model; fuse --model=model raw normed fused
                   evaluate fused trials""").stdout  # fmt: skip
    assert [trial for trial, score in scores("fused").items() if score == -np.inf] == [
        ("s0", "silent"),
        ("s1", "silent"),
    ]
    assert "2 with no speech" in report


@pytest.mark.slow
def test_trials_that_do_not_match(world):
    write("bad", "s0 t0", "x1 t0", "x2 t0", "x3 t0", "x4 t0")
    fails(*SCORE, "bad", "out", saying="bad:2: model x1 is not in models.ark (and 3 more, such as x2, x3)")
    fails(*SCORE, write("bad", "s0 t0", "s0 u"), "out", saying="bad:2: test u is not in tests.ark")
    run(*SCORE, "trials", "all")
    write("some", *Path("all").read_text().splitlines()[2:])
    for command in (
        ["evaluate", "some", "trials"],
        ["fuse", "all", "some", "out"],
        ["fuse", "some", "all", "out"],
        ["train-fusion", "trials", "some", "out"],
    ):
        fails(*command, saying=["2 of its 14 trials have no score in some", "'s0 t0', 's0 t1'"])
    fails("tnorm", "all", save("c.ark", {"t0": [1.0, 2]}), "out", saying="the key t1 is not in c.ark (and 4 more")
    assert not Path("out").exists()


@pytest.mark.slow
def test_nan_and_wrong_dimensions(world):
    nan = f"ark:{write('nan.ark', 'bad [', '1 2 nan 4 ]')}"
    narrow = save("narrow.ark", {"t0": np.ones((9, 3))})
    for command in ["train-ubm", nan, "out"], ["process-feats", nan, "ark:out"], ["map-adapt", "ubm", nan, "ark:out"]:
        fails(*command, saying=["nan.ark: bad", "NaN"])
    fails("evaluate", write("scores", "s0 t0 nan"), "trials", saying=["scores:1", "'nan'"])
    fails("map-adapt", "ubm", narrow, "ark:out", saying=["expected dimension 4", "got 3"])
    fails(*SCORE[:3], narrow, write("one", "s0 t0"), "out", saying=["test t0", "3 dimensions"])
    fails(
        "score",
        "--ubm=ubm",
        save("m.ark", {"s0": np.ones((7, 4))}),
        "ark:tests.ark",
        "one",
        "out",
        saying=["model s0", "8 x 4"],
    )
    fails(*SCORE[:3], save("huge.ark", {"t0": np.full((9, 4), 5e16)}), "one", "out", saying="float32 cannot score")
    vectors = save("m.ark", {"s0": np.ones(4)}), save("v.ark", {"t0": np.ones(4)})
    fails("score", "--method=linear", *vectors, "one", "out", saying="dimension 4 does not fit")
    fails("process-feats", f"--vad={save('vad.ark', {'t0': [1.0]})}", narrow, "ark:out", saying="9 frames, but 1")


@pytest.mark.slow
def test_another_ubm_or_front_end_is_refused(world, wav_scp):
    run("train-ubm", "--num-gauss=8", "ark:enrol.ark", "other")
    fails(*SCORE, "trials", "out", "--ubm=other", saying="UBM mismatch")
    fails("agmm-train", "other", "ark:models.ark", "ark:enrol.ark", "ark:out", saying="UBM mismatch")
    sh(f"""compute-mfcc {wav_scp} ark:1.ark; compute-mfcc --low-freq=99 {wav_scp} ark,scp:2.ark,2.scp
           train-ubm --num-gauss=2 ark:1.ark ubm""")  # fmt: skip
    fails("map-adapt", "ubm", "scp:2.scp", "ark:out", saying=["front-end mismatch", "--low-freq=20", "--low-freq=99"])
    run("map-adapt", "ubm", "ark:cat 2.ark |", "ark:out")  # A pipe has no record.


@pytest.mark.slow
def test_nothing_to_learn_from(world):
    fails("train-ubm", save("none.ark", {"a": np.zeros((0, 0))}), "out", saying="no frames to train on")
    fails("train-ubm", "--num-gauss=1024", "ark:enrol.ark", "out", saying="too few")
    fails("train-ivector", "ubm", "ark:enrol.ark", "out", saying="lower --rank")
    one = write("one", "s0 t0 1")
    fails("tnorm", one, save("c.ark", {"t0": [0.3, 0.3]}), "out", saying="no spread")
    for command in ["evaluate", one, write("t", "s0 t0 target")], ["train-fusion", "t", one, "out"]:
        fails(*command, saying="expected both classes")
    fails("evaluate", one, write("t", "s0 t0"), saying="no labels")


@pytest.mark.slow
def test_discriminative_training_needs_another_person(world):
    everyone = f"--model2spk={write('model2spk', *(f'{name} one' for name in world.enrolment))}"
    arguments = "ubm", "ark:models.ark", "ark:enrol.ark", "ark:out"
    fails("mmi-adapt", everyone, *arguments, saying="at least two people")
    fails("agmm-train", everyone, *arguments, saying="no impostors")
    fails("agmm-train", f"--impostors={save('none.ark', {'a': np.zeros((0, 0))})}", *arguments, saying="no impostors")
    run("agmm-train", everyone, "--impostors=ark:tests.ark", *arguments)
    save("enrol.ark", {name: np.tile(world.ubm.means[:1], (5, 1)) + n / 9 for n, name in enumerate(world.enrolment)})
    sh("""map-adapt --relevance=0 --num-iters=2 ubm ark:enrol.ark ark:models.ark
          mmi-adapt --prior-weight=0 ubm ark:models.ark ark:enrol.ark ark:mmi; agmm-train ubm ark:models.ark ark:enrol.ark ark:out""")  # fmt: skip
    assert len(load("ark:mmi")) == len(load("ark:out")) == 6  # Most components had no data, and nothing is NaN.


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["pipe", "disk", signal.SIGTERM, signal.SIGKILL])
def test_the_earlier_output_survives(world, fault):
    run("copy-table", "ark:tests.ark", "ark,scp:out.ark,out.scp")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    command = "copy-table", "ark:enrol.ark", "ark,scp:out.ark,out.scp"
    if fault == "pipe":
        fails(command[0], "ark:cat enrol.ark; exit 1 |", command[2], saying="failed with status 1")
    elif fault == "disk":
        fails(
            *command,
            saying="cannot write 'out.ark'",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        )
    else:
        with subprocess.Popen([command[0], "ark:-", command[2]], env=environment(), stdin=subprocess.PIPE) as process:
            while process.poll() is None and not list(Path().glob(".*.tmp")):
                time.sleep(0.02)
            time.sleep(0.2)
            process.send_signal(fault)
            assert process.wait() != 0
    names = [name for name in os.listdir() if fault != signal.SIGKILL or not name.endswith(".tmp")]
    assert {name: Path(name).read_bytes() for name in names} == before


def test_sizes_beyond_the_file_are_refused(world):
    Path("huge.ark").write_bytes(b"a \0BFM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 2**31 - 1))
    fails("process-feats", "ark:huge.ark", "ark:out", saying="the limit is")
    Path("cut").write_bytes(Path("ubm").read_bytes()[:-40])
    fails("map-adapt", "cut", "ark:enrol.ark", "ark:out", saying="cut: truncated")
    Path("a.sph").write_bytes(b"NIST_1A\n   1024\nsample_count -i 99999999999\nend_head\n".ljust(2000))
    fails("compute-mfcc", f"scp:{write('wav.scp', 'a a.sph')}", "ark:out", saying="truncated")
