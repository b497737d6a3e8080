import os
import pty
import signal
import subprocess
import types
from pathlib import Path

import pytest

from cluster import wait_for
from support import PATH, ROOT, attempt, environment, fails, run, write
from voxfuse.workflow.jobs import Task
from voxfuse.workflow.launcher_options import in_our_form
from voxfuse.workflow.progress import Progress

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


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    script = write("task.sh", 'echo 0.5 > "$VOXFUSE_PROGRESS"; sleep 2')
    run("stty", "cols", "80", "rows", "24", stdin=theirs)
    subprocess.run([*LOCAL, "log", "bash", script], env=environment(), stderr=theirs, check=True)
    assert b" 50%" in os.read(ours, 9999)
    assert run(*LOCAL, "log", "bash", script).stderr == ""


def test_elsewhere_a_long_job_logs_the_time_that_is_left(monkeypatch, capsys):
    clock = types.SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr("voxfuse.workflow.progress.time", clock)
    now = 0
    progress = Progress({job: Task(f"log.{job}", "'my tools/score' a b") for job in (1, 2)})
    for now, share, finished in (10, 0, []), (40, 0, []), (1000, 0.2, []), (1010, 0.2, []), (2200, 0.4, [2]):  # noqa: B007
        write("log.1.progress", share)
        progress.update(finished)
    assert [line.partition("score: ")[2] for line in capsys.readouterr().err.splitlines()] == [
        "0% after 40 s; no task has reported yet",
        "10% after 17 min; the time left is not known yet",
        "70% after 37 min; about 10 min left",  # The wait in the queue is no part of the pace.
    ]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("JOB=1:4 --mem 4G --num-threads 2 log a --b", "--mem=4G --num-threads=2 -- JOB=1:4 log a --b"),
        ("-tc 5 --max-jobs-run 3 JOB=1:4 -tc 9 log a", "--max-jobs-run=3 -- JOB=1:4 log a"),
        ("-V -q all.q -l ram_free=2G,mem_free=2G -sync y -pe smp 4 log a", "--num-threads=4 -- log a"),
        ("--gpu 1 --h_rt 5 --pick=failed n=2 log X=1 a -tc 1", "--gpu=1 --pick=failed -- n=2 log X=1 a -tc 1"),
    ],
)
def test_options_as_kaldis_steps_give_them(given, expected):
    assert in_our_form(given.split(), ["mem", "num-threads", "max-jobs-run", "gpu", "pick"], False) == expected.split()


def test_gpus_or_tc_limit_the_tasks_at_once():
    script = write("task.sh", "mkdir alone && sleep 0.2 && rmdir alone")
    Path(write("fake/nvidia-smi", "#!/bin/bash", "echo GPU 0: one")).chmod(0o755)
    for limit in ("--gpu", "1"), ("-tc", "1"):
        run(*LOCAL, "JOB=1:2", *limit, "-l", "x=1", "log/JOB", "bash", script, env={"PATH": f"fake:{PATH}"})
    fails(*LOCAL, "-tc", "x", "log/a", "true", saying="expected a whole number")


def test_pick_goes_by_the_logs_of_run_pl_too():
    for pick, expected in ("failed", "234"), ("incomplete", "34"):
        write("log/1", "# Ended (code 0) at some time"), write("log/2", "# Ended (code 0; signal 9)"), write("log/3")
        Path("log/4").unlink(missing_ok=True)
        result = attempt(*LOCAL, "--pick", pick, "-tc", "1", "JOB=1:4", "log/JOB", "printf", "JOB", ">>", pick)
        assert (Path(pick).read_text(), result.returncode) == (expected, pick == "incomplete")
