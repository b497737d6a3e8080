"""From static cepstra to the frames that a model sees: RASTA, deltas, selection and normalisation."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.frontend import tracks
from voxfuse.frontend.roots import root_cepstra
from voxfuse.options import FRACTION, Range

_MIN_DEVIATION = 1e-5


@dataclass(frozen=True)
class ProcessOptions:
    energy: Annotated[Literal["drop", "keep", "delta"], "Column 0: drop it, keep it, or keep only its deltas"] = "drop"
    rasta: Annotated[bool, "RASTA-filter each track first"] = False
    delta_order: Annotated[int, "Orders of deltas to append", Range(0, 3)] = 1
    delta_window: Annotated[int, "Frames on each side of a delta's regression", Range(1, 10)] = 2
    norm: Annotated[
        Literal["none", "cms", "cmvn", "sliding-cms", "warp"],
        "Normalisation: the mean, or mean and variance, of the speech frames; a sliding mean of all frames; "
        "or warping of the speech frames to a standard normal",
    ] = "none"
    norm_window: Annotated[int, "Frames in the window of sliding-cms and warp", Range(2, 100000)] = 300
    norm_first: Annotated[bool, "Apply cms or cmvn before the deltas, rather than after selection"] = False
    root_cepstra: Annotated[
        int,
        "If above 0, the input is from compute-fbank --use-energy: first make this many cepstra of it",
        Range(0, 256),
    ] = 0
    root: Annotated[float, "The power that --root-cepstra takes of each energy; 0 for its logarithm", FRACTION] = 0.12

    def __post_init__(self) -> None:
        if self.norm_first and self.norm not in ("cms", "cmvn"):
            raise InputError("--norm-first needs --norm=cms or --norm=cmvn")


def _standardise(frames: Matrix, speech: Matrix, variance: bool) -> None:
    """In place, by the moments of `speech`, which may be `frames` itself."""
    weights = np.full(len(speech), 1 / len(speech), np.float32)  # A product sums much faster than mean(axis=0).
    centred = speech - speech[0]  # Exactly zero for a constant track.
    offset = weights @ centred
    centred -= offset
    frames -= speech[0] + offset
    if variance:
        frames /= np.maximum(np.sqrt(weights @ np.square(centred, out=centred)), _MIN_DEVIATION)


def process(cepstra: Matrix, speech: Vector | None, options: ProcessOptions) -> Matrix:
    """The processed speech frames. `speech` has a flag for each frame; None keeps them all."""
    if speech is not None and len(speech) != len(cepstra):
        raise InputError(f"it has {len(cepstra)} frames, but {len(speech)} speech decisions")
    kept = np.arange(len(cepstra)) if speech is None else speech.astype(bool).nonzero()[0]
    if not len(kept):
        return np.zeros((0, 0), np.float32)
    if cepstra.shape[1] < 2 and options.energy != "keep":
        raise InputError("it has only column 0, which needs --energy=keep")
    if options.root_cepstra:
        cepstra = root_cepstra(cepstra, kept, options.root_cepstra, options.root)
    static = tracks.rasta(cepstra) if options.rasta else tracks.copied(cepstra)
    if options.norm_first:
        _standardise(static, static[kept], options.norm == "cmvn")
    firsts = options.energy != "keep", options.energy == "drop"
    wanted = np.arange(len(cepstra)) if options.norm == "sliding-cms" else kept
    frames = tracks.filter_frames(static, wanted, cepstra.shape[1], firsts, options.delta_order, options.delta_window)
    if options.norm == "sliding-cms":
        return tracks.subtract_sliding_mean(frames, options.norm_window, kept)
    if options.norm == "warp":  # Ranks do not change with the mean, so this covers mean subtraction too.
        return tracks.warp(frames, options.norm_window)
    if options.norm != "none" and not options.norm_first:
        _standardise(frames, frames, options.norm == "cmvn")
    return frames
