"""From scores to likelihood ratios, or to the reason why a trial can have none."""

import operator
from collections import Counter
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.frontend.conditions import MEASURES
from voxfuse.io.trials import Trials
from voxfuse.scores.calibration import LEAST_SECONDS
from voxfuse.scores.copies import SHARED, likeness
from voxfuse.scores.familiarity import SECONDS, Familiar, for_length
from voxfuse.scores.populations import LEAST_REFERENCES, impostors, nearness, pooled_spread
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
_MIXED = "the known recordings differ in their conditions; enrol those of each condition as a model of their own"
_AT_THE_BOUND = "the ratio is at the bound that the development trials can support"
_REMEDY = "give --reference, with about 25 recordings of other people in the same conditions"
_LEAST_NEARNESS, _NEARNESS_WEIGHT, _MOST_REMOTENESS = -1.4, 0.2, 0.47
_TOGETHER = 2**0.5  # The sum of two familiar sides passes this as seldom as one side passes 1.
_MOSTLY = 0.75  # Of a model's speech must be in one condition.
_MARKED = 2.5  # Deviations from the familiar, beyond which a measure is named as a cause.
# A reference shows where other people's scores lie, but not one person's. In harder conditions those are lower, as
# they are for shorter speech, so the speech counts at this share of its length.
_WORTH_ELSEWHERE = 0.5
_COPIES_SCORE_ABOVE = -1  # Looking for shared audio takes time, and a copy's log ratio is far above this.


def _strangeness(familiar: list[Familiar], description: Vector) -> Vector:
    return for_length(familiar, description).strangeness(description)


def unfamiliarity(familiar: list[Familiar], descriptions: list[Vector]) -> str:
    """How the strangest of one side's recordings differs from the development set. Empty if all are familiar."""
    description = max(descriptions, key=lambda each: _strangeness(familiar, each).max())
    # Among many familiar recordings, one lies further out by chance.
    if _strangeness(familiar, description).max() <= 1 + 0.1 * np.log2(len(descriptions)):
        return ""
    measure = for_length(familiar, description)
    deviations = zip(MEASURES, measure.deviations(description), strict=False)
    causes = [words[int(deviation > 0)] for words, deviation in deviations if abs(deviation) > _MARKED]
    if not causes:
        return "has another kind of noise, line or voice than the development set"
    return f"is {' and '.join(causes)} than the development set"


class _Side(NamedTuple):
    """What is known about one side of a trial."""

    obstacle: str = ""  # Why it can have no ratio at all.
    unfamiliar: str = ""  # Why it needs a reference, if it does.
    strangeness: tuple[float, ...] = ()  # In each view.
    group: int | None = None  # The references in its conditions.
    scores: Vector | None = None  # Against every reference.
    remoteness: float = 0  # From that group's conditions.
    nearness: float = 0  # To that group's voices.


def _is_misfit(sides: list[_Side]) -> bool:
    """Whether the groups that these sides lie near are too unlike them after all. Two sides tell better than one."""
    if not sides:
        return False
    remoteness, near = (
        sum(side.remoteness for side in sides) / len(sides),
        sum(side.nearness for side in sides) / len(sides),
    )
    return near < _LEAST_NEARNESS or remoteness - _NEARNESS_WEIGHT * near > _MOST_REMOTENESS


class _Method(NamedTuple):
    """How some trials are calibrated: on which groups of references, if on any."""

    gender: str
    known_group: int | None
    questioned_group: int | None

    @property
    def normalised(self) -> Normalised:
        if self.known_group is None:
            return "none" if self.questioned_group is None else "model"
        return "test" if self.questioned_group is None else "both"


class Judge:
    """For the trials of one enrolment. Each is judged by itself, whatever else is in its batch."""

    def __init__(self, grounds: Grounds, enrolment: Enrolment, reference: Reference | None) -> None:
        self._grounds, self._enrolment = grounds, enrolment
        self._takes_references = "both" in grounds.calibrations
        self._given = reference
        self._reference = reference if reference and reference.groups and self._takes_references else None
        self._known: dict[str, _Side] = {}

    def _remedy(self, misfit: bool) -> str:
        if not self._takes_references:
            return "train the system with a development set in these conditions, or one large enough for --reference"
        if self._given is None:
            return _REMEDY
        if misfit:
            return f"the reference's conditions or voices (their gender, say) are unlike the trial's; {_REMEDY}"
        if self._given.people < LEAST_REFERENCES:
            return f"the reference is too small (different people with speech: {self._given.people}); {_REMEDY}"
        return f"the reference has fewer than {LEAST_REFERENCES} recordings like it; {_REMEDY}"

    def _side(self, name: str, seconds: float, descriptions: list[Vector], scores: Vector | None, gender: str) -> _Side:
        descriptions = [each for each in descriptions if each.size]
        if seconds < LEAST_SECONDS or not descriptions:
            return _Side(
                f"{name} lasts {seconds:.2f} s, and calibration starts at {LEAST_SECONDS:g} s; give more of it"
            )
        # A scrap of a recording is described too roughly, and adds little to a model.
        longest = max(each[SECONDS] for each in descriptions)
        descriptions = [each for each in descriptions if each[SECONDS] >= min(LEAST_SECONDS, longest / 2)]
        cause = unfamiliarity(self._grounds.familiar, descriptions)
        strangeness = np.mean([_strangeness(self._grounds.familiar, each) for each in descriptions], axis=0)
        side = _Side("", cause and f"{name} {cause}", tuple(strangeness.tolist()), scores=scores)
        if self._reference is None or scores is None:
            return side
        shares: Counter[int | None] = Counter()
        matches = [self._reference.nearest_group(description) for description in descriptions]
        for (group, _), description in zip(matches, descriptions, strict=True):
            shares[group] += description[SECONDS]
        [(group, share)] = shares.most_common(1)
        if share < _MOSTLY * shares.total():
            return _Side(_MIXED) if cause else side
        if group is None:
            return side
        rows = self._reference.groups[group]
        [near] = nearness(scores[None, rows], self._reference.among_themselves(gender)[np.ix_(rows, rows)])
        remoteness = np.mean([distance for index, distance in matches if index == group])
        return side._replace(group=group, remoteness=float(remoteness), nearness=float(near))

    def _add_known_sides(self, models: list[str]) -> None:
        enrolment = self._enrolment
        scores = self._reference.against_models(enrolment, models) if self._reference else [None] * len(models)
        for model, own in zip(models, scores, strict=True):
            speaker = enrolment.speakers[model]
            descriptions = [enrolment.tables[CONDITIONS][key] for key in speaker.recordings]
            self._known[model] = self._side(_KNOWN, enrolment.seconds[model], descriptions, own, speaker.gender)

    def _questioned_sides(self, questioned: Questioned, gender: str) -> dict[str, _Side]:
        """Against models of this gender."""
        tests, sides = list(questioned.seconds), {}
        scores = self._reference.against_tests(questioned, gender) if self._reference else [None] * len(tests)
        for test, own in zip(tests, scores, strict=True):
            if test in questioned.narrow:
                sides[test] = _Side(f"the recording {TOO_NARROW}")
            else:
                descriptions = [questioned.values[CONDITIONS][test]]
                sides[test] = self._side(_QUESTIONED, questioned.seconds[test], descriptions, own, gender)
        return sides

    def _method(self, known: _Side, questioned: _Side, gender: str) -> _Method | str:
        """Or else the note that says why there is none."""
        sides = known, questioned
        if obstacles := [side.obstacle for side in sides if side.obstacle]:
            return "; ".join(obstacles)
        misfit = _is_misfit([side for side in sides if side.group is not None])
        if causes := [side.unfamiliar for side in sides if side.unfamiliar and (misfit or side.group is None)]:
            return "; ".join([*causes, self._remedy(misfit)])
        method = _Method(gender, None, None) if misfit else _Method(gender, known.group, questioned.group)
        if (
            method.normalised == "none"
            and max(map(operator.add, known.strangeness, questioned.strangeness)) > _TOGETHER
        ):
            return f"both sides are somewhat unlike the development set; {self._remedy(misfit)}"
        return method

    def _normalise(self, method: _Method, scores: Vector, known: list[_Side], questioned: list[_Side]) -> Vector:
        """The model meets the references that are like the test, and the test those that are like the model."""
        assert self._reference
        groups = [self._reference.groups[group] for group in method[1:] if group is not None]
        as_models, as_tests = groups[0], groups[-1]  # A side with no group of its own borrows the other's spread.
        pooled = pooled_spread(self._reference.among_themselves(method.gender)[np.ix_(as_tests, as_models)])
        normalised = []
        if method.questioned_group is not None:
            normalised.append(
                impostors(np.array([side.scores for side in known])[:, as_tests], pooled).normalise(scores)
            )
        if method.known_group is not None:
            normalised.append(
                impostors(np.array([side.scores for side in questioned])[:, as_models], pooled).normalise(scores)
            )
        return np.mean(normalised, axis=0)

    def _is_copy(self, model: str, audio_print: Matrix) -> bool:
        prints = (self._enrolment.tables[PRINTS][key] for key in self._enrolment.speakers[model].recordings)
        return any(likeness(known, audio_print) > SHARED for known in prints)

    def __call__(self, questioned: Questioned, trials: Trials, scores: Vector) -> tuple[Vector, Vector]:
        """Each trial's log ratio, or NaN if it has none; and its note."""
        models, tests = trials.models.strings(), trials.tests.strings()
        genders = [self._enrolment.speakers[model].gender for model in models]
        if new := sorted(set(models) - self._known.keys()):
            self._add_known_sides(new)
        by_gender = {gender: self._questioned_sides(questioned, gender) for gender in set(genders)}
        known_sides = [self._known[model] for model in models]
        questioned_sides = [by_gender[gender][test] for gender, test in zip(genders, tests, strict=True)]
        rows_by_method: dict[_Method | str, list[int]] = {}
        for row, sides in enumerate(zip(known_sides, questioned_sides, genders, strict=True)):
            rows_by_method.setdefault(self._method(*sides) if scores[row] > -np.inf else NO_SPEECH, []).append(row)

        ratios, notes = np.full(len(trials), np.nan), np.full(len(trials), "", object)
        for method, rows in rows_by_method.items():
            if isinstance(method, str):
                notes[rows] = method
                continue
            seconds = np.array([(self._enrolment.seconds[models[row]], questioned.seconds[tests[row]]) for row in rows])
            calibration, values, remarks = self._grounds.calibrations[method.normalised], scores[rows], []
            if method.normalised != "none":
                values = self._normalise(
                    method, values, [known_sides[row] for row in rows], [questioned_sides[row] for row in rows]
                )
                seconds, remarks = seconds * _WORTH_ELSEWHERE, ["calibrated on the reference"]
            ratios[rows], notes[rows] = calibration(values, seconds), "; ".join(remarks)
            notes[np.array(rows)[np.isin(ratios[rows], calibration.bounds)]] = "; ".join([*remarks, _AT_THE_BOUND])

        for row in np.flatnonzero(ratios > _COPIES_SCORE_ABOVE).tolist():
            if self._is_copy(models[row], questioned.values[PRINTS][tests[row]]):
                ratios[row], notes[row] = np.nan, _A_COPY
        return ratios, notes
