import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from cluster import wait_for
from support import ROOT, environment, fails, run, write

LOCAL, SLURM = [ROOT / "utils/run.py"], [ROOT / "utils/slurm.py", "--config", ROOT / "conf/slurm.conf", "--grace=1"]
pytestmark = pytest.mark.xdist_group("slurm")


@pytest.fixture(params=["local", pytest.param("slurm", marks=pytest.mark.slow)])
def launcher(request, monkeypatch):
    for name, value in (request.getfixturevalue("slurm") if request.param == "slurm" else {}).items():
        monkeypatch.setenv(name, value)
    return LOCAL if request.param == "local" else SLURM


def test_kaldis_contract(launcher):
    run(
        *launcher, "--mem", "1G", "--max-jobs-run", "2", "N=2:4", "my logs/N.log", "echo", "job  N", "|", "tee", "out.N"
    )
    assert [Path(f"out.{n}").read_text() for n in (2, 3, 4)] == [f"job  {n}\n" for n in (2, 3, 4)]
    assert "job  3" in Path("my logs/3.log").read_text()
    fails(*launcher, "JOB=1:2", "one.log", "true", saying="share one log")


def test_any_part_of_a_pipeline_fails_it_and_the_log_is_shown(launcher):
    command = "bash", "-c", "echo last words of JOB >&2; [ JOB != 2 ]", "|", "cat"
    fails(*launcher, "JOB=1:3", "log/JOB", *command, saying=["1 of 3 tasks failed", "log/2", "\n  last words of 2"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_tasks(launcher, number):
    script = write("task.sh", "echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 100")
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen([*launcher, "log", "bash", script], env=environment(), preexec_fn=restore) as process:
        wait_for(Path("pid").exists)
        process.send_signal(number)
        assert process.wait() != 0
    state = ["ps", "-o", "stat=", "-p", Path("pid").read_text().strip()]
    wait_for(lambda: subprocess.run(state, capture_output=True, text=True).stdout.strip()[:1] in ("", "Z"), 20)


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    script = write("task.sh", 'echo 0.5 > "$VOXFUSE_PROGRESS"; sleep 2')
    run("stty", "cols", "80", "rows", "24", stdin=theirs)
    subprocess.run([*LOCAL, "log", "bash", script], env=environment(), stderr=theirs, check=True)
    assert b" 50%" in os.read(ours, 9999)
    assert run(*LOCAL, "log", "bash", script).stderr == ""


@pytest.mark.slow
def test_slurm_gets_the_resources_and_uses_both_nodes(slurm):
    script = write("task.sh", "echo $SLURMD_NODENAME $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $SLURM_JOB_PARTITION > out.$1",
                   "until [ -s out.1 ] && [ -s out.2 ]; do sleep 0.1; done")  # fmt: skip
    run(*SLURM, "--num-threads", "2", "--partition=all", "JOB=1:2", "log/JOB", "bash", script, "JOB", env=slurm)
    assert sorted(Path(f"out.{n}").read_text() for n in (1, 2)) == ["n1 2 2048 all\n", "n2 2 2048 all\n"]
    fails(*SLURM, "--partition=none", "log/a", "true", saying="sbatch refused", env=slurm)


@pytest.mark.slow
def test_a_task_without_a_record_has_failed_and_only_it_is_retried(slurm):
    # As an out-of-memory kill or a time limit does, this takes the task away with no chance to report.
    script = write("task.sh", "echo ran >> runs.$1",
                   '[ $1 = 1 ] || [ "$(wc -l < runs.2)" -gt 2 ] || { scancel "${SLURM_ARRAY_JOB_ID}_$1"; sleep 60; }')  # fmt: skip
    command = "JOB=1:2", "log/JOB", "bash", script, "JOB"
    fails(*SLURM, *command, saying="1 of 2 tasks failed; task 2", env=slurm)
    assert "resubmitting 1 of 2" in run(*SLURM, "--retries=1", *command, env=slurm).stderr
    assert [Path(f"runs.{n}").read_text().count("ran") for n in (1, 2)] == [2, 3]
    fails(*SLURM, "log/killed", "kill", "-KILL", "$$", saying="without a record", env=slurm)
