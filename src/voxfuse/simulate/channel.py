"""A telephone call: noise, a handset's resonances and saturation, the line's band, its level and a codec."""

import io
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from voxfuse.arrays import Matrix, Vector, to_int16


class Resonance(NamedTuple):
    hertz: float
    gain_db: float
    q: float = 1.5


class Channel(NamedTuple):
    band: tuple[float, float]
    resonances: tuple[Resonance, ...]
    drive: float  # 0 for no saturation.
    codec: str  # A libsndfile WAV subtype.
    order: int = 4  # Of the Butterworth band-pass.


def rms(samples: Vector) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=float)))) or 1.0


def add_noise(samples: Vector, noise: Vector, snr_db: float) -> Vector:
    return samples + noise * (rms(samples) / rms(noise) * 10 ** (-snr_db / 20))


def coloured_noise(count: int, pole: float, rng: np.random.Generator) -> Vector:
    return signal.lfilter([1], [1, -pole], rng.standard_normal(count))


def _peaking_section(resonance: Resonance, rate: int) -> Vector:
    angle, gain = 2 * np.pi * resonance.hertz / rate, 10 ** (resonance.gain_db / 40)
    width, middle = np.sin(angle) / (2 * resonance.q), -2 * np.cos(angle)
    section = np.array([1 + width * gain, middle, 1 - width * gain, 1 + width / gain, middle, 1 - width / gain])
    return section / section[3]


def _filtered(samples: Vector, sections: Matrix) -> Vector:
    """Single precision stays single."""
    return signal.sosfilt(sections.astype(np.float32) if samples.dtype == np.float32 else sections, samples)


def _through_codec(samples: Vector, rate: int, codec: str) -> Vector:
    if codec == "PCM_16":
        return to_int16(samples)
    encoded = io.BytesIO()
    soundfile.write(encoded, to_int16(samples), rate, codec, format="WAV")
    encoded.seek(0)
    return soundfile.read(encoded, frames=len(samples), dtype="int16")[0]


def transmit(samples: Vector, rate: int, channel: Channel, level_dbfs: float) -> Vector:
    """What arrives at the far end, as int16."""
    if channel.resonances:
        samples = _filtered(samples, np.array([_peaking_section(resonance, rate) for resonance in channel.resonances]))
    if channel.drive:
        samples = np.tanh(samples * (channel.drive / (6 * rms(samples))))
    samples = _filtered(samples, signal.butter(channel.order, channel.band, "bandpass", fs=rate, output="sos"))
    return _through_codec(samples * (32768 * 10 ** (level_dbfs / 20) / rms(samples)), rate, channel.codec)
