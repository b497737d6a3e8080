"""Which library decodes which file.

libsndfile takes the PCM family, SPHERE, Ogg Vorbis and Opus, and FLAC of a known length. FFmpeg takes the rest.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from voxfuse.errors import InputError
from voxfuse.io import mp3, ogg
from voxfuse.io.containers import Extent, audio_extent, is_streamed_flac, sphere_header, split_joined
from voxfuse.io.sndfile import UNKNOWN_FRAMES, Sound, open_by_suffix, open_samples, open_sound


class Compressed(NamedTuple):
    """The arguments of ffmpeg.decode_blocks."""

    data: bytes
    form: str | None = None
    unsized: bool = False


def _contents(stream: BinaryIO) -> bytes:
    stream.seek(0)
    return stream.read()


def _unshorten(data: bytes) -> BinaryIO:
    try:
        import desphere
    except ImportError:
        raise InputError(
            "shorten-coded SPHERE needs 'pip install desphere', or a wav.scp entry like 'sph2pipe -f wav FILE |'"
        ) from None
    try:
        return io.BytesIO(desphere.transcode_bytes(data))
    except desphere.DesphereError as error:
        raise InputError(f"truncated or damaged: cannot decode the shorten stream: {error}") from None


def _mp3_parts(data: bytes) -> list[Compressed]:
    return [Compressed(frames, "mp3") for frames in mp3.split_mp3(data)]


def _to_the_end(stream: BinaryIO, extent: Extent) -> Sound | Compressed:
    """A file whose header does not give the size of its audio."""
    data = _contents(stream)
    header = open_sound(stream)
    if header is None or not header.subtype.startswith(("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")):
        return Compressed(data[: extent.end], unsized=True)
    endian = extent.endian.upper() if header.endian == "FILE" else header.endian
    return open_samples(data[extent.start :], header.subtype, header.samplerate, header.channels, endian)


def _other_parts(data: bytes, name: str) -> Iterator[Sound | Compressed]:
    sound = open_sound(io.BytesIO(data)) or open_by_suffix(data, name)
    if sound is None:
        from voxfuse.io.ffmpeg import is_mp3

        yield from _mp3_parts(data) if is_mp3(data) else [Compressed(data)]
    elif sound.format == "MP3" and mp3.frame_size(data, 0):
        yield from _mp3_parts(data)
    else:
        yield sound if sound.frames < UNKNOWN_FRAMES else Compressed(data)


def open_parts(stream: BinaryIO) -> Iterator[Sound | Compressed]:
    """Each of the files that were joined to make this one, checked for a cut and ready for its decoder."""
    if extent := audio_extent(stream):
        if extent.is_mp3:
            yield from _mp3_parts(_contents(stream)[extent.start : extent.end])
        elif extent.missized:
            yield _to_the_end(stream, extent)
        else:
            yield open_sound(stream) or Compressed(_contents(stream))
    elif sphere := sphere_header(stream):
        if not (sound := open_sound(_unshorten(_contents(stream)) if sphere.is_shorten else stream)):
            raise InputError("not readable as audio: the SPHERE header is damaged, or its coding is unknown")
        yield sound
    elif not (data := _contents(stream)):
        raise InputError("the file is empty")
    elif tag_size := mp3.skip_id3(data):
        if tag_size >= len(data):
            raise InputError("truncated: it ends within its ID3 tag")
        yield from open_parts(io.BytesIO(data[tag_size:]))
    elif mp3.starts_mp3(data):
        yield from _mp3_parts(data)
    else:
        for part in ogg.split_ogg(data) if data.startswith(b"OggS") else split_joined(data):
            if is_streamed_flac(part) or ogg.is_multiplexed(part):
                yield Compressed(mp3.without_id3v1(part))
            else:
                yield from _other_parts(part, str(getattr(stream, "name", "")))
