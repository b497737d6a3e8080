#!/usr/bin/env python3
"""Print the power of two that suits a model to the amount of audio in a data directory.

Usage: utils/choose_size.py [options] <data-dir>
"""

import math
import os
from typing import Annotated

from voxfuse.cli import run

from voxfuse.errors import InputError
from voxfuse.io.text import read_map
from voxfuse.options import AT_LEAST_ONE, POSITIVE


def _seconds(folder: str) -> float:
    if os.path.exists(f"{folder}/utt2dur"):
        return sum(map(float, read_map(f"{folder}/utt2dur").values()))
    from voxfuse.io.validation import read_data_dir

    data = read_data_dir(folder, audio="optional")
    if "utt2dur" not in data.tables:
        raise InputError(f"{folder} has no audio, features or utt2dur to tell how much speech it holds")
    return data.seconds(data.utt2spk)


def main(
    data: str,
    *,
    seconds_each: Annotated[float, "Seconds of audio wanted for each component", POSITIVE] = 40,
    most: Annotated[int, "Largest size", AT_LEAST_ONE] = 2048,
) -> None:
    seconds = _seconds(data)
    print(min(2 ** round(math.log2(max(seconds / seconds_each, 8))), most))


run(main)
