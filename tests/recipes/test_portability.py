"""macOS has bash 3.2 and BSD tools. This comes as near to them as Linux can."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from support import ROOT, need, recipe, run, scores

SCRIPTS = [
    ROOT / "path.sh",
    *(file for folder in ("steps", "utils", "local") for file in (ROOT / folder).rglob("*.sh")),
]
SCRIPTS += [*ROOT.glob("egs/*/*.sh"), ROOT / "tests/run.sh"]
AFTER_BASH_3 = re.compile(
    r"(declare|local|typeset) +-\w*[Agnlu]|\b(mapfile|readarray|coproc|globstar|lastpipe)\b|wait +-n|\|&|&>>|;;?&"
    r"|\$\{[^}]*(,,?|\^\^?|@[A-Za-z])\}|\[\[? +-v |\w\[-\d|\{\d+\.\.\d+\.\.|\$(BASHPID|EPOCH)|printf +-v +\S+\["
)
GNU_ONLY = re.compile(
    r"\b(readlink|realpath|nproc|tac|timeout|flock|stat|md5sum|sha\d+sum|seq) |sed( +-\w+)* +-[irz]\b|grep( +-\w+)* +-P"
    r"|xargs +-[dr]|find .* -printf|date +-d|head +-n +-|\b(cp|mv|rm|ls|sort|mkdir|mktemp|cut|uniq|paste)( +-\w+)* +--\w"
)
ONLY_OPTIONAL_WORDS = re.compile(r"(\w+)=\((?:\s*\$\{\w+:\+[^}]*\})+\)")


def test_no_array_that_may_be_empty_is_expanded_bare():
    """To bash 3.2 it would be an unbound variable."""
    assert ONLY_OPTIONAL_WORDS.search('words=(${a:+"--a=$a"} ${b:+"--b=$b"})')
    for file in SCRIPTS:
        text = file.read_text("utf-8")
        assert [name for name in ONLY_OPTIONAL_WORDS.findall(text) if f' "${{{name}[@]}}"' in text] == [], file


@pytest.mark.parametrize(("pattern", "example"), [(AFTER_BASH_3, "echo ${name,,}"), (GNU_ONLY, "sed -i s/a/b/ file")])
def test_scripts_use_nothing_that_macos_lacks(pattern, example):
    assert pattern.search(example)
    lines = ((file.name, line) for file in SCRIPTS for line in file.read_text("utf-8").splitlines())
    assert [(name, line) for name, line in lines if pattern.search(re.sub(r"(^| )#.*", "", line))] == []


@pytest.mark.slow
def test_a_recipe_and_a_verification_without_gnu_tools(small_data):
    need("busybox", "BusyBox, whose tools have few of GNU's options")
    programs = Path("programs").absolute()
    programs.mkdir()
    for name in run("busybox", "--list").stdout.split():
        (programs / name).symlink_to(shutil.which("busybox"))
    for name in "bash", "getconf":
        (programs / name).unlink(missing_ok=True)
        (programs / name).symlink_to(shutil.which(name))
    settings = {"PATH": f"{ROOT}/bin:{Path(sys.executable).parent}:{programs}", "BASH_COMPAT": "3.2"}
    shutil.copytree(small_data, "data", ignore=shutil.ignore_patterns("audio", "dev_*"))
    run(recipe("nist03"), "--data", "data", "--exp", "my exp", "--stop-stage", "6", env=settings)
    run(ROOT / "steps/enroll.sh", "my exp", "data/eval_enroll", "enrolled", env=settings)
    table = run(ROOT / "steps/verify.sh", "my exp", "enrolled", "data/eval_test", env=settings).stdout.splitlines()
    found = {(model, test): float(score) for model, test, score, *_ in map(str.split, table[1:])}
    assert found == pytest.approx(scores("my exp/scores/eval/fusion.txt"), abs=1e-4)
