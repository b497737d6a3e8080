"""What a container says about its own length. Decoders return part of a cut or joined file without a word."""

import os
import re
import struct
from typing import BinaryIO, Literal, NamedTuple

from voxfuse.errors import InputError

_Endian = Literal["little", "big"]

_MP3 = 0x55  # As a WAV file's coding.
_SLACK = 64  # Bytes by which a recorder may miscount, as when it adds a header's size to the audio's.
# A writer that cannot seek back leaves 0 for a size, or a number near one of these.
_PLACEHOLDERS = 0x7F000000, 2**31, 2**32
_TAG = re.compile(rb"\0?(ID3[\2-\4]|TAG|LIST|APETAGEX|LYRICSBEGIN)")
_SPHERE_FIELD = re.compile(rb"^(\w+) -(?:i|r|s\d+) (.*?)\s*$", re.MULTILINE)


class _Chunks(NamedTuple):
    """The layout of a container that is a list of chunks, each with a name and a size."""

    first: int
    header: struct.Struct
    alignment: int
    preamble: int = 0  # Bytes of the audio chunk that come before the samples.
    counted_header: int = 0  # Bytes of a chunk's header that its size includes.


_WAV = _Chunks(12, struct.Struct("<4sI"), 2)
_CHUNKS = {
    b"RIFF": _WAV,
    b"RF64": _WAV,
    b"RIFX": _Chunks(12, struct.Struct(">4sI"), 2),
    b"FORM": _Chunks(12, struct.Struct(">4sI"), 2, preamble=8),
    b"riff": _Chunks(40, struct.Struct("<4s12xQ"), 8, counted_header=24),
    b"caff": _Chunks(8, struct.Struct(">4sQ"), 1, preamble=4),
}


class Extent(NamedTuple):
    """Where a file's audio lies, in bytes."""

    start: int
    end: int
    endian: _Endian
    missized: bool  # The header declares another size, or none.
    is_mp3: bool = False


def _read_at(stream: BinaryIO, position: int, count: int) -> bytes:
    stream.seek(position)
    return stream.read(count)


def _require(declared: int, start: int, size: int) -> None:
    """Refuse a file of `size` bytes that should hold `declared` bytes of audio from `start` on."""
    is_placeholder = declared >= 2**62 or any(abs(declared - mark) <= 2**17 for mark in _PLACEHOLDERS)
    is_miscounted = start + declared - size <= _SLACK or declared in (size, size - 8)
    if not (is_placeholder or is_miscounted):
        raise InputError(f"truncated: the header declares {declared} bytes of audio, the file has {size - start}")


def _audio_follows(stream: BinaryIO, end: int, size: int, layout: _Chunks) -> bool:
    """Whether what lies after the declared end is more audio, as opposed to a chunk, a tag or padding."""
    if size - end < layout.header.size:
        return False
    following = _read_at(stream, end, 64)
    if _read_at(stream, 0, 4) in following[:12]:
        raise InputError("another file is joined to its end; join them with an audio tool, or list each one")
    for padding in {0, -end % layout.alignment}:
        name, length = layout.header.unpack_from(following.ljust(64), padding)
        if re.fullmatch(rb"[ -~]{4}", name) and length <= size - end + _SLACK:
            return False
    stream.seek(end)
    return not _TAG.match(following) and any(block.strip(b"\0") for block in iter(lambda: stream.read(1 << 16), b""))


def _chunked_extent(stream: BinaryIO, size: int, layout: _Chunks) -> Extent:
    position, long_size = layout.first, None
    endian: _Endian = "little" if layout.header.format[0] == "<" else "big"
    coding, block_size = 0, 1
    while (body := position + layout.header.size) <= size:
        name, length = layout.header.unpack(_read_at(stream, position, layout.header.size))
        length = max(length - layout.counted_header, 0)
        if name == b"ds64":  # RF64 keeps the audio's size here.
            long_size = int.from_bytes(stream.read(16)[8:], "little")
        elif name == b"fmt ":
            fields = stream.read(14)
            coding, block_size = (int.from_bytes(field, endian) for field in (fields[:2], fields[12:]))
        elif name in (b"data", b"SSND", b"BODY"):
            length = length if long_size is None else long_size
            _require(length, body, size)
            start = body + layout.preamble
            end = min(max(body + length, start), size)
            missized = body + length > size or _audio_follows(stream, end, size, layout)
            if missized:  # It runs to the file's end, less any padding after the last whole block.
                end = size if coding == _MP3 else size - (size - start) % max(block_size, 1)
            return Extent(start, end, endian, missized, is_mp3=coding == _MP3)
        position = body + length + -length % layout.alignment
    raise InputError("truncated: the file ends before its audio starts")


def audio_extent(stream: BinaryIO) -> Extent | None:
    """Check a WAV, AIFF, W64, CAF or AU file against the size that it declares. None for any other."""
    size, head = stream.seek(0, os.SEEK_END), _read_at(stream, 0, 12)
    if head[:4] in _CHUNKS:
        return _chunked_extent(stream, size, _CHUNKS[head[:4]])
    if head[:4] in (b".snd", b"dns.") and len(head) == 12:
        endian: _Endian = "big" if head[:4] == b".snd" else "little"
        start, declared = (int.from_bytes(field, endian) for field in (head[4:8], head[8:]))
        _require(declared, start, size)
        return Extent(start, size, endian, _audio_follows(stream, start + declared, size, _WAV))
    return None


class Sphere(NamedTuple):
    frames: int
    rate: int
    channels: int
    is_shorten: bool


def sphere_header(stream: BinaryIO) -> Sphere | None:
    """Read a SPHERE file's header, and check its size unless it is compressed. None for any other file."""
    size, head = stream.seek(0, os.SEEK_END), _read_at(stream, 0, 16)
    if not head.startswith(b"NIST"):
        return None
    try:
        start = int(head[8:])
        fields = dict(_SPHERE_FIELD.findall(stream.read(min(max(start - 16, 0), 1 << 16))))
        frames, channels = int(fields.get(b"sample_count", 0)), int(fields.get(b"channel_count", 1))
        rate, width = int(float(fields.get(b"sample_rate", 0))), int(fields.get(b"sample_n_bytes", 1))
    except (ValueError, OverflowError):
        raise InputError("the SPHERE header is damaged") from None
    is_shorten = b"shorten" in fields.get(b"sample_coding", b"")
    if not is_shorten:
        _require(frames * channels * width, start, size)
    return Sphere(frames, rate, channels, is_shorten)


# How FLAC, MP4, Matroska and AMR files begin, at a length that audio does not hold by chance.
_OPENINGS = (
    rb"fLaC[\0\x80]\0\0\x22",
    rb"\0\0\0.ftyp[ -~]{4}",
    rb"\x1a\x45\xdf\xa3.{1,8}\x42[\x82\x86]",
    rb"#!AMR(?:-WB)?\n",
)


def is_streamed_flac(data: bytes) -> bool:
    """An encoder that could not go back to the header left its checksum blank, and at best guessed the length."""
    return data.startswith(b"fLaC") and data[26:42] == bytes(16)


def split_joined(data: bytes) -> list[bytes]:
    """The files that were joined end to end to make this one: usually only itself."""
    for opening in _OPENINGS:
        if re.match(opening, data, re.DOTALL):
            starts = [found.start() for found in re.finditer(opening, data, re.DOTALL)]
            return [data[start:end] for start, end in zip(starts, [*starts[1:], len(data)], strict=True)]
    return [data]
