"""Resumption. Each step makes one output, and a record in `.records/` beside it says what that was made from.

A step works in a new folder of its own, and its output takes its final name last. So a file at the final
name is either one that the record knows, or the user's replacement, which is never overwritten.
"""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterable
from typing import Any

import voxfuse
from voxfuse.errors import InputError
from voxfuse.io.messages import log
from voxfuse.io.origin import SUFFIX
from voxfuse.io.text import write_lines
from voxfuse.workflow.digests import ABSENT, Digests, Looks, hash_text
from voxfuse.workflow.scripts import is_python, sibling_modules

FORCE = "VOXFUSE_FORCE"  # A token for one recipe run. A step that has not yet run under it is redone.
DIGEST_CACHE = "VOXFUSE_DIGESTS"
_PREFIX = re.compile(r"(--[\w-]+=)?((?:ark|scp)[\w,]*:)?")

Record = dict[str, Any]


def record_file(output: str) -> str:
    """It is not in work/, which users may delete: an output that lost its record would pass for their own."""
    folder, name = os.path.split(os.path.abspath(output))
    return os.path.join(folder, ".records", f"{name}.json")


def read_json(path: str) -> Record | None:
    try:
        with open(path, "rb") as file:
            return dict(json.load(file))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged; remove it, and the output that it is named after") from None


def write_json(path: str, record: Record) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_lines(path, [json.dumps(record, indent=1)])


def read_record(output: str) -> Record | None:
    """None if no step has this output. Besides what resumption needs, a record holds:

    commands  the command lines that would make the output in one process
    data      the data directory whose keys limit the work, if any
    replaced  whether the file is the user's own, and so not made by the commands
    """
    return read_json(record_file(output))


def named_path(word: str) -> str:
    """What is left of a word without its `--option=` and its `ark:` or `scp:`."""
    return _PREFIX.sub("", word, count=1)


def output_of(work: str) -> str:
    """The output that a folder from `Step.begin` is for."""
    home = os.path.dirname(os.path.abspath(work))
    return os.path.join(os.path.dirname(os.path.dirname(home)), os.path.basename(home))


class Step:
    def __init__(self, output: str) -> None:
        self.output = os.path.abspath(output)
        folder, self.name = os.path.split(self.output)
        self._home = os.path.join(folder, "work", self.name)
        self._record_file = record_file(self.output)
        self._cache = os.environ.get(DIGEST_CACHE) or os.path.join(folder, "work", "digests")
        self._digests = Digests(self._cache)
        # What the last `begin` or `commit` went by. None if it could decide otherwise with no file changed.
        self.relied_on: Looks | None = None

    def note(self, paths: Iterable[str]) -> None:
        """The decision of `begin` holds only while these stay as they are."""
        for path in paths:
            if os.path.abspath(path) != self.output:
                self._digests.look(path)

    def _rely_on(self, digests: Digests) -> None:
        self.relied_on = None if digests.ran_commands else dict(digests.looked_at)

    def _signature(self, words: list[str]) -> str:
        """The words of a command, with each file replaced by its content, and that of the modules it imports."""
        parts = [voxfuse.__version__]
        self._digests.look(voxfuse.__file__)
        for word in words:
            path = named_path(word)
            if os.path.abspath(path) != self.output:
                named = self._digests.look(path) and (os.path.isfile(path) or (os.path.isdir(path) and os.sep in path))
                parts.append(word.removesuffix(path) if os.path.isabs(path) else word)
                parts.append(self._digests(path).content if named else ABSENT)
                modules = sibling_modules(path).values()
                parts += [self._digests(module).content for module in modules]
                if named and is_python(path):  # A module that it imports may appear.
                    self.note(os.path.dirname(os.path.realpath(file)) for file in (path, *modules))
        return hash_text(*parts)

    def _record(self) -> Record | None:
        if os.path.exists(first_release := os.path.join(self._home, "record.json")):
            os.makedirs(os.path.dirname(self._record_file), exist_ok=True)
            os.replace(first_release, self._record_file)
        return read_json(self._record_file)

    def _clear_runs(self, keep: str | None) -> None:
        for name in os.listdir(self._home) if os.path.isdir(self._home) else []:
            if name.startswith("run-") and name != keep:
                shutil.rmtree(os.path.join(self._home, name), ignore_errors=True)

    def _keep_replacement(self, record: Record | None, wanted: Record) -> None:
        is_folder = os.path.isdir(self.output)
        if record is None and is_folder:
            raise InputError(
                f"{self.output} is in the way, and no record says that a run made it. "
                "Move it or remove it, or choose another folder for the output"
            )
        if record is not None and record["signature"] != wanted["signature"]:
            other_way = "" if is_folder else f", or remove {self._record_file} to keep it as it is"
            raise InputError(
                f"{self.output} is your own file, and the inputs or options of its stage have changed. "
                f"Remove it to have it remade{other_way}"
            )
        write_json(self._record_file, (record or {}) | wanted | {"replaced": True})
        self.relied_on = None  # Each run says so again.
        log(f"keeping your own {self.output}")

    def _is_current(self, record: Record | None, wanted: Record) -> bool:
        found = self._digests(self.output)
        if found.own == ABSENT:
            return False
        if record is None or found.own not in (record.get("own"), record.get("replacing")):
            self._keep_replacement(record, wanted)
            return True
        forced = wanted["force"] not in (None, record["force"])
        if forced or [wanted["signature"], *found] != [record["signature"], record.get("own"), record.get("content")]:
            return False
        # The experiment may have moved, or the user may have put our file back.
        if (refreshed := record | wanted | {"force": record["force"]}) != record:
            write_json(self._record_file, refreshed)
        self._digests.look(self._record_file)
        self._rely_on(self._digests)
        return True

    def begin(self, words: list[str], commands: list[list[str]], data: str = "") -> str | None:
        """A new folder to work in, or None if the output is current. `words` are all that it depends on."""
        record = self._record()
        signature, force = self._signature(words), os.environ.get(FORCE) or None
        wanted = {"commands": commands, "data": data, "replaced": False, "signature": signature, "force": force}
        self._rely_on(self._digests)
        current = self._is_current(record, wanted)
        self._digests.save()
        if current:
            return None
        self._clear_runs(keep=record.get("run") if record else None)
        work = os.path.join(self._home, f"run-{os.urandom(4).hex()}")
        write_json(os.path.join(work, "record.json"), wanted | {"replacing": self._digests(self.output).own})
        return work

    def commit(self, work: str) -> None:
        """Give `work`'s file of the output's name its final place."""
        made, record = os.path.join(work, self.name), read_json(os.path.join(work, "record.json"))
        if record is None or (digest := self._digests(made)).own == ABSENT:
            raise InputError(f"the step ended without writing {made}")
        if self._digests(self.output).own not in (record["replacing"], ABSENT):
            raise InputError(f"{self.output} was changed while its stage ran, and is kept; run again to use it")
        record |= digest._asdict() | {"run": os.path.basename(work)}
        # Until the rename is done, the record vouches for the earlier output too.
        write_json(self._record_file, record)
        if os.path.isdir(self.output):
            os.rename(self.output, trash := os.path.join(work, "earlier"))
            shutil.rmtree(trash)
        with contextlib.suppress(FileNotFoundError):
            os.replace(made + SUFFIX, self.output + SUFFIX)
        os.replace(made, self.output)
        del record["replacing"]
        write_json(self._record_file, record)
        self._digests.save()
        self._clear_runs(keep=record["run"] if digest.own != digest.content else None)  # An scp points into it.
        in_place = Digests(self._cache)
        if in_place.look(self._record_file) and in_place(self.output) == digest:
            self._rely_on(in_place)
        in_place.save()
