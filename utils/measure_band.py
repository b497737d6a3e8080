#!/usr/bin/env python3
"""Write whether an experiment's audio is `wide` or `narrow` in band, from a sample of each of its roles.

It is narrow if any file's rate is under 16 kHz or unknown, or if over a tenth of a role holds only the
telephone band, as 8 kHz speech does at any rate.

Usage: utils/measure_band.py <data-dir> <band-out>
See also: utils/prepare_data.py
"""

from pathlib import Path

from voxfuse.cli import log, run

from voxfuse.arrays import seeded_by
from voxfuse.errors import located
from voxfuse.frontend.band import WIDE_RATE, is_narrow
from voxfuse.io.audio import read_audio
from voxfuse.io.text import read_keys, read_map, write_lines

_SAMPLE = 40  # Recordings of each role.
_MOST_NARROW = 0.1


def _is_narrow(wav_scp: Path) -> bool:
    locations = read_map(str(wav_scp), fields=None)
    sample = seeded_by("band").permutation(sorted(locations))[:_SAMPLE].tolist()
    narrow = 0
    for key in sample:
        with located(f"{wav_scp}: {key}"):
            audio, rate = read_audio(locations[key])
        narrow += is_narrow(audio.mean(axis=1), rate)
    if narrow > _MOST_NARROW * len(sample):
        log(f"{narrow} of {len(sample)} recordings of {wav_scp.parent.name} hold only the telephone band", "WARNING")
        return True
    return False


def main(data: str, band: str) -> None:
    lowest_rate = int(read_keys(f"{data}/lowest_rate")[0])
    narrow = lowest_rate < WIDE_RATE or any(map(_is_narrow, sorted(Path(data).glob("*/wav.scp"))))
    write_lines(band, ["narrow" if narrow else "wide"])


run(main)
