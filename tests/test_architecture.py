import ast
import re

import pytest

from support import ROOT

PACKAGE = ROOT / "src/voxfuse"
# The table in the contributors' page is the rule: each row is some packages, and what they may import.
ROWS = re.findall(
    r"^\| (`\w+`.*?) \|.*\| (.*?) \|$",
    (ROOT / "docs/contributing.md").read_text("utf-8").partition("## Imports")[2].partition("\n## ")[0],
    re.MULTILINE,
)
ALLOWED = {name: {name, *re.findall(r"`(\w+)`", may)} for names, may in ROWS for name in re.findall(r"`(\w+)`", names)}
FOUNDATION = {"errors", "options", "arrays", "cache", "__version__"}
NUMERICAL = "frontend", "gmm", "vectors", "svm", "scores", "simulate"


def nodes(package):
    return [
        (file, node) for file in (PACKAGE / package).glob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))
    ]


def imports(package):
    for file, node in nodes(package):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (
                (file.name, f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")) for alias in node.names
            )


def test_the_page_names_every_package():
    assert set(ALLOWED) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}


@pytest.mark.parametrize("package", sorted(ALLOWED))
def test_imports_point_the_way_that_the_page_says(package):
    used = {(file, parts[1]) for file, parts in imports(package) if parts[0] == "voxfuse" and parts[1:]}
    assert {(file, name) for file, name in used if name not in ALLOWED[package] | FOUNDATION} == set()


@pytest.mark.parametrize("package", NUMERICAL)
def test_numerical_code_opens_no_file_and_prints_nothing(package):
    called = {
        node.func.id for _, node in nodes(package) if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    assert not called & {"open", "print"}


def test_only_one_module_uses_kaldiio():
    assert {file for package in ALLOWED for file, parts in imports(package) if parts[0] == "kaldiio"} == {"objects.py"}
