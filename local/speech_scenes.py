"""Training material for the speech detector: calls in which speech and other sounds follow and overlap each other.

It is model-labelled: the labels come from the energy of each clean utterance, before anything is added to it.
"""

from typing import NamedTuple

import numpy as np
from scipy import signal

from voxfuse.arrays import Matrix, Vector, moving_average, seeded_by, to_int16
from voxfuse.frontend import speech_network as network
from voxfuse.frontend.resample import resample
from voxfuse.frontend.tones import ToneOptions, remove_tones
from voxfuse.frontend.vad import VadOptions, detect_speech
from voxfuse.simulate import sounds
from voxfuse.simulate.augment import change_speed, random_channel, room_response
from voxfuse.simulate.channel import add_noise, rms, transmit
from voxfuse.simulate.sounds import RATE
from voxfuse.simulate.voices import speak

_SECONDS = 16
_BLOCK = RATE // 100
_PAUSE_BLOCKS = 20  # A shorter pause is part of the speech.
_GENERATED = {
    sounds.signalling: 3, sounds.keys: 2, sounds.modem: 1, sounds.siren: 0.5, sounds.hum: 1, sounds.steady_noise: 1,
    sounds.swelling_noise: 4, sounds.clicks: 2, sounds.chip_tune: 2,
}  # fmt: skip


class Material(NamedTuple):
    """Recordings at 8 kHz."""

    speech: list[Vector]
    music: list[Vector]
    effects: list[Vector]


def _stretches(flags: Vector) -> Matrix:
    """The start and end of each run of true values, shape (runs, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def label_clean_speech(samples: Vector) -> Vector:
    """True for each sample of speech, in a recording that has nothing else."""
    emphasised = signal.lfilter([1, -0.9], [1], samples * (3000 / rms(samples)))
    blocks = np.pad(emphasised, (0, -len(samples) % _BLOCK)).reshape(-1, _BLOCK)
    log_energy = np.log(moving_average(np.square(blocks).sum(axis=1), 1) + 100)
    speech = detect_speech(log_energy, VadOptions(threshold=0.3, max_range=35, smoothing=1))
    for start, end in _stretches(~speech):
        speech[start:end] = end - start < _PAUSE_BLOCKS and start > 0 and end < len(speech)
    for start, end in _stretches(speech):  # Breaths and lip noises stand alone, and are faint.
        speech[start:end] = log_energy[start:end].max() > log_energy.max() - 5 and end - start > 8
    return speech.repeat(_BLOCK)[: len(samples)]


def _excerpt(samples: Vector, count: int, rng: np.random.Generator) -> slice:
    start = int(rng.integers(max(len(samples) - count, 0) + 1))
    return slice(start, start + count)


def _speech(material: Material, count: int, rng: np.random.Generator) -> tuple[Vector, Vector]:
    """Up to `count` samples of an utterance, and their labels."""
    if rng.random() < 0.04:
        samples = speak(f"voice {rng.integers(1000)}", "mf"[rng.integers(2)], count / RATE + 0.5, rng)
    else:
        samples = material.speech[rng.integers(len(material.speech))]
        samples = change_speed(samples, rng.choice([0.8, 0.9, 0.95, 1, 1, 1.05, 1.1, 1.2, 1.35])).astype(float)
    labels, part = label_clean_speech(samples), _excerpt(samples, count, rng)
    return samples[part] / rms(samples), labels[part]


def _recorded(pool: list[Vector], count: int, rng: np.random.Generator) -> Vector:
    speed = rng.choice([0.6, 0.75, 0.85, 1, 1, 1.15, 1.3, 1.6])
    parts: list[Vector] = []
    while sum(map(len, parts)) < count:
        source = pool[rng.integers(len(pool))]
        part = change_speed(source[_excerpt(source, int(count * speed) + 1, rng)], speed)
        parts += [part[:: rng.choice([1, 1, 1, -1])] / rms(part), np.zeros(int(rng.exponential(0.15) * RATE))]
    return np.concatenate(parts)[:count]


def _other_sound(material: Material, count: int, rng: np.random.Generator) -> Vector:
    draw = rng.random()
    if draw < 0.5:
        samples = _recorded(material.music, count, rng)
        if rng.random() < 0.3:
            samples = add_noise(samples, _recorded(material.music, count, rng), rng.uniform(0, 15))
    elif draw < 0.68:
        samples = _recorded(material.effects, count, rng)
    else:
        shares = np.array(list(_GENERATED.values()))
        samples = list(_GENERATED)[rng.choice(len(shares), p=shares / shares.sum())](count, rng)
    return samples / rms(samples)


def _in_a_room(samples: Vector, rng: np.random.Generator) -> Vector:
    response = room_response(RATE, rng.uniform(0.1, 1), rng.uniform(-6, 15), rng)
    return signal.oaconvolve(samples, response / np.linalg.norm(response))[: len(samples)]


def _turn(material: Material, speech_share: float, rng: np.random.Generator) -> tuple[Vector, Vector]:
    count = int(np.exp(rng.uniform(np.log(0.6), np.log(14))) * RATE)
    if rng.random() < 0.15:
        return np.zeros(count // 3), np.zeros(count // 3, bool)
    if rng.random() > speech_share:
        return _other_sound(material, count, rng) * 10 ** (rng.uniform(-18, 12) / 20), np.zeros(count, bool)
    samples, labels = _speech(material, count, rng)
    if rng.random() < 0.2:
        samples = samples + _other_sound(material, len(samples), rng) * 10 ** (-rng.uniform(3, 25) / 20)
    return samples * 10 ** (rng.uniform(-6, 6) / 20), labels


def _call(material: Material, rng: np.random.Generator) -> tuple[Vector, Vector]:
    speech_share, count = rng.choice([0, 0.5, 0.5, 0.9]), _SECONDS * RATE
    turns = [_turn(material, speech_share, rng)]
    while sum(len(labels) for _, labels in turns) < count:
        turns.append(_turn(material, speech_share, rng))
    samples, labels = (np.concatenate(column)[:count] for column in zip(*turns, strict=True))
    if rng.random() < 0.25:
        samples = _in_a_room(samples, rng)
    if rng.random() < 0.8:  # Against the speech's own level, which is 1.
        noise = sounds.steady_noise(count, rng)
        samples = samples + noise / rms(noise) * 10 ** (-rng.uniform(2, 45) / 20)
    if rng.random() < 0.15:
        samples = add_noise(samples, sounds.hum(count, rng), rng.uniform(-3, 25))
    if rng.random() < 0.7:
        samples = transmit(samples, RATE, random_channel(RATE, rng), rng.uniform(-42, -14))
    else:
        samples = to_int16(samples * (32768 * 10 ** (rng.uniform(-48, -14) / 20) / rms(samples)))
    if rng.random() < 0.2:  # A sound from the exchange, which has been through none of the call's channel.
        length = int(rng.uniform(1, 8) * RATE)
        part = slice(0, length) if rng.random() < 0.7 else slice(count - length, count)
        samples = samples.astype(np.float32)
        samples[part] = _other_sound(material, length, rng) * rms(samples) * 10 ** (rng.uniform(-10, 10) / 20)
        labels[part] = False
    return remove_tones(samples, RATE, ToneOptions()) if rng.random() < 0.4 else samples, labels


def scene(material: Material, number: int) -> tuple[Matrix, Vector]:
    """The network's inputs for one call, and the share of each step that is speech."""
    rng = seeded_by(f"scene {number}")
    samples, labels = _call(material, rng)
    frame_ms = rng.choice([11, 14, 17, 20, 20, 20, 23, 26])  # A slower or faster pace, at the same pitch.
    inputs = network.network_inputs(network.band_energies(samples, RATE, frame_ms))
    step = int(frame_ms * network.FRAMES_PER_STEP * RATE // 1000)
    return inputs.astype(np.float16), np.resize(labels, (len(inputs), step)).mean(axis=1, dtype=np.float32)


def at_8_khz(audio: Matrix, rate: int) -> Vector:
    return resample(audio.mean(axis=1, dtype=np.float32), rate, RATE)
