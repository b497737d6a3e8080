#!/usr/bin/env python3
"""Count the recordings of one person that casework would split, and those that an enrolment would refuse.

Usage: benchmarks/one_voice.py <exp-dir> <data-dir>...
 e.g.: benchmarks/one_voice.py exp/custom exp/custom/data/eval_{test,enroll} exp/conditions/held_out/*/{test,enroll}
"""

from voxfuse.cli import run

import voxfuse
from peers import print_header, print_row
from voxfuse.io.validation import read_data_dir
from voxfuse.stages.voices import find_voices
from voxfuse.system.audio import recordings_of
from voxfuse.system.voices import VoiceChoice


def _is_refused(system, recording):
    try:
        system.intake(VoiceChoice())(recording, "")
    except voxfuse.InputError:
        return True
    return False


def main(exp: str, folders: list[str]) -> None:
    system = voxfuse.load(exp)
    print_header("Data", "Recordings", "Split", "Refused", "Most evidence")
    for folder in folders:
        data, evidence, split, refused = read_data_dir(folder), [], 0, 0
        for recording in recordings_of(data, data.utt2spk):
            voices = find_voices(recording.samples, recording.rate)
            evidence.append(voices.evidence)
            split += voices.number > 1
            refused += voices.number > 1 and _is_refused(system, recording)
        print_row(folder, len(evidence), f"{split} ({split / len(evidence):.1%})", refused, f"{max(evidence):.1f}")


run(main)
