#!/usr/bin/env python3
"""Write a sentence if an evaluation is unlike the development set, or else an empty file.

It is unlike if over a fifth of a sample of its enrolment or test recordings are unfamiliar. The four
inputs are the scp files of steps/find_speech.sh.

Usage: utils/check_conditions.py <grounds> <enroll-audio> <enroll-speech> <test-audio> <test-speech> <out>
See also: steps/learn_conditions.sh
"""

from collections import Counter

from voxfuse.cli import run

from voxfuse.arrays import seeded_by
from voxfuse.frontend.conditions import describe, energies_of
from voxfuse.io.recordings import read_recordings
from voxfuse.io.segments import Segment
from voxfuse.io.tables import Lookup
from voxfuse.io.text import read_map, write_lines
from voxfuse.scores.familiarity import Familiar
from voxfuse.system.grounds import folder_of, read_grounds
from voxfuse.system.judging import unfamiliarity
from voxfuse.system.loading import open_stored

_SAMPLE = 200
_MOST_UNFAMILIAR = 0.2


def _finding(familiar: list[Familiar], wide_band: bool, side: str, audio: str, speech: str) -> str:
    locations, decisions = read_map(audio, fields=None), Lookup(f"scp:{speech}", "vector", uniform=False)
    sample = seeded_by("conditions").permutation(sorted(locations))[:_SAMPLE].tolist()
    causes: Counter[str] = Counter()
    for key, samples, rate, _ in read_recordings(locations, {key: Segment(key) for key in sample}):
        if (description := describe(*energies_of(samples, rate, decisions[key], wide_band))).size:
            causes[unfamiliarity(familiar, [description])] += 1
    heard, familiar_ones = causes.total(), causes.pop("", 0)
    if causes.total() <= _MOST_UNFAMILIAR * heard:
        return ""
    [(cause, _)] = causes.most_common(1)
    return f"{heard - familiar_ones} of {heard} {side} recordings are unfamiliar, and a typical one {cause}"


def main(grounds: str, enroll_audio: str, enroll_speech: str, test_audio: str, test_speech: str, output: str) -> None:
    exp, findings = folder_of(grounds), []
    if (learnt := read_grounds(exp)) and learnt.familiar:
        wide_band = open_stored(exp).manifest.wide_band
        for side in ("enrolment", enroll_audio, enroll_speech), ("test", test_audio, test_speech):
            if finding := _finding(learnt.familiar, wide_band, *side):
                findings.append(finding)
    sentence = (
        f"The evaluation's scores are uncalibrated: {'; '.join(findings)}. "
        "A reference/ directory of other people in its conditions gives likelihood ratios."
    )
    write_lines(output, [sentence] if findings else [])


run(main)
