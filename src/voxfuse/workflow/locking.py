"""One writer at a time, on any disk.

The lock is flock's, which ends with its process. Some Lustre and NFS mounts have no flock. There it is a link beside
the lock file that names the holder's machine and process. One left by a dead process here is passed over.
"""

import contextlib
import errno
import fcntl
import itertools
import os
import time
from collections.abc import Iterator

from voxfuse.errors import InputError

_NO_FLOCK = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP


class _Busy(Exception):
    """Its text is added to the message."""


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    except PermissionError:  # It is another user's.
        pass
    return True


def _take_link(path: str, process: int) -> str:
    """A dead holder's link stays, and the next name is tried: of two runs that removed it, both might win."""
    machine = os.uname().nodename
    for number in itertools.count(1):
        link = f"{path}.holder{number}"
        try:
            os.symlink(f"{machine}:{process}", link)
            break
        except FileExistsError:
            pass
        try:
            holder = os.readlink(link)
            its_machine, _, its_process = holder.rpartition(":")
            is_dead = its_machine == machine and not _is_alive(int(its_process)) and os.readlink(link) == holder
        except FileNotFoundError:  # It was released just now.
            return _take_link(path, process)
        if not is_dead:
            raise _Busy(
                f". This disk has no flock, so if process {its_process} on {its_machine} has ended, remove {link}"
            )
    return link


def _take(descriptor: int, path: str, process: int) -> str:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise _Busy from None
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise InputError(f"cannot lock {path}: {error.strerror}") from None
        return _take_link(path, process)
    return ""


def acquire(descriptor: int, path: str, folder: str, patience: float, process: int) -> str:
    """Lock `path`, which is open on `descriptor`, for `process`. Returns the link to remove at the end, if any."""
    deadline = time.monotonic() + patience
    while True:
        try:
            return _take(descriptor, path, process)
        except _Busy as more:
            if time.monotonic() >= deadline:
                raise InputError(
                    f"another run is using {folder}; wait for it, or choose another folder{more}"
                ) from None
        time.sleep(0.05)


@contextlib.contextmanager
def locked(path: str | os.PathLike[str], folder: str, patience: float = 0) -> Iterator[None]:
    """Hold the lock file `path`, waiting up to `patience` seconds for it. `folder` is what it guards."""
    with open(path, "a") as file:
        link = acquire(file.fileno(), os.fspath(path), folder, patience, os.getpid())
        try:
            yield
        finally:
            if link:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(link)
