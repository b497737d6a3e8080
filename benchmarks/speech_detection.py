#!/usr/bin/env python3
"""Put find-speech beside Silero VAD, on speech and on other sounds. It needs `pip install silero-vad onnxruntime`.

Missed speech is model-labelled: it counts the moments that lie within 15 dB of each utterance's peak.
False speech is counted in 8 s of each sound, alone and before an utterance, at 8 and 16 kHz, on a quiet line or
a noisy one. Both detectors have their default settings and one thread, and Silero is given 16 kHz audio.

Usage: benchmarks/speech_detection.py [options] <speech-dirs> <music-dirs>
 e.g.: benchmarks/speech_detection.py speechocean762,LibriSpeech/dev-clean /usr/share/asterisk/moh
"""

import time
from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import numpy as np

from intrusions import GENERATED, audio_files, music_from
from voxfuse.arrays import moving_average, seeded_by, to_int16
from voxfuse.frontend.resample import resample
from voxfuse.frontend.speech import SpeechOptions, find_speech
from voxfuse.io.audio import read_audio
from voxfuse.io.speech_network import read_speech_network
from voxfuse.simulate.channel import add_noise, coloured_noise, rms

_SECONDS = 8


class Detectors:
    """Both detectors' decisions for each 10 ms, and the CPU time that each has taken."""

    def __init__(self):
        import torch
        from silero_vad import get_speech_timestamps_sequence, load_silero_vad

        torch.set_num_threads(1)
        self._layers, self._model = read_speech_network(), load_silero_vad(sequence=True)
        self._timestamps = get_speech_timestamps_sequence
        find_speech(np.ones(8000, np.int16), 8000, self._layers, SpeechOptions())  # Loads the kernels.
        self.cpu, self.seconds = np.zeros(2), 0

    def __call__(self, samples, rate):
        wide = resample(samples, rate, 16000).astype(np.float32) / 32768
        times = [time.process_time()]
        ours = find_speech(samples, rate, self._layers, SpeechOptions())
        times.append(time.process_time())
        spans = self._timestamps(wide, self._model)
        times.append(time.process_time())
        self.cpu += np.diff(times)
        self.seconds += len(samples) / rate
        theirs = np.zeros_like(ours)
        for span in spans:
            theirs[span["start"] // 160 : span["end"] // 160] = True
        return np.array([ours, theirs])

    def speeds(self):
        """Times real time, since the last call."""
        speeds, self.cpu, self.seconds = self.seconds / self.cpu, np.zeros(2), 0
        return speeds


def surely_speech(samples, rate):
    blocks = samples[: len(samples) // (rate // 100) * (rate // 100)].astype(float).reshape(-1, rate // 100)
    power = moving_average(blocks.var(axis=1), 2)
    return power > np.quantile(power, 0.98) * 10 ** (-15 / 10)


def sound_clip(name, sound, number):
    rng = seeded_by(f"{name} {number}")
    rate = (8000, 16000)[number % 2]
    samples = sound(_SECONDS * rate, rate, rng)
    if number % 4 > 1:
        samples = add_noise(samples, coloured_noise(len(samples), rng.uniform(0, 0.9), rng), rng.uniform(15, 35))
    return samples * (32768 * 10 ** (rng.uniform(-35, -18) / 20) / rms(samples)), rate


def _read(file):
    audio, rate = read_audio(str(file))
    return to_int16(audio[:, 0]), rate


def _row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _pair(values, form):
    return ", ".join(format(value, form) for value in values)


def main(speech: str, music: str, *, clips: Annotated[int, "Clips of each sound"] = 200) -> None:
    detect = Detectors()
    _row("Speech (ours, Silero's)", "Recordings", "Missed", "Recordings with none found", "Times real time")
    _row(*["---"] * 5)
    for folder in speech.split(","):
        files, missed, spoken, empty = audio_files(folder), np.zeros(2), 0, np.zeros(2, int)
        for samples, rate in map(_read, files):
            found, reference = detect(samples, rate), surely_speech(samples, rate)
            missed += (reference & ~found).sum(axis=1)
            spoken += reference.sum()
            empty += ~found.any(axis=1)
        _row(
            Path(folder).name,
            len(files),
            _pair(missed / spoken, ".2%"),
            _pair(empty, "d"),
            _pair(detect.speeds(), ",.0f"),
        )

    print()
    _row("Sound (ours, Silero's)", "False speech", "Clips with any", "False speech before an utterance")
    _row(*["---"] * 4)
    for name, sound in (GENERATED | {Path(folder).name: music_from(folder) for folder in music.split(",")}).items():
        alone, before = [], []
        for number in range(clips):
            clip, rate = sound_clip(name, sound, number)
            utterance = resample(*_read(files[number * len(files) // clips]), rate)
            alone.append(detect(to_int16(clip), rate).mean(axis=1))
            call = to_int16(np.append(clip, utterance * (rms(clip) / rms(utterance))))
            before.append(detect(call, rate)[:, : _SECONDS * 100].mean(axis=1))
        any_speech = np.count_nonzero(alone, axis=0)
        _row(name, _pair(np.mean(alone, axis=0), ".2%"), _pair(any_speech, "d"), _pair(np.mean(before, axis=0), ".2%"))


if __name__ == "__main__":
    run(main)
