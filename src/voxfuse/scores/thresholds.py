"""Thresholds for chosen false-alarm rates. A trial is accepted if its score is at or above the threshold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError, located
from voxfuse.scores.metrics import require_both_classes

# Ten errors in independent trials fix a rate to within a factor of two, 19 times in 20. Fewer support no rate.
LEAST_ERRORS = 10
USUAL_RATES = (0.1, 0.01, 0.001)
_LOWEST_RATE = 1e-9
_ROUNDING = 1 + 1e-12  # 0.29 * 100 is just under 29.


def _checked_rate(rate: object) -> float:
    if not isinstance(rate, float | np.floating) or not _LOWEST_RATE <= rate < 1:
        raise InputError(f"expected a false-alarm rate between 0 and 1, such as 0.01 for 1%, got {rate!r}")
    return float(rate)


def _parse_rate(text: str) -> float:
    try:
        return _checked_rate(float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text))
    except (ValueError, InputError):
        raise InputError(f"expected rates between 0 and 1, such as 0.01 or 1%, got '{text}'") from None


@dataclass(frozen=True)
class ThresholdOptions:
    false_alarms: Annotated[
        str, "False-alarm rates to give thresholds for, such as 0.01 or 1%, separated by commas"
    ] = ",".join(map(str, USUAL_RATES))

    @property
    def rates(self) -> list[float]:
        with located("--false-alarms"):
            return [_parse_rate(text.strip()) for text in self.false_alarms.split(",") if text.strip()]


class Errors(NamedTuple):
    misses: int
    targets: int
    false_alarms: int
    nontargets: int

    @classmethod
    def at(cls, threshold: float, scores: Vector, targets: Vector) -> "Errors":
        accepted = scores >= threshold
        return cls(*(int(rows.sum()) for rows in (targets & ~accepted, targets, accepted & ~targets, ~targets)))


class OperatingPoint(NamedTuple):
    rate: float  # The false-alarm rate that was asked for.
    threshold: float | None  # None if the trials are too few for that rate.
    errors: Errors | None

    @property
    def nontargets_needed(self) -> int:
        return math.ceil(LEAST_ERRORS / self.rate / _ROUNDING)

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"rate": self.rate, "threshold": self.threshold}
        if errors := self.errors:
            fields |= {"false_alarm": errors.false_alarms / errors.nontargets, "miss": errors.misses / errors.targets}
            fields |= {"num_false_alarms": errors.false_alarms, "num_misses": errors.misses}
        return fields | {"nontargets_needed": self.nontargets_needed}


def _just_above(score: float, scores: Vector) -> float:
    """A short decimal that rejects `score` and accepts every higher one, so that it works as it is printed."""
    higher = float(scores.min(where=scores > score, initial=math.inf))
    if abs(score) < 1e15:
        for decimals in range(2, 16):
            if score < (rounded := (math.floor(score * 10**decimals) + 1) / 10**decimals) <= higher:
                return float(rounded)
    return higher if higher < math.inf else math.nextafter(score, math.inf)


def operating_points(scores: Vector, targets: Vector, rates: Iterable[float]) -> list[OperatingPoint]:
    """For each rate, the lowest threshold that does not exceed it on these trials.

    Non-targets with no speech are left out of that rate. They would let more of those with speech through.
    """
    require_both_classes(targets)
    impostors = np.sort(scores[~targets & np.isfinite(scores)])[::-1]
    points = []
    for rate in map(_checked_rate, rates):
        allowed = min(math.floor(rate * len(impostors) * _ROUNDING), len(impostors) - 1)
        if allowed < LEAST_ERRORS:
            points.append(OperatingPoint(rate, None, None))
        else:
            threshold = _just_above(float(impostors[allowed]), scores)
            points.append(OperatingPoint(rate, threshold, Errors.at(threshold, scores, targets)))
    return points


def equal_error_threshold(scores: Vector, targets: Vector) -> float:
    """The threshold at which the greater of the two error rates is least."""
    genuine, impostors = np.sort(scores[targets]), np.sort(scores[~targets])
    rejected = np.unique(np.append(impostors, -np.inf))  # Each candidate is just above one of these.
    miss = np.searchsorted(genuine, rejected, "right") / len(genuine)
    false_alarm = 1 - np.searchsorted(impostors, rejected, "right") / len(impostors)
    return _just_above(float(rejected[np.argmin(np.maximum(miss, false_alarm))]), scores)
