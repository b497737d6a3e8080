"""The SVM dual with a bias, as libsvm states it, solved by second-order SMO on a growing working set.

With β = y·α, it minimises ½·βᵀKβ − yᵀβ subject to Σβ = 0 and a box on each β.
"""

import numpy as np

from voxfuse.arrays import Matrix, Vector, round_up
from voxfuse.errors import InputError
from voxfuse.jit import helper, kernel
from voxfuse.jit.lanes import LANES, Lanes, fill, largest, load, maximum, store, where

_TOLERANCE = 1e-7  # Far below libsvm's 1e-3, so that rounding in the inputs cannot show in a score.
_OUTSIDE_TOLERANCE = 1e-6  # Gradients outside the working set are float32 sums.
_MAX_STEPS = 20_000_000
_GROWTH = 96
_BARRED = 1e300
_LANE_INDEX = np.arange(LANES, dtype=float)


@helper
def _winner(best: Lanes, indices: Lanes) -> int:
    return int(largest(where(best >= largest(best), indices, 0.0)))


@kernel
def _gather(gram: Matrix, members: Vector, block: Matrix) -> None:
    """Copy the rows and columns of `gram` that `members` lists into `block`.

    gram: (examples, examples)
    members: (size,)
    block: (size, size or more)
    """
    for i in range(len(members)):
        source, target = gram[members[i]], block[i]
        for j in range(len(members)):
            target[j] = source[members[j]]


@kernel
def _smo(gram: Matrix, state: Matrix, lane_index: Vector) -> float:
    """Improve β in place. Returns the bias, or NaN if the steps run out.

    gram: (size, size rounded up to 16)
    state: (7, size rounded up to 16), with the rows that the first lines below name
    lane_index: (16,), the numbers 0 to 15
    """
    beta, low, high, gradient = state[0], state[1], state[2], state[3]
    diagonal, no_rise, no_fall = state[4], state[5], state[6]
    i = j = 0
    step = 0.0
    for _ in range(_MAX_STEPS):
        # Apply the last step to the gradient, and find the β that most wants to rise.
        best, indices, lowest = fill(-_BARRED), fill(0.0), fill(-_BARRED)
        for start in range(0, len(beta), LANES):
            slope = load(gradient, start) - (load(gram[i], start) - load(gram[j], start)) * step
            store(gradient, start, slope)
            candidate = slope - load(no_rise, start)
            indices = where(candidate > best, load(lane_index, 0) + start, indices)
            best = maximum(candidate, best)
            lowest = maximum(lowest, 0.0 - slope - load(no_fall, start))
        i, top, bottom = _winner(best, indices), largest(best), -largest(lowest)
        if top - bottom < _TOLERANCE:
            return (top + bottom) / 2
        # Pair it with the β whose fall gains most.
        best = fill(-1.0)
        for start in range(0, len(beta), LANES):
            gap = maximum(top - load(gradient, start) - load(no_fall, start), 0.0)
            gain = gap * gap / maximum(load(diagonal, start) - load(gram[i], start) * 2.0 + diagonal[i], 1e-12)
            indices = where(gain > best, load(lane_index, 0) + start, indices)
            best = maximum(gain, best)
        j = _winner(best, indices)
        room_up, room_down = high[i] - beta[i], beta[j] - low[j]
        step = min((top - gradient[j]) / max(diagonal[i] + diagonal[j] - 2 * gram[i, j], 1e-12), room_up, room_down)
        beta[i] = high[i] if step == room_up else beta[i] + step
        beta[j] = low[j] if step == room_down else beta[j] - step
        for n in (i, j):
            no_rise[n] = _BARRED if beta[n] >= high[n] else 0.0
            no_fall[n] = _BARRED if beta[n] <= low[n] else 0.0
    return np.nan


def _solve_subset(gram: Matrix, members: Vector, labels: Vector, costs: Vector, beta: Vector) -> tuple[Vector, float]:
    size, padded = len(members), round_up(len(members), LANES)
    block = np.zeros((size, padded))
    _gather(gram, members.astype(np.uint32), block)
    low, high = np.minimum(labels * costs, 0), np.maximum(labels * costs, 0)
    state = np.zeros((7, padded))
    state[5:] = _BARRED
    gradient = labels - block[:, :size] @ beta
    state[:, :size] = (beta, low, high, gradient, block.diagonal(), (beta >= high) * _BARRED, (beta <= low) * _BARRED)
    if np.isnan(bias := _smo(block, state, _LANE_INDEX)):
        raise InputError("the SVM did not converge; lower --cost, or scale the vectors")
    return state[0, :size], bias


def solve(gram: Matrix, labels: Vector, costs: Vector) -> tuple[Vector, float]:
    """β and the bias. Labels are ±1, and an example whose cost is 0 takes no part."""
    beta, bias = np.zeros(len(labels)), 0.0
    inside = (labels > 0) & (costs > 0)
    # Most of a background is never a support vector. Start from what lies nearest the positives.
    violations = gram[inside].sum(0).astype(float)
    violations += 1 - violations.min()
    while True:
        violations[inside | (costs == 0)] = 0
        worst = (violations > _OUTSIDE_TOLERANCE).nonzero()[0]
        if not len(worst):
            return beta, bias
        room = min(max(_GROWTH, int(np.count_nonzero(inside)) // 2), len(worst))
        inside[worst[violations[worst].argpartition(-room)[-room:]]] = True
        members = inside.nonzero()[0]
        beta[members], bias = _solve_subset(gram, members, labels[members], costs[members], beta[members])
        support = members[beta[members] != 0]
        violations = 1 - labels * (beta[support].astype(gram.dtype) @ gram[support] + bias)
