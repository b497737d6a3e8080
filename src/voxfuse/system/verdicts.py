"""What is said about each trial, to Python and in the table of steps/verify.sh."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from voxfuse.arrays import Vector
from voxfuse.io.trials import Trials
from voxfuse.system.judging import NO_SPEECH
from voxfuse.system.manifest import Manifest

WITHHELD = "withheld"
_ROWS = 1 << 14


@dataclass(frozen=True)
class Verdict:
    score: float  # The recipe's own score, fit for ranking. It is -inf if the recording has no speech.
    log_likelihood_ratio: float | None  # Natural; None if there are no grounds for one, and `note` says why.
    note: str
    model_seconds: float
    test_seconds: float

    @property
    def likelihood_ratio(self) -> float | None:
        return None if self.log_likelihood_ratio is None else math.exp(self.log_likelihood_ratio)


class Results(NamedTuple):
    trials: Trials
    scores: Vector
    log_ratios: Vector  # NaN where there is none.
    notes: Vector  # Of texts.
    test_seconds: dict[str, float]


def verdicts(model_seconds: dict[str, float], results: Results) -> Iterator[tuple[str, str, Verdict]]:
    """Each trial's model, test and verdict."""
    trials = results.trials
    for start in range(0, len(trials), _ROWS):
        rows = slice(start, start + _ROWS)
        values = (column[rows].tolist() for column in (results.scores, results.log_ratios, results.notes))
        for model, test, score, ratio, note in zip(
            trials.models.strings(rows), trials.tests.strings(rows), *values, strict=True
        ):
            seconds = model_seconds[model], results.test_seconds[test]
            yield model, test, Verdict(score, None if math.isnan(ratio) else ratio, note, *seconds)


def table_rows(manifest: Manifest, model_seconds: dict[str, float], results: Results) -> Iterator[list[object]]:
    """The table of steps/verify.sh, header first."""
    answers = ["likelihood_ratio", "log_likelihood_ratio"] if manifest.calibrated else ["uncalibrated_score"]
    yield ["model", "test", *answers, "model_seconds", "test_seconds", "note", "score"]
    for model, test, verdict in verdicts(model_seconds, results):
        has_speech = verdict.score > -math.inf
        score = verdict.score if has_speech else NO_SPEECH
        cells: list[object]
        if not manifest.calibrated:
            cells = [score]
        elif verdict.likelihood_ratio is None:
            cells = [WITHHELD if has_speech else NO_SPEECH] * 2
        else:
            cells = [float(f"{verdict.likelihood_ratio:.4g}"), verdict.log_likelihood_ratio]
        yield [model, test, *cells, verdict.model_seconds, verdict.test_seconds, verdict.note, score]
