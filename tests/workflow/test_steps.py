import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT, fails, load, run, write
from voxfuse.io.audio import write_wav
from voxfuse.io.writer import write_table
from voxfuse.workflow.records import Step, read_record
from voxfuse.workflow.shards import balance

STEPS = ROOT / "steps"
TOOL = 'echo >> runs; [ ! -e broken ] && cat "$2" > "$3" && echo "$1" >> "$3"'


def step(option="x", **keywords):
    """Runs a one-job step, and returns how many times its command has run so far."""
    run(STEPS / "once.sh", "bash", write("tool.sh", TOOL), option, "input", "exp/output", **keywords)
    return len(Path("runs").read_text()) if Path("runs").exists() else 0


def test_a_step_is_redone_only_when_something_changes():
    write("input", "one")
    assert [step(), step()] == [1, 1]
    write("input", "one")  # A new time is no change.
    assert step() == 1
    write("input", "two")
    assert [step(), step("y"), step("y")] == [2, 3, 3]
    Path("exp/output").unlink()
    assert step("y") == 4
    assert [step("y", env={"VOXFUSE_FORCE": token}) for token in "aab"] == [5, 5, 6]
    assert Path("exp/output").read_text() == "two\ny\n"


@pytest.mark.parametrize("script", ["local/tool.py", "local/tool"])
def test_a_step_is_redone_when_a_module_that_its_script_imports_changes(script):
    def output():
        run(STEPS / "once.sh", script, "exp/output", env={"PYTHONDONTWRITEBYTECODE": "1"})
        return Path("exp/output").read_text(), read_record("exp/output")["run"]

    write(script, "#!/usr/bin/env python3", "import sys, direct", "open(sys.argv[1], 'w').write(direct.TEXT)")
    Path(script).chmod(0o755)
    write("local/direct.py", "from package.inner import WORD", "TEXT = WORD")
    write("local/package/inner.py", "WORD = 'one'")
    first = output()
    write("local/unrelated.py")
    assert output() == first
    write("local/package/inner.py", "WORD = 'two'")
    assert output()[0] == "two"
    write("local/direct.py", "TEXT = 'three'")
    assert output()[0] == "three"


def test_a_current_step_ends_before_it_imports_voxfuse_unless_a_file_was_touched():
    command = STEPS / "once.sh", "cp", write("input", "one"), "exp/output"

    def imports_voxfuse():
        return "voxfuse.cli" in run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert [imports_voxfuse(), imports_voxfuse()] == [True, False]
    times = os.stat("input")
    write("input", "two")
    os.utime("input", ns=(times.st_atime_ns, times.st_mtime_ns))  # As `cp -p` or rsync may leave it.
    assert imports_voxfuse()
    assert Path("exp/output").read_text() == "two\n"


@pytest.mark.slow
def test_one_job_and_split_passes_train_the_same_ubm(rng):
    with write_table("ark,scp:feats.ark,feats.scp") as table:
        for key in "abc":
            table[key] = rng.normal(size=(400, 3))
    for name, seconds in ("one", 1), ("split", 10**7):
        write("data/utt2dur", *(f"{key} {seconds}" for key in "abc"))
        run(STEPS / "train_ubm.sh", "--nj=2", "--num-gauss=4", "--num-iters=2", "data", "feats.scp", f"{name}/ubm")
    assert [len(os.listdir(f"{name}/log")) for name in ("one", "split")] == [1, 7]
    assert Path("one/ubm").read_bytes() == Path("split/ubm").read_bytes()


def test_a_dry_run_refuses_a_program_that_could_not_run():
    dry_run, recipe = (STEPS / "once.sh", "--dry-run", "true"), {"VOXFUSE_RECIPE": os.path.abspath("mine")}
    write("mine/path.sh"), write("mine/local/tool.sh", "#!/bin/bash")
    for program in "no-such-tool", "local/absent.sh", "local/tool.sh", "mine/local/tool.sh":
        fails(*dry_run, program, "output", saying=f"{program} is missing, or not executable", env=recipe)
    Path("mine/local/tool.sh").chmod(0o755)
    for program in "fuse", "local/tool.sh", "mine/local/tool.sh":
        assert run(*dry_run, program, "output", env=recipe).stdout == f"{program} output\n"


def test_a_failure_shows_the_error_however_much_follows_it():
    script = write("tool.sh", "echo 'ERROR (tool) the cause'; seq 100; exit 1")
    fails(STEPS / "once.sh", "bash", script, "output", saying=["\n  ERROR (tool) the cause\n", "\n  100"])


@pytest.mark.parametrize("when", ["before the first run", "after a run", "after a failure"])
def test_a_replacement_is_kept_and_stops_the_run_once_it_is_stale(when):
    command = STEPS / "once.sh", "bash", write("tool.sh", TOOL), "x", write("input", "one"), "exp/output"
    if when == "after a run":
        step()
    if when == "after a failure":
        Path("broken").touch()
        fails(*command, saying="tasks failed")
        Path("broken").unlink()
    write("exp/output", "mine")
    assert step() == step(env={"VOXFUSE_FORCE": "a"}) == (when != "before the first run")
    write("input", "two")
    fails(*command, saying="exp/output is your own file")
    assert Path("exp/output").read_text() == "mine\n"
    Path("exp/.records/output.json").unlink()
    step()
    assert Path("exp/output").read_text() == "mine\n"


def test_removing_work_leaves_an_output_ours():
    write("input", "one")
    step()
    shutil.rmtree("exp/work")
    assert step() == 1
    write("input", "two")
    assert step() == 2


def test_a_record_of_the_first_release_still_tells_our_output_from_a_replacement():
    write("input", "one")
    step()
    record = read_record("exp/output")
    old_record = {"command": ["other words"], "signature": "of those"} | {k: record[k] for k in ("own", "content")}
    write("exp/work/output/record.json", json.dumps(old_record | {"force": None}))
    shutil.rmtree("exp/.records")
    assert [step(), step()] == [2, 2]


def test_a_folder_that_no_step_made_is_neither_used_nor_overwritten():
    write("conf/new"), write("exp/conf/mine")
    fails(STEPS / "once.sh", "cp", "-R", "conf/.", "exp/conf", saying="exp/conf is in the way")
    assert os.listdir("exp/conf") == ["mine"]


def test_the_record_has_the_command_as_for_one_process(wav_scp):
    write("data/wav.scp", "a a.wav", "b b.wav")
    write("data/segments", "a1 a 0 1", "b1 b 0 1")
    command = (
        STEPS / "per_recording.sh",
        "--nj=2",
        "data",
        "compute-mfcc",
        "scp:data/wav.scp",
        f"scp:{Path.cwd()}/r.scp",
    )
    whole = ["compute-mfcc", f"--segments={Path.cwd()}/data/segments", f"scp:{Path.cwd()}/data/wav.scp", command[-1]]
    run(*command)
    assert read_record("r.scp").items() >= {"commands": [whole], "replaced": False}.items()
    ours = Path("r.scp").read_text()
    for text, replaced in (ours + "\n", True), (ours, False):
        Path("r.scp").write_text(text)
        run(*command)
        assert read_record("r.scp")["replaced"] is replaced


def test_mem_reaches_the_launcher_and_no_launcher_setting_redoes_a_step():
    write("queue.pl", "#!/bin/bash", f'echo "$1 $2" >> "{Path.cwd()}/asked"; exec "{ROOT}/utils/run.py" "$@"')
    Path("queue.pl").chmod(0o755)
    write("input", "one")
    command = "bash", write("tool.sh", TOOL), "x", "input", "exp/output"
    run(STEPS / "once.sh", "--cmd", "./queue.pl", "--mem", "4G", *command)
    assert Path("asked").read_text() == "--mem 4G\n"
    run(STEPS / "once.sh", "--cmd", "utils/slurm.py --config conf/slurm.conf", "--mem", "8G", "--nj", "5", *command)
    assert step() == 1


@pytest.mark.parametrize("survivors", range(4))
def test_a_kill_at_any_rename_of_a_commit_is_recovered(monkeypatch, survivors):
    def make(text):
        if work := Step("output").begin([text], []):
            write(f"{work}/output", text)
            Step("output").commit(work)

    make("old")
    replace, calls = os.replace, []

    def dying(source, target):
        if len(calls) > survivors:
            raise KeyboardInterrupt
        replace(source, target)
        calls.append(target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", dying)
        try:
            make("new")
        except KeyboardInterrupt:
            assert Path("output").read_text() in ("old\n", "new\n")
    for text in "old", "new":
        make(text)
        assert Path("output").read_text() == f"{text}\n"


def test_tables_follow_their_audio_and_their_shards(wav_scp, speech):
    folder = "a b'c\"$(touch ran)`touch ran`;&*é\\n"
    write("data/wav.scp", "a a.wav", "b b.wav")
    command = (
        STEPS / "per_recording.sh",
        "--nj",
        "9",
        "data",
        "compute-mfcc",
        "scp:data/wav.scp",
        f"scp:{folder}/raw.scp",
    )
    run(*command)
    assert not Path("ran").exists()
    assert len(list(Path(folder, "log").iterdir())) == 2  # Nine jobs were asked for.
    write_wav("b.wav", speech[:8000], 8000)
    run(*command)
    assert len(load(command[-1])["b"]) == 98
    shutil.rmtree(next(Path(folder, "work/raw.scp").glob("run-*")) / "1")
    run(*command)
    assert list(load(command[-1])) == ["a", "b"]
    write("short.scp", Path(folder, "raw.scp").read_text().splitlines()[0])
    fails(*command[:4], "detect-speech", "scp:short.scp", "scp:vad.scp", saying="recording b is not in short.scp")


def test_a_kaldi_launcher_starts_beside_path_sh_and_its_jobs_run_in_the_callers_folder(wav_scp):
    write(
        "my launchers/queue.pl",
        "#!/bin/bash",
        f'[ -f path.sh ] && [ -f "$2" ] && exec "{ROOT}/utils/run.py" "${{@:3}}"',
    )
    Path("my launchers/queue.pl").chmod(0o755)
    Path("launchers").symlink_to("my launchers")
    write("data/wav.scp", "a a.wav", "b b.wav")
    command = "data", "compute-mfcc", "--config=conf/mfcc.conf", "scp:data/wav.scp", "scp:raw.scp"
    run(STEPS / "per_recording.sh", "--cmd", f"launchers/queue.pl --config {write('my.conf')}", *command)
    assert load("scp:raw.scp")["b"].shape == (249, 20)


def test_a_tool_that_drops_a_key_and_exits_0_is_caught(wav_scp):
    write("data/wav.scp", "a a.wav", "b missing.wav")
    command = "data", "compute-mfcc", "--skip-bad", "scp:data/wav.scp", "scp:raw.scp"
    fails(STEPS / "per_recording.sh", "--nj", "1", *command, saying="the key b is not in")
    assert not Path("raw.scp").exists()


@given(st.lists(st.floats(0, 100), min_size=1, max_size=50), st.integers(1, 9))
def test_shards_are_balanced_by_duration(seconds, jobs):
    shares = balance({str(n): value for n, value in enumerate(seconds)}, jobs)
    assert sorted(int(key) for share in shares for key in share) == list(range(len(seconds)))
    assert len(shares) == min(jobs, len(seconds))
    assert all(shares)
    assert np.ptp([sum(seconds[int(key)] for key in share) for share in shares]) <= max(seconds) + 1e-9


def test_another_projects_scripts_and_cdpath_do_not_get_in_the_way():
    write("utils/run.py", "another project's")
    write("input", "one")
    assert step() == 1
    assert "--speakers" in run("egs/demo/run.sh", "--help", cwd=ROOT, env={"CDPATH": ".:/tmp"}).stdout


def test_script_options():
    assert "--num-gauss" in (text := run(STEPS / "train_ubm.sh", "--help").stdout)
    assert "(default: 512)" in text
    fails(STEPS / "train_ubm.sh", "--num-gauss", "$(x)", "a", "b", "c", saying="expected a whole number, got '$(x)'")
    fails(STEPS / "train_ubm.sh", "--PATH", "x", "a", "b", "c", saying="no such option")
    fails(STEPS / "train_ubm.sh", "a", saying="expected 3 arguments")
