"""What a call holds besides speech, drawn from wide random families. Each takes a number of samples, at 8 kHz."""

import numpy as np
from scipy import signal

from voxfuse.arrays import Vector
from voxfuse.simulate.channel import coloured_noise

RATE = 8000
_KEY_ROWS, _KEY_COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477, 1633)


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _phase(hertz: float | Vector, count: int) -> Vector:
    return 2 * np.pi / RATE * np.cumsum(np.broadcast_to(hertz, count))


def _wander(count: int, hertz: float, rng: np.random.Generator) -> Vector:
    """A random curve of unit deviation that changes about `hertz` times a second."""
    knots = rng.standard_normal(int(count / RATE * hertz) + 2)
    return np.interp(np.arange(count) * (hertz / RATE), np.arange(len(knots)), knots)


def _cadence(count: int, rng: np.random.Generator) -> Vector:
    seconds = [_log_uniform(0.08, 4, rng) for _ in range(2 * rng.integers(1, 4))]
    gate = np.repeat(np.arange(len(seconds)) % 2 == 0, (np.array(seconds) * RATE).astype(int))
    return np.resize(gate, count) if rng.random() < 0.9 else np.ones(count)


def _harmonics(phase: Vector, amplitudes: Vector, rng: np.random.Generator) -> Vector:
    """Read from a table of one period."""
    period = np.fft.irfft(np.append(0, amplitudes * np.exp(2j * np.pi * rng.random(len(amplitudes)))), 4096)
    return period[(phase * (4096 / (2 * np.pi))).astype(int) % 4096] * 2048


def signalling(count: int, rng: np.random.Generator) -> Vector:
    """Ring, busy and dial tones, beeps and electronic ringers."""
    base = rng.uniform(300, 650) if rng.random() < 0.7 else _log_uniform(150, 3000, rng)
    warble = 1 + 0.2 * (np.sin(_phase(rng.uniform(2, 25), count)) > 0) if rng.random() < 0.15 else 1
    offsets = [0, *rng.uniform(15, 200, rng.integers(3))]
    tone = np.sum([np.sin(_phase((base + offset) * warble, count)) for offset in offsets], axis=0)
    if rng.random() < 0.25:
        tone *= 1 + np.sin(_phase(rng.uniform(12, 60), count))
    return (np.tanh(4 * tone) if rng.random() < 0.15 else tone) * _cadence(count, rng)


def keys(count: int, rng: np.random.Generator) -> Vector:
    samples, position = np.zeros(count), 0
    press, gap, unevenness = _log_uniform(0.04, 0.5, rng), _log_uniform(0.03, 0.6, rng), rng.uniform(0, 0.5)
    while position < count:
        key = samples[position : position + int(press * rng.lognormal(0, unevenness) * RATE)]
        for group in _KEY_ROWS, _KEY_COLUMNS:
            key += np.sin(_phase(rng.choice(group), len(key))) * rng.uniform(0.7, 1)
        position += len(key) + int(gap * rng.lognormal(0, unevenness) * RATE)
    return samples


def modem(count: int, rng: np.random.Generator) -> Vector:
    """A fax's calling and answering tones, its frequency-shift handshake and its noise-like data."""
    parts, made = [], 0
    while made < count:
        length, centre = int(rng.uniform(0.3, 3) * RATE), rng.uniform(1000, 2200)
        symbols = np.arange(length) * rng.choice([50, 300, 600, 1200, 2400]) // RATE
        shift = rng.choice([-1, 1], length)[symbols] * rng.uniform(50, 500)
        turn = rng.integers(8, size=length)[symbols] * np.pi / 4
        phases = _phase(centre, length), _phase(centre + shift, length), _phase(centre, length) + turn, np.zeros(length)
        parts.append(np.sin(phases[rng.integers(len(phases))]))
        made += length
    return np.concatenate(parts)[:count]


def siren(count: int, rng: np.random.Generator) -> Vector:
    sweep = signal.sawtooth(_phase(_log_uniform(0.1, 6, rng), count), rng.choice([0, 0.5, 1]))
    hertz = _log_uniform(200, 1500, rng) * 2 ** (sweep * rng.uniform(0.1, 1))
    return _harmonics(_phase(hertz, count), rng.random(max(int(RATE / 2 / hertz.max()), 1)) ** 3 + 0.01, rng)


def hum(count: int, rng: np.random.Generator) -> Vector:
    """Mains hum or buzz, whose frequency drifts a little."""
    mains = rng.choice([50, 60]) * (1 + 4e-4 * (rng.standard_normal() + _wander(count, 0.1, rng)))
    orders = np.arange(1, round(_log_uniform(2, 60, rng)))
    amplitudes = orders ** -rng.uniform(0, 2) * rng.lognormal(0, 0.5, len(orders))
    amplitudes[1::2] *= rng.choice([0.1, 1])
    return _harmonics(_phase(mains, count), amplitudes, rng)


def steady_noise(count: int, rng: np.random.Generator) -> Vector:
    noise = coloured_noise(count, rng.uniform(-0.3, 0.99), rng)
    if rng.random() < 0.4:
        noise = signal.lfilter(*signal.iirpeak(_log_uniform(200, 2700, rng), rng.uniform(0.7, 6), RATE), noise)
    return noise


def swelling_noise(count: int, rng: np.random.Generator) -> Vector:
    """Wind, traffic and bursts, from slow swells to the pace of syllables."""
    layers = []
    for _ in range(rng.integers(1, 3)):
        pace, noise = _log_uniform(0.2, 10, rng), steady_noise(count, rng)
        envelopes = (
            np.exp(_wander(count, pace, rng) * rng.uniform(0.3, 2)),
            (1.02 + np.sin(_phase(pace / 1.5, count))) ** rng.uniform(0.5, 3),
            _cadence(count, rng),
        )
        layers.append(noise / noise.std() * envelopes[rng.integers(len(envelopes))])
    return np.sum(layers, axis=0)


def clicks(count: int, rng: np.random.Generator) -> Vector:
    """Line clicks, typing and knocks."""
    pace = _log_uniform(0.5, 30, rng)
    impulses = (rng.random(count) < pace / RATE) * rng.lognormal(0, 0.7, count)
    if rng.random() < 0.3:
        impulses = (np.arange(count) % int(RATE / pace) == 0) * 1.0
    length = int(_log_uniform(0.001, 0.3, rng) * RATE)
    return signal.oaconvolve(impulses, steady_noise(length, rng) * np.logspace(0, -3, length))[:count]


def chip_tune(count: int, rng: np.random.Generator) -> Vector:
    """The music of a telephone's own chip: a few voices with plain waveforms."""
    samples, beat = np.zeros(count), rng.uniform(0.1, 0.5)
    for _ in range(rng.integers(1, 4)):
        lengths = (rng.choice([1, 1, 1, 2, 2, 4], count // 800 + 1) * beat * RATE).astype(int)
        note = np.repeat(np.arange(len(lengths)), lengths)[:count]
        age = (np.arange(count) - (np.cumsum(lengths) - lengths)[note]) / RATE
        hertz = _log_uniform(90, 900, rng) * 2 ** (rng.integers(-7, 8, len(lengths))[note] / 12)
        hertz *= 1 + rng.choice([0, 0, 0.01, 0.03]) * np.sin(_phase(rng.uniform(4, 7), count))
        orders = np.arange(1, int(RATE / 2 / hertz.max()) + 1)
        timbre = orders ** -rng.uniform(0.3, 3) * rng.lognormal(0, 0.5, len(orders))
        sounding = (rng.random(len(lengths)) < 0.85)[note] & (age * RATE < lengths[note] * rng.uniform(0.6, 1.2))
        samples += _harmonics(_phase(hertz, count), timbre, rng) * np.exp(-age * rng.uniform(0, 8)) * sounding
    return samples
