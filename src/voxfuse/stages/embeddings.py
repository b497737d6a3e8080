"""From a recording to a pretrained network's embedding, on the features that the network's makers trained it with."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError, located
from voxfuse.frontend.fbank import Fbank, FbankOptions
from voxfuse.frontend.framing import Window
from voxfuse.frontend.resample import resample
from voxfuse.frontend.speech import DECISION_MS, SpeechOptions, find_speech
from voxfuse.io.recordings import Recording, require_rate
from voxfuse.io.speaker_network import SpeakerNetwork
from voxfuse.io.speech_network import read_speech_network
from voxfuse.io.tables import Keyed
from voxfuse.options import Range

NetworkThreads = Annotated[int, "Threads for the network", Range(1, 1024)]
_LEAST_FRAMES = 50  # Fewer are repeated: a network's strides could leave it nothing to take a deviation over.
_SLACK_SECONDS = 0.05  # Kaldi's decisions are for whole frames, and so end a little early.


class _Maker(NamedTuple):
    input_name: str
    window: Window
    gain: float  # From the 16-bit scale. It decides which bands are at the floor of the logarithm.


_MAKERS = {"wespeaker": _Maker("feats", "hamming", 1), "3d-speaker": _Maker("feature", "povey", 1 / 32768)}


@dataclass(frozen=True)
class EmbeddingOptions:
    maker: Annotated[
        Literal["auto", "wespeaker", "3d-speaker"], "Whose features the model takes; auto tells from the model"
    ] = "auto"
    sample_frequency: Annotated[
        float, "Keep only this rate's band, and refuse audio below it; 0 keeps all of any audio", Range(0, 192000)
    ] = 0
    chunk_seconds: Annotated[float, "Longer speech is cut into equal chunks, and averaged", Range(1, 600)] = 20
    flatten_empty_band: Annotated[
        bool, "In audio of a lower rate than the model's, hold the filters above its band at their mean"
    ] = True
    find_speech: Annotated[bool, "Without --speech, find the speech as find-speech does; if false, take all"] = True

    def __post_init__(self) -> None:
        if 0 < self.sample_frequency < 1000:
            raise InputError(f"--sample-frequency: expected a rate in Hz, got {self.sample_frequency:g}")


def _maker_of(network: SpeakerNetwork, given: str) -> _Maker:
    by_input = [name for name, maker in _MAKERS.items() if maker.input_name == network.input_name]
    name = given if given != "auto" else network.framework or "".join(by_input)
    if name not in _MAKERS:
        raise InputError(
            f"{network.name}: it is not marked as WeSpeaker's or 3D-Speaker's: its input is '{network.input_name}' "
            f"and its framework '{network.framework}'. If it takes the features of one of them, give --maker"
        )
    return _MAKERS[name]


def _only_speech(samples: Vector, rate: int, decisions: Vector) -> Vector:
    """The stretches of speech, joined."""
    if np.count_nonzero(decisions * decisions != decisions):
        raise InputError("its speech decisions are not all 0 or 1")
    seconds = len(samples) / rate
    if abs(len(decisions) * DECISION_MS / 1000 - seconds) > _SLACK_SECONDS:
        raise InputError(f"its {seconds:.2f} s do not fit its {len(decisions)} speech decisions of {DECISION_MS} ms")
    edges = np.flatnonzero(np.diff(decisions.astype(bool), prepend=False, append=False)) * rate * DECISION_MS // 1000
    return np.concatenate([samples[:0], *(samples[start:end] for start, end in edges.reshape(-1, 2))])


class Embedder:
    def __init__(self, network: SpeakerNetwork, options: EmbeddingOptions) -> None:
        self._network, self._options = network, options
        maker = _maker_of(network, options.maker)
        self._gain = np.float32(maker.gain)
        with located(network.name):
            self._fbank = Fbank(
                FbankOptions(
                    sample_frequency=network.rate,
                    window_type=maker.window,
                    num_mel_bins=network.filters,
                    subtract_mean=True,
                )
            )
        self._speech_network = read_speech_network("")

    def _speech_in(self, recording: Recording, speech: Keyed | None) -> Vector:
        key, samples, rate, _ = recording
        if speech is not None:
            decisions = speech[key]
        elif self._options.find_speech:
            decisions = find_speech(samples, rate, self._speech_network, SpeechOptions())
        else:
            return samples
        with located(key):
            return _only_speech(samples, rate, decisions)

    def of_chunk(self, samples: Vector, rate: int) -> Vector | None:
        band_rate = min(round(self._options.sample_frequency) or rate, self._network.rate)
        samples = resample(resample(samples, rate, band_rate), band_rate, self._network.rate)
        frames = self._fbank(samples * self._gain)
        if self._options.flatten_empty_band:  # It holds only the resampler's residue, which the logarithm magnifies.
            frames[:, self._fbank.centres > band_rate / 2] = 0
        if not len(frames) or not np.ptp(frames, axis=0).any():  # All digital silence would be one speaker.
            return None
        return self._network(np.resize(frames, (max(len(frames), _LEAST_FRAMES), frames.shape[1])))

    def __call__(self, recording: Recording, speech: Keyed | None) -> Vector:
        """Empty if there is no speech. `speech` holds find-speech's decisions."""
        with located(recording.file or recording.key):
            require_rate(recording.rate, round(self._options.sample_frequency))
        samples = self._speech_in(recording, speech)
        count = max(math.ceil(len(samples) / recording.rate / self._options.chunk_seconds), 1)
        with located(recording.key):
            vectors = [self.of_chunk(chunk, recording.rate) for chunk in np.array_split(samples, count)]
        heard = [vector for vector in vectors if vector is not None]
        return np.mean(heard, axis=0) if heard else np.zeros(0, np.float32)
