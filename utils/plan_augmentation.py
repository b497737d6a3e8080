#!/usr/bin/env python3
"""Plan the copies of a background, as a data directory whose segments point to the original audio.

A copy at another speed is another speaker. Each kind of copy takes only a little of each speaker, since more
speakers teach more than more of one. If there are too many, the originals come first, speaker by speaker.
Beside the plan, `cohort` names one recording for each of up to 1,000 speakers, `ubm/` lists a random sample of
the copies, and `voices/` is a data directory to make babble of.

Usage: utils/plan_augmentation.py [options] <data-dir> <plan-dir>
See also: steps/augment.sh
"""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from voxfuse.cli import run

import numpy as np

from voxfuse.arrays import seeded_by
from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir
from voxfuse.io.text import write_map
from voxfuse.io.validation import read_data_dir
from voxfuse.options import AT_LEAST_ONE, NON_NEGATIVE, POSITIVE

_COHORT, _VOICES = 1000, 60
_UBM_SAMPLE = 3  # Times the background, at most. A small background gets small UBMs, which need little.
_CUT_ABOVE = 1.25  # Times --speaker-seconds. Each copy of a longer recording is an excerpt of its own.


@dataclass(frozen=True)
class CopyOptions:
    speeds: Annotated[str, "Speeds besides 1, separated by commas"] = "0.9,1.1"
    copies: Annotated[int, "Degraded copies at each speed", NON_NEGATIVE] = 2
    speaker_seconds: Annotated[float, "Audio of each speaker in each kind of copy", POSITIVE] = 180
    speaker_recordings: Annotated[int, "Recordings of each speaker in each kind of copy, at most", AT_LEAST_ONE] = 4

    def kinds(self) -> list[tuple[float, int]]:
        """Each speed with each copy's number. Number 0 is not degraded, and the first kind is the original."""
        try:
            speeds = [1.0, *map(float, self.speeds.replace(",", " ").split())]
        except ValueError:
            raise InputError(f"--speeds: expected numbers, got '{self.speeds}'") from None
        return list(itertools.product(dict.fromkeys(speeds), range(self.copies + 1)))


class Copy(NamedTuple):
    """These sort in the order in which they are wanted."""

    differs: bool
    place: int  # Among its speaker's recordings of this kind.
    is_new_speaker: bool
    number: int
    speed: float
    original: str


def _copies_of(data: DataDir, keys: list[str], options: CopyOptions) -> Iterator[Copy]:
    """The kinds take one speaker's recordings in turn, so that together they cover as many as they can."""
    yield from (Copy(False, place, False, 0, 1, key) for place, key in enumerate(keys))
    turns = itertools.cycle(keys)
    for speed, number in options.kinds()[1:]:
        seconds = 0.0
        for place, key in enumerate(itertools.islice(turns, min(len(keys), options.speaker_recordings))):
            yield Copy(True, place, speed != 1, number, speed, key)
            if (seconds := seconds + data.seconds([key])) >= options.speaker_seconds:
                break


def _sample(durations: dict[str, str], seconds: float) -> dict[str, str]:
    shuffled = seeded_by("ubm").permutation(sorted(durations)).tolist()
    count = np.searchsorted(np.cumsum([float(durations[name]) for name in shuffled]), seconds) + 1
    return {name: durations[name] for name in shuffled[:count]}


def main(
    source: str,
    target: str,
    *,
    options: CopyOptions,
    max_recordings: Annotated[int, "Recordings in all, originals included", AT_LEAST_ONE] = 10000,
    ubm_hours: Annotated[float, "Audio in the sample for the UBMs, at most", POSITIVE] = 2,
) -> str:
    data = read_data_dir(source)
    shuffled = {speaker: seeded_by(speaker).permutation(keys).tolist() for speaker, keys in data.spk2utt.items()}
    copies = sorted(copy for keys in shuffled.values() for copy in _copies_of(data, keys, options))
    tables: dict[str, dict[str, str]] = {name: {} for name in ("segments", "utt2spk", "utt2dur", "plan", "cohort")}
    for differs, _, is_new_speaker, number, speed, key in copies[:max_recordings]:
        prefix = f"sp{speed:g}-" if is_new_speaker else ""
        name = f"{prefix}{key}-copy{number}" if differs else key
        segment, seconds = data.segment(key), data.seconds([key])
        if differs and seconds > _CUT_ABOVE * options.speaker_seconds:
            start = round(segment.start + seeded_by(name).uniform(0, seconds - options.speaker_seconds), 2)
            segment, seconds = (
                segment._replace(start=start, end=start + options.speaker_seconds),
                options.speaker_seconds,
            )
        tables["segments"][name] = str(segment)
        tables["utt2spk"][name] = prefix + data.utt2spk[key]
        tables["utt2dur"][name] = f"{seconds / speed:.3f}"
        tables["plan"][name] = f"{speed:g} {'degraded' if number else 'clean'}"
        tables["cohort"].setdefault(tables["utt2spk"][name], name)
    tables["cohort"] = dict(itertools.islice(tables["cohort"].items(), _COHORT))
    DataDir(tables | {"wav.scp": data.tables["wav.scp"]}, shapes=data.shapes).write(target)

    os.makedirs(f"{target}/ubm", exist_ok=True)
    ubm_seconds = min(3600 * ubm_hours, _UBM_SAMPLE * data.seconds(data.utt2spk))
    write_map(f"{target}/ubm/utt2dur", _sample(tables["utt2dur"], ubm_seconds))
    talkers = seeded_by("voices").permutation(sorted(shuffled))[:_VOICES].tolist()
    data.subset([shuffled[speaker][0] for speaker in talkers]).write(f"{target}/voices")
    return f"Planned {len(tables['plan'])} recordings from {len(data.utt2spk)}"


run(main)
