"""What a step runs, apart from its data. New audio must go through the same stages as the training did."""

import os

from voxfuse.workflow.digests import Digests, file_in

STAGES = "VOXFUSE_STAGES"  # A file in which each step adds its line.
FOLDERS = "VOXFUSE_FOLDERS"  # The folders of the run, and utils/, one to a line.
# Such a file's name tells which stage made it. The other files of a run are lists and scores, which come and go.
_TELLING = (".scp", ".ark", ".conf", ".mdl", ".mat", ".vec", ".py", ".sh")


def _describe(word: str, folders: tuple[str, ...], digests: Digests) -> str:
    path = file_in(word)
    if not os.path.isabs(path) and not (os.path.isfile(path) and ("/" in path or "." in path)):
        return word if path else ""
    name = word.removesuffix(path) + os.path.basename(path)
    if os.path.abspath(path).startswith(folders):
        return name if path.endswith(_TELLING) else ""
    return f"{name}@{digests(path).content[:12]}"


def list_stage(words: list[str], digests: Digests) -> None:
    """Add a step's line to the listing, if a recipe or a verification keeps one. The first word is the step."""
    if listing := os.environ.get(STAGES):
        folders = tuple(os.path.join(os.path.abspath(name), "") for name in os.environ[FOLDERS].split("\n") if name)
        described = " ".join(_describe(word, folders, digests) for word in words[1:]).split()
        with open(listing, "ab") as file:
            file.write(os.fsencode(" ".join(["stage", os.path.basename(words[0]), *described]) + "\n"))
