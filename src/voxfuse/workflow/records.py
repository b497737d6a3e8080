"""Resumption. Each step makes one output, and a record beside it says what that was made from.

A step works in a new folder of its own, and its output takes its final name last. So a file at the final
name is either one that the record knows, or the user's replacement, which is never overwritten.
"""

import contextlib
import json
import os
import re
import shutil
from typing import Any

from voxfuse import __version__
from voxfuse.errors import InputError
from voxfuse.io.messages import log
from voxfuse.io.origin import SUFFIX
from voxfuse.io.text import write_lines
from voxfuse.workflow.digests import ABSENT, Digests, hash_text

FORCE = "VOXFUSE_FORCE"  # A token for one recipe run. A step that has not yet run under it is redone.
REPLACEMENTS = "VOXFUSE_REPLACEMENTS"  # A file in which a recipe lists the user's own outputs.
DIGEST_CACHE = "VOXFUSE_DIGESTS"
_PREFIX = re.compile(r"(--[\w-]+=)?((?:ark|scp)[\w,]*:)?")


class Step:
    def __init__(self, output: str) -> None:
        self.output = os.path.abspath(output)
        folder, self.name = os.path.split(self.output)
        self._home = os.path.join(folder, "work", self.name)
        self._record_file = os.path.join(self._home, "record.json")
        self._digests = Digests(os.environ.get(DIGEST_CACHE) or os.path.join(folder, "work", "digests"))

    def _signature(self, words: list[str]) -> str:
        """The words of a command, with each file replaced by its content."""
        parts = [__version__]
        for word in words:
            path = _PREFIX.sub("", word, count=1)
            named = os.path.isfile(path) or (os.path.isdir(path) and os.sep in path)
            parts.append(word.removesuffix(path) if os.path.isabs(path) else word)
            parts.append(self._digests(path).content if named else ABSENT)
        return hash_text(*parts)

    def _read(self, path: str) -> dict[str, Any] | None:
        try:
            with open(path, "rb") as file:
                return dict(json.load(file))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            raise InputError(f"{path} is damaged; remove it and {self.output}") from None

    def _write(self, path: str, record: dict[str, Any]) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_lines(path, [json.dumps(record, indent=1)])

    def _clear_runs(self, keep: str | None) -> None:
        for name in os.listdir(self._home) if os.path.isdir(self._home) else []:
            if name.startswith("run-") and name != keep:
                shutil.rmtree(os.path.join(self._home, name), ignore_errors=True)

    def _is_current(self, record: dict[str, Any] | None, wanted: dict[str, Any]) -> bool:
        found = self._digests(self.output)
        if found.own == ABSENT:
            return False
        if record is None:  # The user's own file, from before the step first ran.
            self._write(self._record_file, record := wanted)
        same_inputs = record["signature"] == wanted["signature"]
        if found.own in (record.get("own"), record.get("replacing")):
            forced = wanted["force"] not in (None, record["force"])
            return same_inputs and not forced and list(found) == [record.get("own"), record.get("content")]
        if not same_inputs:
            raise InputError(
                f"{self.output} is your own file, and the inputs or options of its stage have changed. "
                f"Remove it to have it remade, or remove {self._record_file} to keep it as it is"
            )
        log(f"keeping your own {self.output}")
        if listing := os.environ.get(REPLACEMENTS):
            with open(listing, "ab") as file:
                file.write(os.fsencode(self.output) + b"\n")
        return True

    def begin(self, words: list[str]) -> str | None:
        """A new folder to work in, or None if the output is current. `words` are all that it depends on."""
        record = self._read(self._record_file)
        wanted = {"command": words, "signature": self._signature(words), "force": os.environ.get(FORCE) or None}
        current = self._is_current(record, wanted)
        self._digests.save()
        if current:
            return None
        self._clear_runs(keep=record.get("run") if record else None)
        work = os.path.join(self._home, f"run-{os.urandom(4).hex()}")
        self._write(os.path.join(work, "record.json"), wanted | {"replacing": self._digests(self.output).own})
        return work

    def commit(self, work: str) -> None:
        """Give `work`'s file of the output's name its final place."""
        made, record = os.path.join(work, self.name), self._read(os.path.join(work, "record.json"))
        if record is None or (digest := self._digests(made)).own == ABSENT:
            raise InputError(f"the step ended without writing {made}")
        if self._digests(self.output).own not in (record["replacing"], ABSENT):
            raise InputError(f"{self.output} was changed while its stage ran, and is kept; run again to use it")
        record |= digest._asdict() | {"run": os.path.basename(work)}
        # Until the rename is done, the record vouches for the earlier output too.
        self._write(self._record_file, record)
        if os.path.isdir(self.output):
            os.rename(self.output, trash := os.path.join(work, "earlier"))
            shutil.rmtree(trash)
        with contextlib.suppress(FileNotFoundError):
            os.replace(made + SUFFIX, self.output + SUFFIX)
        os.replace(made, self.output)
        del record["replacing"]
        self._write(self._record_file, record)
        self._digests.save()
        self._clear_runs(keep=record["run"] if digest.own != digest.content else None)  # An scp points into it.
