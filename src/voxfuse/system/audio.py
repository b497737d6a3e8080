"""New audio: files, arrays and data directories as recordings, and those in batches of bounded size."""

import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from voxfuse.arrays import Array
from voxfuse.errors import InputError, located
from voxfuse.io.arguments import convert_value
from voxfuse.io.audio import FULL_SCALE, MAX_RATE, read_audio
from voxfuse.io.audio_folder import visible_files
from voxfuse.io.datadir import DataDir, is_data_dir
from voxfuse.io.ids import AUDIO_SUFFIXES
from voxfuse.io.recordings import Recording, cut_recording, read_recordings
from voxfuse.io.segments import Segment, Side, is_mono
from voxfuse.io.text import invert
from voxfuse.io.validation import data_from_files, raise_faults, read_data_dir
from voxfuse.options import Names, Range
from voxfuse.system.batch import Audio

Sound = str | os.PathLike[str] | tuple[Array, int]  # A file, or samples and their rate as soundfile.read gives them.
BOTH = -2
QuestionedSide = Annotated[
    int,
    "Side of two-channel audio to read: A or 0, B or 1, or both; -1 expects mono",
    Range(BOTH),
    Names(a=0, b=1, both=BOTH),
]
_BATCH_SAMPLES = 1 << 23  # 17 minutes at 8 kHz.
_BATCH_RECORDINGS = 256
_LOUDEST = 16  # Times full scale. Decoders overshoot a little.


def files_under(folder: str | os.PathLike[str]) -> list[str]:
    """Its audio files at any depth, less the hidden ones."""
    files = (Path(folder, *parts) for parts in visible_files(os.fspath(folder)))
    return [str(file) for file in files if file.suffix.lower() in AUDIO_SUFFIXES]


def files_in(path: str | os.PathLike[str]) -> list[str]:
    """A file, or a folder's audio files."""
    if not os.path.isdir(path):
        return [os.path.abspath(path)]
    if is_data_dir(os.fspath(path)):
        raise InputError(f"{path} is a data directory, which only the scripts take, and only by itself")
    if not (files := files_under(os.path.abspath(path))):
        raise InputError(f"{path} holds neither a wav.scp nor any audio file")
    return files


def distinct_names(paths: Iterable[str], less_suffix: bool) -> dict[str, str]:
    """For each absolute path, its last part; with as many folders in front as it takes to tell it from the others."""

    def choices(path: str) -> list[str]:
        parts = "_".join((os.path.splitext(path)[0] if less_suffix else path).split()).split("/")[1:]
        shortest_first = ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
        return [*shortest_first, "_".join(os.path.basename(path).split()), "_".join(path.split())]

    of_path = {path: choices(path) for path in paths}
    uses = Counter(name for names in of_path.values() for name in set(names))
    for path, names in of_path.items():
        if all(uses[name] > 1 for name in names):
            raise InputError(f"{path} differs from another path only in its spaces; rename one")
    return {path: next(name for name in names if uses[name] == 1) for path, names in of_path.items()}


def _file_as_data(file: str, key: str, channel: int) -> DataDir:
    data = data_from_files([file], channel)
    [own] = data.utt2spk
    tables = {name: {key: rows[own]} for name, rows in data.tables.items()} | {"utt2spk": {key: key}}
    if "segments" in tables:
        tables["segments"] = {key: str(data.segment(own)._replace(recording=key))}
    return DataDir(tables)


def read_data(audio: Sequence[str], channel: int) -> DataDir:
    """One data directory; or files and folders of them, each file as its own speaker."""
    if len(audio) == 1 and is_data_dir(audio[0]):
        return read_data_dir(audio[0], channel)
    parts, faults = [], []
    for file, key in distinct_names((file for path in audio for file in files_in(path)), less_suffix=True).items():
        try:
            if not key.isprintable():
                raise InputError(f"rename the folder of {file!r}: a key cannot hold its name")
            parts.append(_file_as_data(file, key, channel))
        except InputError as error:
            faults.append(str(error))
    raise_faults(faults)
    names = parts[0].tables
    return DataDir({name: {key: row for part in parts for key, row in part.tables[name].items()} for name in names})


def read_questioned(audio: Sequence[str], channel: int) -> DataDir:
    """As `read_data`. With BOTH, only the utterances for which a data directory names a side have one."""
    data = read_data(audio, 0 if channel == BOTH else channel)
    if channel == BOTH:
        listed = read_data_dir(audio[0], audio="unopened") if is_data_dir(audio[0]) else DataDir()
        sideless = {key: data.segment(key)._replace(side=listed.segment(key).side) for key in data.utt2spk}
        data.tables["segments"] = {key: str(segment) for key, segment in sideless.items()}
    return data


def location_of(data: DataDir, key: str) -> str:
    return data.tables["wav.scp"][data.segment(key).recording]


def digest_of(recording: Recording) -> str:
    """The same for the same samples, whatever file they came in."""
    digest = hashlib.sha256(np.ascontiguousarray(recording.samples, np.float32).data)
    digest.update(str(recording.rate).encode())
    return digest.hexdigest()[:24]


def recordings_of(data: DataDir, keys: Iterable[str]) -> Iterator[Recording]:
    return read_recordings(data.tables["wav.scp"], {key: data.segment(key) for key in keys})


def _with_both_sides(key: str, audio: Array, rate: int, segment: Segment, location: str) -> Recording:
    """Its samples have two columns, unless the audio is mono or the segment names a side."""
    if segment.side >= 0 or is_mono(audio):
        return cut_recording(key, audio, rate, segment, location)
    if audio.shape[1] > 2:
        raise InputError(f"it has {audio.shape[1]} channels, and --channel both takes two; choose one by its number")
    sides = [cut_recording(key, audio, rate, segment._replace(side=side), location).samples for side in (0, 1)]
    return Recording(key, np.column_stack(sides), rate, "")


def questioned_recordings(data: DataDir, keys: Iterable[str], channel: int) -> Iterator[Recording]:
    """Of data from `read_questioned`."""
    if channel != BOTH:
        yield from recordings_of(data, keys)
        return
    for name, own in invert({key: data.segment(key).recording for key in keys}).items():
        with located(f"{name} ({(location := location_of(data, own[0]))})"):
            audio, rate = read_audio(location)
            cut = [_with_both_sides(key, audio, rate, data.segment(key), location) for key in own]
        yield from cut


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


def file_of(sound: Sound) -> str:
    """Empty for samples."""
    return os.path.abspath(sound) if isinstance(sound, str | os.PathLike) else ""


def read_sound(sound: Sound, channel: int | str, is_questioned: bool = False) -> Recording:
    """A file is known by its name, as in enroll.sh and verify.sh. Only a questioned sound may keep both its sides."""
    both = is_questioned and str(channel).lower() == "both"
    side = -1 if both else side_of(channel)
    if file := file_of(sound):
        if not both:
            data = data_from_files([file], side)
            return next(recordings_of(data, data.utt2spk))
        data = data_from_files([file], 0)
        data.tables.pop("segments", None)
        return next(questioned_recordings(data, data.utt2spk, BOTH))
    if not _is_array(sound):
        raise InputError(f"expected a file's name or (samples, rate), got {type(sound).__name__}")
    assert isinstance(sound, tuple)
    samples, rate = sound
    if not isinstance(rate, int | float | np.number) or not 0 < rate <= MAX_RATE or rate % 1:
        raise InputError(f"expected (samples, rate) with a whole rate of 1 to {MAX_RATE} Hz")
    columns = _on_our_scale(np.asarray(samples))
    with located("the samples"):
        audio = columns if columns.ndim == 2 else columns[:, None]
        cut = _with_both_sides if both else cut_recording
        return cut("samples", audio, int(rate), Segment("samples", side=side), "the samples")


def read_sounds(sounds: Sound | Sequence[Sound], channel: int | str) -> Iterator[tuple[Recording, str]]:
    """Files, folders of them, and samples; each with its `file_of`. No two get one key."""
    keys: set[str] = set()
    for given in as_sounds(sounds):
        each: Sequence[Sound] = files_in(given) if isinstance(given, str | os.PathLike) else [given]
        for sound in each:
            recording = read_sound(sound, channel)
            yield recording._replace(key=unused_key(recording.key, keys)), file_of(sound)


def unused_key(key: str, used: set[str]) -> str:
    """The key, or else `key~2` and so on. It is added to `used`."""
    choices = itertools.chain([key], (f"{key}~{count}" for count in itertools.count(2)))
    used.add(chosen := next(choice for choice in choices if choice not in used))
    return chosen


def in_batches(recordings: Iterable[Recording], most: int = _BATCH_RECORDINGS) -> Iterator[Audio]:
    batch, samples = Audio(), 0
    for recording in recordings:
        # A segment is a view, which would keep its whole recording in memory.
        batch[recording.key] = recording if recording.file else recording._replace(samples=recording.samples.copy())
        samples += recording.samples.size
        if samples >= _BATCH_SAMPLES or len(batch) == min(most, _BATCH_RECORDINGS):
            yield batch
            batch, samples = Audio(), 0
    if batch:
        yield batch
