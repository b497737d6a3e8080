#!/usr/bin/env python3
"""Count the recordings of one person that casework would split, and those that an enrolment would refuse.

Usage: benchmarks/one_voice.py <exp-dir> <data-dir>...
 e.g.: benchmarks/one_voice.py exp/custom exp/custom/data/eval_{test,enroll} exp/conditions/held_out/*/{test,enroll}
"""

import functools

from voxfuse.cli import run

import voxfuse
from peers import print_header, print_row
from voxfuse.frontend.voices import TWO_VOICES
from voxfuse.io.validation import read_data_dir
from voxfuse.system.audio import recordings_of
from voxfuse.system.examining import log_ratio_between
from voxfuse.system.voices import VoiceChoice, voices_in


def _is_refused(system, recording):
    try:
        system.intake(VoiceChoice())(recording, "")
    except voxfuse.InputError:
        return True
    return False


def main(exp: str, folders: list[str]) -> None:
    system = voxfuse.load(exp)
    witness = functools.partial(log_ratio_between, system, system.grounds)
    print_header("Data", "Recordings", "Split by `split-speakers`", "Split in casework", "Refused", "Most evidence")
    for folder in folders:
        data, evidence, split, refused = read_data_dir(folder), [], 0, 0
        for recording in recordings_of(data, data.utt2spk):
            voices = voices_in(recording, witness)
            evidence.append(voices.evidence)
            split += voices.number > 1
            refused += voices.evidence > TWO_VOICES and _is_refused(system, recording)
        counts = sum(each > TWO_VOICES for each in evidence), split
        shares = (f"{count} ({count / len(evidence):.1%})" for count in counts)
        print_row(folder, len(evidence), *shares, refused, f"{max(evidence):.1f}")


run(main)
