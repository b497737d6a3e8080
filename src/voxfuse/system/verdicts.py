"""From a trial's score to what may be said about it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from voxfuse.arrays import Vector
from voxfuse.io.trials import Trials
from voxfuse.system.manifest import Manifest

NO_SPEECH, WITHHELD = "no speech", "withheld"
_UNCALIBRATED = "the system had no development set, so its score is not a likelihood ratio"
_LARGEST_LOG = 700  # Beyond it, the ratio is no float.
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
        return None if self.log_likelihood_ratio is None else math.exp(min(self.log_likelihood_ratio, _LARGEST_LOG))


class Results(NamedTuple):
    """The scores of some trials, and what was found out about their questioned recordings."""

    trials: Trials
    scores: Vector
    test_seconds: dict[str, float]
    withheld: dict[str, str]  # For a recording that can have no ratio: the cause, and the remedy.


def _verdict(manifest: Manifest, score: float, seconds: dict[str, float], withheld: str) -> Verdict:
    ratio = None
    if score == -math.inf:
        note = NO_SPEECH
    elif withheld:
        note = withheld
    elif not manifest.calibrated:
        note = _UNCALIBRATED
    else:
        ratio = score
        note = "; ".join(
            f"{side} duration is outside the calibrated range of {least:.1f} to {most:.1f} s"
            for side, (least, most) in manifest.calibrated_seconds.items()
            if not least <= seconds[side] <= most
        )
    return Verdict(score, ratio, note, seconds["model"], seconds["test"])


def verdicts(
    manifest: Manifest, model_seconds: dict[str, float], results: Results
) -> Iterator[tuple[str, str, Verdict]]:
    """Each trial's model, test and verdict."""
    trials = results.trials
    for start in range(0, len(trials), _ROWS):
        rows = slice(start, start + _ROWS)
        columns = trials.models.strings(rows), trials.tests.strings(rows), results.scores[rows].tolist()
        for model, test, score in zip(*columns, strict=True):
            seconds = {"model": model_seconds[model], "test": results.test_seconds[test]}
            yield model, test, _verdict(manifest, score, seconds, results.withheld.get(test, ""))


def table_rows(manifest: Manifest, model_seconds: dict[str, float], results: Results) -> Iterator[list[object]]:
    """The table of steps/verify.sh, header first."""
    answers = ["likelihood_ratio", "log_likelihood_ratio"] if manifest.calibrated else ["uncalibrated_score"]
    yield ["model", "test", *answers, "model_seconds", "test_seconds", "note", "score"]
    for model, test, verdict in verdicts(manifest, model_seconds, results):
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
