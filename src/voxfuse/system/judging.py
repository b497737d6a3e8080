"""From scores to likelihood ratios, or to the reason why a trial can have none."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.frontend.conditions import MEASURES
from voxfuse.io.trials import Trials
from voxfuse.scores.calibration import LEAST_SECONDS
from voxfuse.scores.copies import SHARED, likeness
from voxfuse.scores.familiarity import Familiar, for_length
from voxfuse.scores.populations import LEAST_REFERENCES, impostors, pooled_spread
from voxfuse.system.band import TOO_NARROW
from voxfuse.system.engine import Questioned
from voxfuse.system.enrolment import Enrolment
from voxfuse.system.grounds import Grounds, Normalised
from voxfuse.system.listening import CONDITIONS, PRINTS
from voxfuse.system.references import Reference

NO_SPEECH = "no speech"
_KNOWN, _QUESTIONED = "the known speech", "the questioned speech"
_A_COPY = (
    "the questioned recording shares audio with the enrolment, or repeats its words very closely; "
    "compare recordings of different speech"
)
_AT_THE_BOUND = "the ratio is at the bound that the development trials can support"
_REMEDY = "give --reference, with about 25 recordings of other people in the same conditions"
_MARKED = 2.5  # Deviations from the familiar, beyond which a measure is named as a cause.
# A reference shows where other people's scores lie, but not one person's. In harder conditions those are lower, as
# they are for shorter speech, so the speech counts at this share of its length.
_WORTH_ELSEWHERE = 0.5
_COPIES_SCORE_ABOVE = -1  # Looking for shared audio takes time, and a copy's log ratio is far above this.


def unfamiliarity(familiar: list[Familiar], descriptions: list[Vector]) -> str:
    """How the strangest of one side's recordings differs from the development set. Empty if all are familiar."""
    description = max(descriptions, key=lambda each: for_length(familiar, each).strangeness(each))
    measure = for_length(familiar, description)
    # Among many familiar recordings, one lies further out by chance.
    if measure.strangeness(description) <= 1 + 0.05 * np.log2(len(descriptions)):
        return ""
    deviations = zip(MEASURES, measure.deviations(description), strict=False)
    causes = [words[int(deviation > 0)] for words, deviation in deviations if abs(deviation) > _MARKED]
    if not causes:
        return "has another kind of noise, line or voice than the development set"
    return f"is {' and '.join(causes)} than the development set"


class _Side(NamedTuple):
    """What is known about one side of a trial."""

    obstacle: str = ""  # Why it can have no ratio, whatever the other side is.
    group: int | None = None  # Of the references that are like it.


class _Normaliser:
    """Scores one batch's models and tests against a reference, each only once."""

    def __init__(self, reference: Reference, questioned: Questioned, of_model: Callable[[str], Vector]) -> None:
        self._reference, self._of_model = reference, of_model
        self._of_tests = functools.cache(lambda gender: reference.against_tests(questioned, gender))
        self._test_rows = {key: row for row, key in enumerate(questioned.seconds)}

    def __call__(
        self, scores: Vector, trials: Trials, gender: str, known: int | None, questioned: int | None
    ) -> Vector:
        """The model meets the references that are like the test, and the test those that are like the model."""
        groups = self._reference.groups
        as_models, as_tests = (
            groups[next(g for g in pair if g is not None)] for pair in ((known, questioned), (questioned, known))
        )
        pooled = pooled_spread(self._reference.among_themselves(gender)[np.ix_(as_tests, as_models)])
        rows, sides = np.arange(len(scores)), []
        if questioned is not None:
            of_models = np.array([self._of_model(name) for name in trials.models.strings()])
            sides.append(impostors(of_models[:, as_tests], pooled).normalise(scores, rows))
        if known is not None:
            of_tests = self._of_tests(gender)[trials.tests.map(lambda key: self._test_rows.get(key, 0))]
            sides.append(impostors(of_tests[:, as_models], pooled).normalise(scores, rows))
        return np.mean(sides, axis=0)


class Judge:
    """For the trials of one enrolment. Each is judged by itself, whatever else is in its batch."""

    def __init__(self, grounds: Grounds, enrolment: Enrolment, reference: Reference | None) -> None:
        self._grounds, self._enrolment, self._reference = grounds, enrolment, reference
        self._known = functools.cache(self._known_side)
        self._against_references: dict[str, Vector] = {}

    def _remedy(self) -> str:
        if "both" not in self._grounds.calibrations:
            return "train the system with a development set in these conditions, or one large enough for --reference"
        if self._reference is None:
            return _REMEDY
        if len(self._reference.keys) < LEAST_REFERENCES:
            return f"the reference has only {len(self._reference.keys)} usable recordings, too few; {_REMEDY}"
        return f"the reference has fewer than {LEAST_REFERENCES} recordings like it; {_REMEDY}"

    def _side(self, name: str, seconds: float, descriptions: list[Vector]) -> _Side:
        descriptions = [description for description in descriptions if description.size]
        if seconds < LEAST_SECONDS or not descriptions:
            return _Side(
                f"{name} lasts {seconds:.2f} s, and calibration starts at {LEAST_SECONDS:g} s; give more of it"
            )
        if self._reference is not None and "both" in self._grounds.calibrations:
            groups = {self._reference.group_like(description) for description in descriptions}
            if None not in groups:
                return _Side(group=self._reference.group_like(max(descriptions, key=lambda each: each[0])))
        cause = unfamiliarity(self._grounds.familiar, descriptions)
        return _Side(cause and f"{name} {cause}; {self._remedy()}")

    def _known_side(self, model: str) -> _Side:
        if CONDITIONS not in self._enrolment.tables:
            return _Side("the model was stored without a description of its recordings; enrol it again")
        descriptions = [self._enrolment.tables[CONDITIONS][key] for key in self._enrolment.speakers[model].recordings]
        return self._side(_KNOWN, self._enrolment.seconds[model], descriptions)

    def _questioned_side(self, questioned: Questioned, test: str) -> _Side:
        if not questioned.seconds[test]:
            return _Side(NO_SPEECH)
        if test in questioned.narrow:
            return _Side(f"the recording {TOO_NARROW}")
        return self._side(_QUESTIONED, questioned.seconds[test], [questioned.values[CONDITIONS][test]])

    def _normaliser(self, questioned: Questioned, models: set[str]) -> _Normaliser:
        assert self._reference
        if new := sorted(models - self._against_references.keys()):
            self._against_references.update(zip(new, self._reference.against_models(self._enrolment, new), strict=True))
        return _Normaliser(self._reference, questioned, self._against_references.__getitem__)

    def _is_copy(self, model: str, audio_print: Matrix) -> bool:
        prints = (self._enrolment.tables[PRINTS][key] for key in self._enrolment.speakers[model].recordings)
        return any(likeness(known, audio_print) > SHARED for known in prints)

    def __call__(self, questioned: Questioned, trials: Trials, scores: Vector) -> tuple[Vector, Vector]:
        """Each trial's log ratio, or NaN if it has none; and its note."""
        ratios, notes = np.full(len(trials), np.nan), np.full(len(trials), "", object)
        models, tests = trials.models.strings(), trials.tests.strings()
        sides = {test: self._questioned_side(questioned, test) for test in set(tests)}
        alike: dict[tuple[str, int | None, int | None], list[int]] = {}
        for row, (model, test) in enumerate(zip(models, tests, strict=True)):
            known, other = self._known(model), sides[test]
            if scores[row] == -np.inf:
                notes[row] = NO_SPEECH
            elif known.obstacle or other.obstacle:
                notes[row] = _both_notes(known.obstacle, other.obstacle)
            else:
                alike.setdefault((self._enrolment.speakers[model].gender, known.group, other.group), []).append(row)

        normalise = None
        for (gender, known_group, group), rows in alike.items():
            values, which = scores[rows], _normalised(known_group, group)
            if which != "none":
                normalise = normalise or self._normaliser(
                    questioned, {models[row] for each in alike.values() for row in each}
                )
                values = normalise(values, trials.where(np.array(rows)), gender, known_group, group)
            seconds = np.array([(self._enrolment.seconds[models[row]], questioned.seconds[tests[row]]) for row in rows])
            calibration = self._grounds.calibrations[which]
            ratios[rows] = calibration(values, seconds if which == "none" else seconds * _WORTH_ELSEWHERE)
            note = "" if which == "none" else "calibrated on the reference"
            notes[rows] = note
            notes[np.array(rows)[np.isin(ratios[rows], calibration.bounds)]] = _both_notes(note, _AT_THE_BOUND)

        for row in np.flatnonzero(ratios > _COPIES_SCORE_ABOVE).tolist():
            if self._is_copy(models[row], questioned.values[PRINTS][tests[row]]):
                ratios[row], notes[row] = np.nan, _A_COPY
        return ratios, notes


def _normalised(known_group: int | None, questioned_group: int | None) -> Normalised:
    if known_group is None:
        return "none" if questioned_group is None else "model"
    return "test" if questioned_group is None else "both"


@functools.lru_cache(maxsize=1024)
def _both_notes(first: str, second: str) -> str:
    """One text for all the trials that share it, and the same remedy only once."""
    later = second.split("; ")
    return "; ".join(part for part in [*(part for part in first.split("; ") if part not in later), *later] if part)
