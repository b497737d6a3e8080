"""One audio file, decoded whole or refused. The decoders are loaded late, as plain WAV needs none."""

import io
import os
import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from voxfuse.arrays import Matrix, Vector, to_int16
from voxfuse.errors import InputError
from voxfuse.io.objects import read_exactly
from voxfuse.io.segments import choose_side
from voxfuse.io.sides import split_side
from voxfuse.io.streams import open_input, open_output

if TYPE_CHECKING:
    from voxfuse.io.formats import Compressed
    from voxfuse.io.sndfile import Sound

FULL_SCALE = 32768  # Samples are on the 16-bit scale, as in Kaldi.
MAX_SAMPLES = 2**31
MAX_RATE = 768000
_PLAIN_WAV = struct.Struct("<4s4x8sIHHI6xH4sI")


class _Tally:
    """The size of a recording so far. Its parts must agree, and it must stay within the limits."""

    frames = rate = channels = 0

    def add(self, frames: int, rate: int, channels: int) -> None:
        if not 0 < rate <= MAX_RATE:
            raise InputError(f"the header claims {rate} Hz; the limit is {MAX_RATE}")
        if self.rate and (rate, channels) != (self.rate, self.channels):
            raise InputError(
                f"at {self.frames / self.rate:.2f} s it changes from {self.channels} channels at {self.rate} Hz "
                f"to {channels} at {rate} Hz; list its parts as recordings of their own"
            )
        self.frames, self.rate, self.channels = self.frames + frames, rate, channels
        if self.frames * channels > MAX_SAMPLES:
            raise InputError(f"it claims {self.frames * channels} samples or more; the limit is {MAX_SAMPLES}")


def _blocks(part: "Sound | Compressed", tally: _Tally) -> Iterator[Matrix]:
    """A part's samples: int16, or float32 from -1 to 1."""
    from voxfuse.io import sndfile
    from voxfuse.io.formats import Compressed

    if isinstance(part, Compressed):
        from voxfuse.io import ffmpeg

        for block, rate in ffmpeg.decode_blocks(*part):
            tally.add(len(block), rate, block.shape[1])
            yield block
    else:
        with part:
            tally.add(part.frames, part.samplerate, part.channels)
            yield from sndfile.decode_blocks(part)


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

    They are int16 or float32, and on the 16-bit scale either way.
    """
    if plain := _plain_wav(stream):
        return plain
    from voxfuse.io.formats import open_parts

    tally = _Tally()
    blocks = [block for part in open_parts(stream) for block in _blocks(part, tally)]
    if len({block.dtype for block in blocks}) > 1:
        blocks = [block / np.float32(FULL_SCALE) if block.dtype == np.int16 else block for block in blocks]
    samples = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
    if samples.dtype != np.int16:
        if not np.abs(samples).max(initial=0) <= FULL_SCALE:
            raise InputError("it holds NaN, or samples far beyond full scale")
        samples *= FULL_SCALE
    return samples, tally.rate


def read_audio(name: str) -> tuple[Matrix, int]:
    """Decode a file, a place in an archive, or the output of a command."""
    name, side = split_side(name)
    if side >= 0:
        audio, rate = read_audio(name)
        return audio[:, [choose_side(audio.shape[1], side)]], rate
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


def is_shorten(path: str) -> bool:
    """Whether a file is shorten-coded SPHERE, which is slow to decode and needs an optional package."""
    from voxfuse.io.containers import sphere_header

    with open_input(path) as stream:
        sphere = sphere_header(stream)
    return bool(sphere and sphere.is_shorten)


def read_header(path: str) -> tuple[float, int, int]:
    """A file's seconds, sample rate and channels. What FFmpeg reads is decoded, as its headers may only guess."""
    from voxfuse.io import sndfile
    from voxfuse.io.containers import sphere_header
    from voxfuse.io.formats import Compressed, open_parts

    tally = _Tally()
    with open_input(path) as stream:
        if (sphere := sphere_header(stream)) and sphere.is_shorten:
            tally.add(sphere.frames, sphere.rate, sphere.channels)
            return tally.frames / tally.rate, tally.rate, tally.channels
        for part in open_parts(stream):
            if isinstance(part, Compressed):
                for _ in _blocks(part, tally):
                    pass
            else:
                with part:
                    tally.add(sndfile.count_frames(part), part.samplerate, part.channels)
    return tally.frames / tally.rate, tally.rate, tally.channels


def encode_wav(samples: Vector, rate: int, mu_law: bool = False) -> bytes:
    """16-bit PCM, which Kaldi reads too, or µ-law in half the room."""
    import soundfile

    encoded = io.BytesIO()
    soundfile.write(encoded, to_int16(samples), rate, "ULAW" if mu_law else "PCM_16", format="WAV")
    return encoded.getvalue()


def write_wav(name: str, samples: Vector, rate: int) -> None:
    with open_output(name) as stream:
        stream.write(encode_wav(samples, rate))
