"""Casework on calls with two voices, and its report, with the demo's system."""

import hashlib
import math
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

from dialogue import RATE, in_turns, share_in_turns
from support import ROOT, fails, run, scores, write
from voxfuse import InputError
from voxfuse.stages.voices import find_voices

pytestmark = pytest.mark.slow
ENROLL, VERIFY, IDENTIFY = (ROOT / f"steps/{name}.sh" for name in ("enroll", "verify", "identify"))
PEOPLE = {"eval000": "m", "eval003": "f", "eval002": "m"}


@pytest.fixture(scope="module")
def people(system, calls, tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    for name, gender in PEOPLE.items():
        system.add(folder, name, [calls[f"{name}-test{number}"] for number in range(3)], gender=gender)
    return folder


@pytest.fixture(scope="module")
def models(system, people):
    return system.read_models(people)


@pytest.fixture(scope="module")
def sides(calls):
    """eval003 is on side A and speaks first; eval000 is on side B."""
    return in_turns(*(soundfile.read(calls[f"{name}-enroll0"], dtype="int16")[0] for name in ("eval003", "eval000")))


@pytest.fixture(scope="module")
def mixed(sides):
    return sides.sum(axis=1, dtype=np.int16), RATE


def table(*command):
    header, *rows = (line.split("\t") for line in run(*command).stdout.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def text_of(page):
    return " ".join(re.sub("<[^>]*>", "", Path(page).read_text("utf-8").partition("</style>")[2]).split())


def test_each_person_is_matched_with_their_own_voice_and_pays_for_two_tries(system, models, mixed):
    voices = find_voices(*mixed)
    for name, side in ("eval003", 0), ("eval000", 1):
        verdict = system.verify(models[name], mixed)
        alone = [system.verify(models[name], (voices.audio_of(each), RATE), split=False) for each in (0, 1)]
        assert (verdict.voice, verdict.test_seconds) == (str(side + 1), alone[side].test_seconds)
        assert share_in_turns(verdict.times, side) > 0.9
        assert verdict.note.startswith("2 voices were tried")
        assert verdict.score == pytest.approx(math.log(np.mean([math.exp(each.score) for each in alone])), abs=1e-3)
        assert verdict.likelihood_ratio == pytest.approx(np.mean([each.likelihood_ratio or 1 for each in alone]), 1e-3)
    whole = system.verify(models["eval000"], mixed, split=False)
    assert (whole.voice, whole.times) == ("", ())
    assert whole.test_seconds > 1.5 * verdict.test_seconds


def test_one_voice_is_scored_as_with_no_splitting(system, models, calls):
    call = calls["eval000-test4"]
    plain = system.verify(models["eval000"], call, split=False)
    samples = soundfile.read(call)[0]
    for sound in call, (np.column_stack([samples, samples]), RATE):
        assert system.verify(models["eval000"], sound, channel="both") == plain
    one_side = system.verify(models["eval000"], (np.column_stack([0 * samples, samples]), RATE), channel="both")
    assert (one_side.voice, one_side.note) == ("B", plain.note)
    assert one_side.log_likelihood_ratio == pytest.approx(plain.log_likelihood_ratio, abs=1e-3)


def test_an_enrolment_takes_one_voice_and_knows_it_again(system, mixed, calls, tmp_path):
    with pytest.raises(InputError, match=r"two voices\. Voice 1 is heard at 0\.\d-[23]\.\d 6\..* voice 2 at 3\."):
        system.add(tmp_path / "list", "him", mixed, gender="m")
    for name, gender, voice in ("her", "f", 1), ("him", "m", 2):
        assert system.add(tmp_path / "list", name, mixed, gender=gender, voice=voice).outcome == "enrolled"
    assert system.add(tmp_path / "list", "him", mixed, voice=2).outcome == "unchanged"
    assert system.identify(tmp_path / "list", calls["eval000-test3"]).matches[0].person == "him"
    him = system.read_models(tmp_path / "list")["him"]
    assert system.enroll(mixed, gender="m", split=False).seconds > 1.5 * him.seconds
    again = system.verify(him, mixed)
    assert (again.voice, again.likelihood_ratio) == ("2", None)
    one = calls["eval000-test0"]
    for sounds, voice, cause in ([one], 1, "told apart"), ([mixed, one], 1, "one recording"), ([one], 3, "1 or 2"):
        with pytest.raises(InputError, match=cause):
            system.enroll(sounds, gender="m", voice=voice)


def test_one_person_on_two_lines_is_not_refused(system, calls):
    pieces = [soundfile.read(calls[f"eval000-{call}"], dtype="int16")[0] for call in ("test1", "enroll0", "test2")]
    assert system.enroll((np.concatenate(pieces), RATE), gender="m").seconds > 10


def test_the_system_settles_what_the_recording_leaves_in_doubt(system, models, mixed, calls, monkeypatch):
    monkeypatch.setattr("voxfuse.frontend.voices.evidence_of", lambda _: -0.5)
    assert system.verify(models["eval000"], mixed).voice == "2"
    monkeypatch.setattr("voxfuse.frontend.voices.evidence_of", lambda _: 0.5)
    assert system.verify(models["eval000"], calls["eval004-enroll0"]).voice == ""


def test_a_voice_with_no_ratio_is_no_reason_to_accept(system, models, calls):
    other, scrap = (soundfile.read(calls[name])[0] for name in ("eval004-test0", "eval002-test0"))
    sides = np.column_stack([other, np.pad(scrap[:9000], (0, len(other) - 9000))]), RATE
    verdicts = [system.verify(model, sides, channel="both", p_target=0.8) for model in models.values()]
    assumed = [each for each in verdicts if "counts as 1" in each.note and each.likelihood_ratio < 0.75]
    assert assumed
    assert {(each.likelihood_ratio >= 0.5, each.accepted) for each in assumed} == {(True, None)}


def test_a_data_directory_with_no_wav_scp_is_not_taken_for_a_folder_of_audio(system, mixed):
    write("data/utt2spk", "call someone")
    soundfile.write("data/call.wav", *mixed)
    with pytest.raises(InputError, match="is a data directory"):
        system.enroll("data", gender="m")


def test_a_search_finds_both_parties(system, people, mixed):
    found = system.identify(people, mixed)
    assert {match.person: match.verdict.voice for match in found.matches[:2]} == {"eval003": "1", "eval000": "2"}
    assert min(match.posterior for match in found.matches[:2]) > 0.5 > found.matches[2].posterior


def test_a_report_gives_the_case_and_keeps_names_as_text(system, models, mixed, calls):
    name = "<script>call.wav"
    soundfile.write(name, *mixed)
    verdict = system.verify(models["eval000"], name, report="case.html", p_target=0.2)
    page, text = Path("case.html").read_text("utf-8"), text_of("case.html")
    assert "<script" not in page
    assert not re.search(r'(src|href)="[^#]', page)
    for file in name, calls["eval000-test0"], f"{system.folder}/manifest.json":
        assert hashlib.sha256(Path(file).read_bytes()).hexdigest() in text
    assert f"The likelihood ratio is {float(f'{verdict.likelihood_ratio:.2g}'):,g}." in text
    for words in "Voice 2 scored highest", "Score of “gmm”", "Score of “svm”", "upper bound", "Decision: accept":
        assert words in text
    with pytest.raises(InputError, match="is not a case report"):
        system.verify(models["eval000"], name, report=name)


def test_a_report_shows_no_ratio_that_was_not_given(system, models, calls):
    for sound, words in (calls["eval000-test0"], "shares audio"), ((np.zeros(0), RATE), "No speech was found"):
        system.verify(models["eval000"], sound, report="case.html")
        assert words in text_of("case.html")
        assert not re.search("ratio is [0-9]|upper bound", text_of("case.html"))


def test_the_scripts_give_the_same_with_and_without_jobs(demo, system, people, models, sides, mixed, calls):
    soundfile.write("mixed.wav", *mixed)
    soundfile.write("sides.wav", sides, RATE)
    write("data/wav.scp", "mixed mixed.wav", "sides sides.wav", f"one {calls['eval002-test4']}")
    write("data/segments", "mixed mixed 0 -1", "sides sides 0 -1", "side_a sides 0 -1 A", "one one 0 -1")
    both, jobs = ("--channel", "both"), ("--nj", "2", "--cmd", "utils/run.py --max-jobs-run 1")
    rows = table(VERIFY, *both, "--out", "out", demo, people, "data")
    voices = {row["test"]: row["voice"] for row in rows if row["model"] == "eval000"}
    assert voices == {"mixed": "2", "sides": "B", "side_a": "all", "one": "all"}
    own = system.verify(models["eval000"], "sides.wav", channel="both")
    assert scores("out/fusion.txt")["eval000", "sides"] == pytest.approx(own.score, abs=1e-3)
    assert scores("out/raw/gmm.txt").keys() == scores("out/fusion.txt").keys()

    def without_numbers(rows):
        return [[row[column] for column in ("model", "test", "test_seconds", "note", "voice", "times")] for row in rows]

    by_jobs = table(VERIFY, *both, *jobs, "--report", "case.html", demo, people, "data")
    assert without_numbers(by_jobs) == without_numbers(rows)
    assert "12 comparisons" in text_of("case.html")
    searched = table(IDENTIFY, *both, *jobs, demo, people, "data")
    assert sorted(without_numbers(searched)) == sorted(without_numbers(rows))
    assert {row["voice"] for row in table(VERIFY, *jobs, "--split", "false", demo, people, "mixed.wav")} == {"all"}
    fails(VERIFY, "--report", "mixed.wav", demo, people, "mixed.wav", saying="is not a case report")
    fails(ENROLL, "--gender", "m", demo, "mixed.wav", "list", saying=["two voices", "--voice 1"])
    run(ENROLL, *jobs, "--gender", "m", "--voice", "2", demo, "mixed.wav", "list")
    assert system.listed("list")[0].seconds == system.enroll(mixed, gender="m", voice=2).seconds
