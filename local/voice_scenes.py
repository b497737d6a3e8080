"""Training material for the voice network: many people's speech, heard as if all were in one call."""

from pathlib import Path

import numpy as np
from scipy import signal

from calls import RATE
from librispeech import decode
from voxfuse.arrays import Matrix, Vector, seeded_by
from voxfuse.frontend.speech import SpeechOptions, find_speech
from voxfuse.frontend.voice_network import BAND, cosines, log_spectra, network_inputs, voice_energies
from voxfuse.io.speech_network import read_speech_network
from voxfuse.simulate.augment import change_speed, room_response
from voxfuse.simulate.channel import Channel, rms, transmit

PEOPLE, EXCERPTS, FRAMES = 40, 3, 56  # In a scene: its people, the excerpts of each, and the frames of an excerpt.
_SPEEDS = 0.82, 0.88, 0.94, 1, 1.06, 1.13, 1.2  # Each makes another voice.
_MOST_SECONDS = 100  # Of a voice.
_LEVEL_DBFS = -26
_LARGEST = float(np.finfo(np.float16).max)
_LINES = "plain", "coded", "room"
Voice = dict[str, Matrix]  # The roots of its energies through each kind of line, in float16.


def _speech_of(files: list[Path]) -> Vector:
    samples = np.concatenate([decode(file) for file in files])
    speech = find_speech(samples, RATE, read_speech_network(), SpeechOptions()).repeat(RATE // 100)
    return samples[: len(speech)][speech]


def _through(line: str, samples: Vector, rng: np.random.Generator) -> Vector:
    if line == "coded":
        channel = Channel((rng.uniform(100, 350), 3700), (), rng.uniform(0.1, 3), "GSM610", 2)
        samples = transmit(samples, RATE, channel, _LEVEL_DBFS)
    elif line == "room":
        response = room_response(RATE, rng.uniform(0.2, 0.6), rng.uniform(0, 8), rng).astype(np.float32)
        samples = signal.oaconvolve(samples, response)[: len(samples)]
    return samples * np.float32(30 / rms(samples))  # So that float16 holds the roots of the energies.


def voices_of(name: str, chapters: dict[str, list[Path]]) -> list[Voice]:
    """One person at each speed. A voice keeps to one chapter, as a call keeps to one day."""
    rng, voices = seeded_by(name), []
    sessions = [speech for files in chapters.values() if len(speech := _speech_of(sorted(files))) > 5 * RATE]
    for speed in _SPEEDS if sessions else ():
        lengths = np.array([len(session) for session in sessions])
        session = sessions[rng.choice(len(sessions), p=lengths / lengths.sum())]
        start = rng.integers(max(len(session) - _MOST_SECONDS * RATE, 1))
        samples = change_speed(session[start:][: _MOST_SECONDS * RATE], speed)
        energies = {line: voice_energies(_through(line, samples, rng), RATE) for line in _LINES}
        voices.append({line: np.sqrt(each).clip(max=_LARGEST).astype(np.float16) for line, each in energies.items()})
    return voices


def _colours(count: int, deviation: float, rng: np.random.Generator) -> Matrix:
    """Smooth random log gains, shape (count, bands)."""
    weights = rng.normal(0, deviation, (count, 11)) * np.sqrt(BAND.filters / np.arange(1, 12) / 3)
    return weights.astype(np.float32) @ cosines(12)[1:]


class Scenes:
    def __init__(self, people: list[list[Voice]]) -> None:
        self._people, self._rng = people, seeded_by("voice scenes")
        # Those with more speech show better how one voice varies.
        shares = np.sqrt([len(voices[0]["plain"]) for voices in people])
        self._shares = shares / shares.sum()
        hiss = voice_energies(self._rng.standard_normal(600 * RATE).astype(np.float32), RATE)
        self._hiss = hiss / hiss.mean()

    def _excerpts(self) -> Matrix:
        """Energies, shape (PEOPLE * EXCERPTS, FRAMES, bands)."""
        rng, excerpts = self._rng, []
        line = _LINES[rng.choice(len(_LINES), p=[0.4, 0.4, 0.2])]
        for person in rng.choice(len(self._people), PEOPLE, replace=False, p=self._shares):
            roots = self._people[person][rng.integers(len(_SPEEDS))][line]
            for part in np.array_split(roots, EXCERPTS):
                excerpts.append(part[rng.integers(len(part) - FRAMES + 1) :][:FRAMES])
        return np.square(np.array(excerpts), dtype=np.float32) * np.float32(2500)

    def _noise(self, speech: Matrix) -> Matrix:
        """Hiss or babble, whose level differs between excerpts."""
        rng = self._rng
        if rng.random() < 0.2:
            noise = sum(speech[rng.permutation(len(speech))] for _ in range(4)) / np.float32(4)
        else:
            hiss = self._hiss[rng.integers(len(self._hiss) - len(speech) * FRAMES) :][: len(speech) * FRAMES]
            colour = np.exp(_colours(1, 0.7, rng) - np.linspace(0, rng.uniform(0, 6), BAND.filters, dtype=np.float32))
            noise = hiss.reshape(speech.shape) * (colour / colour.mean() * speech.mean())
        snr_db = rng.uniform(10, 36) + rng.normal(0, rng.uniform(0, 5), (len(speech), 1, 1))
        return noise * (10 ** (-snr_db / 10)).astype(np.float32)

    def _line(self) -> Vector:
        """The power gain of a band-pass with resonances."""
        rng = self._rng
        hertz = 700 * np.expm1(np.linspace(np.log1p(BAND.low / 700), np.log1p(BAND.high / 700), BAND.filters))
        low, high, order = rng.uniform(30, 450), rng.uniform(2700, 4200), rng.integers(2, 6)
        band = 1 / (1 + (low / hertz) ** (2 * order)) / (1 + (hertz / high) ** (8 * order))
        return (band * np.exp(_colours(1, 0.8, rng)[0])).astype(np.float32)

    def draw(self) -> Matrix:
        """The network's inputs, person after person."""
        rng, speech = self._rng, self._excerpts()
        # Each person gets a new microphone, and a voice's colour drifts as its owner moves.
        colours = _colours(PEOPLE, 0.3, rng).repeat(EXCERPTS, axis=0) + _colours(len(speech), 0.3, rng)
        speech *= np.exp(colours)[:, None]
        heard = (speech + self._noise(speech)) * self._line()
        # A call has fewer people than a scene, so the colour that is taken from it is partly their own.
        return network_inputs(log_spectra(heard.reshape(-1, BAND.filters)) + _colours(1, 0.5, rng))
