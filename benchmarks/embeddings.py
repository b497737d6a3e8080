#!/usr/bin/env python3
"""Time extract-embeddings beside onnxruntime with kaldi-native-fbank, as whole processes on one thread.

The peer takes each recording whole, at 16 kHz. Ours is timed in the same way, where the two must agree, and as it
is by default, on chunks of the speech that it finds. Seconds are CPU seconds.

Usage: benchmarks/embeddings.py [options] <model.onnx> <data-dir> <work-dir>
 e.g.: benchmarks/embeddings.py campplus.onnx exp/custom/data/dev_test exp/embedding_speed
See also: benchmarks/embedding_accuracy.py
"""

from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import numpy as np

from peers import print_header, print_row, quoted, shell
from voxfuse.arrays import unit_length
from voxfuse.errors import InputError
from voxfuse.frontend.resample import resample
from voxfuse.io.audio import write_wav
from voxfuse.io.recordings import AudioOptions, Recordings
from voxfuse.io.tables import Lookup
from voxfuse.io.text import write_map
from voxfuse.options import AT_LEAST_ONE, POSITIVE

_RATE = 16000
_PEER = Path(__file__).with_name("embedding_peer.py")


def _write_audio(data: str, folder: Path, seconds: float, each: float) -> None:
    pieces, total = [], 0
    for _, samples, rate, _ in Recordings(f"scp:{data}/wav.scp", 0, AudioOptions()).at_their_own_rates():
        pieces.append(resample(samples, rate, _RATE))
        if (total := total + len(pieces[-1])) >= seconds * _RATE:
            break
    folder.mkdir(parents=True, exist_ok=True)
    recordings = np.split(np.resize(np.concatenate(pieces), round(seconds * _RATE)), round(seconds / each))
    for number, samples in enumerate(recordings):
        write_wav(str(folder / f"{number}.wav"), samples, _RATE)
    write_map(str(folder / "wav.scp"), {str(number): f"{number}.wav" for number in range(len(recordings))})


def _vectors(archive: Path) -> np.ndarray:
    return unit_length(Lookup(f"ark:{archive}", "vector").stacked()[1])


def main(
    model: str,
    data: str,
    work_dir: str,
    *,
    minutes: Annotated[int, "Audio in each of the two large inputs", POSITIVE] = 5,
    runs: Annotated[int, "Runs to take the median of", AT_LEAST_ONE] = 3,
) -> None:
    model = quoted(Path(model).absolute())
    commands = [
        f"python3 {quoted(_PEER.absolute())} {model} wav.scp peer",
        f"extract-embeddings --find-speech=false --chunk-seconds=600 {model} scp:wav.scp ark:whole",
        f"extract-embeddings {model} scp:wav.scp ark:default",
    ]
    print_header("Input", "Peer, s", "MB", "Ours on the same frames, s", "MB", "Ours by default, s", "MB")
    for seconds, each in (30, 30), (60 * minutes, 10), (60 * minutes, 60 * minutes):
        folder = Path(work_dir, f"{seconds}-{each}").absolute()
        _write_audio(data, folder, seconds, each)
        rounds = [[shell(command, folder) for command in commands] for _ in range(runs)]
        costs = [sorted(own)[runs // 2] for own in zip(*rounds, strict=True)]
        cells = [cell for cost in costs for cell in (f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}")]
        print_row(f"{seconds // each} × {each} s", *cells)
        if each <= 600 and (cosine := np.vecdot(_vectors(folder / "peer"), _vectors(folder / "whole")).min()) < 0.9999:
            raise InputError(f"the outputs disagree: their cosine is {cosine:.5f}")


run(main)
