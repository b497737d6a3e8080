#!/usr/bin/env python3
"""Put find-speech beside Silero VAD, on speech and on other sounds. It needs `pip install silero-vad onnxruntime`.

Missed speech is model-labelled: it counts the moments that lie within 15 dB of each utterance's peak.
False speech is counted in 8 s of each sound, alone and before an utterance, at 8 and 16 kHz, on a quiet line or
a noisy one. Both detectors have their default settings and one thread, and Silero is given 16 kHz audio.

Usage: benchmarks/speech_detection.py [options] <speech-dirs> <music-dirs>
 e.g.: benchmarks/speech_detection.py speechocean762,LibriSpeech/dev-clean /usr/share/asterisk/moh
"""

import os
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
_BATCH = 100


class Detectors:
    def __init__(self):
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Otherwise onnxruntime reports its use over the network.
        import torch
        from silero_vad import get_speech_timestamps_sequence, load_silero_vad

        torch.set_num_threads(1)
        self._layers, self._model = read_speech_network(), load_silero_vad(sequence=True)
        self._timestamps = get_speech_timestamps_sequence
        for rate in 8000, 16000:  # Loads the kernels.
            self([(np.ones(rate, np.int16), rate)])

    def __call__(self, recordings):
        """For each recording, both detectors' decisions for each 10 ms; and the CPU seconds that each took."""
        wide = [resample(samples, rate, 16000).astype(np.float32) / 32768 for samples, rate in recordings]
        times = [time.process_time()]
        ours = [find_speech(samples, rate, self._layers, SpeechOptions()) for samples, rate in recordings]
        times.append(time.process_time())
        theirs = [self._timestamps(samples, self._model) for samples in wide]
        times.append(time.process_time())
        both = [np.array([decisions, np.zeros_like(decisions)]) for decisions in ours]
        for pair, spans in zip(both, theirs, strict=True):
            for span in spans:
                pair[1, span["start"] // 160 : span["end"] // 160] = True
        return both, np.diff(times)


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


def _speech_row(detect, folder):
    files = audio_files(folder)
    missed, empty, cpu, spoken, seconds = np.zeros(2), np.zeros(2, int), np.zeros(2), 0, 0
    for start in range(0, len(files), _BATCH):
        recordings = [_read(file) for file in files[start : start + _BATCH]]
        found, times = detect(recordings)
        cpu += times
        for (samples, rate), pair in zip(recordings, found, strict=True):
            reference = surely_speech(samples, rate)
            missed += (reference & ~pair).sum(axis=1)
            empty += ~pair.any(axis=1)
            spoken += reference.sum()
            seconds += len(samples) / rate
    _row(Path(folder).name, len(files), _pair(missed / spoken, ".2%"), _pair(empty, "d"), _pair(seconds / cpu, ",.0f"))


def _sound_row(detect, name, sound, utterances):
    clips, calls = [], []
    for number, (utterance, own_rate) in enumerate(utterances):
        clip, rate = sound_clip(name, sound, number)
        utterance = resample(utterance, own_rate, rate)
        clips.append((to_int16(clip), rate))
        calls.append((to_int16(np.append(clip, utterance * (rms(clip) / rms(utterance)))), rate))
    alone, before = ([pair[:, : _SECONDS * 100].mean(axis=1) for pair in detect(each)[0]] for each in (clips, calls))
    with_any = np.count_nonzero(alone, axis=0)
    _row(name, _pair(np.mean(alone, axis=0), ".2%"), _pair(with_any, "d"), _pair(np.mean(before, axis=0), ".2%"))


def main(speech: str, music: str, *, clips: Annotated[int, "Clips of each sound"] = 200) -> None:
    detect = Detectors()
    _row("Speech (ours, Silero's)", "Recordings", "Missed", "Recordings with none found", "Times real time")
    _row(*["---"] * 5)
    for folder in speech.split(","):
        _speech_row(detect, folder)

    print()
    _row("Sound (ours, Silero's)", "False speech", "Clips with any", "False speech before an utterance")
    _row(*["---"] * 4)
    files = audio_files(speech.split(",")[0])
    utterances = [_read(files[number * len(files) // clips]) for number in range(clips)]
    for name, sound in (GENERATED | {Path(folder).name: music_from(folder) for folder in music.split(",")}).items():
        _sound_row(detect, name, sound, utterances)


if __name__ == "__main__":
    run(main)
