"""Finding the files that a step's command names, since a recipe runs from any directory."""

import os
import re
from collections.abc import Iterator

RECIPE = "VOXFUSE_RECIPE"  # The folder of the recipe's path.sh.


def places(word: str) -> tuple[str, str]:
    """The file that a word may name, from the working directory and from the recipe's."""
    file = re.split("[=:]", word)[-1]
    return file, os.path.join(os.environ.get(RECIPE, ""), file)


def locate(word: str) -> str:
    """The word, with the recipe's folder in front of a relative path that is the recipe's.

    A script in local/, utils/ or steps/ is the recipe's. Any other relative path starts from the working
    directory, unless only the recipe has it.
    """
    file, in_recipe = places(word)
    if os.sep not in file or not os.path.isfile(in_recipe):
        return word
    if os.path.exists(file) and not file.startswith(("local/", "utils/", "steps/")):
        return word
    return word.removesuffix(file) + in_recipe


def is_python(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    if suffix := os.path.splitext(path)[1]:
        return suffix == ".py"
    with open(path, "rb") as file:
        return bool(re.match(rb"#!.*python", file.readline(200)))


def _imported_names(path: str) -> Iterator[str]:
    """The top-level modules and packages that a Python file imports."""
    import ast  # Most steps run no Python script.

    try:
        with open(path, "rb") as file:
            tree = ast.parse(file.read())
    except (SyntaxError, ValueError):  # Running it will say so.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def sibling_modules(script: str) -> dict[str, str]:
    """The files that a Python script imports from its own folder, directly or not, by their names in that folder."""
    if not is_python(script):
        return {}
    folder = os.path.dirname(os.path.realpath(script))  # Python too looks beside a link's target.
    files = [script]
    for file in files:
        for name in _imported_names(file):
            package = os.path.join(folder, name)
            members = [os.path.join(parent, member) for parent, _, names in os.walk(package) for member in names]
            modules = [path for path in (f"{package}.py", *members) if path.endswith(".py") and os.path.isfile(path)]
            files += [path for path in sorted(modules) if path not in files]
    return {os.path.relpath(path, folder): path for path in files[1:]}
