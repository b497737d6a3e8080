"""An enrolment folder as a lasting list, on the tiny systems of the first release: GMM + SVM, A-GMM and cosine."""

import itertools
import os
import shutil
import signal
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voxfuse
from support import ROOT, fails, load, run, write
from voxfuse import InputError
from voxfuse.cache import cache_folder
from voxfuse.system import draft, store
from voxfuse.system.archived import write_archived
from voxfuse.system.audio import read_data
from voxfuse.system.band import BandCheck
from voxfuse.system.enrolment import enrolment_of, joined
from voxfuse.system.entries import entries_of_data
from voxfuse.system.manifest import Step
from voxfuse.system.voices import VoiceChoice

ENROLL = ROOT / "steps/enroll.sh"
CASES = ["nist03-full", "nist02-full", "custom-full"]
ANN, ANN_AGAIN, BOB, CALL = (f"{role}/eval00{person}.wav" for person in "01" for role in ("known", "questioned"))


def unpack(name, into="."):
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        archive.extractall(into, filter="data")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    unpack("first_release.tar.gz", folder := tmp_path_factory.mktemp("first release"))
    return folder


@pytest.fixture(scope="module")
def systems(unpacked):
    return {case: voxfuse.load(unpacked / case / "exp") for case in CASES}


@pytest.fixture
def system(systems):
    return systems["custom-full"]


@pytest.fixture(autouse=True)
def _with_the_audio(_in_a_scratch_folder, unpacked):
    for name in "known", "questioned", *(f"{case}/enrolled" for case in CASES):
        shutil.copytree(unpacked / name, name)


def scores(system, folder):
    return {match.model: match.verdict.score for match in system.identify(folder, CALL, top=99).matches}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def recordings(system, folder):
    return {each.model: each.recordings for each in system.listed(folder)}


@pytest.mark.parametrize("case", CASES)
def test_two_steps_give_the_model_of_one_without_the_earlier_audio(systems, case):
    system = systems[case]
    expected = system.verify(system.enroll([ANN, ANN_AGAIN], gender="m", name="ann"), CALL)
    assert system.add("a, list", "ann", ANN, gender="m").outcome == "enrolled"
    system.add("a, list", "bob", BOB, gender="f")
    before = scores(system, "a, list")
    os.unlink(ANN)
    assert system.add("a, list", "ann", ANN_AGAIN)[1:3] == ("extended", expected.model_seconds)
    assert scores(system, "a, list") == pytest.approx({"ann": expected.score, "bob": before["bob"]}, abs=1e-4)
    assert abs(expected.score - before["ann"]) > 1e-3


def test_the_same_audio_changes_nothing_and_is_nobody_elses(system):
    soundfile.write("copy.flac", *soundfile.read(ANN))
    system.add("list", "ann", [ANN, "copy.flac"])
    assert recordings(system, "list") == {"ann": ["eval000"]}
    before = contents("list")
    for again in ANN, "copy.flac", soundfile.read(ANN):
        assert system.add("list", "ann", again).outcome == "unchanged"
    with pytest.raises(InputError, match="is enrolled as ann, so it cannot be bob's"):
        system.add("list", "bob", [BOB, "copy.flac"])
    with pytest.raises(InputError, match="with the person ann, not bob"):
        system.add("list", "ann", BOB, person="bob")
    assert contents("list") == before
    assert system.add("list", "ann-2", ANN, person="ann").outcome == "enrolled"
    assert system.add("list", "ann", ANN_AGAIN, replace=True).outcome == "replaced"
    assert scores(system, [system.enroll(ANN_AGAIN)])["known"] == pytest.approx(
        system.verify(system.read_models("list")["ann"], CALL).score, abs=1e-4
    )


def test_removal_leaves_nothing_of_a_person(system):
    system.add("list", "bob", BOB)
    system.add("list", "ann", ANN)
    system.add("list", "ann-2", ANN_AGAIN, person="ann")
    entry, opened = store.open_folder("list").entry("ann"), system.read_models("list")
    before = scores(system, opened)
    [known] = entry.recordings
    traces = [
        array.tobytes() for each in (entry.parts, known.for_scoring, known.for_modelling) for array in each.values()
    ]
    assert all(trace in b"".join(contents("list").values()) for trace in traces)
    for left_over in f"list/shelves/.{0:016}.tmp", "list/work/jobs/1/out", "list/log/enroll.1.log":
        Path(left_over).parent.mkdir(parents=True, exist_ok=True)
        Path(left_over).write_bytes(traces[0])
    system.read_reference([ANN])
    assert contents(f"{cache_folder()}/references")

    assert system.remove("list", "ann") == ["ann", "ann-2"]
    left = b"".join(contents("list").values())
    assert not any(trace in left for trace in [*traces, b'"ann', known.digest.encode()])
    assert not contents(f"{cache_folder()}/references")
    assert scores(system, "list") == pytest.approx({"bob": before["bob"]}, abs=1e-5)
    assert scores(system, opened) == before  # Whoever had opened the list still has all of it.
    with pytest.raises(InputError, match="no person or model ann"):
        system.remove("list", "bob", "ann")
    system.remove("list", "bob")
    with pytest.raises(InputError, match="lists nobody"):
        system.identify("list", CALL)


@pytest.mark.parametrize("case", CASES)
def test_a_first_release_folder_is_added_to_from_its_features(systems, case):
    unpack("first_release_feats.tar.gz")
    system, folder = systems[case], f"{case}/enrolled"
    before = scores(system, folder)
    assert system.add(folder, "eval000", ANN_AGAIN).outcome == "extended"
    both = system.verify(system.enroll([ANN, ANN_AGAIN], gender="m", name="eval000"), CALL).score
    assert scores(system, folder) == pytest.approx({**before, "eval000": both}, abs=2e-4)
    assert system.add(folder, "eval000", ANN).outcome == "unchanged"
    assert sorted(os.listdir(folder)) == ["enrolment.json", "recordings", "shelves", "work"]


@pytest.mark.parametrize("release", ["first, less its features", "with one archive for each table"])
def test_an_earlier_folder_that_kept_too_little(system, release):
    folder = "custom-full/enrolled"
    if not release.startswith("first"):
        os.mkdir(folder := "archives")
        models = [system.enroll(file, name=Path(file).stem) for file in (ANN, BOB)]
        write_archived(folder, joined([model.enrolment for model in models]))
        with pytest.raises(InputError, match="is enrolled as eval001"):
            system.add(folder, "other", BOB)
    before = scores(system, folder)
    with pytest.raises(InputError, match=r"lacks what it takes.*--replace true.*--person eval000"):
        system.add(folder, "eval000", ANN_AGAIN)
    system.add(folder, "new", CALL)
    assert scores(system, folder) | {"new": 0} == pytest.approx(before | {"new": 0}, abs=1e-5)
    assert system.add(folder, "eval000", ANN).outcome == "unchanged"  # It is recognised, and kept this time.
    assert system.add(folder, "eval000", ANN_AGAIN).outcome == "extended"
    assert system.remove(folder, "eval001") == ["eval001"]


@pytest.mark.parametrize("start", ["a list", "the first release"])
def test_the_users_own_files_in_a_list_stay(system, start):
    names = ["recordings/ann.wav", "shelves/notes", "data/mine/wav.scp"]
    if start == "a list":
        system.add(folder := "list", "eval000", ANN)
        names += ["data/enroll/spk2utt", "models/mine"]
    else:
        folder = "custom-full/enrolled"
    for name in names:
        write(f"{folder}/{name}", "mine")
    system.add(folder, "new", CALL)
    system.remove(folder, "eval000")
    assert [name for name in names if not os.path.exists(f"{folder}/{name}")] == []
    assert not any(b"eval000" in content for content in contents(folder).values())


@pytest.mark.parametrize("file", ["identity", "enrolment.json"])
def test_another_programs_folder_is_left_as_it_is(system, file):
    write(f"theirs/{file}", "{}")
    os.mkdir("empty")
    with pytest.raises(InputError, match=r"not an earlier enrolment|is not voxfuse's"):
        system.add("theirs", "ann", ANN)
    for folder in "theirs", "empty":
        with pytest.raises(InputError):
            system.remove(folder, "ann")
    assert (os.listdir("theirs"), os.listdir("empty")) == ([file], [])


def test_removal_takes_the_person_who_is_named_and_no_other(system):
    system.add("list", "bob", ANN, person="Jose\u0301")
    system.add("list", "at home", BOB, person="bob")
    for names in [], [["bob"]]:
        with pytest.raises(InputError, match=r"expected (a|the) name"):
            system.remove("list", *names)
    assert system.remove("list", "bob") == ["at_home"]
    assert system.remove("list", "Jos\u00e9") == ["bob"]


def test_the_two_sides_of_a_call_are_not_joined(system):
    (first, rate), (second, _) = soundfile.read(ANN), soundfile.read(BOB)
    soundfile.write("call.wav", np.column_stack([first, np.resize(second, len(first))]), rate)
    system.add("list", "ann", "call.wav", channel="A")
    with pytest.raises(InputError, match="has another side, voice or stretch of call already"):
        system.add("list", "ann", "call.wav", channel="B")
    assert system.add("list", "ann", "call.wav", channel="A").outcome == "unchanged"
    assert system.add("list", "ann", "call.wav", channel="B", replace=True).outcome == "replaced"
    data = read_data(["call.wav"], 1)
    [entry] = entries_of_data(system, data, system.intake(VoiceChoice()))
    assert entry.recordings[0].source.file == "call.wav, channel B"


def test_a_change_while_jobs_run_is_noticed(system):
    system.add("list", "ann", ANN)
    store.require_unchanged("list", earlier := system.read_enrolment("list"))
    system.add("list", "ann", ANN_AGAIN)
    with pytest.raises(InputError, match="was changed while the jobs ran"):
        store.require_unchanged("list", earlier)


@pytest.mark.slow
def test_a_dead_call_does_not_show_that_two_folders_are_one_persons(system):
    for source, folder in (ANN, "v1/00001"), (BOB, "v2/00001"):
        os.makedirs(folder)
        shutil.copy(source, folder)
        soundfile.write(f"{folder}/dead.wav", np.zeros(8000), 8000)
    system.add("list", "00001", "v1/00001")
    fails(ENROLL, "--per-folder", "true", system.folder, "v2/00001", "list", saying="already has a model 00001")


def test_another_systems_models_go_only_when_all_are_replaced(systems, system):
    systems["nist02-full"].add("list", "ann", ANN, gender="m")
    for name, replace in ("ann", False), ("bob", True):
        with pytest.raises(InputError, match="ann, which was enrolled with another system"):
            system.add("list", name, BOB, replace=replace)
    assert system.add("list", "ann", ANN, replace=True).outcome == "replaced"
    assert scores(system, "list").keys() == {"ann"}


def test_changes_at_once_all_count_and_readers_see_whole_lists(system, monkeypatch):
    monkeypatch.setattr(draft, "_SHELF_BYTES", 40_000)
    samples, rate = soundfile.read(ANN)
    sounds = {f"person{number}": (samples[1000 * number :], rate) for number in range(6)}
    system.add("list", "bob", BOB)
    with ThreadPoolExecutor(3) as pool:
        changes = [pool.submit(system.add, "list", *each) for each in sounds.items()]
        for _ in range(10):
            assert "bob" in scores(system, "list")
    assert {change.result().outcome for change in changes} == {"enrolled"}
    in_memory = [system.enroll(sound, name=name) for name, sound in {**sounds, "bob": BOB}.items()]
    assert scores(system, "list") == pytest.approx(scores(system, in_memory), abs=1e-4)
    assert 1 < len(os.listdir("list/shelves")) < 7


def test_a_reader_whose_files_go_as_it_opens_them_gets_the_new_list(system, monkeypatch):
    system.add("list", "ann", ANN)
    system.add("list", "bob", BOB)

    def after_a_removal(path):
        monkeypatch.setattr(store, "Shelf", shelf)
        system.remove("list", "ann")
        return shelf(path)

    shelf = store.Shelf
    monkeypatch.setattr(store, "Shelf", after_a_removal)
    assert scores(system, "list").keys() == {"bob"}


def test_damage_is_named(system):
    system.add("list", "ann", ANN)
    index, [shelf] = Path("list/enrolment.json"), Path("list/shelves").iterdir()
    sound = index.read_text()
    for text in sound[:-9], "[]", sound.replace(shelf.name, "../../x"), sound.replace('"sizes":[', '"sizes":[1,'):
        index.write_text(text)
        with pytest.raises(InputError, match="damaged"):
            system.add("list", "bob", BOB)
    index.write_text(sound)
    shelf.write_bytes(shelf.read_bytes()[:-4])
    with pytest.raises(InputError, match="truncated"):
        system.read_models("list")


def killed_at(moment, change):
    """Whether a process that makes the change got as far as that operation on a file, and was killed there."""
    if not (child := os.fork()):
        count = itertools.count()

        def kill(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")) and next(count) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(kill)
            change()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["nothing", "a list", "a list, to remove from", "the first release"])
def test_a_kill_at_any_moment_leaves_the_earlier_list_or_the_new_one(systems, start):
    system = systems["nist02-full"]
    os.mkdir("start")
    if start == "the first release":
        unpack("first_release_feats.tar.gz")
        shutil.copytree("nist02-full/enrolled", "start", dirs_exist_ok=True)
    elif start != "nothing":
        system.add("start", "eval000", ANN, gender="m")
        system.add("start", "eval001", BOB, gender="f")

    def change():
        if "remove" in start:
            system.remove("list", "eval000")
        else:
            system.add("list", "eval000", ANN_AGAIN, gender="m")

    def state():
        return (
            {name: round(score, 3) for name, score in scores(system, "list").items()}
            if store.open_folder("list")
            else {}
        )

    def start_again():
        shutil.rmtree("list", ignore_errors=True)
        shutil.copytree("start", "list")

    start_again()
    before = state()
    change()
    after, files, seen = state(), len(contents("list")), []
    for moment in itertools.count():
        start_again()
        was_killed = killed_at(moment, change)
        seen.append([before, after].index(state()))
        if "remove" in start and seen[-1]:
            with pytest.raises(InputError, match="no person or model"):
                change()
        else:
            change()
        assert (state(), len(contents("list"))) == (after, files)  # Nothing is left over.
        if not was_killed:
            break
    assert seen == sorted(seen)
    assert seen.count(0) > 5
    assert seen[-1] == 1


def test_files_of_one_name_get_keys_that_tell_them_apart():
    for copy in "v1/00001.wav", "v2/00001.wav", "v2/00001.WAV", "v2/a, b.wav", "v2/.hidden.wav":
        Path(copy).parent.mkdir(exist_ok=True)
        shutil.copy(ANN, copy)
    assert list(read_data(["v1", "v2", "v1/00001.wav"], -1).utt2spk)[::3] == ["v1/00001", "a,_b"]
    data = read_data(["v1/00001.wav", "v2/00001.wav"], 0)
    assert {key: data.segment(key).recording for key in data.utt2spk} == {f"v{n}/00001": f"v{n}/00001" for n in "12"}


@pytest.mark.slow
def test_the_script_never_joins_people_by_their_files_names(system):
    for source, copy in (ANN, "v1/00001.wav"), (BOB, "v2/00001.wav"), (ANN, "a, copy.wav"):
        Path(copy).parent.mkdir(exist_ok=True)
        shutil.copy(source, copy)
    exp = system.folder
    run(ENROLL, exp, "v1/00001.wav", "one, by one")
    fails(ENROLL, exp, "v2/00001.wav", "one, by one", saying=["already has a model 00001", "--name"])
    assert "enrolled already, as 00001" in run(ENROLL, exp, "a, copy.wav", "one, by one").stderr
    assert recordings(system, "one, by one") == {"00001": ["00001"]}
    system.add("by person", "at home", ANN, person="00001")
    fails(ENROLL, exp, "v2/00001.wav", "by person", saying="a person 00001 is enrolled already")
    run(ENROLL, exp, "v1", "v2", "together")
    assert recordings(system, "together").keys() == {"v1/00001", "v2/00001"}

    run(ENROLL, "--per-folder", "true", exp, "v1", "people")
    shutil.copy(ANN_AGAIN, "v1/00002.wav")
    jobs = "--nj", "2", "--cmd", "utils/run.py --max-jobs-run 1"
    run(ENROLL, "--per-folder", "true", *jobs, exp, "v1", "v2", "people")
    in_memory = [system.enroll(name, name=name) for name in ("v1", "v2")]
    assert scores(system, "people") == pytest.approx(scores(system, in_memory), abs=1e-4)
    table = run(ENROLL, "--remove", "v2", "--list", "true", "no system", "people").stdout
    assert [line.split("\t")[:2] for line in table.splitlines()] == [["model", "person"], ["v1", "v1"]]
    run(ROOT / "steps/verify.sh", "--out", "out, kept", exp, "people", "v1", "v2")
    assert len(load("scp:out, kept/feats/low/test/feats.scp")) == 3


@pytest.mark.slow
def test_a_directory_whose_trials_pair_its_utterances(system):
    write("pairs/wav.scp", f"a1 {ANN}", f"a2 {ANN_AGAIN}", f"b1 {BOB}")
    write("pairs/utt2spk", "a1 a", "a2 a", "b1 b")
    write("pairs/trials", "1 a1.wav a2.wav", "0 b1.wav a2.wav")
    run(ENROLL, system.folder, "pairs", "list")
    table = run(ROOT / "steps/verify.sh", system.folder, "list", "pairs").stdout
    assert [line.split("\t")[:2] for line in table.splitlines()[1:]] == [["a1", "a2"], ["b1", "a2"]]


def test_models_in_memory_keep_their_own_recordings(system):
    models = [system.enroll(soundfile.read(file), name=file) for file in (ANN, BOB)]
    together = enrolment_of(models)
    for model in models:
        [key], [own] = together.speakers[model.name].recordings, model.enrolment.tables["heard/prints"].values()
        np.testing.assert_array_equal(together.tables["heard/prints"][key], own)


def test_a_reference_may_be_a_generator(system):
    assert len(system.read_reference(file for file in (BOB, CALL))._stored.speakers) == 2


def test_the_band_is_checked_on_the_speech_that_a_users_own_program_found():
    finder = Step("copied/find.py", ["scp:data/test/wav.scp", "scp:speech/test/speech.scp"], own=True)
    assert BandCheck(True, [finder]).needs == ["speech/test/speech.scp"]
