"""Training a UBM: EM updates, and growth from one Gaussian by doubling."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Matrix, Vector, seeded_by
from voxfuse.errors import InputError
from voxfuse.gmm.model import DiagGmm
from voxfuse.gmm.posteriors import Aligner, Stats
from voxfuse.options import POSITIVE, Range

FRAMES_PER_COMPONENT = 1000  # Of the subsample, at each size.
MAX_SAMPLE_VALUES = 40_000_000
_MIN_SAMPLE_FRAMES = 32000
_SPLIT_DEVIATIONS = 0.2


@dataclass(frozen=True)
class UpdateOptions:
    variance_floor: Annotated[float, "Floor on variances, as a share of the data's variance", Range(1e-6, 1)] = 0.01
    min_count: Annotated[float, "A component with fewer frames than this is re-seeded", POSITIVE] = 3


def split(gmm: DiagGmm, size: int) -> DiagGmm:
    """Halve the heaviest components until there are `size`."""
    while gmm.size < size:
        chosen = np.sort(np.argsort(-gmm.weights, kind="stable")[: size - gmm.size])
        signs = seeded_by(f"split {gmm.size}").choice([-1, 1], gmm.means.shape)[chosen]
        offsets = _SPLIT_DEVIATIONS * np.sqrt(gmm.variances[chosen]) * signs
        weights, means = gmm.weights.copy(), gmm.means.copy()
        weights[chosen] /= 2
        means[chosen] -= offsets
        gmm = DiagGmm(
            np.concatenate([weights, weights[chosen]]),
            np.concatenate([means, gmm.means[chosen] + offsets]),
            np.concatenate([gmm.variances, gmm.variances[chosen]]),
        )
    return gmm


def reestimate(stats: Stats, options: UpdateOptions) -> DiagGmm:
    """The M step. Each dead component is replaced by half of a heavy one."""
    alive = stats.counts >= options.min_count
    if not alive.any():
        raise InputError(f"{stats.frames} frames are too few to train {len(alive)} components")
    overall_mean, overall_square = (moment.sum(0) / stats.counts.sum() for moment in (stats.first, stats.second))
    # The second bound keeps a constant feature within what float32 can resolve.
    floor = np.maximum(options.variance_floor * (overall_square - overall_mean**2), 1e-5 * overall_square + 1e-10)
    counts = stats.counts[alive, None]
    means = stats.first[alive] / counts
    variances = np.maximum(stats.second[alive] / counts - means**2, floor)
    return split(DiagGmm(counts[:, 0] / counts.sum(), means, variances), len(alive))


def sample_frames(recordings: Iterable[tuple[str, Matrix]], wanted: int) -> tuple[Matrix, int]:
    """A shuffled subsample that depends on the keys and not on their order, and the number of frames seen."""
    tickets: list[Vector] = []
    frames: list[Matrix] = []
    bar, held, seen = 1.0, 0, 0

    def keep_lowest() -> None:
        all_tickets, all_frames = np.concatenate(tickets), np.concatenate(frames)
        frames.clear()
        lowest = np.argsort(all_tickets)[:wanted]
        tickets[:], frames[:] = [all_tickets[lowest]], [all_frames[lowest]]

    for key, recording in recordings:
        if not len(recording):
            continue
        wanted = min(max(wanted, _MIN_SAMPLE_FRAMES), MAX_SAMPLE_VALUES // recording.shape[1])
        drawn = seeded_by(key).random(len(recording))
        tickets.append(drawn[drawn <= bar])
        frames.append(recording[drawn <= bar])
        held, seen = held + len(frames[-1]), seen + len(recording)
        if held > 1.5 * wanted:
            keep_lowest()
            bar, held = tickets[0][-1], wanted
    if not seen:
        raise InputError("there are no frames to train on")
    keep_lowest()
    return frames[0], seen


def grow(sample: Matrix, size: int, iterations: int, options: UpdateOptions) -> Iterator[DiagGmm]:
    """The GMM after each doubling. The last has `size` components, and has had no EM at that size."""
    gmm = DiagGmm(np.ones(1), sample[:1].astype(float), np.ones_like(sample[:1], float))
    while gmm.size < size:
        frames = sample[: max(FRAMES_PER_COMPONENT * gmm.size, _MIN_SAMPLE_FRAMES)]
        for _ in range(iterations if gmm.size > 1 else 1):
            gmm = reestimate(Aligner(gmm).stats(frames, squares=True), options)
        yield (gmm := split(gmm, min(2 * gmm.size, size)))
    if size == 1:
        yield gmm
