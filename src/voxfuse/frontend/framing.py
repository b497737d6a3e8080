"""What the front ends share: their frame options, and the loop over blocks of frames."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, aligned_zeros, round_up
from voxfuse.errors import InputError
from voxfuse.frontend.spectrum import window_frames
from voxfuse.jit.lanes import LANES
from voxfuse.options import FRACTION, NON_NEGATIVE, Range

EPSILON = float(np.finfo(np.float32).eps)  # Kaldi's floor under every logarithm.
Window = Literal["povey", "hamming", "hanning", "sine", "blackman", "rectangular"]
FrameLength = Annotated[float, "Frame length in milliseconds", Range(1, 1000)]
FrameShift = Annotated[float, "Frame shift in milliseconds", Range(1, 1000)]
WindowType = Annotated[Window, "Window on each frame"]
NumCeps = Annotated[int, "Cepstra per frame, counting column 0", Range(2, 256)]
_BLOCK_GROUPS = 256


@dataclass(frozen=True)
class FrameOptions:
    sample_frequency: Annotated[float, "Sample rate to work at, in Hz", Range(1000, 192000)] = 8000
    frame_length: FrameLength = 25
    frame_shift: FrameShift = 10
    window_type: WindowType = "povey"
    preemphasis_coefficient: Annotated[float, "Pre-emphasis within each frame", FRACTION] = 0.97
    remove_dc_offset: Annotated[bool, "Subtract each frame's mean"] = True
    snip_edges: Annotated[bool, "Keep only whole frames; if false, reflect the audio at its ends"] = True
    dither: Annotated[float, "Deviation of added noise, seeded by the key", Range(0, 32768)] = 0
    raw_energy: Annotated[bool, "Take the energy before pre-emphasis and the window"] = True
    energy_floor: Annotated[float, "Floor on the energy, before the logarithm", NON_NEGATIVE] = 0
    subtract_mean: Annotated[bool, "Subtract each column's mean over the recording"] = False
    # These two decide which audio is taken, and not what is made of it.
    allow_downsample: Annotated[bool, "Resample audio of a higher rate"] = field(default=True, compare=False)
    allow_upsample: Annotated[bool, "Resample audio of a lower rate"] = field(default=False, compare=False)

    @property
    def rate(self) -> int:
        return round(self.sample_frequency)

    @property
    def window_size(self) -> int:
        return int(self.rate * self.frame_length / 1000 + 1e-6)

    @property
    def shift(self) -> int:
        return int(self.rate * self.frame_shift / 1000 + 1e-6)


def window_function(name: Window, size: int) -> Vector:
    phase = 2 * np.pi * np.arange(size) / (size - 1)
    hann = 0.5 - 0.5 * np.cos(phase)
    return {
        "povey": hann**0.85,
        "hamming": 0.08 + 0.92 * hann,
        "hanning": hann,
        "sine": np.sin(phase / 2),
        "blackman": 0.42 - 0.5 * np.cos(phase) + 0.08 * np.cos(2 * phase),
        "rectangular": np.ones(size),
    }[name].astype(np.float32)


def lifter(count: int, coefficient: float) -> Vector:
    """Kaldi's sinusoidal weights for cepstra 0 to count − 1."""
    return 1 + coefficient / 2 * np.sin(np.pi * np.arange(count) / (coefficient or 1))


class Extractor(ABC):
    """Samples to cepstra. Frames travel in groups of 16, one frame in each lane."""

    def __init__(self, options: FrameOptions, num_ceps: int, use_energy: bool = True) -> None:
        if options.window_size < 8:
            raise InputError(f"a frame needs at least 8 samples, got {options.window_size}")
        self.options, self._num_ceps, self._use_energy = options, num_ceps, use_energy
        self._window = window_function(options.window_type, options.window_size)
        # Windowed frames are consumed while they are still in cache.
        rows = round_up(options.window_size, LANES)
        self._windowed = aligned_zeros(max(2**17 // (rows * LANES), 1), rows, LANES)

    @abstractmethod
    def _analyse(self, windowed: Array) -> Array:
        """From (groups, samples, 16) to (groups, values, 16): filterbank energies or autocorrelations."""

    @abstractmethod
    def _cepstra(self, analysed: Array) -> Array:
        """From (groups, values, 16) to (groups, 16, cepstra)."""

    def _block(self, samples: Vector, count: int) -> Matrix:
        options = self.options
        energies = np.empty((-(-count // LANES), LANES), np.float32)
        analysed = []
        for group in range(0, len(energies), len(self._windowed)):
            energy = energies[group : group + len(self._windowed)]
            windowed = self._windowed[: len(energy)]
            window_frames(
                samples[group * LANES * options.shift :], options.shift, self._window,
                float(options.preemphasis_coefficient), options.remove_dc_offset, options.raw_energy, windowed, energy,
            )  # fmt: skip
            analysed.append(self._analyse(windowed))
        cepstra = self._cepstra(np.concatenate(analysed))
        if self._use_energy:
            cepstra[:, :, 0] = np.log(np.maximum(energies, max(options.energy_floor, EPSILON)))
        return cepstra.reshape(-1, self._num_ceps)[:count]

    def __call__(self, samples: Vector) -> Matrix:
        """Shape (frames, cepstra). Audio shorter than a frame gives no rows."""
        size, shift = self.options.window_size, self.options.shift
        if self.options.snip_edges:
            count = max((len(samples) - size) // shift + 1, 0)
        elif count := (len(samples) + shift // 2) // shift:
            lead = size // 2 - shift // 2
            samples = np.pad(samples, (max(lead, 0), size), mode="symmetric")[max(-lead, 0) :]
        dtype = np.int16 if samples.dtype == np.int16 else np.float32
        features = np.empty((count, self._num_ceps), np.float32)
        for start in range(0, count, _BLOCK_GROUPS * LANES):
            rows = features[start : start + _BLOCK_GROUPS * LANES]
            block = np.zeros(round_up(len(rows), LANES) * shift + size + LANES, dtype)
            inside = samples[start * shift :][: len(block)]
            block[: len(inside)] = inside
            rows[:] = self._block(block, len(rows))
        if self.options.subtract_mean and count:
            features -= features.mean(0, dtype=float).astype(np.float32)
        return features
