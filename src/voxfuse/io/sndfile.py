"""Audio that libsndfile decodes, through soundfile."""

import io
import os
import re
from collections.abc import Iterator
from typing import BinaryIO, TypeAlias

import soundfile

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError

Sound: TypeAlias = soundfile.SoundFile

UNKNOWN_FRAMES = 2**62  # Or more.
_BLOCK = 1 << 22
# Telephone systems' files with no header, by suffix: the coding and the rate.
_HEADERLESS = {
    ".au": ("ULAW", 8000),
    ".snd": ("ULAW", 8000),
    ".gsm": ("GSM610", 8000),
    ".vox": ("VOX_ADPCM", 8000),
    ".vox6": ("VOX_ADPCM", 6000),
    ".vox8": ("VOX_ADPCM", 8000),
}


def _logs_a_cut(sound: Sound) -> bool:
    """For the rare formats that containers.py does not know, libsndfile's log is the only witness."""
    if sound.format in ("AVR", "MAT5", "MPC2K"):
        return any(int(count) > sound.frames for count in re.findall(r"(?:Frames|Cols) +: (\d+)", sound.extra_info))
    return sound.format in ("MAT4", "VOC", "WVE") and bool(re.search(r"truncated|length \d+ should", sound.extra_info))


def open_sound(stream: BinaryIO) -> Sound | None:
    """None if libsndfile does not know the format. It gets no name, since it would look at files beside that one."""
    stream.seek(0)
    source: BinaryIO | int = stream
    if type(stream) is io.BufferedReader:  # From a descriptor it reads by itself, rather than through Python.
        source = os.dup(stream.fileno())
        os.lseek(source, 0, os.SEEK_SET)
    try:
        sound = Sound(source)
    except soundfile.LibsndfileError:
        stream.seek(0, os.SEEK_END)  # The descriptor has moved, so Python's buffer must be dropped.
        return None
    if _logs_a_cut(sound):
        raise InputError("truncated: it is shorter than its header declares")
    return sound


def open_samples(data: bytes, subtype: str, rate: int, channels: int = 1, endian: str = "FILE") -> Sound:
    """Samples with no header."""
    return Sound(io.BytesIO(data), "r", rate, channels, subtype, endian, "RAW")


def open_by_suffix(data: bytes, name: str) -> Sound | None:
    coding = _HEADERLESS.get(os.path.splitext(name)[1].lower())
    return open_samples(data, *coding) if coding else None


def count_frames(sound: Sound) -> int:
    """The length, without decoding. A FLAC file's size says nothing, so its last sample is looked for."""
    if sound.format == "FLAC" and sound.frames:
        try:
            sound.seek(sound.frames - 1)
        except soundfile.LibsndfileError:
            raise InputError(f"truncated: the file ends before the {sound.frames} samples of its header") from None
    return sound.frames


def decode_blocks(sound: Sound) -> Iterator[Matrix]:
    """Blocks of shape (samples, channels): int16 for 16-bit audio, or else float32 from -1 to 1."""
    dtype = "int16" if sound.subtype in ("PCM_16", "ULAW", "ALAW") else "float32"
    # In blocks, so that a false length in a compressed file's header allocates nothing.
    size = sound.frames + 1 if sound.format in ("WAV", "NIST") else _BLOCK // sound.channels
    decoded = 0
    while True:
        try:
            block = sound.read(size, dtype, always_2d=True)
        except soundfile.LibsndfileError as error:
            cause = error.error_string.removeprefix("Error : ").rstrip(".")
            raise InputError(f"truncated or damaged: {cause}") from None
        decoded += len(block)
        yield block
        if len(block) < size:
            break
    if decoded < sound.frames and sound.format != "MP3":  # That length is a guess.
        raise InputError(f"truncated: the header declares {sound.frames} samples, the file has {decoded}")
