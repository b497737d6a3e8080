"""Calls with two voices, made by cutting two people's channel-free recordings into turns."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from intrusions import read_mono
from voxfuse.arrays import seeded_by, to_int16
from voxfuse.simulate.channel import rms

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "local"))
from calls import RATE, Call, telephone

# The shortest and longest turn of the person in question, and of the other.
_SHARES = {
    "equal shares": ((1, 8), (1, 8)),
    "the larger share": ((4, 8), (1, 3)),
    "the smaller share": ((1, 3), (4, 8)),
}
_ORDER = "equal shares", "equal shares", "the larger share", "equal shares", "the smaller share"
_OVERLAPPING = 0.25  # Of the turns start before the last has ended.


class Dialogue(NamedTuple):
    key: str
    other_person: str
    kinds: tuple[str, str]  # Its genders and its shares, in words.
    tracks: np.ndarray  # Shape (2, samples): the person in question, and the other.
    alone: np.ndarray  # The first track's turns, joined.


def _in_turns(speech, lengths, rng):
    """It ends when either has no more to say."""
    turns, used, now, who = [], [0, 0], 0, int(rng.integers(2))
    while (count := min(int(rng.uniform(*lengths[who]) * RATE), len(speech[who]) - used[who])) >= RATE:
        turns.append((who, now, speech[who][used[who] :][:count]))
        used[who] += count
        pause = -rng.uniform(0.1, 0.5) if rng.random() < _OVERLAPPING else rng.uniform(0, 0.5)
        now, who = now + count + int(pause * RATE), 1 - who
    tracks = np.zeros((2, now + RATE // 2), np.float32)
    for who, start, samples in turns:
        tracks[who, start : start + len(samples)] = samples
    return tracks, speech[0][: used[0]]


def dialogues(data, keys) -> Iterator[Dialogue]:
    """One for each of these recordings. The other person is by turns of the same gender and of the other."""
    files, genders, everyone = data.tables["wav.scp"], data.genders, sorted(data.utt2spk.items())
    for number, key in enumerate(keys):
        rng, speaker = seeded_by(f"dialogue {key}"), data.utt2spk[key]
        same_gender, shares = number % 2 == 0, _ORDER[number % len(_ORDER)]
        others = [
            each for each, who in everyone if who != speaker and (genders[who] == genders[speaker]) == same_gender
        ]
        other = others[rng.integers(len(others))]
        speech = [read_mono(files[each], RATE) for each in (key, other)]
        speech = [each * (1500 / rms(each) * 10 ** rng.uniform(-0.1, 0.1)) for each in speech]
        kinds = "same gender" if same_gender else "different genders", shares
        yield Dialogue(key, data.utt2spk[other], kinds, *_in_turns(speech, _SHARES[shares], rng))


def _telephone(key, samples):
    return telephone(Call(key, "", "", "", "", "", samples))[0]


def heard(dialogue, telephones=True):
    """The audio through each kind of line. The person in question has the same channel in all."""
    key, tracks = dialogue.key, dialogue.tracks
    if not telephones:
        return {"alone": to_int16(dialogue.alone), "one channel": to_int16(tracks.sum(axis=0))}
    sides = np.column_stack([_telephone(key, tracks[0]), _telephone(f"other {key}", tracks[1])])
    return {
        "alone": _telephone(key, dialogue.alone),
        "one channel": _telephone(key, tracks.sum(axis=0)),
        "own channels": to_int16(sides.mean(axis=1)),
        "stereo": sides if seeded_by(f"side {key}").random() < 0.5 else sides[:, ::-1],
    }
