"""Each parser as a function of bytes, with valid inputs to start from. Only InputError may come out.

With atheris installed, `python3 tests/fuzz.py archive -max_total_time=60` fuzzes one of them.
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":
    import atheris

    instrumented = atheris.instrument_imports(include=["voxfuse"])
else:
    instrumented = contextlib.nullcontext()

with instrumented:
    import kaldiio
    import numpy as np
    import soundfile

    from voxfuse.errors import InputError
    from voxfuse.gmm.model import DiagGmm
    from voxfuse.io import audio, models, specifiers, tables, trials
    from voxfuse.io.origin import Origin


def archive(path):
    for kind in "matrix", "vector":
        with contextlib.suppress(InputError):
            dict(tables.Lookup(f"ark:{path}", kind))
        with contextlib.suppress(InputError):
            dict(tables.Table(f"ark:{path}", kind))


def specifier(path):
    for parse in specifiers.parse_rspecifier, specifiers.parse_wspecifier, specifiers.split_range:
        with contextlib.suppress(InputError):
            parse(Path(path).read_text("latin-1"))


def lists(path):
    with contextlib.suppress(InputError):
        trials.read_trials(path)
    trials.read_scores(path)


def model(path):
    for read in models.read_gmm, models.read_plda, models.read_fusion:
        with contextlib.suppress(InputError):
            read(path)


TARGETS = {"archive": archive, "specifier": specifier, "audio": audio.read_audio, "model": model, "lists": lists}


def seeds(name):
    if name == "archive":
        streams = {method: io.BytesIO() for method in (None, 2, 3, 5)}
        for method, stream in streams.items():
            kaldiio.save_ark(stream, {"a": np.arange(20, dtype="f").reshape(10, 2)}, compression_method=method)
        return [b"a [ 0 0.5 ]\nb [\n 1 2\n 3 4 ]\n", *(stream.getvalue() for stream in streams.values())]
    if name == "audio":
        streams = {
            (form, subtype): io.BytesIO()
            for form in ("NIST", "WAV", "RF64", "W64", "AIFF", "AU", "CAF", "FLAC", "OGG", "MP3")
            for subtype in ("PCM_16", "ULAW", "FLOAT", "OPUS", "MPEG_LAYER_III")
            if soundfile.check_format(form, subtype) and (form, subtype) != ("WAV", "MPEG_LAYER_III")
        }
        for (form, subtype), stream in streams.items():
            soundfile.write(stream, np.zeros((20, 2)), 8000, subtype, format=form)
        return [stream.getvalue() for stream in streams.values()]
    if name == "model":
        with tempfile.TemporaryDirectory() as folder:
            models.write_gmm(f"{folder}/a", DiagGmm(np.full(2, 0.5), np.zeros((2, 2)), np.ones((2, 2))), Origin())
            return [Path(folder, "a").read_bytes(), b"<Plda> [ 0 ]\n [\n 1 ]\n [ 2 ]\n</Plda>"]
    if name == "lists":
        return [b"a b target\na c imp\n", b"1 a b\n0 a c\n", b"a b 0.5\na c -inf\n"]
    return [b"ark,scp,t:a.ark,a.scp", b"scp,p:a.scp", b"a.ark:12[0:5,1:2]"]


def feed(name, data, folder):
    Path(folder, "input").write_bytes(data)
    with contextlib.suppress(InputError):
        TARGETS[name](f"{folder}/input")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds(target := sys.argv.pop(1))):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup(
            [*sys.argv, "-timeout=5", "-malloc_limit_mb=256", corpus], lambda data: feed(target, data, scratch)
        )
        atheris.Fuzz()
