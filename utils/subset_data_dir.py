#!/usr/bin/env python3
"""Copy part of a data directory, with all its tables. With no option it is copied whole, in the form that Kaldi wants.

Usage: utils/subset_data_dir.py [options] <data-dir> <subset-dir>
 e.g.: utils/subset_data_dir.py --gender=m data/background data/background_male
See also: utils/validate_data_dir.py, utils/combine_data.py
"""

from typing import Annotated, Literal

from voxfuse.cli import run

from voxfuse.errors import InputError, require_keys
from voxfuse.io.advice import warn_if_kaldi_refuses, warn_of_left_out
from voxfuse.io.datadir import require_own_folder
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
    prefix_speakers: Annotated[bool, "Put each speaker before its utterances' ids, so that they sort alike"] = False,
) -> str:
    require_own_folder(source, subset)
    data = read_data_dir(source, channel, audio="optional", every_table=True)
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
    part = data.subset(kept).with_speaker_prefixes() if prefix_speakers else data.subset(kept)
    part.write(subset)
    warn_of_left_out([source], subset)
    warn_if_kaldi_refuses(part, subset)
    return f"Kept {len(kept)} of {len(data.utt2spk)} utterances"


run(main)
