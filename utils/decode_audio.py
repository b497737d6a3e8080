#!/usr/bin/env python3
"""Read all of a data directory's audio once: keep what is slow to decode as WAV, and leave out duplicates.

WAV, FLAC and plain SPHERE files stay where they are. Of a speaker's copies of one recording one is kept, even if
their codecs, rates or gains differ. Silent audio is left out, and so is audio that two speakers share exactly.
An utterance that is in a given pair always stays. Tables that voxfuse does not use, such as text, are not copied.

Usage: utils/decode_audio.py [options] <data-dir> <wav-dir> <new-data-dir>
 e.g.: utils/decode_audio.py --nj=4 data/all wav data/decoded
See also: utils/make_data_dir.py, utils/split_people.py
"""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Annotated

from voxfuse.cli import progress, run

from voxfuse.errors import InputError, located
from voxfuse.experiment.duplicates import Print, print_of, without_duplicates
from voxfuse.experiment.protocol_folders import describe
from voxfuse.experiment.splitting import PairsFile, caveats_on_sessions, with_recordings_as_sessions
from voxfuse.io.audio import is_shorten, read_audio, write_wav
from voxfuse.io.datadir import DataDir, require_own_folder
from voxfuse.io.kaldi_form import Shape, as_duration
from voxfuse.io.pairs import paired_utterances
from voxfuse.io.recordings import cut_recording
from voxfuse.io.segments import Side
from voxfuse.io.streams import is_pipe
from voxfuse.io.text import invert
from voxfuse.io.trials import read_trials
from voxfuse.io.validation import raise_faults, read_data_dir
from voxfuse.options import AT_LEAST_ONE


def _is_slow(location: str) -> bool:
    return is_pipe(location) or not location.lower().endswith((".wav", ".flac", ".sph")) or is_shorten(location)


def _decode(data: DataDir, recording: str, keys: list[str], folder: str) -> dict[str, Print]:
    """The prints of one recording's utterances. `data` gets their durations, and the recording's new place."""
    location, prints = data.tables["wav.scp"][recording], {}
    with located(location):
        audio, rate = read_audio(location)
        for key in keys:
            samples = cut_recording(key, audio, rate, data.segment(key), location).samples
            data.tables["utt2dur"][key], prints[key] = as_duration(len(samples) / rate), print_of(samples, rate)
    if _is_slow(location):
        name = hashlib.sha256(location.encode() + recording.encode()).hexdigest()[:20]  # An id may be no file's name.
        location = data.tables["wav.scp"][recording] = os.path.join(folder, f"{name}.wav")
        write_wav(location, audio, rate)
    data.shapes[location] = Shape(len(audio) / rate, audio.shape[1])
    return prints


def main(
    source: str,
    wav_dir: str,
    target: str,
    *,
    channel: Side = -1,
    trials: PairsFile = "",
    nj: Annotated[int, "Threads", AT_LEAST_ONE] = 1,
) -> str:
    require_own_folder(source, target)
    data = read_data_dir(source, channel, audio="unopened")
    if "wav.scp" not in data.tables:
        raise InputError(f"{source} has no wav.scp, so there is no audio to decode")
    needed = paired_utterances(replace(data, trials=read_trials(trials)) if trials else data)
    sentences, data = caveats_on_sessions(data), with_recordings_as_sessions(data)
    data.tables["utt2dur"] = {}
    os.makedirs(folder := os.path.abspath(wav_dir), exist_ok=True)
    recordings = invert({key: data.segment(key).recording for key in data.utt2spk})
    prints: dict[str, Print] = {}
    faults = []
    pool = ThreadPoolExecutor(nj)
    try:
        for job in progress([pool.submit(_decode, data, name, keys, folder) for name, keys in recordings.items()]):
            try:
                prints |= job.result()
            except InputError as error:
                faults.append(str(error))
    finally:
        pool.shutdown(cancel_futures=True)
    raise_faults(faults)
    kept = without_duplicates(data, prints, needed)
    kept.write(target)
    if dropped := len(data.utt2spk) - len(kept.utt2spk):
        sentences.append(f"Left out as duplicates or silent: {dropped} of its recordings.")
    describe(source, target, sentences)
    return f"Kept {len(kept.utt2spk)} of {len(data.utt2spk)} utterances, {kept.seconds(kept.utt2spk) / 3600:.2f} hours"


run(main)
