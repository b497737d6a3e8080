#!/usr/bin/env python3
"""Plan the copies of a background, as a data directory whose segments point to the original audio.

A copy at another speed is another speaker. Copies are made of each speaker's first few minutes, since more
speakers teach more than more of one. If there are too many, the originals come first, speaker by speaker.
The file `cohort` names one recording for each of up to 1,000 speakers, and `ubm/` lists a random sample.

Usage: utils/plan_augmentation.py [options] <data-dir> <plan-dir>
See also: steps/augment.sh
"""

import itertools
import os
from typing import Annotated

from voxfuse.cli import run

import numpy as np

from voxfuse.arrays import seeded_by
from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir
from voxfuse.io.text import write_map
from voxfuse.io.validation import read_data_dir
from voxfuse.options import AT_LEAST_ONE, NON_NEGATIVE, POSITIVE

_COHORT = 1000


def main(
    source: str,
    target: str,
    *,
    speeds: Annotated[str, "Speeds besides 1, separated by commas"] = "0.9,1.1",
    copies: Annotated[int, "Degraded copies at each speed", NON_NEGATIVE] = 2,
    speaker_seconds: Annotated[float, "Audio of each speaker that is copied", POSITIVE] = 180,
    max_recordings: Annotated[int, "Recordings in all, originals included", AT_LEAST_ONE] = 10000,
    ubm_hours: Annotated[float, "Audio in the sample for the UBMs", POSITIVE] = 3,
) -> str:
    data = read_data_dir(source)
    try:
        factors = [1.0, *map(float, speeds.replace(",", " ").split())]
    except ValueError:
        raise InputError(f"--speeds: expected numbers, got '{speeds}'") from None
    candidates = []
    for speaker, keys in data.spk2utt.items():
        seconds = 0.0
        for place, key in enumerate(seeded_by(speaker).permutation(keys).tolist()):
            for speed, copy in itertools.product(dict.fromkeys(factors), range(copies + 1)):
                if (is_copy := (speed, copy) != (1, 0)) and seconds >= speaker_seconds:
                    continue
                candidates.append((is_copy, place, speed != 1, copy, speed, key))
            seconds += data.seconds([key])
    tables: dict[str, dict[str, str]] = {name: {} for name in ("segments", "utt2spk", "utt2dur", "plan", "cohort")}
    for is_copy, _, _, copy, speed, key in sorted(candidates)[:max_recordings]:
        prefix = f"sp{speed:g}-" * (speed != 1)
        name = f"{prefix}{key}-copy{copy}" if is_copy else key
        tables["segments"][name] = str(data.segment(key))
        tables["utt2spk"][name] = prefix + data.utt2spk[key]
        tables["utt2dur"][name] = f"{data.seconds([key]) / speed:.3f}"
        tables["plan"][name] = f"{speed:g} {'degraded' if copy else 'clean'}"
        tables["cohort"].setdefault(tables["utt2spk"][name], name)
    speakers = list(tables["cohort"])
    tables["cohort"] = {speaker: tables["cohort"][speaker] for speaker in speakers[:_COHORT]}
    DataDir(tables | {"wav.scp": data.tables["wav.scp"]}).write(target)
    shuffled = seeded_by("ubm").permutation(sorted(tables["utt2dur"])).tolist()
    hours = np.cumsum([float(tables["utt2dur"][name]) for name in shuffled]) / 3600
    sample = shuffled[: int(np.searchsorted(hours, ubm_hours)) + 1]
    os.makedirs(f"{target}/ubm")
    write_map(f"{target}/ubm/utt2dur", {name: tables["utt2dur"][name] for name in sample})
    return f"Planned {len(tables['plan'])} recordings from {len(data.utt2spk)}"


run(main)
