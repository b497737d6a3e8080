"""What is said about each trial, to Python and in the table of steps/verify.sh."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.io.trials import Trials
from voxfuse.stages.voices import Spans
from voxfuse.system.judging import NO_SPEECH
from voxfuse.system.manifest import Manifest
from voxfuse.system.voices import as_times

WITHHELD = "withheld"
WHOLE = "all"  # In tables, the voice and the times of a recording that was taken as one.
ASSUMED = "a voice with no ratio counts as 1"
_MOST_ASSUMED = 0.75  # What three such voices of four add to a ratio.
_ROWS = 1 << 14


@dataclass(frozen=True)
class Verdict:
    score: float  # The recipe's own score, fit for ranking. It is -inf if the recording has no speech.
    log_likelihood_ratio: float | None  # Natural; None if there are no grounds for one, and `note` says why.
    note: str
    model_seconds: float
    test_seconds: float
    threshold: float | None = None  # Of the log ratio, if a decision was asked for.
    voice: str = ""  # The one that scored highest, such as "2", "B" or "B2". Empty if the recording was taken whole.
    times: Spans = ()  # Its turns. `test_seconds` is of its speech.

    @property
    def likelihood_ratio(self) -> float | None:
        return None if self.log_likelihood_ratio is None else math.exp(self.log_likelihood_ratio)

    @property
    def accepted(self) -> bool | None:
        """None if no decision was asked for, or if there is no ratio to decide by."""
        if self.threshold is None or self.log_likelihood_ratio is None:
            return None
        margin = math.exp(self.log_likelihood_ratio) - math.exp(self.threshold)
        if ASSUMED in self.note and 0 < margin <= _MOST_ASSUMED:  # A voice with no ratio must not be why it passes.
            return None
        return self.log_likelihood_ratio > self.threshold


@dataclass(frozen=True)
class Voice:
    """What was scored of a questioned recording."""

    name: str
    seconds: float  # Of speech.
    times: Spans


class Results(NamedTuple):
    trials: Trials
    scores: Vector
    log_ratios: Vector  # NaN where there is none.
    notes: Vector  # Of texts.
    voices: Vector  # Of Voice.

    @classmethod
    def empty(cls, trials: Trials) -> "Results":
        count = len(trials)
        return cls(trials, np.empty(count), np.empty(count), np.empty(count, object), np.empty(count, object))

    def where(self, rows: Vector) -> "Results":
        return Results(
            self.trials.where(rows), self.scores[rows], self.log_ratios[rows], self.notes[rows], self.voices[rows]
        )


def verdicts(
    model_seconds: dict[str, float], results: Results, threshold: float | None = None
) -> Iterator[tuple[str, str, Verdict]]:
    """Each trial's model, test and verdict."""
    trials = results.trials
    for start in range(0, len(trials), _ROWS):
        rows = slice(start, start + _ROWS)
        values = (
            column[rows].tolist() for column in (results.scores, results.log_ratios, results.notes, results.voices)
        )
        for model, test, score, ratio, note, voice in zip(
            trials.models.strings(rows), trials.tests.strings(rows), *values, strict=True
        ):
            seconds = model_seconds[model], voice.seconds
            yield (
                model,
                test,
                Verdict(
                    score, None if math.isnan(ratio) else ratio, note, *seconds, threshold, voice.name, voice.times
                ),
            )


def table_header(manifest: Manifest) -> list[object]:
    answers = ["likelihood_ratio", "log_likelihood_ratio"] if manifest.calibrated else ["uncalibrated_score"]
    return ["model", "test", *answers, "model_seconds", "test_seconds", "note", "score", "voice", "times"]


def _as_ratio(log_ratio: float) -> float:
    return float(f"{math.exp(log_ratio):.4g}")


def _instead_of_an_answer(verdict: Verdict) -> str:
    return WITHHELD if verdict.score > -math.inf else NO_SPEECH


def decision_of(verdict: Verdict) -> str:
    return {True: "accept", False: "reject", None: _instead_of_an_answer(verdict)}[verdict.accepted]


def table_cells(manifest: Manifest, model: str, test: str, verdict: Verdict, remark: str = "") -> list[object]:
    """A row under `table_header`. A `remark` is added to the note."""
    score = verdict.score if verdict.score > -math.inf else NO_SPEECH
    answers: list[object]
    if not manifest.calibrated:
        answers = [score]
    elif verdict.log_likelihood_ratio is None:
        answers = [_instead_of_an_answer(verdict)] * 2
    else:
        answers = [_as_ratio(verdict.log_likelihood_ratio), verdict.log_likelihood_ratio]
    note = f"{verdict.note}; {remark}" if verdict.note and remark else verdict.note or remark
    matched = (verdict.voice, as_times(verdict.times)) if verdict.times else (WHOLE, WHOLE)
    return [model, test, *answers, verdict.model_seconds, verdict.test_seconds, note, score, *matched]


def table_rows(
    manifest: Manifest, model_seconds: dict[str, float], results: Results, threshold: float | None = None
) -> Iterator[list[object]]:
    """The table of steps/verify.sh, header first."""
    yield table_header(manifest) + ([] if threshold is None else ["decision", "threshold"])
    for model, test, verdict in verdicts(model_seconds, results, threshold):
        row = table_cells(manifest, model, test, verdict)
        if threshold is not None:
            row += [decision_of(verdict), _as_ratio(threshold)]
        yield row
