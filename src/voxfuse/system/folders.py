"""The output folders of enroll.sh, verify.sh and identify.sh, and splitting their work into jobs."""

import contextlib
import math
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir
from voxfuse.io.messages import log
from voxfuse.io.text import invert
from voxfuse.options import AT_LEAST_ONE
from voxfuse.workflow.locking import locked

_THIS_MACHINE = "utils/run.py"
_QUIET_WAIT = 5  # Seconds.
_SECONDS_WORTH_A_JOB = 600  # Of audio. Less than that is done before another process has started.


def _is_new(path: Path) -> bool:
    """A run that was killed as it began leaves an empty work/."""
    if not path.is_dir():
        return not path.exists()
    return all(each.name == "work" and each.is_dir() and not os.listdir(each) for each in path.iterdir())


@contextlib.contextmanager
def claimed(folder: str, kind: str, marks: Collection[str] = (), wait: bool = False) -> Iterator[None]:
    """Hold a folder that is new, or is an earlier result of this `kind`, so that no other run writes to it."""
    path = Path(folder)
    if not _is_new(path) and not any((path / mark).is_file() for mark in [f"work/{kind}", *marks]):
        raise InputError(f"{folder} exists and is not an earlier {kind}; give a new folder for the output")
    (path / "work").mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(locked(path / "work" / kind, folder, patience=_QUIET_WAIT if wait else 0))
        except InputError as error:
            if not wait:
                raise
            log(f"Waiting: {error}")
            held.enter_context(locked(path / "work" / kind, folder, patience=math.inf))
        shutil.rmtree(path / "work/jobs", ignore_errors=True)
        yield


@contextlib.contextmanager
def claimed_or_temporary(folder: str, kind: str) -> Iterator[str]:
    """The folder, or a temporary one if none is named."""
    with contextlib.ExitStack() as stack:
        if not folder:
            import tempfile

            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="voxfuse."))
        stack.enter_context(claimed(folder, kind))
        yield folder


@dataclass(frozen=True)
class JobSettings:
    cmd: Annotated[str, "Job launcher, with its options"] = _THIS_MACHINE
    nj: Annotated[int, "Jobs, at most", AT_LEAST_ONE] = 1
    mem: Annotated[str, "Memory for each job, such as 4G"] = ""

    def shares(self, data: DataDir, groups: dict[str, list[str]]) -> list[list[str]]:
        """Each job's utterances, with every group in one job. There are no jobs if this process should do it all."""
        seconds = {name: data.seconds(keys) for name, keys in groups.items()}
        jobs = self.nj
        if self.cmd == _THIS_MACHINE:
            jobs = min(jobs, len(groups), int(sum(seconds.values()) / _SECONDS_WORTH_A_JOB))
            if jobs < 2:
                return []
        from voxfuse.workflow.shards import balance

        return [[key for name in share for key in groups[name]] for share in balance(seconds, jobs)]

    def shares_by_recording(self, data: DataDir, keys: Iterable[str]) -> list[list[str]]:
        """As `shares`, so that each recording is decoded by one job."""
        return self.shares(data, invert({key: data.segment(key).recording for key in keys}))

    def run(self, folder: str, parts: list[DataDir], command: list[str]) -> list[str]:
        """Run `command` for each part, with DATA and OUT in it for the job's folders. Returns the folders OUT."""
        from voxfuse.workflow.submission import submit

        # A cluster's jobs outlive a run that is killed, and go on writing to the folders that it gave them.
        jobs = os.path.join(os.path.abspath(folder), "work/jobs", os.urandom(8).hex())
        for word in jobs, *command:
            if "JOB" in word:
                raise InputError(f"the path '{word}' must not hold JOB, which launchers replace; or give --nj 1")
        for number, part in enumerate(parts, 1):
            part.write(f"{jobs}/{number}/data")
        places = {"DATA": f"{jobs}/JOB/data", "OUT": f"{jobs}/JOB/out"}
        logs = os.path.join(folder, "log", os.path.basename(command[0]).removesuffix(".py"))
        submit(self.cmd, len(parts), logs, [places.get(word, word) for word in command], self.mem)
        return [f"{jobs}/{number}/out" for number in range(1, len(parts) + 1)]
