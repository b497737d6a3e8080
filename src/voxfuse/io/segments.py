"""Kaldi's `segments` file: utterance, recording, start, end and, optionally, the side of the call."""

import math
from typing import Annotated, NamedTuple

from voxfuse.errors import InputError, located
from voxfuse.io.text import read_map
from voxfuse.options import Range

Side = Annotated[int, "Channel of two-sided audio to read: 0 for side A, 1 for B; -1 expects mono", Range(-1)]
_SIDES = {"0": 0, "a": 0, "1": 1, "b": 1}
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
        return f"{self.recording} {self.start} {self.end if self.end >= 0 else -1}" + f" {self.side}" * (self.side >= 0)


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
        raise InputError(f"it has {channels} channels; choose one with --channel, or in a data directory's segments")
    if side >= channels:
        raise InputError(f"channel {side} was asked for, but it has {channels} (they count from 0)")
    return max(side, 0)
