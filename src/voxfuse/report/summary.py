"""Several systems on one trial list, and the tables that show them."""

from dataclasses import dataclass
from functools import cached_property

from voxfuse.arrays import Array, Vector
from voxfuse.report.evaluation import POOLED, Conditions, Results, by_condition, comparison, intervals, is_rough
from voxfuse.report.tables import Rows
from voxfuse.report.wording import percent
from voxfuse.scores.bootstrap import People, bootstrap
from voxfuse.scores.metrics import Costs, evaluate

_TSV_COLUMNS = (
    "eer", "min_dcf", "min_dcf_norm", "act_dcf", "act_dcf_norm", "cllr", "min_cllr",
    "num_target", "num_nontarget", "num_no_speech",
)  # fmt: skip
_NEED_CALIBRATION = ("act_dcf", "act_dcf_norm", "cllr")
TSV_HEADER = ["set", "system", "condition", *_TSV_COLUMNS, "eer_low", "eer_high", "min_dcf_low", "min_dcf_high", "data"]


def _marked_eer(results: Results) -> str:
    return f"~{percent(results['eer'], 1)}" if is_rough(results) else f"{results['eer']:.2%}"


@dataclass
class Summary:
    name: str  # "dev" or "eval"
    systems: dict[str, Vector]
    targets: Vector
    people: People
    conditions: Conditions
    costs: Costs
    calibrated: bool

    @property
    def main(self) -> str:
        """The last system, which the others are tested against."""
        return list(self.systems)[-1]

    @cached_property
    def _replicates(self) -> Array:
        return bootstrap(list(self.systems.values()), self.targets, self.people, self.costs)

    @cached_property
    def results(self) -> dict[tuple[str, str], Results]:
        """By (condition, system). Only the pooled results have intervals."""
        results = {}
        for index, (system, scores) in enumerate(self.systems.items()):
            results[POOLED, system] = evaluate(scores, self.targets, self.costs) | intervals(self._replicates[:, index])
        for condition, rows in by_condition(self.conditions, self.targets).items():
            for system, scores in self.systems.items():
                results[condition, system] = evaluate(scores[rows], self.targets[rows], self.costs)
        return results

    def caption(self) -> str:
        silent = max(self.results[POOLED, system]["num_no_speech"] for system in self.systems)
        counts = f"{self.targets.sum()} target and {(~self.targets).sum()} non-target trials, {silent} with no speech"
        return f"{self.name}: {counts}; {self.people.size} people; {self.costs}"

    def table(self, pooled_only: bool = False) -> Rows:
        calibration = ["actDCF", "Cllr"] * self.calibrated
        rows = [["Condition", "System", "EER", "95% interval", "minDCF", "norm. minDCF", *calibration, "min Cllr"]]
        for (condition, system), own in self.results.items():
            # With no errors, every draw has none too, and an interval of 0 to 0 would claim certainty.
            spread = "{:.1%} to {:.1%}".format(*own["eer_interval"]) if own["eer"] and "eer_interval" in own else ""
            actual = [f"{own['act_dcf']:.4f}", f"{own['cllr']:.3f}"] * self.calibrated
            costs = f"{own['min_dcf']:.4f}", f"{own['min_dcf_norm']:.4f}"
            rows.append([condition, system, f"{own['eer']:.2%}", spread, *costs, *actual, f"{own['min_cllr']:.3f}"])
        if self.conditions and not pooled_only:
            return rows
        return [row[1:] for row in rows[: 1 + len(self.systems)]]

    def conditions_table(self) -> Rows:
        """The main system's, with the counts that each row rests on."""
        rows = [["Condition", "Targets", "Non-targets", "EER", "minDCF", "Cllr" if self.calibrated else "min Cllr"]]
        for (condition, system), own in self.results.items():
            if system == self.main:
                counts = f"{own['num_target']:,}", f"{own['num_nontarget']:,}"
                cllr = own["cllr" if self.calibrated else "min_cllr"]
                rows.append([condition, *counts, _marked_eer(own), f"{own['min_dcf']:.4f}", f"{cllr:.3f}"])
        return rows

    def eers_by_condition(self, systems: list[str]) -> Rows:
        conditions = dict.fromkeys(condition for condition, _ in self.results)
        rows = [[name, *(_marked_eer(self.results[name, system]) for system in systems)] for name in conditions]
        return [["Condition", *systems], *rows]

    def against(self, other: str) -> Results:
        """The main system's results less another's."""
        differences = self._replicates[:, -1] - self._replicates[:, list(self.systems).index(other)]
        return comparison(self.results[POOLED, self.main], self.results[POOLED, other], differences)

    def paired_tests(self) -> Rows:
        rows = [["Compared with", "EER difference", "95% interval", "p", "minDCF difference", "95% interval", "p"]]
        for other in list(self.systems)[:-1]:
            tests, row = self.against(other), [other]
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
