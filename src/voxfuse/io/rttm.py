"""Who speaks when: NIST's RTTM, and the same as Kaldi's segments."""

from collections.abc import Iterable
from typing import NamedTuple

from voxfuse.io.segments import Segment
from voxfuse.io.text import write_lines


class Utterance(NamedTuple):
    segment: Segment
    speaker: str

    @property
    def key(self) -> str:
        """It starts with the speaker, so both sort alike, as Kaldi requires."""
        return f"{self.speaker}-{round(100 * self.segment.start):08}-{round(100 * self.segment.end):08}"


def write_rttm(name: str, utterances: Iterable[Utterance]) -> None:
    """Its channels count from 1."""
    lines = (
        f"SPEAKER {recording} {max(side, 0) + 1} {start:.3f} {end - start:.3f} <NA> <NA> {speaker} <NA> <NA>"
        for (recording, start, end, side), speaker in sorted(utterances)
    )
    write_lines(name, lines)
