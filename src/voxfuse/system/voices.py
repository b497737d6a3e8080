"""The voices of new audio: those to try in a questioned recording, and the one to enrol from a known one."""

import functools
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from voxfuse.errors import InputError
from voxfuse.frontend.voices import TWO_CLEAR_VOICES, TWO_VOICES
from voxfuse.io.recordings import Recording
from voxfuse.io.streams import is_plain_file
from voxfuse.options import Range
from voxfuse.stages.voices import Spans, Voices, find_voices
from voxfuse.system.enrolment import Source
from voxfuse.system.integrity import sha256

Split = Annotated[bool, "Look for two voices in each recording"]
SIDES = "AB"
_TURNS_IN_A_MESSAGE = 20
_ONE_PERSON = math.log(10)  # Two halves with a higher ratio than this are one person, on two lines or in two manners.


def as_times(turns: Spans, most: int | None = None) -> str:
    """In seconds, as in `0.4-5.2 9.0-11.3`."""
    shown = [f"{start:.1f}-{end:.1f}" for start, end in turns[:most]]
    return " ".join(shown) + (f" and {len(turns) - len(shown)} more" if len(turns) > len(shown) else "")


class Candidate(NamedTuple):
    """Audio that is taken to be of one person."""

    name: str  # Its side, if both are tried, and its number, if there are two in a channel: "", "2", "B" or "B2".
    recording: Recording
    turns: Spans = ()  # This and `speech` are empty if it is the whole recording.
    speech: Spans = ()


def _voice_alone(recording: Recording, voices: Voices, voice: int) -> Recording:
    return recording if voices.number == 1 else recording._replace(samples=voices.audio_of(voice), file="")


def _in_one_channel(side: str, recording: Recording, split: bool) -> Iterator[Candidate]:
    voices = (
        find_voices(recording.samples, recording.rate, TWO_VOICES if split else math.inf) if split or side else None
    )
    if voices is None or (voices.number == 1 and not side):
        yield Candidate("", recording)
        return
    for voice in range(voices.number):
        name = side if voices.number == 1 else f"{side}{voice + 1}"
        yield Candidate(name, _voice_alone(recording, voices, voice), voices.turns_of(voice), voices.speech_of(voice))


def candidates_in(recording: Recording, split: bool) -> list[Candidate]:
    """Its samples have a column for each side if both are to be tried."""
    if recording.samples.ndim == 1:
        return list(_in_one_channel("", recording, split))
    sides = (recording._replace(samples=samples.copy(), file="") for samples in recording.samples.T)
    return [each for side, own in zip(SIDES, sides, strict=True) for each in _in_one_channel(side, own, split)]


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

    def __init__(self, choice: VoiceChoice, compare: Callable[[Recording, Recording], float]) -> None:
        """`compare` gives the log ratio that two recordings are of one person, or 0 if there is none."""
        self._choice, self._compare, self._file_hash = choice, compare, functools.cache(file_hash)
        self.sources: dict[str, Source] = {}

    def _are_clearly_two(self, recording: Recording, voices: Voices) -> bool:
        """The trained system is a second witness, and unlike the first it is not misled by a change of line."""
        log_ratio = self._compare(_voice_alone(recording, voices, 0), _voice_alone(recording, voices, 1))
        return log_ratio < _ONE_PERSON and voices.evidence - log_ratio > TWO_CLEAR_VOICES

    def _chosen_voice(self, recording: Recording, shown: str) -> Recording:
        voice = self._choice.voice
        voices = find_voices(recording.samples, recording.rate)
        if voice > voices.number:
            raise InputError(f"only one voice was found in {shown}, so it has no voice {voice}")
        if not voice and voices.number > 1 and self._are_clearly_two(recording, voices):
            first, second = (as_times(voices.turns_of(each), _TURNS_IN_A_MESSAGE) for each in (0, 1))
            raise InputError(
                f"{shown} has two voices. Voice 1 is heard at {first} s, and voice 2 at {second} s. "
                "Enrol one of them with --voice 1 or --voice 2; or give --split false if all of it is one person"
            )
        return _voice_alone(recording, voices, int(voice) - 1) if voice else recording

    def __call__(self, recording: Recording, location: str) -> Recording:
        """`location` is as in a wav.scp, or empty for samples in memory."""
        self._choice.require_one(len(self.sources) + 1)
        shown = recording.file or (f"{recording.key} ({location})" if location else "the audio")
        chosen = self._chosen_voice(recording, shown) if self._choice.split else recording
        digest = self._file_hash(location)
        remark = f", voice {self._choice.voice}" if chosen is not recording else ""
        self.sources[recording.key] = Source((os.path.basename(location) if digest else "not a file") + remark, digest)
        return chosen
