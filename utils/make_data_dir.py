#!/usr/bin/env python3
"""List a folder of SPEAKER/FILE or SPEAKER/SESSION/FILE as a data directory, with the ids SPEAKER-SESSION-FILE.

Genders come from a spk2gender in the folder, or from folders called male(s) and female(s) around the speakers.
Hidden files, and files whose suffix is not audio's, are passed over. No audio is opened.

Usage: utils/make_data_dir.py <audio-dir> <data-dir>
 e.g.: utils/make_data_dir.py recordings data/all
See also: utils/decode_audio.py, steps/split_audio.sh
"""

import os

from voxfuse.cli import run

from voxfuse.experiment.protocol_folders import describe
from voxfuse.io.audio_folder import read_audio_folder
from voxfuse.io.datadir import require_own_folder


def main(audio: str, target: str) -> str:
    require_own_folder(audio, target)
    data = read_audio_folder(audio)
    data.write(target)
    describe(os.path.abspath(audio), target, [])
    sessions = set(data.tables.get("utt2session", {}).values())
    return f"Listed {len(data.utt2spk)} files of {len(data.spk2utt)} speakers, in {len(sessions) or 'no'} sessions"


run(main)
