"""One audio file, decoded whole. libsndfile returns what it can of a cut file, so lengths are checked here."""

import contextlib
import io
import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import soundfile

from voxfuse.arrays import Matrix, Vector, to_int16
from voxfuse.errors import InputError
from voxfuse.io.objects import read_exactly
from voxfuse.io.streams import open_input, open_output

FULL_SCALE = 32768  # Samples are on the 16-bit scale, as in Kaldi.
MAX_SAMPLES = 2**31
MAX_RATE = 768000
_BLOCK = 1 << 22
_UNKNOWN_LENGTH = 0x7FFF0000  # A writer that cannot seek leaves 0, or a size from here up.
_PLAIN_WAV = struct.Struct("<4s4x8sIHHI6xH4sI")
_SPHERE_FIELD = re.compile(rb"^(\w+) -(?:i|r|s\d+) (.*?)\s*$", re.MULTILINE)


def _wav_data_chunk(stream: BinaryIO) -> tuple[int, int]:
    """Where a RIFF file's samples start, and how many bytes it says that they take."""
    stream.seek(12)
    while len(header := stream.read(8)) == 8:
        tag, size = struct.unpack("<4sI", header)
        if tag == b"data":
            return stream.tell(), size
        stream.seek(size + size % 2, os.SEEK_CUR)
    raise InputError("truncated: the WAV file has no data chunk")


def _whole_wav(stream: BinaryIO, size: int) -> BinaryIO:
    start, declared = _wav_data_chunk(stream)
    if declared == 0 or (declared >= _UNKNOWN_LENGTH and declared > size - start):
        stream.seek(0)
        data = bytearray(stream.read())
        data[4:8] = struct.pack("<I", min(size - 8, 2**32 - 1))
        data[start - 4 : start] = struct.pack("<I", min(size - start, 2**32 - 1))
        return io.BytesIO(data)
    if declared > size - start:
        raise InputError(f"truncated: the header declares {declared} bytes of audio, the file has {size - start}")
    return stream


def _whole_sphere(stream: BinaryIO, size: int) -> BinaryIO:
    stream.seek(8)
    try:
        header_size = int(stream.read(8))
        fields = dict(_SPHERE_FIELD.findall(stream.read(min(max(header_size - 16, 0), 1 << 16))))
        counts = [int(fields.get(name, 1)) for name in (b"sample_count", b"channel_count", b"sample_n_bytes")]
    except ValueError:
        raise InputError("the SPHERE header is damaged") from None
    if b"shorten" in fields.get(b"sample_coding", b""):
        return _unshorten(stream)
    if (declared := counts[0] * counts[1] * counts[2]) > size - header_size:
        raise InputError(f"truncated: the header declares {declared} bytes of audio, the file has {size - header_size}")
    return stream


def _unshorten(stream: BinaryIO) -> BinaryIO:
    try:
        import desphere
    except ImportError:
        raise InputError(
            "shorten-coded SPHERE needs 'pip install desphere', or a wav.scp entry like 'sph2pipe -f wav FILE |'"
        ) from None
    import tempfile

    decoded = io.BytesIO()
    with tempfile.NamedTemporaryFile() as copy:
        stream.seek(0)
        copy.write(stream.read())
        copy.flush()
        try:
            desphere.sph_to_wav(copy.name, decoded)
        except desphere.DesphereError as error:
            raise InputError(f"cannot decode the shorten stream: {error}") from None
    return decoded


def _check_ogg(stream: BinaryIO, size: int) -> None:
    """Follow the pages: the last one must be whole, and marked as the end of its stream."""
    position, ended = 0, False
    stream.seek(0)
    while len(header := stream.read(27)) == 27 and header.startswith(b"OggS"):
        position += 27 + header[26] + sum(stream.read(header[26]))
        ended = bool(header[5] & 4)
        stream.seek(position)
    if position > size or not ended:
        raise InputError("truncated: the Ogg stream has no last page")


def _declares_length(stream: BinaryIO, sound: soundfile.SoundFile) -> bool:
    """An MP3 without a Xing or Info frame, or a streamed FLAC, has only a guess for a length."""
    if sound.format != "MP3":
        return sound.frames < 2**62
    stream.seek(0)
    head = stream.read(10)
    tag_size = 10 + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1])) if head[:3] == b"ID3" else 0
    stream.seek(tag_size)
    return bool(re.search(b"Xing|Info", stream.read(64)))


@contextlib.contextmanager
def _open_sound(stream: BinaryIO) -> Iterator[soundfile.SoundFile]:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    magic = stream.read(4)
    source = stream
    if not magic:
        raise InputError("the file is empty")
    if magic == b"RIFF":
        source = _whole_wav(stream, size)
    elif magic == b"NIST":
        source = _whole_sphere(stream, size)
    elif magic == b"OggS":
        _check_ogg(stream, size)
    source.seek(0)
    try:
        # By name, libsndfile reads the file itself, rather than through Python.
        with soundfile.SoundFile(getattr(source, "name", source)) as sound:
            if not 0 < sound.samplerate <= MAX_RATE:
                raise InputError(f"the header claims {sound.samplerate} Hz; the limit is {MAX_RATE}")
            if MAX_SAMPLES < sound.frames * sound.channels < 2**62:
                raise InputError(f"the header claims {sound.frames} samples; the limit is {MAX_SAMPLES}")
            yield sound
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise InputError(f"not readable as audio (WAV, FLAC, MP3, Ogg or SPHERE), or truncated: {cause}") from None


def _plain_wav(stream: BinaryIO) -> tuple[Matrix, int] | None:
    """Whole mono 16-bit WAV needs no decoder, and opening one takes longer than a short call's features do."""
    size = stream.seek(0, os.SEEK_END) - _PLAIN_WAV.size
    stream.seek(0)
    if size > 0:
        *form, rate, bits, tag, declared = _PLAIN_WAV.unpack(stream.read(_PLAIN_WAV.size))
        if (*form, bits, tag, declared) == (b"RIFF", b"WAVEfmt ", 16, 1, 1, 16, b"data", size) and 0 < rate <= MAX_RATE:
            return np.frombuffer(stream.read(size), "<i2", size // 2)[:, None], rate
    return None


def decode(stream: BinaryIO) -> tuple[Matrix, int]:
    """The samples of a seekable stream, shape (samples, channels), and their rate.

    16-bit audio stays int16; anything else is float32 on the same scale.
    """
    if plain := _plain_wav(stream):
        return plain
    with _open_sound(stream) as sound:
        dtype = "int16" if sound.subtype in ("PCM_16", "ULAW", "ALAW") else "float32"
        # In blocks, so that a false length in a compressed file's header allocates nothing.
        block = sound.frames + 1 if sound.format in ("WAV", "NIST") else _BLOCK // sound.channels
        blocks = [sound.read(block, dtype, always_2d=True)]
        while len(blocks[-1]) == block:
            blocks.append(sound.read(block, dtype, always_2d=True))
        samples = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
        if len(samples) < sound.frames and _declares_length(stream, sound):
            raise InputError(f"truncated: the header declares {sound.frames} samples, the file has {len(samples)}")
        if dtype == "float32":
            if not np.abs(samples).max(initial=0) <= FULL_SCALE:
                raise InputError("it holds NaN, or samples far beyond full scale")
            samples *= FULL_SCALE
        return samples, sound.samplerate


def read_audio(name: str) -> tuple[Matrix, int]:
    """Decode a file, a place in an archive, or the output of a command."""
    with open_input(name) as stream:
        if not stream.seekable():
            return decode(io.BytesIO(stream.read()))
        return decode(next_in_archive(stream) if stream.tell() else stream)


def next_in_archive(stream: BinaryIO) -> BinaryIO:
    """The WAV file that starts here, in an archive of them."""
    header = read_exactly(stream, 8)
    if header[:4] != b"RIFF":
        raise InputError("an archive of audio must hold WAV files")
    return io.BytesIO(header + read_exactly(stream, int.from_bytes(header[4:], "little")))


def read_header(path: str) -> tuple[float, int, int]:
    """A file's seconds, sample rate and channels, without decoding it where that is possible."""
    with open_input(path) as stream, _open_sound(stream) as sound:
        frames = sound.frames if sound.frames < 2**62 else len(decode(stream)[0])
        return frames / sound.samplerate, sound.samplerate, sound.channels


def encode_wav(samples: Vector, rate: int) -> bytes:
    """16-bit PCM, which Kaldi reads too."""
    encoded = io.BytesIO()
    soundfile.write(encoded, to_int16(samples), rate, "PCM_16", format="WAV")
    return encoded.getvalue()


def write_wav(name: str, samples: Vector, rate: int) -> None:
    with open_output(name) as stream:
        stream.write(encode_wav(samples, rate))
