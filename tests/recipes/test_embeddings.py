"""egs/custom with a network, and with vectors and scores from elsewhere."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import voxfuse
from support import ROOT, fails, recipe, results, run, scores, write
from tiny_network import WEIGHTS, write_network
from voxfuse.arrays import seeded_by
from voxfuse.errors import InputError
from voxfuse.io.text import read_groups, read_map

CUSTOM = recipe("custom")


def outside_vectors(data):
    """One table of .npy files, with a large offset, as x-vectors have."""
    lines = []
    Path("npy").mkdir()
    for listing in data.glob("*/utt2spk"):
        people = read_map(str(own)) if (own := listing.with_name("model2spk")).exists() else {}
        for key, speaker in read_map(str(listing)).items():
            voice = seeded_by(people.get(speaker, speaker)).normal(size=16)
            np.save(f"npy/{key}.npy", [20 + voice + seeded_by(key + "+").normal(0, 0.7, 16)])
            lines.append(f"{key} npy/{key}.npy")
    return write("X vectors.scp", *lines)


def outside_scores(data):
    """On a scale of their own."""
    trials = [line.split() for file in data.glob("*_test/trials") for line in file.read_text().splitlines()]
    lines = (f"{m} {t} {1000 * seeded_by(m + t).normal(2 * (label == 'target'))}" for m, t, label in trials)
    return write("theirs.txt", *lines)


def eer(system):
    return float(results("exp")["eval", system]["eer"])


@pytest.mark.slow
@pytest.mark.parametrize("has_development", [True, False])
def test_outside_vectors_and_scores_need_no_audio(own_data, has_development):
    options = "--embeddings", outside_vectors(own_data), "--outside-scores", f"other={outside_scores(own_data)}"
    for listing in own_data.glob("*/wav.scp"):
        listing.unlink()
    for folder in [] if has_development else own_data.glob("dev_*"):
        shutil.rmtree(folder)
    assert "Leaving out the supervector parts" in run(CUSTOM, "--data", own_data, "--exp", "exp", *options).stderr
    assert eer("fusion") < eer("other")
    assert max(eer("fusion"), eer("x_vectors")) < 0.1
    with pytest.raises(InputError, match="came from elsewhere"):
        voxfuse.load("exp")


@pytest.mark.slow
def test_a_network_alone_needs_no_background_and_casework_leaves_outside_parts_out(own_data):
    shutil.rmtree(own_data / "background")
    options = "--embedding-model", write_network(), "--outside-scores", outside_scores(own_data)
    logged = run(CUSTOM, "--data", own_data, "--exp", "exp", *options).stderr
    assert "plain cosine" in logged
    assert "the fusion without them: casework" in logged
    assert [name for split, name in results("exp") if split == "eval"] == ["network", "theirs", "casework", "fusion"]

    write_network("other.onnx", weights=WEIGHTS + 1)
    fails(CUSTOM, "--data", own_data, "--exp", "next", "--fusion-from", "exp", "--embedding-model", "other.onnx",
          saying="not trained with this --embedding-model")  # fmt: skip
    Path("tiny.onnx").unlink()
    system = voxfuse.load(shutil.move("exp", "moved"))
    (model, test), expected = next(iter(scores("moved/scores/eval/casework.txt").items()))
    known, speakers = read_map(f"{own_data}/eval_enroll/wav.scp", None), read_map(f"{own_data}/eval_enroll/utt2spk")
    enrolled = system.enroll([file for key, file in known.items() if speakers[key] == model])
    verdict = system.verify(enrolled, read_map(f"{own_data}/eval_test/wav.scp", None)[test])
    assert verdict.score == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--embeddings a/x.scp --embeddings b/x.scp", "b/x.scp: a part cannot be called 'x'"),
        ("--outside-scores fusion=a/x.scp", "cannot be called 'fusion'"),
        ("--embeddings absent.scp", "there is no file"),
        ("--supervectors false", "leaves no part"),
    ],
)
def test_parts_are_checked_before_any_work(options, message):
    write("a/x.scp"), write("b/x.scp")
    fails(CUSTOM, "--data", ".", "--exp", "exp", *options.split(), saying=message)
    assert not Path("exp").exists()


def test_fixed_weights_give_an_outside_system_the_spread_of_our_own():
    columns = {"envelope": (0, 2), "network": (0, 0.1), "theirs": (100, 500)}
    files = [write(f"{name}.txt", f"m a {a}", f"m b {b}", "m silent -inf") for name, (a, b) in columns.items()]
    run(ROOT / "utils/choose_weights.py", "--supervector-parts=1", "--weights=1", "--network-weight=60", *files, "out")
    assert Path("out").read_text() == "--weights=1,60,0.02\n"


def test_one_id_may_not_mean_two_recordings():
    for name, file in ("eval_enroll", "a.wav"), ("eval_test", "a.wav"):
        write(f"data/{name}/wav.scp", f"0001 {file}")
    run(ROOT / "utils/check_unique_ids.py", "data")
    write("data/dev_test/wav.scp", "0001 b.wav")
    fails(
        ROOT / "utils/check_unique_ids.py",
        "data",
        saying="0001 is one recording in dev_test and another in eval_enroll",
    )


@pytest.mark.slow
def test_a_long_background_is_sampled_from_speakers_with_several_recordings(small_data):
    run(ROOT / "utils/sample_speakers.py", "--hours=0.01", "--recordings=2", small_data / "background", "sample")
    kept, whole = (read_groups(f"{folder}/spk2utt") for folder in ("sample", small_data / "background"))
    assert 0 < len(kept) < len(whole)
    assert {len(keys) for keys in kept.values()} == {2}
