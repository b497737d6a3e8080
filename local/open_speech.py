"""The open-speech protocol: how a speaker's chapters are cut into calls for each evaluation."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from calls import RATE, Call
from voxfuse.arrays import Vector, seeded_by

PIECE_SECONDS = 15, 45
MODEL_SECONDS = 60, 120  # The least that a chapter must have to make a model, and the most that is used.
FORENSIC_MODEL_SECONDS = 30, 60, 120
FORENSIC_TEST_SECONDS = 7, 15, 30


class Speaker(NamedTuple):
    name: str
    gender: str
    chapters: dict[str, Vector]  # By 'speaker-chapter'; each is its utterances joined in order.

    def call(self, key: str, part: str, session: str, samples: Vector, model: str = "", condition: str = "") -> Call:
        return Call(key, part, model or self.name, self.name, self.gender, session, samples, condition)


def _pieces(chapter: str, samples: Vector) -> Iterator[tuple[str, Vector]]:
    """Pieces of 15 to 45 s. A remainder under 15 s is left out."""
    rng = seeded_by(chapter)
    for number in itertools.count():
        if len(samples) < PIECE_SECONDS[0] * RATE:
            return
        length = int(rng.uniform(*PIECE_SECONDS) * RATE)
        yield f"{chapter}-{number:03d}", samples[:length]
        samples = samples[length:]


def background_calls(speaker: Speaker, in_cohort: bool) -> Iterator[Call]:
    for chapter, samples in speaker.chapters.items():
        for key, piece in list(_pieces(chapter, samples)) or [(f"{chapter}-000", samples)]:
            yield speaker.call(key, "background", chapter, piece)
    if in_cohort:
        joined = np.concatenate(list(speaker.chapters.values()))[: MODEL_SECONDS[1] * RATE]
        yield speaker.call(f"{speaker.name}-cohort", "cohort", "", joined)


def nist_calls(speaker: Speaker, split: str, reuse_enrolment_audio: bool) -> Iterator[Call]:
    """A system that trains on other speakers' enrolment must not be tested on that audio."""
    for chapter, samples in speaker.chapters.items():
        enrolled = MODEL_SECONDS[1] * RATE if len(samples) >= MODEL_SECONDS[0] * RATE else 0
        if enrolled:
            yield speaker.call(f"{chapter}-enroll", f"{split}_enroll", chapter, samples[:enrolled], model=chapter)
        for key, piece in _pieces(chapter, samples if reuse_enrolment_audio else samples[enrolled:]):
            yield speaker.call(key, f"{split}_test", chapter, piece)


def _even_shares(available: dict[str, int], wanted: int) -> dict[str, int]:
    """Equal shares that add up to `wanted`; what a short chapter lacks, the longer ones give."""
    shares = {}
    for taken, chapter in enumerate(sorted(available, key=available.__getitem__)):
        shares[chapter] = min(available[chapter], wanted // (len(available) - taken))
        wanted -= shares[chapter]
    return shares


def forensic_calls(speaker: Speaker, split: str) -> Iterator[Call]:
    for held_out, samples in speaker.chapters.items():
        others = {chapter: len(audio) for chapter, audio in speaker.chapters.items() if chapter != held_out}
        for seconds in FORENSIC_MODEL_SECONDS:
            if sum(others.values()) >= seconds * RATE:
                model = f"{held_out}-{seconds:03d}s"
                for chapter, share in _even_shares(others, seconds * RATE).items():
                    audio = speaker.chapters[chapter][:share]
                    yield speaker.call(f"{model}-{chapter}", f"{split}_enroll", chapter, audio, model=model)
        for number, seconds in enumerate(itertools.cycle(FORENSIC_TEST_SECONDS)):
            piece, samples = samples[: seconds * RATE], samples[seconds * RATE :]
            if len(piece) < seconds * RATE:
                break
            yield speaker.call(f"{held_out}-{number:03d}", f"{split}_test", held_out, piece, condition=f"{seconds} s")
