#!/usr/bin/env python3
"""Check a data directory and its audio, and report every fault at once. Nothing is changed.

Usage: utils/validate_data_dir.py [options] <data-dir>
 e.g.: utils/validate_data_dir.py data/background
See also: utils/subset_data_dir.py, utils/combine_data.py
"""

from typing import Annotated

from voxfuse.cli import run

from voxfuse.io.segments import Side
from voxfuse.io.validation import read_data_dir


def main(
    folder: str,
    *,
    channel: Side = -1,
    run_pipes: Annotated[bool, "Run the commands in wav.scp, even where their durations are known"] = True,
) -> str:
    data = read_data_dir(folder, channel, run_pipes)
    counts = f"{len(data.utt2spk)} utterances of {len(data.spk2utt)} speakers"
    return f"{folder} is valid: {counts}, {data.seconds(data.utt2spk) / 3600:.2f} hours"


run(main)
