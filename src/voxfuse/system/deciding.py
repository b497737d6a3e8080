"""The likelihood ratio above which a trial is accepted, for given costs or a false-alarm rate."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.errors import InputError
from voxfuse.scores.calibration import Calibration
from voxfuse.scores.metrics import Costs
from voxfuse.scores.thresholds import LEAST_ERRORS
from voxfuse.system.grounds import FILE, Grounds, why_no_ratios
from voxfuse.system.manifest import Manifest


def _for_rate(calibration: Calibration, rate: float) -> float:
    """The lowest threshold that at most this share of development non-targets pass, both whole and cut short."""
    count = len(calibration.nontargets)
    if not count:
        raise InputError(
            f"the system did not keep its development trials, which a false-alarm rate needs; remove its {FILE} and "
            "run its recipe again, or give --p-target"
        )
    if rate * count < LEAST_ERRORS:
        raise InputError(
            f"the development set's {count} non-target trials cannot support a false-alarm rate of {rate:g}; "
            f"the lowest is {LEAST_ERRORS} in {count}, about {LEAST_ERRORS / count:.2g}"
        )
    sets = [ratios for ratios in (calibration.nontargets, calibration.cut_nontargets) if len(ratios)]
    return float(max(calibration.bounds[0], *(ratios[-1 - int(rate * len(ratios))] for ratios in sets)))


@dataclass(frozen=True)
class DecisionOptions:
    p_target: Annotated[float, "Decide at least cost, with this prior probability of a target trial"] = math.nan
    c_miss: Annotated[float, "With --p-target: the cost of a miss"] = 1
    c_fa: Annotated[float, "With --p-target: the cost of a false alarm"] = 1
    false_alarm_rate: Annotated[float, "Or decide at this rate on the development set, as a fraction"] = math.nan

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            is_cost, option = name.startswith("c_"), "--" + name.replace("_", "-")
            if not isinstance(value, int | float | np.number):
                raise InputError(f"{option}: expected a number, got {value!r}")
            if is_cost and not 0 < value < math.inf:
                raise InputError(f"{option}: expected a cost above 0, got {value:g}")
            if not is_cost and (value <= 0 or value >= 1):
                raise InputError(f"{option}: expected a fraction above 0 and below 1, such as 0.01, got {value:g}")
        if math.isnan(self.p_target) and (self.c_miss, self.c_fa) != (1, 1):
            raise InputError("--c-miss and --c-fa need --p-target")
        if not math.isnan(self.p_target) and not math.isnan(self.false_alarm_rate):
            raise InputError("give --p-target or --false-alarm-rate, not both")

    def threshold(self, manifest: Manifest, grounds: Grounds | None, has_reference: bool) -> float | None:
        """A natural logarithm. None if no decision is asked for."""
        if math.isnan(self.p_target) and math.isnan(self.false_alarm_rate):
            return None
        if obstacle := why_no_ratios(manifest, grounds):
            raise InputError(f"there can be no decision: {obstacle}")
        assert grounds
        # With a reference, a trial may come by any of the calibrations.
        calibrations = list(grounds.calibrations.values()) if has_reference else [grounds.calibrations["none"]]
        if math.isnan(self.p_target):
            threshold = max(_for_rate(each, self.false_alarm_rate) for each in calibrations)
        else:
            threshold = Costs(self.p_target, self.c_miss, self.c_fa).threshold
        lowest, highest = max(each.bounds[0] for each in calibrations), min(each.bounds[1] for each in calibrations)
        if not lowest <= threshold < highest:
            raise InputError(
                f"that puts the threshold at a ratio of {math.exp(threshold):.4g}, but the development set supports "
                f"only ratios from {math.exp(lowest):.4g} to {math.exp(highest):.4g}, so the speech could not decide"
            )
        return threshold
