from pathlib import Path

import pytest

from support import ROOT, fails, run, sh, write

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
