"""All that one report has to tell, before it is put into words or on a page."""

from dataclasses import dataclass
from functools import cached_property

from voxfuse.arrays import Vector
from voxfuse.report.mistakes import Mistakes
from voxfuse.report.run import Run
from voxfuse.report.summary import Summary
from voxfuse.scores.thresholds import Errors, OperatingPoint, operating_points

SET_NAMES = {"eval": "evaluation", "dev": "development"}


@dataclass
class Scored:
    """One list of trials. Without labels it has scores and nothing else."""

    name: str  # "dev" or "eval"
    system: str  # The main one.
    scores: Vector
    calibrated: bool
    summary: Summary | None = None
    mistakes: Mistakes | None = None

    def errors_at(self, threshold: float) -> Errors | None:
        return Errors.at(threshold, self.scores, self.summary.targets) if self.summary else None


@dataclass
class Findings:
    data: str  # Where it came from.
    unfamiliar: str  # Why the evaluation's scores are not likelihood ratios, although the development set's are.
    main: Scored
    dev: Scored | None
    false_alarm_rates: list[float]
    run: Run | None

    @property
    def summaries(self) -> list[Summary]:
        return [scored.summary for scored in (self.main, self.dev) if scored and scored.summary]

    @property
    def chosen_on(self) -> Scored:
        """The trials that thresholds are chosen on."""
        return self.dev if self.dev and self.dev.summary else self.main

    @cached_property
    def points(self) -> list[OperatingPoint]:
        summary = self.chosen_on.summary
        return operating_points(self.chosen_on.scores, summary.targets, self.false_alarm_rates) if summary else []
