#!/usr/bin/env python3
"""Compose random pieces for General MIDI's instruments and sound effects, and have FluidSynth play them.

They teach the speech detector what music sounds like.

Usage: local/compose_music.py [options] <soundfont> <audio-dir>
See also: local/train_speech_network.sh
"""

import os
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from typing import Annotated

from voxfuse.cli import progress, run

import numpy as np

from voxfuse.arrays import seeded_by
from voxfuse.options import AT_LEAST_ONE

_SECONDS = 12  # Of each section, which has instruments of its own.
_SECTIONS = 25
_TICKS = 200  # In a second.
_DRUMS = 9  # General MIDI's channel for them.
_SCALES = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 6, 7, 10, 12)
_NOTE_ON, _CONTROL, _PROGRAM, _BEND = 0x90, 0xB0, 0xC0, 0xE0
_VIBRATO, _REVERB = 1, 91
_Event = tuple[float, list[int]]


def _note(channel: int, pitch: int, start: float, seconds: float, loudness: float) -> Iterator[_Event]:
    yield start, [_NOTE_ON + channel, pitch, int(np.clip(loudness, 20, 127))]
    yield min(start + seconds, _SECONDS), [_NOTE_ON + channel, pitch, 0]


def _part(channel: int, beat: float, scale: list[int], chords: list[int], rng: np.random.Generator) -> Iterator[_Event]:
    """A melody, or the chords, on one instrument."""
    yield 0, [_PROGRAM + channel, int(rng.integers(128))]
    yield 0, [_CONTROL + channel, _VIBRATO, int(rng.choice([0, 0, 40, 110]))]
    yield 0, [_CONTROL + channel, _REVERB, int(rng.choice([0, 30, 100]))]
    plays_chords, slides = rng.random() < (0.5 if channel else 0.1), rng.random() < 0.3
    home, pace, legato = int(rng.integers(8, 30)), beat * rng.choice([0.25, 0.5, 0.5, 1, 2]), rng.uniform(0.4, 1)
    loudness, rests, time, degree = rng.uniform(60, 115), rng.uniform(0, 0.35), 0.0, home
    while time < _SECONDS:
        seconds = pace * rng.choice([1, 1, 1, 1.5, 2, 4])
        degree = int(np.clip(degree + rng.integers(-2, 3), home - 6, home + 6))
        root = home + chords[int(time / (4 * beat)) % len(chords)]
        if rng.random() > rests:
            for step in (root, root + 2, root + 4) if plays_chords else (degree,):
                yield from _note(channel, scale[step], time, seconds * legato, rng.normal(loudness, 10))
        bend = rng.uniform(-60, 30) if slides and rng.random() < 0.5 else 0
        for share in np.linspace(0, 1, 12 if bend else 1):
            yield time + share * min(seconds, 0.2), [_BEND + channel, 0, int(64 + bend * (1 - share))]
        time += seconds


def _drums(beat: float, rng: np.random.Generator) -> Iterator[_Event]:
    for drum in rng.choice([36, 38, 42, *rng.integers(35, 82, 4)], rng.integers(2, 6), replace=False):
        pattern = rng.random(16) < rng.uniform(0.1, 0.6)
        for index, time in enumerate(np.arange(0, _SECONDS, beat / 4)):
            if pattern[index % 16]:
                yield from _note(_DRUMS, int(drum), time, beat / 5, rng.normal(90, 15))


def _section(rng: np.random.Generator) -> Iterator[_Event]:
    beat, key, steps = 60 / rng.uniform(55, 170), int(rng.integers(24, 36)), _SCALES[rng.integers(len(_SCALES))]
    scale = [key + 12 * octave + step for octave in range(7) for step in steps]
    chords = rng.integers(-3, 4, 4).tolist()
    for channel in range(rng.choice([1, 1, 2, 3, 4, 5])):
        yield from _part(channel, beat, scale, chords, rng)
    if rng.random() < 0.45:
        yield from _drums(beat, rng)


def _midi_file(rng: np.random.Generator) -> bytes:
    events = [(index * _SECONDS + time, message) for index in range(_SECTIONS) for time, message in _section(rng)]
    track, now = bytearray(), 0
    for time, message in sorted(events, key=lambda event: event[0]):
        wait = round(time * _TICKS) - now
        track += bytes([0x80 | wait >> 7, wait & 0x7F, *message])
        now += wait
    track += b"\x00\xff\x2f\x00"  # The end of the track.
    # MIDI's default tempo is two beats a second.
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, _TICKS // 2, b"MTrk", len(track)) + track


def main(soundfont: str, folder: str, *, pieces: Annotated[int, "Pieces of five minutes", AT_LEAST_ONE] = 36) -> str:
    os.makedirs(folder, exist_ok=True)
    for piece in progress(range(pieces)):
        with tempfile.NamedTemporaryFile(suffix=".mid") as score:
            score.write(_midi_file(seeded_by(f"piece {piece}")))
            score.flush()
            player = ["fluidsynth", "-niq", "-C", "0", "-g", "0.5", "-r", "16000", "-F", f"{folder}/{piece:03d}.wav"]
            subprocess.run([*player, soundfont, score.name], check=True)
    return f"Composed {pieces} pieces"


run(main)
