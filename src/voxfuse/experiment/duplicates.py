"""Audio that a corpus holds twice. On the two sides of a target trial, it would be no test at all."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Vector, to_int16
from voxfuse.errors import InputError, and_more
from voxfuse.io.datadir import DataDir
from voxfuse.io.messages import warn
from voxfuse.io.text import invert

_FRAME_RATE = 100
_FRAMES = 400  # From the middle, because calls may start and end alike.
_LEAST_FRAMES = 200  # One word's loudness rises and falls much as another's does.
_LAG = 12  # Frames by which a codec's delay and padding may move the middle.
_COPY = 0.92  # One speaker's different sentences reach a correlation of 0.75, and copies through GSM have 0.95.
_ROWS_AT_ONCE = 1024


class Print(NamedTuple):
    digest: bytes  # Of the samples; empty if they are all the same.
    loudness: Vector  # Frame by frame. It survives a change of codec, rate or gain.


def print_of(samples: Vector, rate: int) -> Print:
    loudness = np.zeros(_FRAMES, np.float16)
    if not len(samples) or samples.min() == samples.max():
        return Print(b"", loudness)
    if (frames := min(len(samples) * _FRAME_RATE // rate, _FRAMES)) >= _LEAST_FRAMES:
        edges = np.arange(frames + 1) * rate // _FRAME_RATE
        middle = samples[(len(samples) - edges[-1]) // 2 :][: edges[-1]].astype(float)
        power = np.add.reduceat(np.square(middle - middle.mean()), edges[:-1])
        level = np.sqrt(np.convolve(power, [1, 2, 1], "same"))
        # Less its slow changes, since any two sentences between pauses have those in common.
        level -= np.convolve(level, np.ones(31) / 31, "same")
        loudness[(_FRAMES - frames) // 2 :][:frames] = level / (np.abs(level).max() or 1)
    return Print(hashlib.sha256(to_int16(samples).tobytes()).digest(), loudness)


def likenesses(loudness: list[Vector], rows: slice) -> Vector:
    """The highest correlation, at any small lag, of each of `rows` with each of all."""
    curves = np.array(loudness, np.float32)
    inner = curves[rows, _LAG:-_LAG]
    best = np.zeros((len(inner), len(curves)), np.float32)
    for start in range(2 * _LAG + 1):
        moved = curves[:, start : start + inner.shape[1]]
        norms = np.outer(np.linalg.norm(inner, axis=1), np.linalg.norm(moved, axis=1))
        np.maximum(best, inner @ moved.T / (norms + 1e-9), out=best)
    return best


def _recoded(keys: list[str], prints: dict[str, Print]) -> Iterator[tuple[str, str]]:
    """Each pair of an utterance and a later copy of it."""
    loudness = [prints[key].loudness for key in keys]
    for first in range(0, len(keys), _ROWS_AT_ONCE):
        for row, column in np.argwhere(likenesses(loudness, slice(first, first + _ROWS_AT_ONCE)) > _COPY):
            if first + row < column:
                yield keys[first + row], keys[column]


def _with_joined_sessions(sessions: dict[str, str], data: DataDir, copies: dict[str, str]) -> dict[str, str]:
    """Two sessions of one speaker that hold the same audio are one."""
    sessions = dict(sessions)
    spk2utt = data.spk2utt
    for copy, original in copies.items():
        old, new = sessions[copy], sessions[original]
        sessions |= {key: new for key in spk2utt[data.utt2spk[copy]] if sessions[key] == old}
    return sessions


def without_duplicates(data: DataDir, prints: dict[str, Print], needed: Collection[str] = ()) -> DataDir:
    """Keeps one of a speaker's copies, and none of what is silent or what two speakers share.

    Those that are `needed` stay in any case, since a published list of trials must be scored whole.
    """
    silent = [key for key in data.utt2spk if not prints[key].digest]
    disputed: list[str] = []
    copies: dict[str, str] = {}
    for first, *others in invert({key: each.digest for key, each in prints.items() if each.digest}).values():
        if any(data.utt2spk[key] != data.utt2spk[first] for key in others):
            disputed += [first, *others]
        else:
            copies |= dict.fromkeys(others, first)
    dropped = {*silent, *disputed, *copies}
    for keys in data.spk2utt.values():
        for original, copy in _recoded([key for key in keys if key not in dropped], prints):
            copies.setdefault(copy, original)
    left_out: set[str] = set()
    for faults in (
        dict.fromkeys(silent, "it is empty or silent"),
        dict.fromkeys(disputed, "the same audio is under two speakers"),
        {copy: f"it is a copy of {original}" for copy, original in copies.items()},
    ):
        if keys := [key for key in faults if key in needed]:
            warn(f"kept {keys[0]}{and_more(keys)} for the trials, although {faults[keys[0]]}")
        if keys := [key for key in faults if key not in needed]:
            warn(f"left out {keys[0]}{and_more(keys)}: {faults[keys[0]]}")
            left_out.update(keys)
    if "utt2session" in data.tables:
        sessions = _with_joined_sessions(data.tables["utt2session"], data, copies)
        data = replace(data, tables=data.tables | {"utt2session": sessions})
    if not (kept := data.utt2spk.keys() - left_out):
        raise InputError("no recording is left")
    return data.subset(kept)
