"""From a recording's audio to its one or two voices."""

import functools
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.frontend.speech import DECISION_MS, SpeechOptions, find_speech
from voxfuse.frontend.tones import ToneOptions, remove_tones
from voxfuse.frontend.voices import TWO_VOICES, divide_speech
from voxfuse.io.speech_network import read_speech_network, read_voice_network
from voxfuse.options import Range

Spans = tuple[tuple[float, float], ...]  # Starts and ends, in seconds.
_SURE = 0.85  # Speech that is less surely a voice's own is mostly overlap, and is left out of its audio.
_LONGEST_PAUSE = 2  # Seconds, within a turn.


@dataclass(frozen=True)
class VoiceOptions:
    threshold: Annotated[float, "Evidence of a second voice above which a recording is split", Range(-100, 100)] = (
        TWO_VOICES
    )


def spans_of(marks: Vector) -> Spans:
    """The runs in a truth value for each 10 ms."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)) * DECISION_MS / 1000
    return tuple((start, end) for start, end in edges.reshape(-1, 2).tolist())


class Voices(NamedTuple):
    """They are numbered from 0, in the order in which they are first heard."""

    samples: Vector  # Without hum and steady tones, which could not be found again once the audio is cut.
    rate: int
    speech: Vector  # For each 10 ms.
    shares: Matrix  # Shape (voices, 10 ms): how probably each has the nearest speech.
    evidence: float  # Of two voices. It is -inf if the speech does not divide at all.
    likeness: float  # Of the two halves, as a cosine.

    @property
    def number(self) -> int:
        return len(self.shares)

    def as_one(self) -> "Voices":
        return self._replace(shares=np.ones_like(self.shares[:1]))

    def speech_of(self, voice: int) -> Spans:
        return spans_of(self.speech & (self.shares.argmax(axis=0) == voice))

    def turns_of(self, voice: int) -> Spans:
        """Its speech, joined across its own pauses."""
        everyone = sorted((*span, each) for each in range(self.number) for span in self.speech_of(each))
        turns: list[tuple[float, float, int]] = []
        for start, end, whose in everyone:
            goes_on = turns and turns[-1][2] == whose and start - turns[-1][1] <= _LONGEST_PAUSE
            turns.append((turns.pop()[0] if goes_on else start, end, whose))
        return tuple((start, end) for start, end, whose in turns if whose == voice)

    def audio_of(self, voice: int) -> Vector:
        """Its turns, joined. Each has half of the silence on either side, which shows the line's noise."""
        spans = spans_of(self.shares[voice] > _SURE)
        pieces = (self.samples[round(start * self.rate) : round(end * self.rate)] for start, end in spans)
        return np.concatenate([self.samples[:0], *pieces])


@functools.cache
def _networks() -> tuple[list[Matrix], list[Matrix]]:
    return read_speech_network(), read_voice_network()


def find_voices(samples: Vector, rate: int, threshold: float = TWO_VOICES) -> Voices:
    """A recording with no speech has one voice, which says nothing."""
    speech_layers, voice_layers = _networks()
    samples = remove_tones(samples, rate, ToneOptions())
    speech = find_speech(samples, rate, speech_layers, SpeechOptions())
    first, evidence, likeness = divide_speech(samples, rate, speech, voice_layers)
    voices = Voices(samples, rate, speech, np.array([first, 1 - first]), evidence, likeness)
    return voices if evidence > threshold else voices.as_one()
