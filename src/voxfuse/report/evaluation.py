"""One system's results: by condition, with intervals, against another system, and in words."""

from collections.abc import Iterable
from typing import Any

from voxfuse.arrays import Array, Vector
from voxfuse.report.wording import count, percent, share
from voxfuse.scores.bootstrap import People, bootstrap, interval, p_value
from voxfuse.scores.metrics import Costs, evaluate
from voxfuse.scores.thresholds import LEAST_ERRORS, operating_points

Results = dict[str, Any]
Conditions = dict[str, Vector]  # The numbers of each condition's trials.
POOLED = "all"
_RESAMPLED = ("eer", "min_dcf")


def by_condition(conditions: Conditions, targets: Vector) -> Conditions:
    """Those that have both classes."""
    return {name: rows for name, rows in conditions.items() if 0 < targets[rows].sum() < len(rows)}


def is_rough(results: Results) -> bool:
    """Whether the errors of the rarer class, at the equal error rate, are too few to support it."""
    return bool(results["eer"] * min(results["num_target"], results["num_nontarget"]) < LEAST_ERRORS)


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
    systems: list[Vector],
    targets: Vector,
    costs: Costs,
    people: People | None,
    conditions: Conditions,
    false_alarms: Iterable[float],
) -> Results:
    """The first system's results; a second is what it is tested against."""
    results: Results = {**evaluate(systems[0], targets, costs), **vars(costs)}
    results["thresholds"] = [point.as_json() for point in operating_points(systems[0], targets, false_alarms)]
    if people is not None:
        replicates = bootstrap(systems, targets, people, costs)
        results |= intervals(replicates[:, 0]) | {"num_people": people.size}
        if len(systems) > 1:
            results["against"] = comparison(
                results, evaluate(systems[1], targets, costs), replicates[:, 0] - replicates[:, 1]
            )
    if conditions:
        results["conditions"] = {
            name: evaluate(systems[0][rows], targets[rows], costs)
            for name, rows in by_condition(conditions, targets).items()
        }
        results["one_class_conditions"] = [name for name in conditions if name not in results["conditions"]]
    return results


def _threshold_line(point: Results, results: Results) -> str:
    label = f"For {percent(point['rate'])} false alarms:"
    if point["threshold"] is not None:
        false_alarms = share(point["num_false_alarms"], results["num_nontarget"])
        misses = share(point["num_misses"], results["num_target"])
        return f"{label} accept from {point['threshold']}; false alarms {false_alarms}, misses {misses}"
    return f"{label} no threshold; it takes {count(point['nontargets_needed'], 'non-target trial')} with speech"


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
        *(_threshold_line(point, results) for point in results["thresholds"]),
    ]
    for name, own in results.get("conditions", {}).items():
        figures = "EER {eer:.2%}, minDCF {min_dcf:.4f}, Cllr {cllr:.4f}".format(**own)
        lines.append(f"{name}: {figures} ({own['num_target']} target, {own['num_nontarget']} non-target)")
    lines += [f"{name}: left out, as its trials are of one class" for name in results.get("one_class_conditions", [])]
    if against := results.get("against"):
        for label, name, style in ("EER", "eer", "+.2%"), ("minDCF", "min_dcf", "+.4f"):
            difference, (low, high), p = against[name].values()
            bounds = f"{low:{style}} to {high:{style}}"
            lines.append(f"{label} less that of {other}: {difference:{style}} (95%: {bounds}), p = {p:.3f}")
    return "\n".join(lines)
