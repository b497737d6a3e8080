"""The one path from a batch of questioned audio to scores and ratios. Verification and identification share it."""

from collections.abc import Callable, Collection

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError
from voxfuse.io.trials import Trials
from voxfuse.system.band import TOO_NARROW
from voxfuse.system.batch import Audio, Batch
from voxfuse.system.engine import Engine, Questioned
from voxfuse.system.enrolment import Enrolment
from voxfuse.system.grounds import Grounds, why_no_ratios
from voxfuse.system.judging import NO_SPEECH, Judge
from voxfuse.system.references import Reference
from voxfuse.system.verdicts import Results

Shortlist = Callable[[Trials, Vector], Vector]  # From trials and their scores to the rows to search for shared audio.


class Examiner:
    """For one enrolment, and any number of batches."""

    def __init__(
        self, engine: Engine, grounds: Grounds | None, enrolment: Enrolment, reference: Reference | None
    ) -> None:
        if reference and reference.engine.manifest != engine.manifest:
            raise InputError(f"the reference was read by another system than {engine.folder}")
        self._engine, self._grounds, self.enrolment = engine, grounds, enrolment
        self._obstacle = why_no_ratios(engine.manifest, grounds)
        self._judge = Judge(grounds, enrolment, reference) if grounds and not self._obstacle else None

    def at_face_value(self, scores: Vector, seconds: Matrix) -> Vector:
        """The log ratios that these scores would have if nothing stood in the way. They are never shown."""
        assert self._grounds
        return self._grounds.calibrations["none"](scores, seconds)

    def _judged(self, questioned: Questioned, trials: Trials, scores: Vector, shortlist: Shortlist | None) -> Results:
        if self._judge:
            ratios, notes = self._judge(questioned, trials, scores, shortlist(trials, scores) if shortlist else None)
        else:
            ratios, notes = np.full(len(trials), np.nan), np.full(len(trials), self._obstacle, object)
            notes[trials.tests.isin(questioned.narrow)] = f"the recording {TOO_NARROW}"
        notes[scores == -np.inf] = NO_SPEECH
        return Results(trials, scores, ratios, notes, questioned.seconds)

    def __call__(
        self, audio: Audio, trials: Trials, keep: Collection[str] = (), shortlist: Shortlist | None = None
    ) -> tuple[Results, Batch]:
        """One result for each trial, in their order; and the finished batch, with the values in `keep`."""
        questioned = self._engine.prepare(audio, keep)
        scores, batch = self._engine.run_trials(self.enrolment, questioned, trials, keep)
        return self._judged(questioned, trials, scores, shortlist), batch
