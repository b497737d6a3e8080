#!/usr/bin/env python3
"""Check a data directory and its audio, and report every fault at once. Nothing is changed.

With no wav.scp, the features are checked instead.

Usage: utils/validate_data_dir.py [options] <data-dir>
 e.g.: utils/validate_data_dir.py data/background
See also: utils/subset_data_dir.py, utils/combine_data.py
"""

from typing import Annotated

from voxfuse.cli import run

from voxfuse.io.advice import warn_if_kaldi_refuses
from voxfuse.io.segments import Side
from voxfuse.io.validation import read_data_dir


def main(
    folder: str,
    *,
    channel: Side = -1,
    run_pipes: Annotated[bool, "Run the commands in wav.scp, even where their durations are known"] = True,
) -> str:
    data = read_data_dir(folder, channel, run_pipes, audio="optional", every_table=True)
    warn_if_kaldi_refuses(data, folder)
    counts = f"{len(data.utt2spk)} utterances of {len(data.spk2utt)} speakers"
    hours = f", {data.seconds(data.utt2spk) / 3600:.2f} hours" if "utt2dur" in data.tables else ""
    return f"{folder} is valid: {counts}{hours}"


run(main)
