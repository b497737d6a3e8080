"""Many recordings against many adapted models, with one model in each lane.

The frames that chose a component are gathered, so all their models are one small matrix product. Reading the
models from memory costs more than that product does, so short recordings go through together.
"""

import math

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, aligned_zeros, round_up
from voxfuse.gmm.adapted import MAX_TOP, RUN, differences
from voxfuse.gmm.model import DiagGmm, num_terms, row_width
from voxfuse.gmm.posteriors import Selection
from voxfuse.jit import Constant, kernel
from voxfuse.jit.lanes import LANES, exp, fill, load, maximum, store, transpose
from voxfuse.jit.tiles import TILE_ROWS, tile

_SCRATCH_VALUES = 2**22


@kernel
def _interleave(models: Array, block: Array, square: Matrix) -> None:
    """Copy 16 models into `block`, one in each lane.

    models: (16, components, row width)
    block: (components, terms, 16)
    square: (16, 16), scratch
    """
    for component in range(len(block)):
        for start in range(0, block.shape[1], LANES):
            transpose(models[0, component], start, models[0].size, square)
            for term in range(start, min(start + LANES, block.shape[1])):
                store(block[component, term], 0, load(square[term - start], 0))


@kernel
def _differences(
    rows: Matrix, components: Matrix, table: Array, blocks: Vector,
    ends: Vector, frames: Vector, gathered: Matrix, places: Matrix, values: Matrix, width: Constant,
) -> None:  # fmt: skip
    """Row `places[t, rank]` of `values` becomes each model's log-likelihood there, less the UBM's.

    rows: (frames, width), the expanded frames
    components, places: (frames, top)
    table: (all blocks, components, terms, 16), the models
    blocks: (wanted blocks,), indices into `table`
    ends, frames, gathered: (components + 1,), (frames·top or more,) and (6, width), scratch
    values: (frames·top + 6 or more, 16·wanted blocks)
    """
    for n in range(len(ends)):  # A counting sort by component.
        ends[n] = 0
    for component in components.flat:
        ends[np.uint32(component + 1)] += 1
    for n in range(1, len(ends)):
        ends[n] += ends[n - 1]
    for t in range(len(rows)):
        for rank in range(components.shape[1]):
            place = ends[np.uint32(components[t, rank])]
            places[t, rank], frames[place], ends[np.uint32(components[t, rank])] = place, t, place + 1

    for component in range(table.shape[1]):
        # A tile may run past its component's frames; the next component overwrites the excess.
        for first in range(ends[component - 1] if component else 0, ends[component], TILE_ROWS):
            for n in range(TILE_ROWS):
                for start in range(0, width, LANES):
                    store(gathered[n], start, load(rows[frames[min(first + n, places.size - 1)]], start))
            for block in range(len(blocks)):
                for n, sums in enumerate(tile(gathered, table[blocks[block], component], 0, load)):
                    store(values[np.uint64(first + n)], block * LANES, sums)


@kernel
def _add_ratios(
    values: Matrix, places: Matrix, log_posteriors: Matrix, run: Matrix, sums: Vector, top: Constant, frames: Constant
) -> None:
    """Add each model's ratios to `sums`, with one logarithm for each run of `frames`.

    values: (places, models), from `_differences`
    places, log_posteriors: (all frames, top)
    run: (2, models), scratch
    sums: (models,), where the models are a multiple of 16
    """
    peaks, products = run[0], run[1]
    for first in range(0, len(places), frames):
        for start in range(0, len(sums), LANES):
            store(peaks, start, fill(np.float32(0)))
            store(products, start, fill(np.float32(1)))
        for t in range(first, min(first + frames, len(places))):
            chosen, own = places[np.uint64(t)], log_posteriors[np.uint64(t)]
            for start in range(0, len(sums), LANES):
                peak, mass = load(values[chosen[0]], start) + own[0], fill(np.float32(0))
                for rank in range(1, top):
                    peak = maximum(peak, load(values[chosen[rank]], start) + own[rank])
                for rank in range(top):
                    mass += exp(load(values[chosen[rank]], start) + own[rank] - peak)
                store(peaks, start, load(peaks, start) + peak)
                store(products, start, load(products, start) * mass)
        for model in range(len(sums)):
            sums[model] += np.float64(peaks[model]) + math.log(products[model])


class ModelBank:
    """Packed models, ready to be scored together. Slots are filled in order, starting again from 0."""

    def __init__(self, ubm: DiagGmm, capacity: int, squares: bool) -> None:
        self._ubm, self._squares = ubm, squares
        self._table = aligned_zeros(-(-capacity // LANES), ubm.size, num_terms(ubm.dim, squares), LANES)
        self._waiting, self._unfinished = aligned_zeros(LANES, ubm.size, row_width(ubm.dim, squares)), -1
        self._values = aligned_zeros(max(_SCRATCH_VALUES, 2 * MAX_TOP * round_up(capacity, LANES)))

    def _finish_block(self) -> None:
        if self._unfinished >= 0:
            _interleave(self._waiting, self._table[self._unfinished], aligned_zeros(LANES, LANES))
        self._unfinished = -1

    def __setitem__(self, slot: int, packed: Matrix) -> None:
        if slot % LANES == 0:
            self._finish_block()
        self._waiting[slot % LANES] = differences(self._ubm, packed, self._squares)
        self._unfinished = slot // LANES

    def _block_ratios(self, recordings: list[Selection], blocks: Vector) -> Matrix:
        """Shape (recordings, models in those blocks)."""
        top, width = recordings[0].components.shape[1], recordings[0].rows.shape[1]
        sums = np.zeros((len(recordings), len(blocks) * LANES))
        values = self._values[: len(self._values) // sums.shape[1] * sums.shape[1]].reshape(-1, sums.shape[1])
        ends, frames = np.empty(self._ubm.size + 1, np.uint32), np.empty(len(values), np.uint32)
        gathered, run = aligned_zeros(TILE_ROWS, width), aligned_zeros(2, sums.shape[1])
        for pieces in _passes([len(recording.rows) for recording in recordings], (len(values) - TILE_ROWS) // top):
            rows = np.concatenate([recordings[number].rows[span] for number, span in pieces])
            components = np.concatenate([recordings[number].components[span] for number, span in pieces])
            places = np.empty(components.shape, np.uint32)
            _differences(rows, components, self._table, blocks, ends, frames, gathered, places, values, width)
            for number, span in pieces:
                log_posteriors = recordings[number].log_posteriors[span]
                _add_ratios(values, places[: len(log_posteriors)], log_posteriors, run, sums[number], top, RUN)
                places = places[len(log_posteriors) :]
        return sums

    def log_likelihood_ratios(self, recordings: list[Selection], slots: list[Vector]) -> list[Vector]:
        """For each recording and each of its slots, the sum over frames of log p(o | model) − log p(o | UBM)."""
        self._finish_block()
        groups: dict[tuple[int, ...], list[int]] = {}
        for number, wanted in enumerate(slots):
            groups.setdefault(tuple(np.bincount(wanted // LANES).nonzero()[0].tolist()), []).append(number)
        ratios: dict[int, Vector] = {}
        for blocks, numbers in groups.items():
            sums = self._block_ratios([recordings[number] for number in numbers], np.array(blocks, np.uint32))
            by_slot = np.empty((len(numbers), len(self._table), LANES))
            by_slot[:, blocks] = sums.reshape(len(numbers), -1, LANES)
            ratios |= {number: own.ravel()[slots[number]] for number, own in zip(numbers, by_slot, strict=True)}
        return [ratios[number] for number in range(len(slots))]


def _passes(lengths: list[int], limit: int) -> list[list[tuple[int, slice]]]:
    """Recordings in passes of at most `limit` frames. Each is cut alike whatever its neighbours are."""
    passes: list[list[tuple[int, slice]]] = []
    room = 0
    for number, length in enumerate(lengths):
        for start in range(0, length, limit):
            if (size := min(limit, length - start)) > room:
                passes.append([])
                room = limit
            passes[-1].append((number, slice(start, start + size)))
            room -= size
    return passes
