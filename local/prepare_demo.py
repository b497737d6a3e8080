#!/usr/bin/env python3
"""Generate synthetic voices, send them through the simulated channels, and write data directories.

Usage: local/prepare_demo.py [options] <audio-dir> <data-dir>
"""

import functools
from typing import Annotated

from voxfuse.cli import run

from calls import Call, Processes, Recorded, record, record_all, write_data
from voxfuse.arrays import seeded_by
from voxfuse.options import Range
from voxfuse.simulate.voices import speak

# For each data directory: who speaks, in how many calls, and for how many seconds.
_PARTS = {
    "background": ("bg", 3, 8),
    "dev_enroll": ("dev", 1, 16),
    "dev_test": ("dev", 5, 5),
    "eval_enroll": ("eval", 1, 16),
    "eval_test": ("eval", 5, 5),
}


def _record_speaker(audio: str, job: tuple[str, int]) -> list[Recorded]:
    part, number = job
    group, count, seconds = _PARTS[part]
    name, gender = f"{group}{number:03d}", "mf"[number % 2]
    keys = (f"{name}-{part.rpartition('_')[2]}{call}" for call in range(count))
    said = {key: speak(name, gender, seconds, seeded_by(f"say {key}")) for key in keys}
    return [record(Call(key, part, name, name, gender, key, samples), audio) for key, samples in said.items()]


def main(
    audio: str,
    data: str,
    *,
    speakers: Annotated[
        int, "Speakers in development and in evaluation; the background has three times as many", Range(4)
    ] = 24,
    nj: Processes = 1,
) -> str:
    jobs = [(part, number) for part in _PARTS for number in range(speakers * (3 if part == "background" else 1))]
    recorded = record_all(functools.partial(_record_speaker, audio), jobs, nj)
    return write_data(recorded, data, "Synthetic voices, generated for the demo. They say nothing about real speech.")


run(main)
