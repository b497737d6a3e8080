"""Whether a recording's conditions are like those of a set of others, from their descriptions.

A description starts with the seconds of speech. Short speech gives a rough one, so each length has its own measure.
"""

from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Array, Matrix, Vector, unit_length

SECONDS = 0  # Their place in a description.
_NEIGHBOURS = 5
_POINTS_AT_ONCE = 128
_LENGTH_EDGES = 4, 8, 16  # Seconds of speech.
_LEAST_OF_A_LENGTH = 12
_SHRINKAGE = 5  # Recordings' worth of the belief that the values are uncorrelated.
_FOLDS = 16
# For each view: which values it takes; its limit, in spreads of the log distance among familiar recordings; and the
# usual size of that spread, which a small set cannot measure.
_VIEWS = (
    (slice(None), 2.9, 0.12),
    (slice(-8, None), 2.9, 0.24),  # How the speech moves. It tells kinds of voice apart, but the rest outweigh it.
    (slice(5), 4.0, 0.26),  # The plain measures, which show a gross change even to a very small development set.
)
_TRUST_IN_USUAL = 80  # In recordings.
_PARTS = slice(5), slice(5, 22), slice(22, -8), slice(-8, None)  # Plain measures, colours, spreads and movement.
_APART = 1.4  # Two groups are two conditions if their members are this much further from each other's than their own.
_OTHER_DIRECTION = 0.19  # Or if their ways of departing from the familiar have a cosine this much lower.
_LEAST_TO_SPLIT = 7


def _distances(first: Matrix, second: Matrix) -> Matrix:
    squares = np.square(first).sum(1)[:, None] + np.square(second).sum(1) - 2 * first @ second.T
    return np.sqrt(np.maximum(squares, 1e-12))


def _to_nearest(distances: Matrix, count: int = _NEIGHBOURS) -> Vector:
    nearest = np.sort(distances, axis=1)[:, :count]
    return np.mean(nearest, axis=1, where=np.isfinite(nearest))


def _to_nearest_of(points: Matrix, others: Matrix) -> Vector:
    """As `_to_nearest` of their `_distances`, but quick for the thousands of points of a long list."""
    count, found = min(_NEIGHBOURS, len(others)), []
    # One product gives each squared distance, less the point's own square.
    right = np.vstack([-2 * others.T, np.square(others).sum(1)])
    for start in range(0, len(points), _POINTS_AT_ONCE):
        block = points[start : start + _POINTS_AT_ONCE]
        squares = np.column_stack([block, np.ones(len(block))]) @ right
        squares.partition(count - 1)
        found.append(np.sqrt(np.maximum(squares[:, :count] + np.square(block).sum(1)[:, None], 1e-12)).mean(1))
    return np.concatenate(found)


class View(NamedTuple):
    """A way to measure the distance between descriptions."""

    whitening: Matrix
    usual: float  # The distance from a familiar recording to the nearest development recordings.
    limit: float  # Beyond it, a recording is unfamiliar.


class Familiar(NamedTuple):
    """The development recordings of one range of lengths."""

    least_seconds: float
    values: Matrix  # Their descriptions, less the seconds.
    views: list[View]

    def strangeness(self, descriptions: Array) -> Array:
        """For each view: about 0 for a familiar recording, and above 1 for one that is not. Rows give rows."""
        mean = self.values.mean(axis=0)
        known, new = self.values - mean, np.atleast_2d(descriptions)[:, 1:] - mean
        distances = [_to_nearest_of(new @ view.whitening, known @ view.whitening) for view in self.views]
        usual, limit = np.log([(view.usual, view.limit) for view in self.views]).T
        found = (np.log(np.column_stack(distances)) - usual) / (limit - usual)
        return found if descriptions.ndim == 2 else found[0]

    def deviations(self, descriptions: Array) -> Array:
        """How far each value lies from the familiar ones, in their standard deviations."""
        return (descriptions[..., 1:] - self.values.mean(axis=0)) / (self.values.std(axis=0) + 1e-6)

    def conditions(self, descriptions: Matrix) -> list[Vector]:
        """The rows of each group of like recordings, joined by average linkage until the groups lie far apart."""
        points = (descriptions[:, 1:] - self.values.mean(axis=0)) @ self.views[0].whitening
        between = _distances(points, points)
        np.fill_diagonal(between, np.inf)
        limit = _APART * max(float(np.median(_to_nearest(between, 10))), self.views[0].limit)
        groups = {row: [row] for row in range(len(points))}
        while between.min() <= limit:
            kept, joined = np.unravel_index(between.argmin(), between.shape)
            sizes = len(groups[int(kept)]), len(groups[int(joined)])
            between[kept] = between[:, kept] = np.average(between[[kept, joined]], axis=0, weights=sizes)
            between[joined] = between[:, joined] = np.inf
            groups[int(kept)] += groups.pop(int(joined))
        departures = unit_length(np.array([self._departure(description) for description in descriptions]))
        return [np.sort(rows)[part] for rows in groups.values() for part in _by_direction(departures[np.sort(rows)])]

    def _departure(self, description: Vector) -> Vector:
        """From the nearest familiar recordings. That leaves out which of the familiar lines it came through."""
        offsets = (description[1:] - self.values) @ self.views[0].whitening
        return offsets[np.argsort(np.linalg.norm(offsets, axis=1))[:10]].mean(axis=0)


def _by_direction(departures: Matrix) -> list[Vector]:
    """Masks for the two sets that depart in unlike directions, if there are such; or else one mask for all."""
    everything = [np.ones(len(departures), bool)]
    first = np.linalg.svd(departures - departures.mean(axis=0), full_matrices=False)[0][:, 0] > 0
    for _ in range(5):
        if min(first.sum(), (~first).sum()) < _LEAST_TO_SPLIT:
            return everything
        centres = np.array([departures[first].mean(axis=0), departures[~first].mean(axis=0)])
        first = _distances(departures, centres).argmin(axis=1) == 0
    cosines, together = departures @ departures.T, first[:, None] == first
    contrast = cosines[together & ~np.eye(len(first), dtype=bool)].mean() - cosines[~together].mean()
    return [first, ~first] if contrast > _OTHER_DIRECTION else everything


def _whitening(values: Matrix) -> Matrix:
    deviation = values.std(axis=0) + 1e-3
    standard = (values - values.mean(axis=0)) / deviation
    prior = _SHRINKAGE + 0.05 * len(values)
    variances, axes = np.linalg.eigh((standard.T @ standard + prior * np.eye(len(deviation))) / (len(values) + prior))
    return axes / np.sqrt(variances) / deviation[:, None]


def _learn_view(values: Matrix, people: Vector, columns: slice, spreads: float, usual_spread: float) -> View:
    """Each recording's distance is measured as a new person's would be: with its own person unknown."""
    chosen, folds = values[:, columns], people % _FOLDS
    distances = []
    for fold in np.unique(folds):
        own, others = chosen[folds == fold], chosen[folds != fold]
        whitening, mean = _whitening(others), others.mean(axis=0)
        distances += _to_nearest(_distances((own - mean) @ whitening, (others - mean) @ whitening)).tolist()
    logs = np.log(distances)
    spread = 1.4826 * np.median(np.abs(logs - np.median(logs)))  # A few odd recordings must not widen the limit.
    spread = np.average([spread, usual_spread], weights=[len(logs), _TRUST_IN_USUAL])
    whitening = np.eye(values.shape[1])[:, columns] @ _whitening(chosen)
    return View(whitening, float(np.exp(np.median(logs))), float(np.exp(np.median(logs) + spreads * spread)))


def learn_familiar(descriptions: Matrix, people: Vector) -> list[Familiar]:
    """From the shortest speech to the longest. `people` has a whole number for each row, and at least two differ."""
    seconds, edges = descriptions[:, SECONDS], [0.0]
    for edge in _LENGTH_EDGES:
        sides = (seconds >= edges[-1]) & (seconds < edge), seconds >= edge
        if all(side.sum() >= _LEAST_OF_A_LENGTH and len(set(people[side] % _FOLDS)) > 1 for side in sides):
            edges.append(edge)
    lengths = np.searchsorted(edges, seconds, "right") - 1
    familiar = []
    for index, least_seconds in enumerate(edges):
        values, own_people = descriptions[lengths == index, 1:].astype(float), people[lengths == index]
        views = [_learn_view(values, own_people, *view) for view in _VIEWS]
        familiar.append(Familiar(least_seconds, values, views))
    return familiar


def for_length(familiar: list[Familiar], description: Vector) -> Familiar:
    return [each for each in familiar if each.least_seconds <= description[SECONDS]][-1]


class _Gaussian:
    """Of a few rows. They are too few to show how their values vary together, so half of that is left out."""

    def __init__(self, values: Matrix, prior: Vector) -> None:
        self._mean = values.mean(axis=0)
        scatter = (values - self._mean).T @ (values - self._mean)
        self._precision = np.linalg.inv((scatter / 2 + np.diag(np.diag(scatter) / 2 + prior)) / (len(values) + 1))

    def distance(self, values: Vector) -> float:
        return float(np.sqrt((values - self._mean) @ self._precision @ (values - self._mean))) + 1e-9

    def log_density(self, values: Vector) -> float:
        return float(np.linalg.slogdet(self._precision)[1] - self.distance(values) ** 2) / 2


class Group:
    """A few recordings of one condition."""

    def __init__(self, descriptions: Matrix, familiar: Familiar) -> None:
        values, prior = descriptions[:, 1:], familiar.values.var(axis=0) + 1e-6
        self._whole = _Gaussian(values, prior)
        self._parts = []
        for part in _PARTS:
            own = values[:, part]
            left_out = [
                _Gaussian(np.delete(own, row, 0), prior[part]).distance(own[row]) for row in range(len(own))[:30]
            ]
            self._parts.append((part, _Gaussian(own, prior[part]), float(np.median(left_out))))

    def log_density(self, description: Vector) -> float:
        """Less a constant. Between two groups that both cover a recording, it favours the tighter one."""
        return self._whole.log_density(description[1:])

    def remoteness(self, description: Vector) -> float:
        """The log of a recording's distance from them, over that of one of their own: about 0 for their like."""
        return float(np.mean([np.log(fit.distance(description[1:][part]) / usual) for part, fit, usual in self._parts]))
