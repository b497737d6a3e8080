import hashlib
import http.server
import io
import os
import runpy
import shutil
import tarfile
import threading
import types
from pathlib import Path

import pytest

from support import ROOT, fails, recipe, run, write
from voxfuse.errors import InputError

LOCAL = ROOT / "local"


@pytest.fixture
def mirror():
    """A loopback server that drops every first request halfway."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        tar.add(write("SPEAKERS.TXT", "; none"), "LibriSpeech/SPEAKERS.TXT")
        tar.add(write("noise", os.urandom(9000).hex()), "LibriSpeech/dev-clean/1/2/1-2-3.flac")
    body, starts = packed.getvalue(), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/12/dev-clean.tar.gz":
                return self.send_error(404)
            starts.append(start := int(self.headers.get("Range", "bytes=0-")[6:-1]))
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body) - start))
            self.end_headers()
            return self.wfile.write(body[start:] if start else body[:5000])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", hashlib.md5(body).hexdigest(), starts
        server.shutdown()


@pytest.mark.slow
def test_a_download_resumes_and_is_verified(mirror, monkeypatch):
    url, checksum, starts = mirror
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    parts = ["--train-parts", "dev-clean", "--dev-parts", ""]
    fails(
        recipe("nist03"),
        "--librispeech",
        "libri",
        "--download",
        "true",
        "--mirror",
        url,
        *parts,
        "--exp",
        "exp",
        saying="checksum",
    )
    assert os.listdir("libri") == []
    command = (
        LOCAL / "download_librispeech.py",
        f"--mirror={url}",
        *parts,
        f"--checksums={write('sums', checksum + '  dev-clean.tar.gz')}",
        "libri",
    )
    run(*command)
    run(*command)
    assert starts == [0, 5000, 0, 5000]
    assert Path("libri/dev-clean/1/2/1-2-3.flac").read_bytes() == Path("noise").read_bytes()
    assert sorted(os.listdir("libri")) == ["SPEAKERS.TXT", "dev-clean"]
    fails(*command, "--eval-parts=test-clean", saying="404")


@pytest.fixture
def downloader(monkeypatch):
    monkeypatch.setattr("voxfuse.cli.run", lambda main: None)
    monkeypatch.syspath_prepend(LOCAL)
    return runpy.run_path(str(LOCAL / "download_librispeech.py"))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../../outside", tarfile.REGTYPE),
        ("ABSOLUTE/outside", tarfile.REGTYPE),
        ("LibriSpeech/dev-clean", tarfile.SYMTYPE),
        ("LibriSpeech/dev-clean/a", tarfile.LNKTYPE),
        ("LibriSpeech/dev-clean/a", tarfile.FIFOTYPE),
        ("LibriSpeech/another-part/a", tarfile.REGTYPE),
    ],
)
def test_only_plain_files_of_the_part_are_unpacked(downloader, name, kind):
    member = tarfile.TarInfo(name.replace("ABSOLUTE", os.getcwd()))
    member.type, member.linkname = kind, "../../.."
    with tarfile.open("part.tar.gz", "w:gz") as tar:
        tar.addfile(member)
    os.mkdir("libri")
    with pytest.raises(InputError, match="cannot unpack"):
        downloader["_unpack"](Path("part.tar.gz"), Path("libri"), "dev-clean")
    assert sorted(map(str, Path().rglob("*"))) == ["libri", "part.tar.gz"]


def test_a_download_that_would_fill_the_disk_does_not_start(downloader, mirror, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=15000))
    with pytest.raises(InputError, match="needs about"):
        downloader["_download"](f"{mirror[0]}/12/dev-clean.tar.gz", Path("part"))
    assert Path("part").read_bytes() == b""
