#!/usr/bin/env python3
"""Join data directories, with every table that they all have. As in Kaldi, the new one comes first.

An utterance in two of them is an error.

Usage: utils/combine_data.py <combined-dir> <data-dir>...
 e.g.: utils/combine_data.py data/background data/landline data/cellular
See also: utils/validate_data_dir.py, utils/subset_data_dir.py
"""

from voxfuse.cli import run

from voxfuse.io.advice import warn_if_kaldi_refuses, warn_of_left_out
from voxfuse.io.datadir import combine, require_own_folder
from voxfuse.io.validation import check_data_dir, raise_faults


def main(combined: str, sources: list[str]) -> str:
    for source in sources:
        require_own_folder(source, combined)
    faults: list[str] = []
    parts = [check_data_dir(source, faults, audio="optional", every_table=True) for source in sources]
    raise_faults(faults)
    data = combine(parts)
    data.write(combined)
    warn_of_left_out(sources, combined)
    warn_if_kaldi_refuses(data, combined)
    return f"Combined {len(data.utt2spk)} utterances of {len(data.spk2utt)} speakers"


run(main)
