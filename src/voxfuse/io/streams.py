"""Kaldi's extended file names: a file, `file:offset`, `-`, `command |` and `| command`."""

import contextlib
import io
import os
import re
import signal
import sys
from collections.abc import Iterator
from typing import BinaryIO, cast

from voxfuse.errors import InputError

_READ_BUFFER, _WRITE_BUFFER = 1 << 15, 1 << 20
_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|[^\s|<>;&()'"\\])+""")
_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")


def is_pipe(name: str) -> bool:
    return name.rstrip().endswith("|") or name.lstrip().startswith("|")


def command_words(command: str) -> list[str]:
    """The words of a shell command that may name files: unquoted, and less any `option=` in front."""
    words = (_QUOTING.sub(lambda quoted: "".join(quoted.groups("")), word) for word in _WORD.findall(command))
    return [word if os.path.exists(word) else word.partition("=")[2] or word for word in words]


def is_plain_file(name: str) -> bool:
    return name != "-" and not is_pipe(name) and os.path.isfile(name)


def split_offset(name: str) -> tuple[str, int | None]:
    """'a.ark:12' is ('a.ark', 12). A name with no offset has None."""
    path, _, offset = name.rpartition(":")
    if path and offset.isascii() and offset.isdigit() and len(offset) < 19:
        return path, int(offset)
    return name, None


@contextlib.contextmanager
def _shell(command: str, reading: bool) -> Iterator[BinaryIO]:
    import subprocess

    process = subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=None if reading else subprocess.PIPE,
        stdout=subprocess.PIPE if reading else None,
    )
    stream = cast(BinaryIO, process.stdout if reading else process.stdin)
    cut_off = False
    try:
        yield stream
        stream.flush()
        while reading and stream.read(1 << 20):  # Only at its end does a command say whether it worked.
            pass
    except BrokenPipeError:
        if reading:
            raise
        cut_off = True
    finally:
        with contextlib.suppress(BrokenPipeError):
            stream.close()
        status = process.wait()
        # A reader that stops early, such as `head`, ends the commands before it with SIGPIPE.
        stopped_early = reading and status in (-signal.SIGPIPE, 128 + signal.SIGPIPE)
        if status and not stopped_early:
            raise InputError(f"the command '{command}' failed with status {status}")
    if cut_off:
        raise InputError(f"the command '{command}' stopped reading before the end")


@contextlib.contextmanager
def open_input(name: str) -> Iterator[BinaryIO]:
    """Open for reading. A command that fails is an error when the block ends."""
    if "\0" in name:
        raise InputError("a file name contains a NUL character")
    if name == "-":
        yield sys.stdin.buffer
    elif name.rstrip().endswith("|"):
        with _shell(name.rstrip()[:-1].strip(), reading=True) as stream:
            yield stream
    else:
        path, offset = split_offset(name) if ":" in name and not os.path.exists(name) else (name, None)
        try:
            file = open(path, "rb", _READ_BUFFER)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot read '{path}': {error.strerror}") from None
        with file:
            if offset:
                file.seek(min(offset, os.fstat(file.fileno()).st_size))
            yield file


class _NamedFile(io.FileIO):
    """A temporary file whose write errors name the output that it stands for."""

    shown = ""

    def write(self, data: object) -> int:
        try:
            return super().write(cast(bytes, data))
        except OSError as error:
            raise InputError(f"cannot write '{self.shown}': {error.strerror}") from None


@contextlib.contextmanager
def open_output(name: str) -> Iterator[BinaryIO]:
    """Open for writing. A file gets its name only when the block ends without an error."""
    if name == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif name.lstrip().startswith("|"):
        with _shell(name.lstrip()[1:].strip(), reading=False) as stream:
            yield stream
    elif name.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(name) and not os.path.isfile(name)):
        with open(name, "ab") as device:
            yield device
    else:
        final = os.path.realpath(name)
        partial = os.path.join(os.path.dirname(final), f".{os.urandom(8).hex()}.tmp")
        try:
            raw = _NamedFile(partial, "x")
        except OSError as error:
            raise InputError(f"cannot write '{name}': {error.strerror}") from None
        raw.shown = name
        try:
            with io.BufferedWriter(raw, _WRITE_BUFFER) as file:
                yield file
            os.replace(partial, final)
        except BaseException:
            os.unlink(partial)
            raise
