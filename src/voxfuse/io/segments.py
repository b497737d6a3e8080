"""Kaldi's `segments` file: utterance, recording, start, end and, optionally, the side of the call."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, located
from voxfuse.io.text import read_map
from voxfuse.options import Names, Range

_SIDES = {"0": 0, "a": 0, "1": 1, "b": 1}
Side = Annotated[int, "Side of two-channel audio to read: A or 0, B or 1; -1 expects mono", Range(-1), Names(_SIDES)]
_CODING_NOISE = 0.01  # The share of the power by which a lossy codec may make identical channels differ.
_SILENT_POWER = 100  # Below this mean square, levels are not compared.
_LEVEL_BLOCK = 8000  # Samples.
_OVERSHOOT = 0.5  # Seconds that a segment may run past its recording, as in Kaldi.


class Segment(NamedTuple):
    recording: str
    start: float = 0
    end: float = -1  # Negative for the end of the recording.
    side: int = -1

    def span(self, seconds: float) -> tuple[float, float]:
        """The start and end within a recording of this length."""
        if (self.start and self.start >= seconds) or self.end > seconds + _OVERSHOOT:
            raise InputError(
                f"the segment {self.start:g} to {self.end:g} s is outside its recording of {seconds:.2f} s"
            )
        return self.start, seconds if self.end < 0 else min(self.end, seconds)

    def __str__(self) -> str:
        text = f"{self.recording} {self.start} {self.end if self.end >= 0 else -1}"
        return f"{text} {self.side}" if self.side >= 0 else text


def parse_segment(text: str) -> Segment:
    fields = text.split()
    try:
        recording, start, end, *side = fields
        segment = Segment(recording, float(start), float(end), *[_SIDES[word.lower()] for word in side])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"expected a recording, start, end and optional side (0, 1, A or B), got '{text}'") from None
    if not (0 <= segment.start < math.inf and (segment.start < segment.end < math.inf or segment.end == -1)):
        raise InputError(f"expected 0 <= start < end, or an end of -1, got '{text}'")
    return segment


def read_segments(name: str) -> dict[str, Segment]:
    segments = {}
    for key, text in read_map(name, fields=None).items():
        with located(f"{name}: {key}"):
            segments[key] = parse_segment(text)
    return segments


def choose_side(channels: int, side: int) -> int:
    """The column to read. Each side of a call is another speaker, so none is ever guessed."""
    if side < 0 and channels > 1:
        raise InputError(f"it has {channels} channels; choose A or B with --channel, or in a data directory's segments")
    if side >= channels:
        raise InputError(f"channel {side} was asked for, but it has {channels} (they count from 0)")
    return max(side, 0)


def is_mono(audio: Matrix) -> bool:
    """Whether all the channels of `audio`, shape (samples, channels), hold the same sound, but for coding noise."""
    if audio.shape[1] == 1:
        return True
    power = difference = 0.0
    for start in range(0, len(audio), _LEVEL_BLOCK):
        block = audio[start : start + _LEVEL_BLOCK].astype(np.float32)
        powers = np.square(block).sum(axis=0) + _SILENT_POWER * len(block)
        # Moment by moment too, or a loud ring tone on both sides would hide two quiet speakers.
        if powers.max() > 2 * powers.min():
            return False
        power += float(powers[0])
        difference += float(np.square(block - block[:, :1]).sum(axis=0).max())
    return difference <= _CODING_NOISE * power


def take_side(audio: Matrix, side: int) -> Vector:
    """One side's samples. None need be chosen if the channels are the same."""
    return audio[:, 0 if side < 0 and is_mono(audio) else choose_side(audio.shape[1], side)]
