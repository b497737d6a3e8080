"""Results that are written anew by every run, such as a report, without overwriting a file of the user's."""

import os
from pathlib import Path

from voxfuse.errors import InputError
from voxfuse.io.messages import log
from voxfuse.workflow.digests import Digests
from voxfuse.workflow.records import read_json, record_file, write_json


def _is_from_first_release(folder: Path) -> bool:
    """Release 0.1.0 left this file in an experiment, and no record of the results that it wrote."""
    return any((exp / "work/replacements").exists() for exp in (folder, folder.parent))


def publish(made: str, folder: str, name: str) -> None:
    """Move the files under `made` into `folder`, in place of those that were last published as `name`."""
    target = Path(folder).absolute()
    digests, record = Digests(str(target / "work/digests")), record_file(str(target / f"published-{name}"))
    ours = read_json(record) or {}
    files = sorted(file for file in Path(made).rglob("*") if file.is_file())
    new = {str(file.relative_to(made)): [digests(str(file)).own] for file in files}
    either = {file: ours.get(file, []) + new.get(file, []) for file in ours | new}
    present = [file for file in either if os.path.lexists(target / file)]
    foreign = [file for file in present if digests(str(target / file)).own not in either[file]]
    for file in (file for file in foreign if file in new):
        aside = target / f"{file}.outdated"
        if file in ours or aside.exists() or not _is_from_first_release(target):
            raise InputError(f"{target / file} is your own file, or you have edited it. Move it away, and run again")
        (target / file).rename(aside)
        log(f"moved the earlier {file} to {aside}")
    write_json(record, either)  # After a kill, each file is the earlier one or the new one.
    for file in new:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        os.replace(Path(made, file), target / file)
    for file in set(present) - set(foreign) - set(new):
        (target / file).unlink()
    write_json(record, new)
