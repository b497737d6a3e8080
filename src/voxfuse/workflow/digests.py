"""What a file, a table or a directory holds, as a short hash that does not depend on where it lies."""

import contextlib
import hashlib
import json
import os
import re
import stat
from typing import NamedTuple

from voxfuse.cache import file_stamp
from voxfuse.io.streams import command_words, is_pipe, split_offset
from voxfuse.io.text import numbered_lines, write_lines

ABSENT = "absent"
RUN = "VOXFUSE_RUN"  # A token for one run, during which a command's output is taken not to change.
_CACHE_FROM = 1 << 14  # Bytes. Smaller files are quicker to read than to look up.
_CORPUS_SUFFIXES = (".wav", ".sph", ".flac", ".opus", ".ogg", ".mp3", ".gz", ".part")
# These read only the files that they are given, unless the shell or a list of files supplies more.
_PLAIN_PROGRAMS = {"cd", "cat", "ffmpeg", "flac", "gunzip", "lame", "mpg123", "oggdec", "opusdec", "sox", "sph2pipe"}
_INDIRECTION = re.compile(r"""[$`*?\[{~(@]|["']\||://|file:|concat|movie|\.m3u|\.pls""", re.IGNORECASE)
_COMMANDS = "commands"  # The cache's name for what commands printed.

Looks = dict[str, os.stat_result | None]  # The state that each of some paths was in; None if nothing was there.


def hash_text(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:32]


def _named_files(command: str) -> list[str] | None:
    """The files that decide what a command prints, or None if its words cannot tell."""
    programs = [command_words(part)[:1] for part in re.split(r"[|&;]+", command)]
    if _INDIRECTION.search(command) or not all(os.path.basename(p[0]) in _PLAIN_PROGRAMS for p in programs if p):
        return None
    words = command_words(command)
    if "cd" in words[1:]:
        return None
    folder = words[1] if words[:1] == ["cd"] and words[1:] else ""
    return [path for word in words if os.path.isfile(path := os.path.join(folder, word))] or None


def _hash_output(command: str) -> str:
    import subprocess

    shell = ["bash", "-o", "pipefail", "-c", command.strip().removesuffix("|")]
    result = subprocess.run(shell, stdin=subprocess.DEVNULL, capture_output=True)
    # A failure equals nothing, so that its step runs and reports it.
    return os.urandom(16).hex() if result.returncode else hashlib.sha256(result.stdout).hexdigest()[:32]


class Digest(NamedTuple):
    own: str  # Of the bytes of the file or directory itself.
    content: str  # With each path in an scp replaced by what it points to.


class Digests:
    """Remembers each large file's hash for as long as its size, times and inode stay the same."""

    def __init__(self, cache: str) -> None:
        self._cache = cache
        self._folders: dict[str, dict[str, list[object]]] = {}
        self._changed: set[str] = set()
        self._seen: dict[str, str] = {}
        self.looked_at: Looks = {}  # While none of these changes, the digests stay the same,
        self.ran_commands = False  # unless they are of what commands printed.

    def look(self, path: str) -> os.stat_result | None:
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            status = None
        self.looked_at.setdefault(path, status)
        return status

    def _cache_file(self, folder: str) -> str:
        return os.path.join(self._cache, hash_text(folder))

    def _known(self, folder: str) -> dict[str, list[object]]:
        if folder not in self._folders:
            self._folders[folder] = {}
            with contextlib.suppress(OSError, ValueError), open(self._cache_file(folder), "rb") as file:
                self._folders[folder] = json.load(file)
        return self._folders[folder]

    def save(self) -> None:
        for folder in self._changed:
            os.makedirs(self._cache, exist_ok=True)
            write_lines(self._cache_file(folder), [json.dumps(self._folders[folder])])

    def _file(self, path: str) -> str:
        if path in self._seen:
            return self._seen[path]
        if not (status := self.look(path)) or not stat.S_ISREG(status.st_mode):
            return ABSENT
        folder, name = os.path.split(os.path.abspath(path))
        stamp = list(file_stamp(status))
        known = self._known(folder) if status.st_size >= _CACHE_FROM else {}
        if known.get(name, [])[1:] != stamp:
            with open(path, "rb") as file:
                known[name] = [hashlib.file_digest(file, "sha256").hexdigest()[:32], *stamp]
            if status.st_size >= _CACHE_FROM:
                self._changed.add(folder)
        self._seen[path] = str(known[name][0])
        return self._seen[path]

    def _run_commands(self, commands: list[str]) -> None:
        """Hash what each command prints, once in a run."""
        from concurrent.futures import ThreadPoolExecutor

        self.ran_commands = True
        known, run = self._known(_COMMANDS), os.environ.get(RUN) or os.urandom(8).hex()
        new = [command for command in commands if known.get(command, [])[1:] != [run]]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            for command, digest in zip(new, pool.map(_hash_output, new), strict=True):
                known[command] = [digest, run]
                self._changed.add(_COMMANDS)

    def _location(self, location: str) -> str:
        if is_pipe(location):
            files = _named_files(location)
            return hash_text(location, *map(self._file, files)) if files else str(self._known(_COMMANDS)[location][0])
        name = location.rpartition("[")[0] if location.endswith("]") else location
        path = split_offset(name)[0]
        return location if (digest := self._file(path)) == ABSENT else digest + location[len(path) :]

    def _member(self, path: str) -> Digest:
        if path.endswith(".scp") and os.path.basename(path) != "wav.scp":  # No step would run its commands.
            return Digest(self._file(path), self._file(path))
        if not path.lower().endswith(_CORPUS_SUFFIXES):
            return self(path)
        # A corpus may be far larger than the part of it that is used.
        stamp = f"{status.st_size} {status.st_mtime}" if (status := self.look(path)) else ABSENT
        return Digest(stamp, stamp)

    def __call__(self, path: str) -> Digest:
        if (status := self.look(path)) and stat.S_ISDIR(status.st_mode):
            names = sorted(name for name in os.listdir(path) if not name.startswith("."))
            members = [self._member(os.path.join(path, name)) for name in names]
            return Digest(*(hash_text(*names, *(member[field] for member in members)) for field in (0, 1)))
        own = self._file(path)
        if own == ABSENT or not path.endswith(".scp"):
            return Digest(own, own)
        entries = sorted([*line.split(maxsplit=1), ""] for _, line in numbered_lines(path))
        if opaque := [entry[1] for entry in entries if is_pipe(entry[1]) and not _named_files(entry[1])]:
            self._run_commands(opaque)
        return Digest(own, hash_text(*(f"{entry[0]} {self._location(entry[1])}" for entry in entries)))
