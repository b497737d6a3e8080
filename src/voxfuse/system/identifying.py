"""Searching a list: for each recording, the people who score best, and how probable each is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError
from voxfuse.io.recordings import Recording
from voxfuse.io.trials import Trials
from voxfuse.options import AT_LEAST_ONE, PROBABILITY
from voxfuse.scores.identification import Posteriors, best_of_each, of_any_voice
from voxfuse.system.audio import in_batches
from voxfuse.system.examining import NO_ROW, Examination, Examiner
from voxfuse.system.judging import NO_SPEECH
from voxfuse.system.manifest import Manifest
from voxfuse.system.verdicts import WITHHELD, Verdict, table_cells, table_header, verdicts

_TRIALS_AT_ONCE = 500_000
_SEARCHED_FOR_COPIES = 10  # The best people. That search is slow, and a copy scores far above other speech.


@dataclass(frozen=True)
class SearchOptions:
    top: Annotated[int, "People to give for each recording", AT_LEAST_ONE] = 5
    prior: Annotated[float, "Probability, before hearing it, that a recording's speaker is listed", PROBABILITY] = 0.5

    def __post_init__(self) -> None:
        if not isinstance(self.top, int | np.integer) or self.top < 1:
            raise InputError(f"top: expected a whole number of at least 1, got {self.top!r}")
        if not isinstance(self.prior, float | np.floating) or not 0 < self.prior < 1:
            raise InputError(f"prior: expected a probability above 0 and below 1, got {self.prior!r}")


@dataclass(frozen=True)
class Match:
    rank: int  # From 1, by score.
    person: str
    model: str  # The person's that scored best.
    verdict: Verdict
    posterior: float | None  # None if there are no grounds for one.


@dataclass(frozen=True)
class Identification:
    test: str
    matches: list[Match]  # Empty if the recording has no speech.
    posterior_of_none: float | None
    prior: float
    note: str  # Why there are no posteriors, if the verdicts' own notes do not say.


class _Search:
    def __init__(self, examiner: Examiner, options: SearchOptions) -> None:
        self._examiner, self._options = examiner, options
        self._speakers, self._seconds = examiner.enrolment.speakers, examiner.enrolment.seconds
        self.models = sorted(self._speakers)
        self._people = np.unique([self._speakers[name].person for name in self.models], return_inverse=True)[1]
        self._model_seconds = np.array([self._seconds[name] for name in self.models])

    def shortlist(self, trials: Trials, scores: Vector) -> Vector:
        """The trials that are searched for shared audio."""
        count = max(self._options.top, _SEARCHED_FOR_COPIES)
        by_test = trials.tests.rows_by_name().values()
        return np.concatenate([rows[best_of_each(scores[rows], self._people)[:count]] for rows in by_test])

    def _posteriors(self, examination: Examination, rows: Vector) -> tuple[Posteriors | None, str]:
        results = examination.by_voice
        heard = np.array(
            [own for own in examination.rows[rows].T if own[0] != NO_ROW and results.scores[own[0]] > -np.inf]
        )
        ratios, scores = results.log_ratios[heard], results.scores[heard]  # Shape (voices, models).
        if np.isnan(ratios).all():
            return None, ""
        seconds = np.broadcast_arrays(self._model_seconds, [[voice.seconds] for voice in results.voices[heard[:, 0]]])
        at_face_value = self._examiner.at_face_value(scores.ravel(), np.reshape(seconds, (2, -1)).T).reshape(
            heard.shape
        )
        if found := of_any_voice(ratios, at_face_value, self._people, self._options.prior):
            return found, ""
        rival = self.models[int(np.where(np.isnan(ratios), scores, -np.inf).max(axis=0).argmax())]
        return None, f"there is no posterior, since {rival} scores high and has no ratio"

    def identification(self, examination: Examination, test: str, rows: Vector) -> Identification:
        """`rows` are the test's trials, one for each model."""
        prior, results = self._options.prior, examination.results
        if np.isneginf(results.scores[rows]).all():
            return Identification(test, [], None, prior, NO_SPEECH)
        found, note = self._posteriors(examination, rows)
        best = best_of_each(results.scores[rows], self._people)[: self._options.top]
        matches: list[Match] = []
        for place, (model, _, verdict) in zip(best, verdicts(self._seconds, results.where(rows[best])), strict=True):
            posterior = None
            if found and verdict.log_likelihood_ratio is not None:
                posterior = float(found.people[self._people[place]])
            matches.append(Match(len(matches) + 1, self._speakers[model].person, model, verdict, posterior))
        return Identification(test, matches, found.nobody if found else None, prior, note)


def identify(examiner: Examiner, recordings: Iterable[Recording], options: SearchOptions) -> Iterator[Identification]:
    search = _Search(examiner, options)
    for audio in in_batches(recordings, most=max(_TRIALS_AT_ONCE // len(search.models), 1)):
        examination = examiner(audio, Trials.every(search.models, audio), shortlist=search.shortlist)
        for test, rows in examination.results.trials.tests.rows_by_name().items():
            yield search.identification(examination, test, rows)


def _probability(value: float | None) -> object:
    return WITHHELD if value is None else value


def identification_header(manifest: Manifest) -> list[object]:
    return [*table_header(manifest), "rank", "person", "posterior", "posterior_of_none", "prior"]


def identification_rows(manifest: Manifest, found: Identification) -> Iterator[list[object]]:
    """A recording's rows in the table of steps/identify.sh. One with no speech gets one row, which names nobody."""
    if not found.matches:
        cells = table_cells(manifest, "", found.test, Verdict(-np.inf, None, NO_SPEECH, 0.0, 0.0))
        yield [*cells, "", "", NO_SPEECH, NO_SPEECH, found.prior]
    for match in found.matches:
        cells = table_cells(manifest, match.model, found.test, match.verdict, found.note)
        answers = _probability(match.posterior), _probability(found.posterior_of_none)
        yield [*cells, match.rank, match.person, *answers, found.prior]
