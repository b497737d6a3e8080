#!/usr/bin/env python3
"""Fetch parts of LibriSpeech from OpenSLR, check them, and unpack them. An interrupted download resumes.

Usage: local/download_librispeech.py [options] <librispeech-dir>
 e.g.: local/download_librispeech.py corpora/LibriSpeech
"""

import hashlib
import http.client
import shutil
import tarfile
import urllib.error
import urllib.request
from pathlib import Path, PurePosixPath
from typing import Annotated

from voxfuse.cli import log, progress, run

from librispeech import DEFAULT_BACKGROUND, Parts, corpus_root
from voxfuse.errors import InputError
from voxfuse.io.text import numbered_lines
from voxfuse.workflow.disk import require_room

# As OpenSLR publishes them.
_MD5 = {
    "dev-clean": "42e2234ba48799c1f50f24a7926300a1",
    "dev-other": "c8d0bcc9cca99d4f8b62fcc847357931",
    "test-clean": "32fa31d27d2e1cad72775fee3f4849a9",
    "test-other": "fb5a50374b501bb3bac4815ee91d3135",
    "train-clean-100": "2a93770f6d5c6c964bc36631d331a522",
    "train-clean-360": "c0e676e450a7ff2f54aeade5171606fa",
    "train-other-500": "d1a0fd59409feb2c614ce4d30c387708",
    "train-clean-5": "5df7d4e78065366204ca6845bb08f490",
    "dev-clean-2": "6d7ab67ac6a1d2c993d050e16d61080d",
}
_MINI_LIBRISPEECH = ("train-clean-5", "dev-clean-2")
_ATTEMPTS = 5
_CHUNK = 1 << 20


def _fetch_rest(url: str, file: Path) -> None:
    have = file.stat().st_size if file.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    with (
        urllib.request.urlopen(request, timeout=60) as response,
        file.open("ab" if response.status == 206 else "wb") as sink,
    ):
        # The archive stays until it is unpacked, and FLAC files are no larger unpacked.
        require_room(str(file.parent), file.stat().st_size + 2 * (response.length or 0), f"fetching {url}")
        for chunk in progress(iter(lambda: response.read(_CHUNK), b""), (response.length or 0) // _CHUNK):
            sink.write(chunk)
        if response.length:
            raise ConnectionError(f"the connection closed {response.length} bytes early")


def _download(url: str, file: Path) -> None:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            return _fetch_rest(url, file)
        except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
            status = getattr(error, "code", 0)
            if status == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # It is all here already.
                return None
            if attempt == _ATTEMPTS or 400 <= status < 500:
                raise InputError(f"cannot fetch {url}: {error}; what has arrived is kept for the next run") from None
    return None


def _extract(archive: Path, folder: Path) -> None:
    """Plain files only, and only inside `folder`. Owners and permissions are not taken from the archive."""
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
                raise tarfile.TarError(f"{member.name!r} is not a plain file inside it")
            if source := tar.extractfile(member):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as file:
                    shutil.copyfileobj(source, file)


def _unpack(archive: Path, root: Path, part: str) -> None:
    staging = root / f".{part}.unpacking"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        _extract(archive, staging)
        if not (staging / "LibriSpeech" / part).is_dir():
            raise tarfile.TarError(f"it has no LibriSpeech/{part}")
    except tarfile.TarError as error:
        shutil.rmtree(staging, ignore_errors=True)
        raise InputError(f"cannot unpack {archive}: {error}") from None
    for file in (staging / "LibriSpeech").glob("*.TXT"):
        if not (root / file.name).exists() or file.stat().st_size > (root / file.name).stat().st_size:
            file.replace(root / file.name)
    (staging / "LibriSpeech" / part).rename(root / part)  # Last, so that a part that is there is whole.
    shutil.rmtree(staging)


def main(
    corpus: str,
    *,
    parts: Parts,
    mirror: Annotated[str, "Where OpenSLR's resources are"] = "https://www.openslr.org/resources",
    checksums: Annotated[str, "An md5sum file to trust instead of the published sums, for repacked parts"] = "",
) -> None:
    root, sums = corpus_root(corpus), dict(_MD5)
    for _, line in numbered_lines(checksums) if checksums else ():
        sums[line.split()[-1].lstrip("*").removesuffix(".tar.gz")] = line.split()[0]
    wanted = [parts.train_parts or ",".join(DEFAULT_BACKGROUND), parts.dev_parts, parts.eval_parts]
    for part in [
        part for part in dict.fromkeys(",".join(wanted).replace(",", " ").split()) if not (root / part).is_dir()
    ]:
        if part not in sums:
            raise InputError(f"{part} is not a part of LibriSpeech; they are {', '.join(sums)}")
        root.mkdir(parents=True, exist_ok=True)
        url, archive = f"{mirror}/{31 if part in _MINI_LIBRISPEECH else 12}/{part}.tar.gz", root / f"{part}.tar.gz.part"
        log(f"Fetching {url}")
        _download(url, archive)
        with archive.open("rb") as file:
            found = hashlib.file_digest(file, "md5").hexdigest()
        if found != sums[part]:
            archive.unlink()
            raise InputError(f"{url} has the checksum {found}, not {sums[part]}; it was removed, so run again")
        _unpack(archive, root, part)
        archive.unlink()


run(main)
