#!/usr/bin/env python3
"""Estimate what a recipe will write under its --exp, and fail if the disk has no room for what is still to come.

A rate, such as 40MB/h, 36kB/recording or 150kB/model, applies to each of the sets in data/ that follow it.
Scores are added, and the audio that steps/find_speech.sh has to copy: that of segments and of commands.

Usage: utils/check_disk.py <exp-dir> <rate-or-set>...
 e.g.: utils/check_disk.py exp 40MB/h background eval_enroll eval_test 36kB/recording eval_test
"""

import os
import re

from voxfuse.cli import run

from voxfuse.errors import InputError
from voxfuse.io.streams import is_pipe
from voxfuse.io.text import read_keys, read_map
from voxfuse.workflow.disk import bytes_under, free_bytes, in_units, require_room

_RATE = re.compile(r"(\d+(?:\.\d+)?)(kB|MB)/(h|recording|model)")
_BYTES = {"kB": 1e3, "MB": 1e6}
_FIXED = 10e6  # The report, the logs and the small models.
_SCORE_FILES = 10  # Each is about as large as its trials.


def _copied_audio(data: str, seconds: dict[str, float]) -> float:
    """In seconds."""
    if os.path.exists(f"{data}/segments"):
        return sum(seconds.values())
    if not os.path.exists(f"{data}/wav.scp"):  # A set whose audio is still to be made.
        return 0
    return sum(seconds.get(key, 0) for key, place in read_map(f"{data}/wav.scp", fields=None).items() if is_pipe(place))


def _estimate(data: str, words: list[str]) -> float:
    sets = {word for word in words if not _RATE.fullmatch(word)}
    seconds = {name: {k: float(v) for k, v in read_map(f"{data}/{name}/utt2dur").items()} for name in sets}
    sample_rate = int(read_keys(f"{data}/lowest_rate")[0])
    total = _FIXED + 2 * sample_rate * sum(_copied_audio(f"{data}/{name}", seconds[name]) for name in sets)
    total += _SCORE_FILES * sum(
        os.path.getsize(path) for name in sets if os.path.exists(path := f"{data}/{name}/trials")
    )
    size, unit = 0.0, ""
    for word in words:
        if rate := _RATE.fullmatch(word):
            size, unit = float(rate[1]) * _BYTES[rate[2]], rate[3]
        elif not unit:
            raise InputError(f"expected a rate such as 40MB/h, got '{word}'")
        elif unit == "model":  # The people in a set of tests are not enrolled.
            total += 0 if word.endswith("_test") else size * len(read_keys(f"{data}/{word}/spk2utt"))
        else:
            total += size * (sum(seconds[word].values()) / 3600 if unit == "h" else len(seconds[word]))
    return total


def main(exp: str, words: list[str]) -> str:
    total = _estimate(f"{exp}/data", " ".join(words).split())
    if total > free_bytes(exp):  # Only then is it worth finding what earlier runs have written.
        written = bytes_under(exp, but=[os.path.join(exp, "work", "source")])  # That is the input's audio.
        advice = "Make room, or choose another --exp; --check-disk false goes on anyway"
        require_room(exp, total - written, "this run", advice)
    return f"The rest of a whole run writes about {in_units(total)}"


run(main)
