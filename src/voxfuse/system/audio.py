"""New audio: files, arrays and data directories as recordings, and those in batches of bounded size."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from voxfuse.arrays import Array
from voxfuse.errors import InputError, located
from voxfuse.io.arguments import convert_value
from voxfuse.io.audio import FULL_SCALE, MAX_RATE
from voxfuse.io.datadir import DataDir
from voxfuse.io.recordings import Recording, cut_recording, read_recordings
from voxfuse.io.segments import Segment, Side
from voxfuse.io.validation import data_from_files, read_data_dir
from voxfuse.system.batch import Audio

Sound = str | os.PathLike[str] | tuple[Array, int]  # A file, or samples and their rate as soundfile.read gives them.
_BATCH_SAMPLES = 1 << 23  # 17 minutes at 8 kHz.
_BATCH_RECORDINGS = 256
_LOUDEST = 16  # Times full scale. Decoders overshoot a little.


def read_data(audio: Sequence[str], channel: int) -> DataDir:
    """One data directory, or plain files."""
    if len(audio) == 1 and os.path.isdir(audio[0]):
        return read_data_dir(audio[0], channel)
    return data_from_files(list(audio), channel)


def recordings_of(data: DataDir, keys: Iterable[str]) -> Iterator[Recording]:
    return read_recordings(data.tables["wav.scp"], {key: data.segment(key) for key in keys})


def _on_our_scale(samples: Array) -> Array:
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and not 0 < samples.shape[1] <= max(len(samples), 2)):
        raise InputError(f"expected samples of shape (samples,) or (samples, channels), got {samples.shape}")
    if samples.dtype == np.int16:
        return samples
    if samples.dtype == np.int32:
        return (samples / 2**16).astype(np.float32)
    if samples.dtype.kind != "f":
        raise InputError(f"expected floats, int16 or int32 as soundfile.read gives them, got {samples.dtype}")
    if not (peak := np.abs(samples).max(initial=0)) <= _LOUDEST:
        raise InputError(f"expected float samples from -1 to 1, got {peak:g}; divide 16-bit values by {FULL_SCALE}")
    return samples.astype(np.float32) * FULL_SCALE


def _is_array(sound: object) -> bool:
    return isinstance(sound, tuple) and len(sound) == 2 and not isinstance(sound[1], str | os.PathLike | tuple)


def as_sounds(given: Any) -> list[Sound]:
    """One sound, or several."""
    is_one = isinstance(given, str | os.PathLike | np.ndarray) or _is_array(given) or not isinstance(given, Iterable)
    return [given] if is_one else list(given)


def side_of(channel: int | str) -> int:
    """From a channel as --channel takes it."""
    with located("channel"):
        return convert_value(Side, str(channel))


def read_sound(sound: Sound, channel: int | str) -> Recording:
    """A file is known by its name, as in enroll.sh and verify.sh."""
    side = side_of(channel)
    if isinstance(sound, str | os.PathLike):
        data = data_from_files([os.fspath(sound)], side)
        return next(recordings_of(data, data.utt2spk))
    if not _is_array(sound):
        raise InputError(f"expected a file's name or (samples, rate), got {type(sound).__name__}")
    samples, rate = sound
    if not isinstance(rate, int | float | np.number) or not 0 < rate <= MAX_RATE or rate % 1:
        raise InputError(f"expected (samples, rate) with a whole rate of 1 to {MAX_RATE} Hz")
    columns = _on_our_scale(np.asarray(samples))
    with located("the samples"):
        audio = columns if columns.ndim == 2 else columns[:, None]
        return cut_recording("samples", audio, int(rate), Segment("samples", side=side), "the samples")


def in_batches(recordings: Iterable[Recording]) -> Iterator[Audio]:
    batch, samples = Audio(), 0
    for recording in recordings:
        # A segment is a view, which would keep its whole recording in memory.
        batch[recording.key] = recording if recording.file else recording._replace(samples=recording.samples.copy())
        samples += len(recording.samples)
        if samples >= _BATCH_SAMPLES or len(batch) == _BATCH_RECORDINGS:
            yield batch
            batch, samples = Audio(), 0
    if batch:
        yield batch
