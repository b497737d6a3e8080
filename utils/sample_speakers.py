#!/usr/bin/env python3
"""Copy a data directory or, if it is long, a few recordings each of some of its speakers.

Speakers with several recordings come first, since they show how one voice varies.

Usage: utils/sample_speakers.py [options] <data-dir> <sample-dir>
See also: utils/subset_data_dir.py, train-wccn
"""

from typing import Annotated

from voxfuse.cli import run

from voxfuse.arrays import seeded_by
from voxfuse.io.validation import read_data_dir
from voxfuse.options import AT_LEAST_ONE, POSITIVE


def main(
    source: str,
    sample: str,
    *,
    hours: Annotated[float, "Audio to stop at", POSITIVE] = 8,
    recordings: Annotated[int, "Recordings of each speaker, at most, if not all of the audio fits", AT_LEAST_ONE] = 8,
) -> str:
    data = read_data_dir(source)
    kept, spk2utt = list(data.utt2spk), data.spk2utt
    if data.seconds(kept) > 3600 * hours:
        kept, seconds = [], 0.0
        shuffled = seeded_by("sample").permutation(sorted(spk2utt)).tolist()
        for speaker in sorted(shuffled, key=lambda speaker: len(spk2utt[speaker]) == 1):
            if seconds >= 3600 * hours:
                break
            own = seeded_by(speaker).permutation(spk2utt[speaker])[:recordings].tolist()
            kept += own
            seconds += data.seconds(own)
    data.subset(kept).write(sample)
    return f"Kept {len(kept)} of {len(data.utt2spk)} recordings"


run(main)
