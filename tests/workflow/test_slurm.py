"""slurm.py against a real Slurm. A wrapper in front of a command stands for what a one-machine cluster cannot do."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cluster import wait_for
from support import PATH, ROOT, environment, fails, run, write

SLURM = ROOT / "utils/slurm.py", "--config", ROOT / "conf/slurm.conf", "--grace=1"
pytestmark = [pytest.mark.xdist_group("slurm"), pytest.mark.slow]


def wrapped(**scripts):
    """The environment in which each command is its script, with the real one in $real."""
    for name, script in scripts.items():
        Path(write(f"wrappers/{name}", "#!/bin/bash", f"real={shutil.which(name, path=PATH)}", script)).chmod(0o755)
    return {"PATH": f"{Path.cwd()}/wrappers:{PATH}"}


def runs(jobs):
    return [Path(f"runs.{job}").read_text().count("\n") for job in jobs]


def test_it_gets_the_resources_and_uses_both_nodes(slurm):
    script = write("task.sh", "echo $SLURMD_NODENAME $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $SLURM_JOB_PARTITION > out.$1",
                   "until [ -s out.1 ] && [ -s out.2 ]; do sleep 0.1; done")  # fmt: skip
    run(*SLURM, "JOB=1:2", "-pe", "smp", "2", "--partition=all", "log/JOB", "bash", script, "JOB", env=slurm)
    assert sorted(Path(f"out.{n}").read_text() for n in (1, 2)) == ["n1 2 2048 all\n", "n2 2 2048 all\n"]
    fails(*SLURM, "--partition=none", "log/a", "true", saying="sbatch refused", env=slurm)
    fails(*SLURM, "--gpu", "1", "log/a", "true", saying=["sbatch refused", "gres"], env=slurm)


def test_every_sbatch_args_counts(slurm):
    config = write("my.conf", "--sbatch-args=--job-name=mine", "--sbatch-args=--mem-per-cpu=300M")
    more = "--sbatch-args=--nodelist=n2", "--sbatch-args", "--cpus-per-task=2"
    script = write("task.sh", "echo $SLURM_JOB_NAME $SLURM_MEM_PER_CPU $SLURMD_NODENAME $SLURM_CPUS_PER_TASK > out")
    run(*SLURM, "--config", config, *more, "log", "bash", script, env=slurm)
    assert Path("out").read_text() == "mine 300 n2 2\n"


def test_a_task_without_a_record_has_failed_and_only_it_is_retried(slurm):
    script = write("task.sh", "echo >> runs.$1",
                   '[ $1 = 1 ] || [ "$(wc -l < runs.2)" -gt 2 ] || { scancel "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_2}"; sleep 60; }')  # fmt: skip
    command = "JOB=1:2", "log/JOB", "bash", script, "JOB"
    fails(*SLURM, *command, saying="1 of 2 tasks failed; task 2 was cancelled", env=slurm)
    assert "resubmitting 1 of 2" in run(*SLURM, "--retries=1", *command, env=slurm).stderr
    assert runs([1, 2]) == [2, 3]
    fails(*SLURM, "log/killed", "kill", "-KILL", "$$", saying="without a record", env=slurm)


def test_a_real_time_out(slurm):
    """Slurm's least limit is a minute, and it checks twice a minute."""
    fails(*SLURM, "--time=1", "log", "sleep", "600", saying=["ran out of time", "DUE TO TIME LIMIT"], env=slurm)


def test_a_real_out_of_memory_kill(slurm):
    script = write("task.py", "import time", "held = b'x' * 200_000_000", "time.sleep(600)")
    fails(*SLURM, "--mem=50M", "log", sys.executable, script, saying="ran out of memory; raise --mem", env=slurm)


def test_an_array_beyond_max_array_size_is_split_and_keeps_its_limit(slurm):
    script = write("task.sh", "mkdir alone && echo >> runs.$1 && sleep 0.2 && rmdir alone")
    run(*SLURM, "-tc", "1", "JOB=5:9", "log/JOB", "bash", script, "JOB", env=slurm)
    assert runs(range(5, 10)) == [1] * 5


def test_exported_filters_do_not_hide_live_tasks(slurm):
    filters = {"SQUEUE_PARTITION": "other", "SQUEUE_STATES": "PD", "SQUEUE_NAMES": "other", "SBATCH_WAIT": "1"}
    script = write("task.sh", "echo >> runs.$1; sleep 4")
    run(*SLURM, "--grace=0", "--retries=1", "JOB=1:2", "log/JOB", "bash", script, "JOB", env=slurm | filters)
    assert runs([1, 2]) == [1, 1]


def test_tasks_on_another_cluster_are_followed_and_cancelled_there(slurm):
    """A real --clusters needs an accounting database, so here our Slurm is the other cluster, and this one is empty."""
    strip = 'all=$*; for word; do shift; [ "$word" = --clusters=far ] || set -- "$@" "$word"; done; '
    there = strip + "[[ $all == *--clusters=far* ]] || exit 0; "
    settings = slurm | {"SCANCEL_PARTITION": "other"}
    settings |= wrapped(
        sbatch=there + 'echo "$($real "$@");far"',
        squeue=there + 'echo CLUSTER: far; $real "$@"',
        scancel=there + '$real "$@"',
    )
    launcher = *SLURM, "--sbatch-args=--clusters=far", "--grace=0", "--retries=1", "log", "bash"
    run(*launcher, write("task.sh", "echo >> runs.1; sleep 4"), env=settings)
    assert runs([1]) == [1]
    script = write("long.sh", "touch started; sleep 600")
    with subprocess.Popen([*launcher, script], env=environment(**settings)) as process:
        wait_for(Path("started").exists)
        process.send_signal(signal.SIGTERM)
    wait_for(lambda: not run("squeue", "--noheader", env=slurm).stdout)


def test_a_controllers_passing_errors_are_outlasted_and_nothing_is_submitted_twice(slurm):
    error = "echo sbatch: error: Batch job submission failed:"
    settings = slurm | wrapped(
        sbatch=f"""echo >> calls; case $(wc -l < calls) in
            *1) {error} 'Unable to contact slurm controller (connect failure)' >&2 ;;
            *) $real "$@" > /dev/null; {error} Socket timed out on send/recv operation >&2 ;;
          esac; exit 1""",
        squeue='echo >> asked; [ $(($(wc -l < asked) % 2)) = 0 ] || exit 1; $real "$@"',
    )
    script = write("task.sh", "echo >> runs.$1; sleep 3")
    assert "trying again" in run(*SLURM, "JOB=1:2", "log/JOB", "bash", script, "JOB", env=settings).stderr
    assert runs([1, 2]) == [1, 1]
    assert Path("calls").read_text() == "\n\n"


def test_a_requeued_task_is_waited_for(slurm):
    script = write("task.sh", "echo $SLURM_JOB_ID > id; sleep 600")
    with subprocess.Popen([*SLURM, "--grace=0", "log", "bash", script], env=environment(**slurm)) as process:
        job = wait_for(lambda: Path("id").exists() and Path("id").read_text().strip())
        run("scontrol", "requeue", job, env=slurm)
        wait_for(lambda: run("squeue", "-h", "-o%T", f"-j{job}", env=slurm).stdout == "PENDING\n")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(4)
        process.terminate()
