"""The voices of new audio: those to try in a questioned recording, and the one to enrol from a known one."""

import functools
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from voxfuse.errors import InputError
from voxfuse.frontend.voices import TWO_VOICES
from voxfuse.io.recordings import Recording
from voxfuse.io.segments import Segment
from voxfuse.io.streams import is_plain_file
from voxfuse.options import Range
from voxfuse.stages.voices import Spans, Voices, find_voices
from voxfuse.system.enrolment import Source
from voxfuse.system.integrity import sha256

Split = Annotated[bool, "Look for two voices in each recording"]
# The trained system as a second witness: its log ratio that two recordings are of one person, if it can give one.
Witness = Callable[[Recording, Recording], float | None]
SIDES = "AB"
# Levels of the evidence of two voices, less the witness's log ratio. They were chosen on the development speakers.
_DOUBTFUL = 3  # The witness takes time, so for a questioned recording it is called only if the evidence is this near 0.
_TWO_BY_BOTH = -1.5
_TWO_CLEAR_VOICES = 4  # No recording of one person comes near it, though some act characters' voices.
_ONE_PERSON = math.log(10)  # Two halves with a higher ratio than this are one person, on two lines or in two manners.
_MOST_LIKENESS = 0.4  # With no witness, clear voices must also sound this unlike. A noise that comes and goes does not.
_TURNS_IN_A_MESSAGE = 20


def as_times(turns: Spans, most: int | None = None) -> str:
    """In seconds, as in `0.4-5.2 9.0-11.3`."""
    shown = [f"{start:.1f}-{end:.1f}" for start, end in turns[:most]]
    return " ".join(shown) + (f" and {len(turns) - len(shown)} more" if len(turns) > len(shown) else "")


def _voice_alone(recording: Recording, voices: Voices, voice: int) -> Recording:
    return recording if voices.number == 1 else recording._replace(samples=voices.audio_of(voice), file="")


def _testimony(witness: Witness, recording: Recording, voices: Voices) -> float | None:
    halves = (_voice_alone(recording, voices, voice) for voice in (0, 1))
    shorter, longer = sorted(halves, key=lambda half: len(half.samples))
    return witness(longer, shorter)


def voices_in(recording: Recording, witness: Witness) -> Voices:
    voices = find_voices(recording.samples, recording.rate, -_DOUBTFUL)
    if abs(voices.evidence) >= _DOUBTFUL:
        return voices
    log_ratio = _testimony(witness, recording, voices)
    are_two = voices.evidence > TWO_VOICES if log_ratio is None else voices.evidence - log_ratio > _TWO_BY_BOTH
    return voices if are_two else voices.as_one()


class Candidate(NamedTuple):
    """Audio that is taken to be of one person."""

    name: str  # Its side, if both are tried, and its number, if there are two in a channel: "", "2", "B" or "B2".
    recording: Recording
    turns: Spans = ()  # This and `speech` are empty if it is the whole recording.
    speech: Spans = ()


def _each_voice(side: str, recording: Recording, voices: Voices) -> Iterator[Candidate]:
    for voice in range(voices.number):
        name = side if voices.number == 1 else f"{side}{voice + 1}"
        yield Candidate(name, _voice_alone(recording, voices, voice), voices.turns_of(voice), voices.speech_of(voice))


def candidates_in(recording: Recording, split: bool, witness: Witness) -> Iterator[Candidate]:
    """Its samples have a column for each side if both are to be tried."""
    if recording.samples.ndim == 2:
        for side, samples in zip(SIDES, recording.samples.T, strict=True):
            own = recording._replace(samples=samples.copy(), file="")
            voices = voices_in(own, witness) if split else find_voices(own.samples, own.rate).as_one()
            yield from _each_voice(side, own, voices)
    elif split and (voices := voices_in(recording, witness)).number > 1:
        yield from _each_voice("", recording, voices)
    else:
        yield Candidate("", recording)


def which_part(segment: Segment) -> str:
    """Words to follow a file's name. Empty for all of a mono file."""
    words = f", channel {SIDES[segment.side] if segment.side < 2 else segment.side}" if segment.side >= 0 else ""
    if segment.start or segment.end >= 0:
        words += f", from {segment.start:g} s" + (f" to {segment.end:g} s" if segment.end >= 0 else "")
    return words


def file_hash(location: str) -> str:
    """Empty for a command's output, or for part of an archive."""
    return sha256(location) if is_plain_file(location) else ""


@dataclass(frozen=True)
class VoiceChoice:
    split: Annotated[bool, "Refuse a recording with two clear voices"] = True
    voice: Annotated[int, "Enrol this one of a recording's two voices; 0 expects a single voice", Range(0, 2)] = 0

    def __post_init__(self) -> None:
        if self.voice not in (0, 1, 2):
            raise InputError(f"voice: expected 1 or 2, got {self.voice!r}")
        if self.voice and not self.split:
            raise InputError("give --voice or --split false, not both")

    def require_one(self, recordings: int) -> None:
        if self.voice and recordings > 1:
            raise InputError(
                "--voice takes one recording, since each numbers its voices in its own order; add them one at a time"
            )


class Intake:
    """What known recordings pass through on their way to a model. It notes where each came from."""

    def __init__(self, choice: VoiceChoice, witness: Witness) -> None:
        self._choice, self._witness, self._file_hash = choice, witness, functools.cache(file_hash)
        self.sources: dict[str, Source] = {}

    def _refuse_two_voices(self, recording: Recording, shown: str) -> None:
        voices = find_voices(recording.samples, recording.rate)
        if voices.number == 1:
            return
        log_ratio = _testimony(self._witness, recording, voices)
        if log_ratio is None:
            are_clear = voices.evidence > _TWO_CLEAR_VOICES and voices.likeness < _MOST_LIKENESS
        else:
            are_clear = log_ratio < _ONE_PERSON and voices.evidence - log_ratio > _TWO_CLEAR_VOICES
        if are_clear:
            first, second = (as_times(voices.turns_of(each), _TURNS_IN_A_MESSAGE) for each in (0, 1))
            raise InputError(
                f"{shown} has two voices. Voice 1 is heard at {first} s, and voice 2 at {second} s. "
                "Enrol one of them with --voice 1 or --voice 2; or give --split false if all of it is one person"
            )

    def _chosen_voice(self, recording: Recording, shown: str) -> Recording:
        voices = voices_in(recording, self._witness)
        if voices.number == 1:
            raise InputError(f"two voices could not be told apart in {shown}; if it has only one, leave out --voice")
        return _voice_alone(recording, voices, int(self._choice.voice) - 1)

    def __call__(self, recording: Recording, location: str, part: str = "") -> Recording:
        """`location` is as in a wav.scp, or empty for samples in memory. `part` is from `which_part`."""
        self._choice.require_one(len(self.sources) + 1)
        shown = recording.file or (f"{recording.key} ({location})" if location else "the audio")
        digest = self._file_hash(location)
        name = (os.path.basename(location) if digest else "not a file") + part
        if self._choice.voice:
            recording, name = self._chosen_voice(recording, shown), f"{name}, voice {self._choice.voice}"
        elif self._choice.split:
            self._refuse_two_voices(recording, shown)
        self.sources[recording.key] = Source(name, digest)
        return recording
