"""From audio to the frames that a model sees, and the seconds of speech among them.

Each tool needs one of these stages, so they load their own parts: all together would add a tenth to its start.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from voxfuse.arrays import Matrix, Vector, seeded_by
from voxfuse.errors import InputError, located
from voxfuse.frontend.process import ProcessOptions, process
from voxfuse.io.arguments import borrowed_option
from voxfuse.io.specifiers import parse_wspecifier
from voxfuse.io.tables import Keyed
from voxfuse.options import NON_NEGATIVE
from voxfuse.stages.speakers import Groups

if TYPE_CHECKING:
    from voxfuse.frontend.framing import Extractor
    from voxfuse.frontend.vad import VadOptions
    from voxfuse.io.recordings import Recording

LinkUnchanged = Annotated[bool, "If a file needs no change, list it in the scp instead of copying it"]
Network = Annotated[str, "Weights from local/train_speech_network.py, instead of the package's"]
Speech = Annotated[str, "Rspecifier of what is speech at all: a 0 or 1 for each 10 ms, as from find-speech"]
Vad = Annotated[str, "Rspecifier of speech decisions; without it every frame is kept"]
NO_LEVELS = (
    "--subtract-mean takes away the levels that speech is detected by; leave it out, and let process-feats normalise"
)


def require_scp_for_links(link_unchanged: bool, wspecifier: str) -> None:
    if link_unchanged and not parse_wspecifier(wspecifier).scp:
        raise InputError("--link-unchanged needs an output of the form ark,scp:ARK,SCP")


def cepstra_of(extractor: "Extractor", key: str, samples: Vector) -> Matrix:
    if dither := extractor.options.dither:
        samples = samples + dither * seeded_by(key).standard_normal(len(samples), "f")
    return extractor(samples)


def cepstra_of_recording(extractor: "Extractor", recording: "Recording") -> Matrix:
    from voxfuse.frontend.resample import resample
    from voxfuse.io.recordings import require_rate

    options = extractor.options
    with located(recording.file or recording.key):
        require_rate(recording.rate, options.rate, options.allow_upsample, options.allow_downsample)
    return cepstra_of(extractor, recording.key, resample(recording.samples, recording.rate, options.rate))


def select_frames(key: str, cepstra: Matrix, speech: Keyed | None, frame_shift: float, options: "VadOptions") -> Vector:
    from voxfuse.frontend.vad import detect_speech, select_within

    log_energy = cepstra[:, :1].ravel()
    if speech is None:
        return detect_speech(log_energy, options)
    decisions = speech[key]
    with located(key):
        return select_within(decisions, log_energy, frame_shift, options)


def speech_frames(key: str, cepstra: Matrix, decisions: Keyed | None, options: ProcessOptions) -> Matrix:
    speech = None
    if decisions is not None:
        speech = decisions[key]
        if np.count_nonzero(speech * speech != speech):
            raise InputError(f"{key}: its speech decisions in {decisions.name} are not all 0 or 1")
    with located(key):
        return process(cepstra, speech, options)


@dataclass(frozen=True)
class ShiftOptions:
    frame_shift: Annotated[float, "Frame shift in milliseconds; 0 takes --front-end's, or else 10", NON_NEGATIVE] = 0
    front_end: Annotated[str, "Option file of the front end"] = ""

    def milliseconds(self) -> float:
        from voxfuse.frontend.framing import FrameOptions, FrameShift

        if borrowed_option(self.front_end, "subtract-mean", Annotated[bool, ""], False):
            raise InputError(f"{self.front_end}: {NO_LEVELS}")
        return self.frame_shift or borrowed_option(self.front_end, "frame-shift", FrameShift, FrameOptions.frame_shift)


def seconds_of_speech(decisions: Keyed, groups: Groups, frame_shift: float) -> dict[str, float]:
    """To the hundredth, as files hold them and as fusion is trained on them."""
    frames = {name: sum(float(decisions[key].sum()) for key in keys) for name, keys in groups.items()}
    return {name: round(count * frame_shift / 1000, 2) for name, count in frames.items()}
