"""An enrolment folder as a lasting list of people, which can be added to and removed from."""

import contextlib
import os
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from voxfuse.errors import InputError, and_more
from voxfuse.stages.durations import read_seconds
from voxfuse.system import archived, store
from voxfuse.system.adding import Adder, Change
from voxfuse.system.draft import Draft, delete, tidy
from voxfuse.system.engine import Engine
from voxfuse.system.enrolment import FILE, Basis, Enrolment
from voxfuse.system.entries import Entry
from voxfuse.system.folders import claimed
from voxfuse.system.references import forget_references
from voxfuse.system.store import StoredList


class Listed(NamedTuple):
    model: str
    person: str
    gender: str  # Empty if the system does without.
    seconds: float  # Of speech.
    recordings: list[str]  # The names that they were enrolled under.


def as_name(text: str) -> str:
    """A model's or a person's name is one word."""
    name = "_".join(text.split()) if isinstance(text, str) else ""
    if not name or not name.isprintable():
        raise InputError(f"expected a name of printable characters, got {text!r}")
    return name


def _look_alike(first: str, second: str) -> bool:
    """macOS stores an accent in a file's name apart from its letter, and a keyboard does not."""
    return unicodedata.normalize("NFC", first) == unicodedata.normalize("NFC", second)


def listed(folder: str | os.PathLike[str]) -> list[Listed]:
    """The models in a folder, whichever system enrolled them."""
    enrolment = store.read_enrolment(os.fspath(folder))
    return [
        Listed(name, speaker.person, speaker.gender, enrolment.seconds[name], speaker.recordings)
        for name, speaker in sorted(enrolment.speakers.items())
    ]


class Editor:
    """One change to a folder, made while no other can be. `editing` gives one."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._found = store.open_folder(folder)
        tidy(folder, self._found)
        found = self._found.enrolment() if isinstance(self._found, StoredList) else self._found
        self.speakers = found.speakers if found else {}

    def _in_present_format(self, basis: Basis) -> StoredList:
        """A folder of an earlier release is converted first. That is a change of its own, and leaves every model."""
        if isinstance(earlier := self._found, Enrolment):
            draft = Draft(self.folder, basis)
            for entry in store.entries_of_earlier(self.folder, earlier):
                draft.put(entry)
            draft.commit()
            self._found = store.open_folder(self.folder)
        assert isinstance(self._found, StoredList)
        return self._found

    def _unusable_models(self, engine: Engine) -> list[str]:
        if self._found is None:
            unfinished = f"{self.folder}/{archived.SECONDS}"
            return list(read_seconds(unfinished)) if os.path.isfile(unfinished) else []
        return [] if archived.is_same_basis(self._found.basis, engine.basis) else list(self.speakers)

    def add(
        self,
        engine: Engine,
        names: Collection[str],
        entries: Callable[[], Iterable[Entry]],
        guessed: Collection[str] = (),
        replace: bool = False,
    ) -> list[Change]:
        """All of the entries, which have these `names`, or none. Those in `guessed` are named after their files."""
        unusable = self._unusable_models(engine)
        if lost := [name for name in unusable if not (replace and name in names)]:
            raise InputError(
                f"{self.folder} holds the model {lost[0]}{and_more(lost)}, which was enrolled with another system and "
                "would be lost; use a new folder, or enrol all its models again with --replace true"
            )
        if self.speakers and not unusable:
            stored = self._in_present_format(engine.basis)
        else:
            stored = StoredList(self.folder, engine.basis, {}, {})
        draft = Draft(self.folder, engine.basis, stored)
        adder = Adder(engine, stored, draft, {*self.speakers} & {*names} if replace else ())
        changes = [adder.add(entry, entry.name in guessed and not replace) for entry in entries()]
        if draft.changed:
            draft.commit()
        return changes

    def remove(self, names: Collection[str]) -> list[str]:
        """A name is a person's, for all their models; or else one model's."""
        models: set[str] = set()
        for name in names:
            own = [model for model, speaker in self.speakers.items() if _look_alike(name, speaker.person)]
            own = own or [model for model in self.speakers if _look_alike(name, model)]
            if not own:
                raise InputError(f"{self.folder} has no person or model {name}")
            models.update(own)
        assert self._found
        stored = self._in_present_format(self._found.basis)
        draft = Draft(self.folder, stored.basis, stored)
        for model in models:
            draft.drop(model)
        # These go first, so that a kill cannot leave them after the person has gone.
        forget_references()
        delete(Path(self.folder, "log"))
        draft.commit()
        return sorted(models)


@contextlib.contextmanager
def editing(folder: str | os.PathLike[str]) -> Iterator[Editor]:
    """It waits for any other change to end. The folder is made if it is new."""
    folder = os.path.abspath(folder)
    # Another program's folder may have a file of one of these names, so they count only if the folder opens.
    has_lost_its_lock = not os.path.isfile(f"{folder}/work/{store.KIND}") and store.open_folder(folder)
    with claimed(folder, store.KIND, [FILE, archived.IDENTITY] if has_lost_its_lock else [], wait=True):
        editor = Editor(folder)
        try:
            yield editor
        except BaseException:
            tidy(folder, store.open_folder(folder))
            raise
        delete(Path(folder, "work/jobs"))


def remove_from(folder: str | os.PathLike[str], names: Collection[str]) -> list[str]:
    """The models that were removed. It needs no system."""
    if not names:
        raise InputError("expected the name of a person or model to remove")
    if not os.path.isdir(folder) or not os.listdir(folder):
        raise InputError(f"{folder} is not a finished result of steps/enroll.sh")
    with editing(folder) as editor:
        return editor.remove([as_name(name) for name in names])
