#!/usr/bin/env python3
"""Prepare the open-speech protocol's eval_enroll and eval_test through channels that no training role has met.

Each evaluation call is made in a simulated room with walls, with the protocol's noise, and is coded by AMR-NB.
It needs sox with AMR support.

Usage: benchmarks/unseen_channels.py [options] <librispeech-dir> <audio-dir> <data-dir>
 e.g.: benchmarks/unseen_channels.py --nj=2 LibriSpeech exp/unseen-audio exp/unseen-data
"""

import itertools
import subprocess
import sys
from pathlib import Path

from voxfuse.cli import run

import numpy as np
from scipy import signal

from voxfuse.arrays import Vector, seeded_by, to_int16
from voxfuse.io.text import write_lines
from voxfuse.simulate.channel import add_noise, coloured_noise, rms

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "local"))
from calls import RATE, Call, Processes
from librispeech import Protocol, prepare

_SOUND_SPEED = 343
_REFLECTIONS = 14
_RAW = f"-t raw -r {RATE} -c 1 -e signed -b 16"


def room(rng: np.random.Generator) -> Vector:
    """By the image method, which shares nothing with the decaying noise that augmentation uses."""
    size = rng.uniform([3, 3, 2.4], [7, 6, 3.2])
    source = size * rng.uniform(0.35, 0.65, 3)
    direction = rng.normal(size=3)
    microphone = source + rng.uniform(0.2, 0.8) * direction / np.linalg.norm(direction)
    cells = np.array(list(itertools.product(range(-_REFLECTIONS, _REFLECTIONS + 1), repeat=3)))
    distances = np.linalg.norm(cells * size + np.where(cells % 2, size - source, source) - microphone, axis=1)
    gains = (-rng.uniform(0.7, 0.88)) ** np.abs(cells).sum(1) / distances
    return np.bincount(np.rint((distances - distances.min()) / _SOUND_SPEED * RATE).astype(int), gains)


def room_and_amr(call: Call) -> tuple[Vector, str]:
    rng = seeded_by(call.key)
    samples = signal.oaconvolve(call.samples, room(rng))[: len(call.samples)]
    samples = add_noise(samples, coloured_noise(len(samples), rng.uniform(0, 0.9), rng), rng.uniform(15, 35))
    pcm = to_int16(samples * (32768 * 10 ** (rng.uniform(-32, -22) / 20) / rms(samples))).tobytes()
    for command in f"sox -D {_RAW} - -t amr-nb -C {rng.integers(8)} -", f"sox -D -t amr-nb - {_RAW} -":
        pcm = subprocess.run(command.split(), input=pcm, capture_output=True, check=True).stdout
    return np.frombuffer(pcm, np.int16), "amr"


def main(corpus: str, audio: str, data: str, *, nj: Processes = 1) -> str:
    # A list of no parts, since an empty option means the usual background.
    summary = prepare(corpus, audio, data, Protocol(train_parts=",", dev_parts="", nj=nj), room_and_amr)
    note = "Open speech: LibriSpeech (Panayotov et al., CC BY 4.0). The evaluation went through simulated rooms and AMR-NB."
    write_lines(f"{data}/description", [note])
    return summary


if __name__ == "__main__":
    run(main)
