"""Several systems on one trial list, and the tables that show them."""

from dataclasses import dataclass
from functools import cached_property

from voxfuse.arrays import Array, Vector
from voxfuse.report.evaluation import Results, by_condition, comparison, intervals
from voxfuse.report.tables import Rows
from voxfuse.scores.bootstrap import People, bootstrap
from voxfuse.scores.metrics import Costs, evaluate

POOLED = "all"
_TSV_COLUMNS = (
    "eer", "min_dcf", "min_dcf_norm", "act_dcf", "act_dcf_norm", "cllr", "min_cllr",
    "num_target", "num_nontarget", "num_no_speech",
)  # fmt: skip
_NEED_CALIBRATION = ("act_dcf", "act_dcf_norm", "cllr")
TSV_HEADER = ["set", "system", "condition", *_TSV_COLUMNS, "eer_low", "eer_high", "min_dcf_low", "min_dcf_high", "data"]


@dataclass
class Summary:
    name: str  # "dev" or "eval"
    systems: dict[str, Vector]
    targets: Vector
    people: People
    conditions: Vector | None
    costs: Costs
    calibrated: bool

    @cached_property
    def _replicates(self) -> Array:
        return bootstrap(list(self.systems.values()), self.targets, self.people, self.costs)

    @cached_property
    def results(self) -> dict[tuple[str, str], Results]:
        """By (condition, system). Only the pooled results have intervals."""
        results = {}
        for index, (system, scores) in enumerate(self.systems.items()):
            results[POOLED, system] = evaluate(scores, self.targets, self.costs) | intervals(self._replicates[:, index])
        for condition, rows in by_condition(self.conditions, self.targets):
            for system, scores in self.systems.items():
                results[condition, system] = evaluate(scores[rows], self.targets[rows], self.costs)
        return results

    def caption(self) -> str:
        silent = max(self.results[POOLED, system]["num_no_speech"] for system in self.systems)
        counts = f"{self.targets.sum()} target and {(~self.targets).sum()} non-target trials, {silent} with no speech"
        return f"{self.name}: {counts}; {self.people.size} people; {self.costs}"

    def table(self) -> Rows:
        calibration = ["actDCF", "Cllr"] * self.calibrated
        rows = [["Condition", "System", "EER", "95% interval", "minDCF", "norm. minDCF", *calibration, "min Cllr"]]
        for (condition, system), own in self.results.items():
            spread = "{:.1%} to {:.1%}".format(*own["eer_interval"]) if "eer_interval" in own else ""
            actual = [f"{own['act_dcf']:.4f}", f"{own['cllr']:.3f}"] * self.calibrated
            costs = f"{own['min_dcf']:.4f}", f"{own['min_dcf_norm']:.4f}"
            rows.append([condition, system, f"{own['eer']:.2%}", spread, *costs, *actual, f"{own['min_cllr']:.3f}"])
        return rows if self.conditions is not None else [row[1:] for row in rows]

    def paired_tests(self) -> Rows:
        """The last system against each of the others."""
        *others, last = self.systems
        rows = [[f"{last} less", "EER", "95% interval", "p", "minDCF", "95% interval", "p"]]
        for index, other in enumerate(others):
            differences = self._replicates[:, -1] - self._replicates[:, index]
            tests, row = comparison(self.results[POOLED, last], self.results[POOLED, other], differences), [other]
            for test, style in zip(tests.values(), ("+.2%", "+.4f"), strict=True):
                low, high = test["interval"]
                row += [f"{test['difference']:{style}}", f"{low:{style}} to {high:{style}}", f"{test['p_value']:.3f}"]
            rows.append(row)
        return rows

    def tsv_rows(self, data: str) -> Rows:
        return [
            [
                self.name, system, condition,
                *(own[column] if self.calibrated or column not in _NEED_CALIBRATION else "" for column in _TSV_COLUMNS),
                *own.get("eer_interval", ("", "")), *own.get("min_dcf_interval", ("", "")), data,
            ]
            for (condition, system), own in self.results.items()
        ]  # fmt: skip
