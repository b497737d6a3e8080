"""What release 0.1.0 stored opens as it is. make_first_release.sh says what the archive holds."""

import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxfuse
from dialogue import RATE, in_turns, said
from support import ROOT, run, write
from voxfuse.io.models import read_fusion
from voxfuse.system.first_release import cksum

CASES = [f"{recipe}-{data}" for recipe in ("nist03", "nist02", "custom") for data in ("full", "bare")]
GENDERS = {"eval000": "m", "eval001": "f"}


@pytest.fixture(autouse=True)
def _unpacked(_in_a_scratch_folder):
    with tarfile.open(Path(__file__).with_name("first_release.tar.gz")) as archive:
        archive.extractall(filter="data")


def cells(table):
    return [line.split("\t") for line in table.splitlines()]


def old_scores(case):
    header, *rows = cells(Path(case, "table.tsv").read_text())
    column = header.index("log_likelihood_ratio" if case.endswith("full") else "uncalibrated_score")
    assert len(rows) == 4
    return {(row[0], row[1]): float(row[column]) for row in rows}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("case", CASES)
def test_stored_and_new_models_get_the_old_scores_and_nothing_is_written(case):
    before = contents(case)
    system = voxfuse.load(f"{case}/exp")
    stored = system.read_models(f"{case}/enrolled")
    assert stored.keys() == GENDERS.keys()
    for (name, call), expected in old_scores(case).items():
        new = system.enroll(f"known/{name}.wav", gender=GENDERS[name], name=name)
        for model in stored[name], new:
            verdict = system.verify(model, f"questioned/{call}.wav")
            assert verdict.score == pytest.approx(expected, abs=1e-4)
            assert verdict.log_likelihood_ratio is None
            assert ("rerun its recipe" if case.endswith("full") else "no development set") in verdict.note
    assert contents(case) == before


@pytest.mark.parametrize("case", ["nist03-full", "nist02-bare", "custom-full"])
def test_two_voices_are_tried_and_the_report_claims_no_ratio(case):
    system = voxfuse.load(f"{case}/exp")
    sides = in_turns(said("eval001", "f", 6), said("eval000", "m", 6))
    model = system.read_models(f"{case}/enrolled")["eval000"]
    verdict = system.verify(model, (sides.sum(axis=1, dtype="int16"), RATE), report="case.html")
    assert verdict.note.startswith("2 voices were tried")
    page = Path("case.html").read_text("utf-8")
    for words in "There is no likelihood ratio", "Voice 2", "an earlier release kept no hash", "it has no manifest":
        assert words in page


def test_the_table_keeps_its_columns():
    printed = run(ROOT / "steps/verify.sh", "nist03-full/exp", "nist03-full/enrolled", *Path("questioned").iterdir())
    (header, *rows), (old_header, *old_rows) = cells(printed.stdout), cells(Path("nist03-full/table.tsv").read_text())
    assert header == [*old_header, "score", "voice", "times"]
    for row, old in zip(rows, old_rows, strict=True):
        assert row[:6] == [*old[:2], "withheld", "withheld", *old[4:6]]
        assert float(row[7]) == pytest.approx(float(old[3]), rel=1e-3)


def test_an_old_folder_keeps_its_people_when_they_are_enrolled_again():
    assert "Nothing to add" in run(ROOT / "steps/enroll.sh", "nist02-full/exp", "known", "nist02-full/enrolled").stderr
    assert not Path("nist02-full/enrolled/models").exists()
    system = voxfuse.load("nist02-full/exp")
    model = system.read_models("nist02-full/enrolled")["eval001"]
    expected = old_scores("nist02-full")["eval001", "eval000"]
    assert system.verify(model, "questioned/eval000.wav").score == pytest.approx(expected, abs=1e-4)


def test_models_of_another_old_system_are_refused():
    with pytest.raises(voxfuse.InputError, match="enrolled with another system"):
        voxfuse.load("custom-full/exp").read_models("custom-bare/enrolled")


@pytest.mark.parametrize("file", ["conf/map.conf", "conf/mfcc.conf", "fusion/fusion.mdl", "model/gmm/ubm.mdl"])
def test_a_changed_file_is_noticed_after_a_load_that_passed(file):
    voxfuse.load("nist03-full/exp")
    with Path("nist03-full/exp", file).open("a") as changed:
        changed.write("--relevance=2\n")
    with pytest.raises(voxfuse.InputError, match="have changed since"):
        voxfuse.load("nist03-full/exp")


@pytest.mark.parametrize(
    ("line", "message"),
    [("stage 1 2 steps/parts/gmm.sh", "your own steps/parts/gmm.sh"), ("feats/mfcc/cohort/raw.scp", "your own feats")],
)
def test_what_that_release_did_not_record_is_not_guessed(line, message):
    write("nist03-full/exp/system", *Path("nist03-full/exp/system").read_text().splitlines(), line)
    with pytest.raises(voxfuse.InputError, match=message):
        voxfuse.load("nist03-full/exp")


def test_an_old_fusion_model_opens_and_names_no_inputs():
    fusion = read_fusion("nist03-full/exp/fusion/perceptron.mdl")
    assert (len(fusion.weights), fusion.inputs) == (3, ())


@pytest.mark.skipif(not shutil.which("cksum"), reason="needs cksum")
@given(st.lists(st.binary(max_size=400), max_size=4))
def test_the_checksum_is_that_of_cksum(blocks):
    assert cksum(blocks).split() == subprocess.check_output("cksum", input=b"".join(blocks)).decode().split()
