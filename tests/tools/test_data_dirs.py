from pathlib import Path

import numpy as np
import pytest
import soundfile

from kaldi_rules import assert_kaldi_accepts
from support import ROOT, fails, need, run, save, sh, write
from voxfuse.errors import InputError
from voxfuse.experiment.overlap import check_overlap
from voxfuse.experiment.people import people_of_tests
from voxfuse.experiment.roles import read_roles
from voxfuse.io.audio import read_audio
from voxfuse.io.datadir import combine
from voxfuse.io.recordings import read_recordings
from voxfuse.io.text import read_map
from voxfuse.io.trials import read_key
from voxfuse.io.validation import read_data_dir

UTILS = ROOT / "utils"


@pytest.fixture
def data(wav_scp):
    write("one/wav.scp", "é b.wav", "Z cat a.wav |")
    write("one/utt2spk", "é bob", "Z ann")
    write("one/spk2gender", "ann Female", "bob M")
    write("two/wav.scp", "call a.wav")
    write("two/segments", "x call 0 2", "y call 2 -1")
    write("two/spk2utt", "cy y x")


def test_every_fault_is_reported_at_once(data):
    write("one/wav.scp", "a a.wav", "a b.wav", "b gone.wav", "c a.wav")
    write("one/utt2spk", "a ann", "b bob", "d dee", "e")
    write("one/spk2gender", "ann x", "bob m")
    write("one/trials", "ann zz")
    faults = ["wav.scp:2: a is listed twice", "utt2spk:4: expected 2 fields", "expected a gender", "gone.wav",
              "utterance d is not in one/wav.scp", "utterance c is not in one/utt2spk", "trials:1: test zz"]  # fmt: skip
    fails(UTILS / "validate_data_dir.py", "one", saying=faults)


@pytest.mark.slow
def test_combining_and_subsetting_give_sorted_directories_that_work_from_anywhere(data):
    assert "spk2gender is left out" in run(UTILS / "combine_data.py", "all", "one", "two").stderr
    assert Path("all/utt2dur").read_text("utf-8") == "Z 6.000\nx 2.000\ny 4.000\né 2.500\n"
    sh('for file in all/*; do LC_ALL=C sort -c "$file"; done')
    assert "4 utterances of 3 speakers" in run(UTILS / "validate_data_dir.py", Path("all").absolute(), cwd="/").stderr
    run(UTILS / "subset_data_dir.py", "--spk-list", write("list", "cy"), "all", "part")
    assert Path("part/spk2utt").read_text() == "cy x y\n"
    assert len(Path("part/wav.scp").read_text().splitlines()) == 1
    run(UTILS / "subset_data_dir.py", "--gender=f", "one", "part")
    assert Path("part/spk2gender").read_text() == "ann f\n"
    assert not Path("part/segments").exists()
    fails(UTILS / "combine_data.py", "twice", "one", "all", saying="is in two of the directories")
    fails(UTILS / "subset_data_dir.py", "one", "one/.", saying="a folder of its own")


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ['cat "my calls/a.wav"', "cat 'my calls'/a.wav", r"cat my\ calls/a.wav", 'dd status=none if="my calls/a.wav"',
     'cat <"my calls/a.wav"', "cat my*/a.wav"],
)  # fmt: skip
def test_a_command_with_a_relative_path_works_from_anywhere(wav_scp, command):
    Path("my calls").mkdir()
    Path("a.wav").rename("my calls/a.wav")
    write("one/wav.scp", f"a {command} |")
    run(UTILS / "subset_data_dir.py", "one", "copy")
    assert "1 utterances" in run(UTILS / "validate_data_dir.py", Path("copy").absolute(), cwd="/").stderr


def test_common_slips_are_named(data):
    write("one/wav.scp", "é b.wav", "Z cat a.wav")
    write("one/trials", "Z ann target")
    result = fails(UTILS / "validate_data_dir.py", "one", saying=["Z: a command must end in |", "columns look swapped"])
    assert "2 faults" in result.stderr


def samples_of(folder):
    data = read_data_dir(folder)
    cut = read_recordings(data.tables["wav.scp"], {key: data.segment(key) for key in data.utt2spk})
    return {recording.key: recording.samples.tolist() for recording in cut}


@pytest.mark.parametrize("location", ["Ann's call.wav", 'cat "Ann\'s call.wav" |'])
@pytest.mark.parametrize("segments", [["a c 0 -1 A", "b c 0 -1 B"], ["a c 0.01 -1 A", "b c 0 0.02 B", "d c 0 -1 B"]])
def test_sides_and_open_ends_are_written_as_kaldi_takes_them(rng, location, segments):
    need("sox", "sox")
    call = rng.integers(-9000, 9000, (1001, 2), np.int16)
    soundfile.write("Ann's call.wav", call, 22050)
    write("old/wav.scp", f"c {location}", "unused gone.wav")
    write("old/segments", *segments)
    write("old/reco2dur", "c 0.045")
    read_data_dir("old", every_table=True).write("new")
    assert_kaldi_accepts("new")
    assert samples_of("new") == samples_of("old")
    for side, entry in enumerate(read_map("new/wav.scp", None).values()):
        # Kaldi would run the command, and must get what we take without running it.
        assert (
            read_audio(entry)[0][:, 0].tolist()
            == read_audio(f"{entry} cat |")[0][:, 0].tolist()
            == call[:, side].tolist()
        )


def features(folder, *speakers):
    keys = [f"{speaker}-{n}" for speaker in speakers for n in (1, 2)]
    for key in keys:
        save(f"{key}.ark", {key: np.ones((150, 2))})
    for name in "feats.scp", "vad.scp":
        write(f"{folder}/{name}", *(f"{key} {key}.ark:{len(key) + 1}" for key in keys))
    write(f"{folder}/utt2spk", *(f"{key} {key[:-2]}" for key in keys))
    write(f"{folder}/text", keys[0], *(f"{key} some words" for key in keys[1:]))
    write(f"{folder}/utt2lang", *(f"{key} nl" for key in keys))
    write(f"{folder}/cmvn.scp", *(f"{speaker} cmvn.ark:9" for speaker in speakers))
    write(f"{folder}/frame_shift", "0.02")


@pytest.mark.slow
def test_a_directory_of_features_keeps_every_table():
    features("one", "ann", "bob")
    features("two", "cy")
    write("one/stm", "ann-1 A ann 0 3 words")
    assert "stm is left out" in run(UTILS / "combine_data.py", "all", "one", "two").stderr
    run(UTILS / "subset_data_dir.py", "--spk-list", write("list", "ann", "cy"), "all", "part")
    assert_kaldi_accepts("part")
    assert {file.name for file in Path("part").iterdir()} == {file.name for file in Path("two").iterdir()} | {
        "spk2utt",
        "utt2dur",
    }
    assert read_map("part/utt2dur") == dict.fromkeys(["ann-1", "ann-2", "cy-1", "cy-2"], "3.000")
    assert "4 utterances of 2" in run(UTILS / "validate_data_dir.py", Path("part").absolute(), cwd="/").stderr
    assert run(UTILS / "choose_size.py", "--seconds-each=0.1", "two").stdout == "64\n"
    Path("cy-1.ark").unlink()
    with pytest.raises(InputError, match="cy-1: cannot read"):
        read_data_dir("part", run_pipes=True, audio="optional")


def test_an_experiment_without_audio_is_prepared_only_for_a_system_that_needs_none():
    features("in/eval_enroll", "ann")
    write("in/eval_test/utt2spk", "x ann", "y bob")
    write("in/eval_test/trials", "ann x target", "ann y nontarget")
    with pytest.raises(InputError, match=r"has feats\.scp but no wav\.scp"):
        read_roles("in", "in", False, -1)
    run(UTILS / "prepare_data.py", "--needs-audio=false", "--needs-background=false", "in", "out")
    assert read_map("out/eval_test/utt2person") == {"x": "ann", "y": "bob"}
    assert_kaldi_accepts("out/eval_enroll")


def test_ids_that_do_not_sort_by_speaker(wav_scp):
    write("one/wav.scp", "x a.wav", "y b.wav", "z a.wav")
    write("one/utt2spk", "x bob", "y ann", "z bob")
    write("one/spk2gender", "ann f", "bob m")
    read_data_dir("one").with_speaker_prefixes().write("renamed")
    assert_kaldi_accepts("renamed")
    assert samples_of("renamed")["ann-y"] == samples_of("one")["y"]

    write(
        "one/trials", "modelid,segmentid,side,targettype,room", "m,y.sph,a,target,big hall", "m,x.sph,a,nontarget,car"
    )
    given = read_data_dir("one")
    combine([given]).write("tests")
    assert_kaldi_accepts("tests")
    assert read_data_dir("tests").tables == given.tables
    assert people_of_tests("tests/utt2spk") == given.utt2spk
    assert Path("tests/trials").read_text() == "m x nontarget\nm y target\n"
    assert read_key("tests/trials").conditions("room").tolist() == ["car", "big hall"]


def test_pairs_of_utterances_need_no_enrolment(wav_scp):
    write("in/eval_test/wav.scp", "id1-v-1 a.wav", "id1-w-1 b.wav", "id2-v-1 cat b.wav |")
    write("in/eval_test/spk2utt", "id1 id1-v-1 id1-w-1", "id2 id2-v-1")
    write("in/eval_test/trials", "1 id1/v/1.wav id1/w/1.wav", "0 id2/v/1.wav id1/v/1.wav")
    sets = read_roles("in", "in", False, -1)
    check_overlap(sets, {}, trains_on_enrolment=False, allowed=False)
    assert sets["eval_enroll"].tables["model2spk"] == {"id1-v-1": "id1", "id2-v-1": "id2"}
    assert sets["eval_test"].trials.rows() == [("id1-v-1", "id1-w-1", True), ("id2-v-1", "id1-v-1", False)]


def test_a_recent_nist_corpus_is_read_as_it_comes(speech):
    Path("corpus/Males").mkdir(parents=True)
    for name, kind in ("Males/e.sph", "NIST"), ("t.sph", "NIST"), ("u.flac", "FLAC"), ("f.flac", "FLAC"):
        soundfile.write(f"corpus/{name}", speech[:800].astype("i2"), 8000, format=kind)
    write("enrollment.tsv", "modelid\tsegmentid\tside", "1001\te.sph\ta", "1002\tf.flac\ta")
    write("trials.tsv", "modelid\tsegmentid\tside", "1001\tt.sph\ta", "1002\tu.flac\ta")
    header = "modelid\tsegmentid\tside\ttargettype\tgender\tdata_source"
    write("key.tsv", header, "1002\tu.flac\ta\tnontarget\tfemale\tvast", "1001\tt.sph\ta\ttarget\tmale\tcmn2")
    run(ROOT / "local/prepare_evaluation.py", "--key=key.tsv", "corpus", "enrollment.tsv", "trials.tsv", "out")
    assert_kaldi_accepts("out/eval_enroll")
    assert_kaldi_accepts("out/eval_test")
    assert read_map("out/eval_enroll/spk2gender") == {"1001": "m", "1002": "f"}
    trials = read_key("out/eval_test/trials")
    assert trials.rows() == [("1001", "t-a", True), ("1002", "u-a", False)]
    assert trials.conditions("data_source").tolist() == ["cmn2", "vast"]
