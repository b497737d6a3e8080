"""The bash can be read: every step explains itself, and a dry run shows the commands of a real one."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from support import ROOT, all_scores, assert_same_scores, recipe, run

STEPS = [file for file in sorted((ROOT / "steps").rglob("*.sh")) if file.parent.name != "lib"]
SCRIPTS = [*(ROOT / "steps").rglob("*.sh"), *ROOT.glob("egs/*/run.sh"), *ROOT.glob("[lu]*/*.sh")]
CODE = "\n".join(re.sub(r"(^| )#.*", "", line) for file in SCRIPTS for line in file.read_text("utf-8").splitlines())


def test_nothing_is_evaluated_and_every_function_is_called_by_its_name():
    assert not re.search(r"(^|[;&|({] *|then |do )\s*eval ", CODE, re.MULTILINE)
    functions = re.findall(r"^(\w+)\(\)", CODE, re.MULTILINE)
    assert "spawn" in functions
    assert [name for name in functions if not re.search(rf"(?<![\w$/.-]){name}(?![\w(=./])", CODE)] == []


@pytest.mark.parametrize("step", STEPS, ids=lambda step: str(step.relative_to(ROOT)))
def test_a_step_runs_alone_and_takes_its_own_memory(step):
    text = run(step, "--help").stdout
    assert f"Usage: {step.relative_to(ROOT)} [options] <" in text
    assert "--mem " in text


@pytest.mark.parametrize("step", STEPS, ids=lambda step: str(step.relative_to(ROOT)))
def test_a_step_calls_only_the_wrappers_so_a_tools_command_is_one_file_from_run_sh(step):
    called = set(re.findall(r"\$steps/([\w/]+)\.sh", step.read_text("utf-8")))
    assert called <= {"once", "per_recording", "per_model", "streamed"}


def dry_run(*command):
    Path("temporary").mkdir(exist_ok=True)
    printed = run(*command, "--dry-run", "true", env={"TMPDIR": os.path.abspath("temporary")}).stdout
    assert os.listdir("temporary") == []
    return [shlex.split(line.removesuffix("&&")) for line in printed.splitlines()]


def test_a_dry_run_prints_what_a_run_did_and_changes_nothing(demo):
    def state():
        return {file: file.stat().st_mtime_ns for file in demo.rglob("*") if "work" not in file.relative_to(demo).parts}

    before = state()
    printed = dry_run(recipe("demo"), "--exp", demo)
    assert state() == before
    records = (json.loads(file.read_text()) for file in demo.rglob(".records/*.json"))
    recorded = [command for record in records for command in record.get("commands", [])]
    unrecorded = [command for command in printed if Path(command[0]).name in ("write_manifest.py", "make-report")]
    steps = [[*words[:-1], re.sub(r"^ark,scp:.*,", "scp:", words[-1])] for words in printed if words not in unrecorded]
    assert sorted(steps) == sorted(recorded)
    assert [Path(command[0]).name for command in unrecorded] == ["write_manifest.py", "make-report"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "tool"),
    [
        ("nist02", ["--sweep", "true", "--sweep-sizes", "8"], "sweep_tables.py"),
        ("nist03", [], "hold_out_cohort.py"),
        ("custom", [], "train-nap"),
        ("nfi_tno", ["--librispeech", "absent", "--download", "true"], "download_librispeech.py"),
    ],
)
def test_a_dry_run_needs_no_earlier_run(small_data, name, options, tool):
    source = [] if "--librispeech" in options else ["--data", small_data]
    printed = dry_run(recipe(name), *source, *options, "--exp", "./absent/../exp")
    assert {tool, "find-speech", "score", "train-fusion"} <= {Path(command[0]).name for command in printed}
    words = [word for command in printed for word in command if not word.startswith("--command=")]
    assert [word for word in words if re.search(r"\*|\.\./|temporary", word)] == []
    assert os.listdir() == ["temporary"]


@pytest.mark.slow
def test_the_printed_commands_give_the_recipes_scores(small_run):
    command, clean = small_run
    for words in dry_run(*command, "by hand")[:-1]:
        for output in words[-1], *(word for word in words if word.startswith("--squares=")):
            Path(re.sub("^.*[:,=]", "", output)).parent.mkdir(parents=True, exist_ok=True)
        run(*words)
    assert_same_scores(all_scores("by hand"), all_scores(clean))
