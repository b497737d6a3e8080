import os
import shutil
from pathlib import Path

import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from kaldi_rules import assert_kaldi_accepts
from support import ROOT, fails, recipe, results, run, write
from voxfuse.arrays import seeded_by
from voxfuse.errors import InputError
from voxfuse.experiment.splitting import (
    RoleOptions,
    SessionOptions,
    caveats_on_sessions,
    make_trials,
    of_people,
    split_people,
    split_sessions,
    with_recordings_as_sessions,
)
from voxfuse.io.audio import write_wav
from voxfuse.io.audio_folder import read_audio_folder
from voxfuse.io.datadir import DataDir
from voxfuse.io.text import read_map
from voxfuse.io.trials import read_trials
from voxfuse.simulate.voices import speak


def folder(*files):
    for file in files:
        write(f"audio/{file}")
    return read_audio_folder("audio")


def test_a_folder_as_people_keep_it():
    data = folder(
        "Males/01/day 1/a.WAV", "Males/01/day 1/a.mp3", "Males/01/day 2/a.wav", "Males/01/notes.txt", "Males/01/._a.wav",
        "female/01/x/a.flac", "female/Zoe\u0308 B/x/deep/a.wav", "female/Zoe\u0308 B/b.wav", ".git/x/a.wav", "intro.wav",
    )  # fmt: skip
    os.symlink("..", "audio/Males/01/day 1/loop")
    assert read_audio_folder("audio").tables == data.tables
    assert data.spk2utt == {
        "01": ["01-day_1-a", "01-day_1-a_2", "01-day_2-a"],
        "01_2": ["01_2-x-a"],
        "Zoë_B": ["Zoë_B-b", "Zoë_B-x-deep-a"],
    }
    assert data.genders == {"01": "m", "01_2": "f", "Zoë_B": "f"}
    assert len(set(data.tables["utt2session"].values())) == 5
    data.write("data")
    assert_kaldi_accepts("data")


def test_ids_sort_by_speaker_and_genders_may_be_listed():
    write("audio/spk2gender", "ann F", "ann-marie,female", "bo b\tm")
    data = folder("ann/a.wav", "ann/z.wav", "ann-marie/a.wav", "bo b/old/a.wav")
    assert data.genders == {"ann": "f", "ann_marie": "f", "bo_b": "m"}
    assert "utt2session" not in data.tables
    data.write("data")
    assert_kaldi_accepts("data")
    with pytest.raises(InputError, match="speaker cy has no gender"):
        folder("cy/a.wav")


def corpus(sessions_of_each, women):
    """Each session has two utterances of 50 s."""
    keys = [f"p{n:03d}-s{s}-{u}" for n, count in enumerate(sessions_of_each) for s in range(count) for u in "ab"]
    return DataDir({
        "utt2spk": {key: key[:4] for key in keys},
        "utt2session": {key: key[5:-2] for key in keys},
        "utt2dur": dict.fromkeys(keys, "50"),
        "spk2gender": {f"p{n:03d}": "f" if n < women else "m" for n in range(len(sessions_of_each))},
    })  # fmt: skip


@given(st.lists(st.integers(1, 6), max_size=50), st.integers(0, 9), st.booleans(), st.integers(0, 3))
def test_no_person_or_session_is_on_both_sides(more, women, needs_background, seed):
    data = corpus([2] * 14 + more, women)
    roles = split_people(data, RoleOptions(needs_background), seed)
    everyone = [person for people in roles.values() for person in people]
    assert len(everyone) == len(set(everyone))
    if needs_background:
        assert set(everyone) == set(data.spk2utt)
        assert len(roles.pop("background")) >= 8
    for people in roles.values():
        enrol, test = split_sessions(of_people(data, people), SessionOptions(), seed)
        assert not {key[:-2] for key in enrol.utt2spk} & {key[:-2] for key in test.utt2spk}
        assert all(len(keys) <= 3 for keys in enrol.spk2utt.values())
        rows = set(make_trials(enrol, test, 10**6, seed).rows())
        pairs = ((model, key) for model in people for key in test.utt2spk)
        assert rows == {(m, key, m == key[:4]) for m, key in pairs if data.genders[m] == data.genders[key[:4]]}
        assert {(model, same) for model, _, same in rows} == {(model, same) for model in people for same in (0, 1)}


def test_the_split_follows_the_seed_and_not_the_order():
    data = corpus([2] * 40, 20)
    backwards = DataDir({name: dict(reversed(rows.items())) for name, rows in data.tables.items()})
    roles = split_people(data, RoleOptions(), 0)
    assert [len(people) for people in roles.values()] == [20, 10, 10]
    assert split_people(backwards, RoleOptions(), 0) == roles != split_people(data, RoleOptions(), 1)
    assert {role: len(people) for role, people in split_people(data, RoleOptions(False), 0).items()} == {
        "dev": 20,
        "eval": 20,
    }


def test_trials_are_capped_and_never_within_a_session():
    data = corpus([2] * 30, 0)
    enrol = data.subset([key for key in data.utt2spk if key.endswith("s0-a")])
    trials = make_trials(enrol, data.subset(data.utt2spk.keys() - enrol.utt2spk.keys()), 500, 0)
    assert {key[5:] for _, key, same in trials.rows() if same} == {"s1-a", "s1-b"}
    assert trials.targets.sum() == 60
    assert 400 <= (~trials.targets).sum() <= 500


def test_recordings_with_segments_are_sessions():
    segments = {"a-1": "x 0 1", "a-2": "x 1 2", "a-3": "y 0 1"}
    data = DataDir({"segments": segments, "utt2spk": dict.fromkeys(segments, "a")})
    assert with_recordings_as_sessions(data).tables["utt2session"] == {"a-1": "x", "a-2": "x", "a-3": "y"}
    assert "may flatter" in caveats_on_sessions(data)[0]
    assert not caveats_on_sessions(corpus([2], 0))


def test_given_pairs_need_the_other_utterances_people():
    data = DataDir({"utt2spk": {f"u{n}": f"u{n}" for n in range(20)}})
    with pytest.raises(InputError, match="give a utt2spk that names the people"):
        split_people(data, RoleOptions(), 0, {"u0", "u1"})
    assert split_people(data, RoleOptions(needs_background=False), 0, {"u0", "u1"}) == {"eval": ["u0", "u1"]}


def test_a_speaker_with_no_known_suffix_is_named(capsys):
    folder("ann/a.wav", "ann/a.txt", "bob/a.wma", "bob/b.WMA", "README")
    messages = capsys.readouterr().err
    assert "2 .wma, 1 with none, 1 .txt" in messages
    assert "the folder bob is left out" in messages


@pytest.mark.parametrize(
    ("sessions", "message"), [([2] * 11, "8 more people .* 11 people"), ([1] * 30, "--sessions false")]
)
def test_too_little_data_says_what_is_needed(sessions, message):
    with pytest.raises(InputError, match=f"needs 4 people with two or more sessions.*{message}"):
        split_people(corpus(sessions, 0), RoleOptions(), 0)


@pytest.mark.slow
def test_duplicates_are_left_out_and_compressed_audio_is_kept_as_wav(speech):
    one, other = speech / 32768, speech[::-1] / 32768
    files = {
        "ann/a/first.wav": one, "ann/b/same.flac": one, "ann/b/own.wav": other, "ann/c/recoded.ogg": one[90:] / 2,
        "ann/d/silent.wav": one * 0, "ann/d/short.ogg": one[:9000], "bob/a/both.wav": one[:900], "cy/a/both.wav": one[:900],
    }  # fmt: skip
    for name, samples in files.items():
        Path("audio", name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(f"audio/{name}", samples, 8000)
    read_audio_folder("audio").write("all")
    run(ROOT / "utils/decode_audio.py", "--nj=2", "all", "wav", "decoded")
    sessions = read_map("decoded/utt2session")
    assert sessions == {"ann-a-first": "ann-a", "ann-b-own": "ann-a", "ann-d-short": "ann-d"}
    assert soundfile.info(read_map("decoded/wav.scp", None)["ann-d-short"]).format == "WAV"
    write("all/trials", "1 ann/b/same.flac ann/d/short.ogg", "0 ann/b/own.wav bob/a/both.wav")
    run(ROOT / "utils/decode_audio.py", "all", "wav", "paired")
    assert read_map("paired/utt2spk").keys() == {*sessions, "ann-b-same", "bob-a-both"}
    assert len(read_trials("paired/trials")) == 2
    write("audio/ann/a/first.wav", "no audio")
    fails(ROOT / "utils/decode_audio.py", "all", "wav", "decoded", saying="first.wav")


def voices(people, sessions, seconds):
    for number in range(people):
        name, gender = f"p{number:02d}", "mf"[number % 2]
        for session in range(sessions):
            path = Path("my audio", {"m": "males", "f": "females"}[gender], name, f"day {session}")
            path.mkdir(parents=True)
            write_wav(f"{path}/1.wav", speak(name, gender, seconds, seeded_by(f"{name} {session}")), 8000)


@pytest.mark.slow
def test_a_folder_of_audio_runs_to_a_report():
    voices(12, 4, 5)
    outcome = run(
        recipe("nist02"), "--audio", "my audio", "--seed", "3", "--num-gauss", "8", "--nj", "1", "--exp", "exp"
    )
    assert "People, split with seed 3: 12 in eval" in outcome.stderr
    assert "no target is within one session" in " ".join(outcome.stdout.split())
    assert results("exp")["eval", "gmm"]["num_target"] == "24"
    assert float(results("exp")["eval", "gmm"]["eer"]) < 0.3
    for name in "eval_enroll", "eval_test":
        assert_kaldi_accepts(f"exp/data/{name}")


@pytest.mark.slow
def test_given_pairs_are_the_evaluation_and_the_other_people_train(rng):
    for name in (f"id{person}/{clip}" for person in range(10) for clip in "uv"):
        Path("audio", name).mkdir(parents=True)
        write_wav(f"audio/{name}/1.wav", rng.normal(0, 900, 800), 8000)
    shutil.copy("audio/id1/u/1.wav", "audio/id1/v/1.wav")  # A duplicate stays if a pair names it.
    write("pairs", "1 id0/u/1.wav id0/v/1.wav", "0 id0/u/1.wav id1/v/1.wav")
    run(ROOT / "steps/split_audio.sh", "--trials", "pairs", "--nj", "1", "audio", "split", "roles")
    assert read_trials("roles/eval_test/trials").rows() == [("id0-u-1", "id0-v-1", True), ("id0-u-1", "id1-v-1", False)]
    assert set(read_map("roles/background/utt2spk").values()) == {f"id{person}" for person in range(2, 10)}
