"""Spawned steps share submissions, and stay steps of their own."""

import os
from pathlib import Path

import pytest

from cluster import counting_launcher
from support import ROOT, fails, run, write

ONCE = '"$steps/once.sh"'


def script(name, *lines):
    Path(write(name, "#!/usr/bin/env bash", "# Usage: it", f'. "{ROOT}/steps/lib/step.sh"', *lines)).chmod(0o755)
    return f"./{name}"


def calls():
    return [line.split("JOB=")[0] + line.split("JOB=")[1].split()[0] for line in Path("calls").read_text().splitlines()]


def test_chains_of_steps_wait_as_often_as_the_longest_even_in_a_script_that_was_spawned():
    write("input", "text")
    script("chain.sh", f"{ONCE} --here true cp input $OUT/0", f"{ONCE} cp $OUT/0 $OUT/1", f"{ONCE} cp $OUT/1 $OUT/2")
    script("inner.sh", "spawn env OUT=a ./chain.sh", f"spawn {ONCE} cp input b/1")  # Its end waits for them.
    tool = write("tool.sh", 'echo "$MINE" > "$1"; echo WARNING of its own')
    outer = script("outer.sh", "spawn ./inner.sh", f"spawn env 'MINE=a $b' {ONCE} bash {tool} c/1", "wait_for_spawned")
    assert "WARNING of its own" in run(outer, "--nj", "2", "--cmd", counting_launcher()).stderr
    assert calls() == ["1:2", "1:1"]
    assert [Path(name).read_text() for name in ("a/2", "b/1", "c/1")] == ["text\n", "text\n", "a $b\n"]
    assert "WARNING of its own" in Path("c/log/1.1.log").read_text()


def test_a_failure_shows_its_own_log_and_the_others_work_is_kept():
    tool = write("tool.sh", 'echo >> runs.$1; [ ! -e broken.$1 ] || { echo ERROR in $1; exit 3; }; touch "$2"')
    steps = script("steps.sh", f"for n in 1 2; do spawn {ONCE} bash {tool} $n out/$n; done", "wait_for_spawned")
    command = steps, "--nj", "1", "--cmd", counting_launcher()
    write("broken.1")
    fails(*command, saying=["ended with status 3. Its log is", "out/log/1.1.log\n  ERROR in 1"])
    os.unlink("broken.1")
    run(*command)
    assert [Path(f"runs.{n}").read_text() for n in (1, 2)] == ["\n\n", "\n"]


@pytest.mark.slow
def test_a_step_with_its_own_memory_is_submitted_with_it():
    write("input", "text")
    steps = script("steps.sh", *(f"spawn {ONCE} --mem '{mem}' cp input {n}" for n, mem in enumerate(["", "8G", ""])))
    run(steps, "--nj", "4", "--cmd", counting_launcher())
    assert sorted(calls()) == ["--mem 8G 1:1", "1:2"]


@pytest.mark.slow
def test_a_launcher_that_fails_is_named_once():
    Path(write("refuses", "#!/bin/bash", "exit 1")).chmod(0o755)
    steps = script("steps.sh", f"for n in 1 2 3; do spawn {ONCE} touch out/$n; done")
    assert fails(steps, "--cmd", "./refuses", saying="refuses failed").stderr.count("ERROR") == 1


@pytest.mark.slow
def test_a_job_that_is_run_again_skips_the_tasks_that_succeeded():
    Path(write("twice", "#!/bin/bash", f'"{ROOT}/utils/run.py" "$@" || "{ROOT}/utils/run.py" "$@"')).chmod(0o755)
    tool = write("tool.sh", 'echo >> "$RUNS.$1"; [ $1 = 1 ] || ! mkdir "$RUNS" || exit 1; touch "$2"')
    steps = script("steps.sh", f"for n in 1 2; do spawn {ONCE} bash {tool} $n out/$n; done")
    run(steps, "--nj", "1", "--cmd", "./twice", env={"RUNS": os.path.abspath("runs")})
    assert [Path(f"runs.{n}").read_text() for n in (1, 2)] == ["\n", "\n\n"]
