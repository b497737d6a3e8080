"""One system's results: by condition, with intervals, against another system, and in words."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from voxfuse.arrays import Array, Vector
from voxfuse.scores.bootstrap import People, bootstrap, interval, p_value
from voxfuse.scores.metrics import Costs, evaluate

Results = dict[str, Any]
_RESAMPLED = ("eer", "min_dcf")


def by_condition(conditions: Vector | None, targets: Vector) -> Iterator[tuple[str, Vector]]:
    """Each condition that has both classes, with its trials. Numbers in names sort by value: 7 s, 15 s."""
    if conditions is None:
        return
    for name in sorted(np.unique(conditions).tolist(), key=lambda text: re.sub(r"\d+", lambda m: m[0].zfill(12), text)):
        rows = conditions == name
        if 0 < targets[rows].sum() < rows.sum():
            yield name, rows


def intervals(replicates: Array) -> Results:
    """From one system's replicates, shape (replicates, 2)."""
    return {
        f"{name}_interval": bounds for name, bounds in zip(_RESAMPLED, interval(replicates).T.tolist(), strict=True)
    }


def comparison(ours: Results, theirs: Results, differences: Array) -> Results:
    """Ours less theirs, so a negative difference is a gain."""
    return {
        name: {
            "difference": ours[name] - theirs[name],
            "interval": interval(column).tolist(),
            "p_value": p_value(column),
        }
        for name, column in zip(_RESAMPLED, differences.T, strict=True)
    }


def measure(
    systems: list[Vector], targets: Vector, costs: Costs, people: People | None, conditions: Vector | None
) -> Results:
    """The first system's results; a second is what it is tested against."""
    results: Results = {**evaluate(systems[0], targets, costs), **vars(costs)}
    if people is not None:
        replicates = bootstrap(systems, targets, people, costs)
        results |= intervals(replicates[:, 0]) | {"num_people": people.size}
        if len(systems) > 1:
            results["against"] = comparison(
                results, evaluate(systems[1], targets, costs), replicates[:, 0] - replicates[:, 1]
            )
    if conditions is not None:
        results["conditions"] = {
            name: evaluate(systems[0][rows], targets[rows], costs) for name, rows in by_condition(conditions, targets)
        }
    return results


def describe(results: Results, costs: Costs, other: str) -> str:
    def spread(name: str, style: str) -> str:
        bounds = results.get(f"{name}_interval")
        return f" (95%: {bounds[0]:{style}} to {bounds[1]:{style}})" if bounds else ""

    normalised = results["min_dcf_norm"]
    lines = [
        "Trials  {num_target} target, {num_nontarget} non-target, {num_no_speech} with no speech".format(**results),
        f"EER     {results['eer']:.2%}{spread('eer', '.2%')}",
        f"minDCF  {results['min_dcf']:.4f}{spread('min_dcf', '.4f')}, normalised {normalised:.4f} ({costs})",
        "actDCF  {act_dcf:.4f}, normalised {act_dcf_norm:.4f}".format(**results),
        "Cllr    {cllr:.4f}, minimum {min_cllr:.4f}".format(**results),
    ]
    for name, own in results.get("conditions", {}).items():
        lines.append(f"{name}: EER {own['eer']:.2%}, minDCF {own['min_dcf']:.4f}, Cllr {own['cllr']:.4f}")
    if against := results.get("against"):
        for label, name, style in ("EER", "eer", "+.2%"), ("minDCF", "min_dcf", "+.4f"):
            difference, (low, high), p = against[name].values()
            bounds = f"{low:{style}} to {high:{style}}"
            lines.append(f"{label} less that of {other}: {difference:{style}} (95%: {bounds}), p = {p:.3f}")
    return "\n".join(lines)
