#!/usr/bin/env python3
"""Copy part of a data directory. With no option it is copied whole, sorted and with spk2utt and utt2dur.

Usage: utils/subset_data_dir.py [options] <data-dir> <subset-dir>
 e.g.: utils/subset_data_dir.py --gender=m data/background data/background_male
See also: utils/validate_data_dir.py, utils/combine_data.py
"""

import os
from typing import Annotated, Literal

from voxfuse.cli import run

from voxfuse.errors import InputError, require_keys
from voxfuse.io.segments import Side
from voxfuse.io.text import read_keys
from voxfuse.io.validation import read_data_dir


def main(
    source: str,
    subset: str,
    *,
    utt_list: Annotated[str, "Keep the utterances in this file's first column"] = "",
    spk_list: Annotated[str, "Keep the speakers in this file's first column"] = "",
    gender: Annotated[Literal["any", "m", "f"], "Keep one gender"] = "any",
    channel: Side = -1,
) -> str:
    if os.path.realpath(source) == os.path.realpath(subset):
        raise InputError("the subset needs a folder of its own")
    data = read_data_dir(source, channel)
    utterances, speakers = (
        read_keys(utt_list) if utt_list else data.utt2spk,
        read_keys(spk_list) if spk_list else data.spk2utt,
    )
    require_keys("utterance", utterances, data.utt2spk, source)
    require_keys("speaker", speakers, data.spk2utt, source)
    if gender != "any" and not data.genders:
        raise InputError(f"--gender needs {source}/spk2gender")
    chosen = {speaker for speaker in speakers if gender in ("any", data.genders.get(speaker))}
    if not (kept := [key for key in utterances if data.utt2spk[key] in chosen]):
        raise InputError(f"nothing in {source} is left")
    data.subset(kept).write(subset)
    return f"Kept {len(kept)} of {len(data.utt2spk)} utterances"


run(main)
