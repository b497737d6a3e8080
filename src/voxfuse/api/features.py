"""From a sound to the frames that a model sees. Options are the tools' own, with _ for -."""

from typing import Any

from numpy.typing import ArrayLike

from voxfuse.api.inputs import Channel, checked_array, checked_options
from voxfuse.arrays import Matrix, Vector
from voxfuse.frontend.fbank import Fbank, FbankOptions
from voxfuse.frontend.framing import Extractor, FrameOptions
from voxfuse.frontend.lpcc import Lpcc, LpccOptions
from voxfuse.frontend.mel import MelOptions
from voxfuse.frontend.mfcc import Mfcc
from voxfuse.frontend.plp import Plp, PlpOptions
from voxfuse.frontend.process import ProcessOptions
from voxfuse.frontend.vad import VadOptions
from voxfuse.io.tables import InMemory
from voxfuse.stages.features import cepstra_of_recording, select_frames, speech_frames
from voxfuse.system.audio import Sound, read_sound

__all__ = ["detect_speech", "fbank", "lpcc", "mfcc", "plp", "process"]

_KEY = "cepstra"  # What a message calls the one recording.


def _cepstra(extractor: Extractor, sound: Sound, channel: Channel) -> Matrix:
    return cepstra_of_recording(extractor, read_sound(sound, channel))


def fbank(sound: Sound, *, channel: Channel = -1, **options: Any) -> Matrix:
    """Shape (frames, filters), as compute-fbank gives them."""
    return _cepstra(Fbank(checked_options(FbankOptions, options)), sound, channel)


def mfcc(sound: Sound, *, channel: Channel = -1, **options: Any) -> Matrix:
    """Shape (frames, cepstra), as compute-mfcc gives them."""
    return _cepstra(Mfcc(checked_options(MelOptions, options)), sound, channel)


def lpcc(sound: Sound, *, channel: Channel = -1, **options: Any) -> Matrix:
    """Shape (frames, cepstra), as compute-lpcc gives them."""
    return _cepstra(Lpcc(checked_options(LpccOptions, options)), sound, channel)


def plp(sound: Sound, *, channel: Channel = -1, **options: Any) -> Matrix:
    """Shape (frames, cepstra), as compute-plp gives them."""
    return _cepstra(Plp(checked_options(PlpOptions, options)), sound, channel)


def _decisions(name: str, values: ArrayLike | None) -> InMemory | None:
    return None if values is None else InMemory(f"`{name}`", [(_KEY, checked_array(name, values, 1))])


def detect_speech(
    cepstra: ArrayLike, speech: ArrayLike | None = None, *, frame_shift: float = 10, **options: Any
) -> Vector:
    """True for each frame that detect-speech selects. `speech` is a result of `audio.find_speech`."""
    frame_shift = checked_options(FrameOptions, {"frame_shift": frame_shift}).frame_shift
    frames, settings = checked_array(_KEY, cepstra, 2), checked_options(VadOptions, options)
    return select_frames(_KEY, frames, _decisions("speech", speech), frame_shift, settings)


def process(cepstra: ArrayLike, selected: ArrayLike | None = None, **options: Any) -> Matrix:
    """The `selected` frames, or all of them, as process-feats gives them."""
    frames, settings = checked_array(_KEY, cepstra, 2), checked_options(ProcessOptions, options)
    return speech_frames(_KEY, frames, _decisions("selected", selected), settings)
