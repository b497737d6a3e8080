"""The one path from a batch of questioned audio to scores and ratios. Verification and identification share it."""

import functools
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, require_keys
from voxfuse.io.columns import Column
from voxfuse.io.recordings import Recording
from voxfuse.io.trials import Trials
from voxfuse.scores.voices import log_mean, pooled_log_ratios
from voxfuse.system.audio import in_batches, unused_key
from voxfuse.system.band import TOO_NARROW
from voxfuse.system.batch import Audio, Batch, Scores
from voxfuse.system.engine import Engine, Questioned
from voxfuse.system.enrolment import Enrolment
from voxfuse.system.grounds import Grounds, why_no_ratios
from voxfuse.system.judging import NO_SPEECH, Account, Judge
from voxfuse.system.references import Reference, as_models
from voxfuse.system.verdicts import ASSUMED, Results, Voice
from voxfuse.system.voices import Candidate, candidates_in

Shortlist = Callable[[Trials, Vector], Vector]  # From trials and their scores to the rows to search for shared audio.
NO_ROW = -1
_UNCHECKED = "not checked, since the system gives no ratios"


class Examination(NamedTuple):
    results: Results  # For each trial, in their order.
    by_voice: Results  # For each voice of each trial. Its tests are the candidates' keys.
    rows: Matrix  # Shape (trials, most voices): their rows in `by_voice`, and then NO_ROW.
    best: Vector  # For each trial, the row of the voice that scored highest.
    candidates: dict[str, Candidate]
    questioned: Questioned
    batch: Batch  # Finished, with the values that were to be kept.

    def part_scores(self, name: str) -> Vector:
        """A kept table of scores, for each row of `by_voice`. A part for the other gender gives -inf."""
        scores = np.full(len(self.by_voice.trials), -np.inf)
        if self.batch.has(name):
            scored, values = self.batch.get(name, Scores)
            scores[self.by_voice.trials.find(scored)] = values
        return scores


def _for_each_voice(trials: Trials, keys: dict[str, list[str]]) -> tuple[Trials, Matrix]:
    """Each trial once for each of its test's candidates, and `Examination.rows`."""
    counts = np.array([len(keys[test]) for test in trials.tests.names])
    own_counts, places = counts[trials.tests.codes], np.arange(counts.max())
    exists = places < own_counts[:, None]
    of_trial, place = np.nonzero(exists)
    names = [key for test in trials.tests.names for key in keys[test]]
    tests = Column(names, (np.cumsum(counts) - counts)[trials.tests.codes[of_trial]] + place)
    rows = np.where(exists, (np.cumsum(own_counts) - own_counts)[:, None] + places, NO_ROW)
    return Trials(trials.name, trials.lines[of_trial], trials.models.take(of_trial), tests), rows


def _pooled_notes(notes: Vector, log_ratios: Matrix, scores: Matrix, pooled: Vector) -> None:
    """Add to the best voices' notes, where there were several."""
    tried = np.count_nonzero(scores > -np.inf, axis=1)
    assumed = (np.isnan(log_ratios) & (scores > -np.inf)).any(axis=1) & ~np.isnan(pooled)
    texts: dict[str, str] = {}
    for row in np.flatnonzero(tried > 1).tolist():
        parts = [
            f"{tried[row]} voices were tried",
            notes[row] and f"for the best, {notes[row]}",
            ASSUMED if assumed[row] else "",
        ]
        text = "; ".join(filter(None, parts))
        notes[row] = texts.setdefault(text, text)


class Examiner:
    """For one enrolment, and any number of batches."""

    def __init__(
        self, engine: Engine, grounds: Grounds | None, enrolment: Enrolment, reference: Reference | None, split: bool
    ) -> None:
        if reference and reference.engine.manifest != engine.manifest:
            raise InputError(f"the reference was read by another system than {engine.folder}")
        self.engine, self.enrolment, self.reference, self.split = engine, enrolment, reference, split
        self._grounds, self._obstacle = grounds, why_no_ratios(engine.manifest, grounds)
        self._judge = Judge(grounds, enrolment, reference) if grounds and not self._obstacle else None

    def at_face_value(self, scores: Vector, seconds: Matrix) -> Vector:
        """The log ratios that these scores would have if nothing stood in the way. They are never shown."""
        assert self._grounds
        return self._grounds.calibrations["none"](scores, seconds)

    def account(self, examination: Examination, row: int) -> Account:
        """Of a row of `by_voice`."""
        if not self._judge:
            return Account(_UNCHECKED, _UNCHECKED, None)
        trials = examination.by_voice.trials
        return self._judge.account(examination.questioned, trials.models[row], trials.tests[row])

    def _judged(
        self, questioned: Questioned, trials: Trials, scores: Vector, shortlist: Shortlist | None
    ) -> tuple[Vector, Vector]:
        if self._judge:
            ratios, notes = self._judge(questioned, trials, scores, shortlist(trials, scores) if shortlist else None)
        else:
            ratios, notes = np.full(len(trials), np.nan), np.full(len(trials), self._obstacle, object)
            notes[trials.tests.isin(questioned.narrow)] = f"the recording {TOO_NARROW}"
        notes[scores == -np.inf] = NO_SPEECH
        return ratios, notes

    def _candidates(self, audio: Audio) -> tuple[dict[str, Candidate], dict[str, list[str]]]:
        """By their keys, and each recording's keys. A recording that is not split keeps its own."""
        candidates, keys, used = {}, {test: list[str]() for test in audio}, set(audio)
        witness = functools.partial(log_ratio_between, self.engine, self._grounds, reference=self.reference)
        for test, recording in audio.items():
            for each in candidates_in(recording, self.split, witness):
                key = unused_key(f"{test}-voice{each.name}", used) if each.name else test
                candidates[key] = each._replace(recording=each.recording._replace(key=key))
                keys[test].append(key)
        return candidates, keys

    def _pooled(self, by_voice: Results, rows: Matrix) -> tuple[Vector, Vector, Vector, Vector]:
        """Each trial's best row, score, log ratio and note."""
        scores, log_ratios = np.where(rows == NO_ROW, -np.inf, by_voice.scores[rows]), by_voice.log_ratios[rows]
        best = rows[np.arange(len(rows)), scores.argmax(axis=1)]
        pooled, notes = pooled_log_ratios(log_ratios, scores), by_voice.notes[best]
        _pooled_notes(notes, log_ratios, scores, pooled)
        # A calibrated score is on the scale of a log ratio, so it allows for the number of voices in the same way.
        return best, log_mean(scores) if self.engine.manifest.calibrated else scores.max(axis=1), pooled, notes

    def __call__(
        self, audio: Audio, trials: Trials, keep: Collection[str] = (), shortlist: Shortlist | None = None
    ) -> Examination:
        candidates, keys = self._candidates(audio)
        each_voice, rows = _for_each_voice(trials, keys)
        questioned = self.engine.prepare(Audio({key: each.recording for key, each in candidates.items()}), keep)
        scores, batch = self.engine.run_trials(self.enrolment, questioned, each_voice, keep)
        seconds = questioned.seconds
        voices = each_voice.tests.map(lambda key: Voice(candidates[key].name, seconds[key], candidates[key].turns))
        by_voice = Results(each_voice, scores, *self._judged(questioned, each_voice, scores, shortlist), voices)
        best, pooled_scores, log_ratios, notes = self._pooled(by_voice, rows)
        results = Results(trials, pooled_scores, log_ratios, notes, voices[best])
        return Examination(results, by_voice, rows, best, candidates, questioned, batch)

    def score(
        self,
        recordings: Iterable[Recording],
        trials: Trials,
        keep: Collection[str] = (),
        on_batch: Callable[[Examination, Vector], None] | None = None,
    ) -> Results:
        """All the trials of these recordings. `on_batch` gets each batch's examination, and its rows of the trials."""
        results, rows_of, heard = Results.empty(trials), trials.tests.rows_by_name(), set[str]()
        for audio in in_batches(recordings):
            rows = np.concatenate([rows_of[key] for key in audio])
            examination = self(audio, trials.where(rows), keep)
            for column, own in zip(results[1:], examination.results[1:], strict=True):
                column[rows] = own
            heard.update(audio)
            if on_batch:
                on_batch(examination, rows)
        require_keys("recording", rows_of, heard, "the audio")
        return results


def log_ratio_between(
    engine: Engine, grounds: Grounds | None, known: Recording, questioned: Recording, reference: Reference | None = None
) -> float | None:
    """Each is taken whole. If the ratio depends on the gender, which is unknown, it is the lower."""
    if why_no_ratios(engine.manifest, grounds):
        return None
    try:
        [models] = as_models(engine, [known])
    except InputError:  # The system hears no speech in it. Any other fault will be met again, and reported then.
        return None
    examiner = Examiner(engine, grounds, models, reference, split=False)
    lowest = examiner.score([questioned], Trials.every(models.speakers, [questioned.key])).log_ratios.min()
    return None if np.isnan(lowest) else float(lowest)
