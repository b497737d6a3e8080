#!/usr/bin/env python3
"""Print the power of two that suits a model to the amount of audio in a data directory.

Usage: utils/choose_size.py [options] <data-dir>
"""

import math
from typing import Annotated

from voxfuse.cli import run

from voxfuse.io.text import read_map
from voxfuse.options import AT_LEAST_ONE, POSITIVE


def main(
    data: str,
    *,
    seconds_each: Annotated[float, "Seconds of audio wanted for each component", POSITIVE] = 40,
    most: Annotated[int, "Largest size", AT_LEAST_ONE] = 2048,
) -> None:
    seconds = sum(map(float, read_map(f"{data}/utt2dur").values()))
    print(min(2 ** round(math.log2(max(seconds / seconds_each, 8))), most))


run(main)
