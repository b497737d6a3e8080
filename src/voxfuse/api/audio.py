"""Reading and cleaning audio, and finding the speech and the voices in it.

A sound is a file's name, or (samples, rate) as soundfile.read gives them. Results are floats from -1 to 1.
"""

import os
from typing import Any

import numpy as np

from voxfuse.api.inputs import Channel, checked_options
from voxfuse.arrays import Vector, to_int16
from voxfuse.frontend import speech, tones
from voxfuse.io.audio import FULL_SCALE, write_wav
from voxfuse.io.speech_network import read_speech_network
from voxfuse.stages.voices import Spans, VoiceOptions, find_voices
from voxfuse.system.audio import Sound, read_sound

__all__ = ["find_speech", "read", "remove_tones", "split_speakers", "write"]


def _as_floats(samples: Vector) -> Vector:
    return samples.astype(np.float32) / FULL_SCALE


def read(sound: Sound, *, channel: Channel = -1) -> tuple[Vector, int]:
    """One side's samples, and their rate."""
    recording = read_sound(sound, channel)
    return _as_floats(recording.samples), recording.rate


def write(path: str | os.PathLike[str], sound: Sound, *, channel: Channel = -1) -> None:
    """Save one side as 16-bit WAV."""
    recording = read_sound(sound, channel)
    write_wav(os.path.abspath(path), recording.samples, recording.rate)


def remove_tones(sound: Sound, *, channel: Channel = -1, **options: Any) -> tuple[Vector, int]:
    """The sound less its hum and other steady tones, as remove-tones gives it."""
    recording = read_sound(sound, channel)
    cleaned = tones.remove_tones(recording.samples, recording.rate, checked_options(tones.ToneOptions, options))
    return _as_floats(cleaned if cleaned is recording.samples else to_int16(cleaned)), recording.rate


def find_speech(sound: Sound, *, channel: Channel = -1, network: str | os.PathLike[str] = "", **options: Any) -> Vector:
    """True for each 10 ms of speech, as find-speech gives it."""
    recording = read_sound(sound, channel)
    layers = read_speech_network(os.path.abspath(network) if network else "")
    return speech.find_speech(recording.samples, recording.rate, layers, checked_options(speech.SpeechOptions, options))


def split_speakers(sound: Sound, *, channel: Channel = -1, **options: Any) -> list[Spans]:
    """For each voice, the start and end in seconds of each stretch of its speech, as split-speakers gives them."""
    recording = read_sound(sound, channel)
    voices = find_voices(recording.samples, recording.rate, checked_options(VoiceOptions, options).threshold)
    return [spans for voice in range(voices.number) if (spans := voices.speech_of(voice))]
