#!/usr/bin/env python3
"""Write the option file of the sample rate to work at: by default 16000 for wide-band audio, or else 8000.

Usage: utils/choose_rate.py [options] <lowest-rate-file> <band-file> <config-out>
See also: utils/prepare_data.py and utils/measure_band.py, which write the two inputs
"""

from typing import Annotated

from voxfuse.cli import run

from voxfuse.errors import InputError
from voxfuse.io.text import read_keys, write_lines
from voxfuse.options import NON_NEGATIVE


def main(
    lowest_rate: str,
    band: str,
    config: str,
    *,
    sample_frequency: Annotated[int, "The rate in Hz; 0 to choose it", NON_NEGATIVE] = 0,
) -> None:
    rate = sample_frequency or (16000 if read_keys(band) == ["wide"] else 8000)
    lowest = int(read_keys(lowest_rate)[0])  # 0 if a command's audio was not measured.
    if 0 < lowest < rate:
        raise InputError(f"--sample-frequency {rate}: some audio has only {lowest} Hz")
    write_lines(config, [f"--sample-frequency={rate}"])


run(main)
