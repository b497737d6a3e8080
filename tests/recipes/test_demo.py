import fcntl
import os
import random
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from cluster import assert_disk_as_estimated, assert_few_waits, counting_launcher, wait_for
from support import (
    ROOT,
    all_scores,
    assert_same_scores,
    attempt,
    environment,
    fails,
    load,
    recipe,
    results,
    run,
    scores,
    write,
)
from voxfuse.io.recordings import AudioOptions, Recordings

DEMO_SIZES = "--num-gauss", "64", "--root-gauss", "32"


def test_its_error_rates_are_neither_zero_nor_chance(demo):
    table = results(demo)
    assert set(table) == {
        (split, system) for split in ("dev", "eval") for system in ("gmm", "svm", "fusion", "perceptron")
    }
    assert all(0.01 < float(row["eer"]) < 0.3 and "Synthetic" in row["data"] for row in table.values())
    assert "Synthetic" in (demo / "report.html").read_text("utf-8")
    raw = {name: scores(demo / f"scores/eval/raw/{name}.txt") for name in ("gmm", "svm", "fusion")}
    assert_same_scores(
        raw["fusion"], {trial: (raw["gmm"][trial] + raw["svm"][trial]) / 2 for trial in raw["gmm"]}, 1e-6
    )


@pytest.mark.slow
@pytest.mark.parametrize("jobs", ["1", "7"])
def test_scores_depend_on_neither_jobs_nor_list_order(demo, jobs):
    shutil.copytree(demo / "source", "data")
    for file in Path("data").glob("*/*"):
        lines = file.read_text().splitlines()
        write(file, *random.Random(jobs).sample(lines, len(lines)))
    options = ["--stop-stage", "5"] if jobs == "1" else ["--cmd", counting_launcher()]
    outcome = run(recipe("nist03"), "--data", "data", "--exp", "exp", "--nj", jobs, *options, *DEMO_SIZES)
    assert_same_scores(all_scores("exp"), all_scores(demo))
    assert_disk_as_estimated(outcome, "exp")
    if jobs != "1":  # The demo and nfi_tno are this recipe without its last stage.
        assert_few_waits()


@pytest.mark.slow
@pytest.mark.xdist_group("slurm")
def test_through_slurm_with_one_task_cancelled(demo, slurm):
    # A wrapper cancels one task of the first array of cepstra; everything else is the user's cmd.sh line.
    write("slow/sbatch", "#!/bin/bash", 'id=$(PATH=${PATH#*/slow:} sbatch "$@") || exit', "echo $id",
          f'[[ "$*" != *raw.scp* ]] || ! mkdir "{Path.cwd()}/cancelled" 2> /dev/null || scancel "${{id}}_1"')  # fmt: skip
    Path("slow/sbatch").chmod(0o755)
    settings = slurm | {"PATH": f"{Path.cwd()}/slow:{environment()['PATH']}"}
    command = (
        recipe("demo"),
        "--exp",
        "on slurm",
        "--nj",
        "2",
        "--cmd",
        "utils/slurm.py --config conf/slurm.conf --grace 1",
    )
    fails(*command, saying="1 of 2 tasks failed", env=settings)
    run(*command, env=settings)
    assert_same_scores(all_scores("on slurm"), all_scores(demo))


def final_files(exp):
    names = (
        file
        for file in Path(exp).rglob("[!.]*")
        if not {"work", "log", "plots", ".records"} & set(file.relative_to(exp).parts)
    )
    return {file.relative_to(exp): file for file in names if file.is_file()}


def assert_whole(exp, clean):
    """Whatever has a final name equals what the clean run made."""
    expected = final_files(clean)
    for name, file in final_files(exp).items():
        if name.name == "audio.scp":
            found, wanted = (Recordings(f"scp:{path}", 8000, AudioOptions()) for path in (file, expected[name]))
            assert {k: v.tobytes() for k, v in found} == {k: v.tobytes() for k, v in wanted}, name
        elif name.suffix == ".scp" and name.name != "wav.scp":
            kind = "vector" if name.stem in ("speech", "vad", "glds") else "matrix"
            found, wanted = (load(f"scp:{path}", kind) for path in (file, expected[name]))
            assert {k: v.tobytes() for k, v in found.items()} == {k: v.tobytes() for k, v in wanted.items()}, name
        else:
            assert file.read_bytes() == expected[name].read_bytes(), name


def finished_steps(exp):
    return sum(len(list(Path(exp).glob("*/" * depth + ".records/*.json"))) for depth in range(5))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_reruns_after_ten_sigkills_end_with_the_clean_scores(small_run, seed):
    command, clean = small_run
    draw = random.Random(seed)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for kill in range(10):
        # Moments are spread by progress, so that they cover the run on a machine of any speed.
        steps = max(int((kill + draw.random()) / 11.5 * finished_steps(clean)), finished_steps("exp") + bool(kill))
        with subprocess.Popen([*command, "exp"], env=environment(), start_new_session=True, **quiet) as process:
            wait_for(lambda steps=steps: process.poll() is not None or finished_steps("exp") >= steps, 600)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(draw.uniform(0, 0.2))
            os.killpg(process.pid, signal.SIGKILL)
        assert_whole("exp", clean)
    run(*command, "exp")
    assert all_scores("exp") == all_scores(clean)


@pytest.mark.slow
def test_ctrl_c_ends_the_spawned_steps(small_run):
    command, _ = small_run
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen([*command, "exp"], env=environment(), start_new_session=True, preexec_fn=restore) as process:
        wait_for(lambda: len(list(Path("exp/feats").glob("*/*"))) >= 2, 600)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() != 0
    with open("exp/work/lock") as lock:  # It is free once the last of the run's processes has ended.
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert list(Path("exp/feats").glob("*/*/feats.scp")) == []


@pytest.mark.slow
def test_a_failed_write_then_reruns_that_do_only_what_is_needed(small_run):
    command, clean = small_run
    fails(
        *command,
        "exp",
        saying="cannot write",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000,) * 2),
    )
    assert_whole("exp", clean)
    run(*command, "exp")
    assert all_scores("exp") == all_scores(clean)

    def redone(*options):
        before = {name: file.stat().st_mtime_ns for name, file in final_files("exp").items()}
        run(*command, "exp", *options)
        return {str(name) for name, file in final_files("exp").items() if file.stat().st_mtime_ns != before[name]}

    assert redone("--nj", "3") == set()
    forced, resized = redone("--stage", "4"), redone("--num-gauss", "8")
    assert "scores/eval/raw/svm.txt" in forced
    assert not any(name.startswith("model") for name in forced)
    assert {"model/gmm/ubm.mdl", "scores/eval/fusion.txt"} <= resized
    assert not any("svm" in name or "feats" in name or "root" in name for name in resized)

    shutil.copy("exp/scores/eval/raw/gmm.txt", "exp/scores/eval/raw/svm.txt")
    following = {f"scores/eval/{name}.txt" for name in ("raw/fusion", "svm", "fusion")}
    assert redone("--num-gauss", "8") == following | {"manifest.json"}


@pytest.mark.slow
def test_stage_0_asks_a_cluster_for_no_more_cores_than_a_node_has():
    write("libri/SPEAKERS.TXT")
    options = "--librispeech", "libri", "--exp", "exp", "--nj", "200", "--cmd", counting_launcher()
    fails(recipe("nist03"), *options, saying="holds no audio")
    assert Path("calls").read_text().startswith("--num-threads 4 JOB=1:1 ")


@pytest.mark.slow
def test_two_runs_cannot_share_a_folder():
    with open(write("exp/work/lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        fails(recipe("demo"), "--exp", "exp", saying="another run is using")
    assert attempt(recipe("demo"), "--exp", "exp", "--speakers", "4", "--stop-stage", "0").returncode == 0


@pytest.mark.slow
def test_new_data_and_settings_are_used_after_work_is_removed(own_data):
    command = recipe("nist03"), "--exp", "exp", "--stop-stage", "0", "--data", own_data
    run(*command)
    shutil.rmtree("exp/work")
    shutil.rmtree(own_data / "dev_enroll"), shutil.rmtree(own_data / "dev_test")
    write(shutil.copytree(ROOT / "conf", "my conf") + "/map.conf", "--relevance=2")
    run(*command, "--conf-dir", "my conf")
    assert not Path("exp/data/dev_test").exists()
    assert Path("exp/conf/map.conf").read_text() == "--relevance=2\n"


@pytest.mark.slow
def test_a_report_of_your_own_is_not_overwritten(demo):
    write("exp/report.html", "mine")
    for name in "data", "scores":
        Path("exp", name).symlink_to(demo / name)
    command = ROOT / "steps/report.sh", "exp", "exp/scores/eval/gmm.txt"
    fails(*command, saying="report.html is your own file")
    assert Path("exp/report.html").read_text() == "mine\n"
    Path("exp/report.html").unlink()
    run(*command)
    assert set(results("exp")) == {("dev", "gmm"), ("eval", "gmm")}
