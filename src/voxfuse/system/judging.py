"""From scores to likelihood ratios, or to the reason why a trial can have none."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.frontend.conditions import MEASURES
from voxfuse.io.tables import InMemory
from voxfuse.io.trials import Trials
from voxfuse.scores.calibration import LEAST_SECONDS, Calibration
from voxfuse.scores.copies import SHARED, likeness
from voxfuse.scores.familiarity import SECONDS, Familiar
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
_UNDESCRIBED = "the model was stored without a description of its recordings; enrol it again"
# When a group of references is unfit for a trial, by the means of the trial's two sides.
_LEAST_NEARNESS = -1.4  # Pooled spreads. Voices that score this much lower are of another kind, such as a gender.
_MOST_REMOTENESS = 0.47  # Sides that lie 1.6 times as far from the group as its members do are in other conditions.
_NEARNESS_WEIGHT = 0.2  # Shared conditions raise scores, so each spread of nearness excuses this much remoteness.
_BY_CHANCE = 0.1  # The strangest of several familiar recordings lies this much further out for each doubling of them.
_TOGETHER = 2**0.5  # The sum of two familiar sides passes this as seldom as one side passes 1.
_MOSTLY = 0.75  # Of a model's speech must be in one condition.
_MARKED = 2.5  # Deviations from the familiar, beyond which a measure is named as a cause.
# A reference shows where other people's scores lie, but not one person's. In harder conditions those are lower, as
# they are for shorter speech, so the speech counts at this share of its length.
_WORTH_ELSEWHERE = 0.5
_COPIES_SCORE_ABOVE = -1  # Looking for shared audio takes time, and a copy's log ratio is far above this.


class _Described(NamedTuple):
    """One recording, beside the development set."""

    values: Vector
    seconds: float
    strangeness: list[float]  # In each view.
    deviations: list[float]  # Of each of MEASURES.


def _described(familiar: list[Familiar], descriptions: list[Vector]) -> list[_Described]:
    """All are measured at once, since a list may hold thousands."""
    if not descriptions:
        return []
    values = np.array(descriptions)
    lengths = np.searchsorted([each.least_seconds for each in familiar], values[:, SECONDS], "right") - 1
    strangeness, deviations = (np.empty((len(values), size)) for size in (len(familiar[0].views), len(MEASURES)))
    for length in set(lengths.tolist()):
        measure, rows = familiar[length], lengths == length
        strangeness[rows] = measure.strangeness(values[rows])
        deviations[rows] = measure.deviations(values[rows])[:, : len(MEASURES)]
    columns = values[:, SECONDS].tolist(), strangeness.tolist(), deviations.tolist()
    return list(map(_Described, descriptions, *columns))


def _described_sides(familiar: list[Familiar], sides: list[list[Vector]]) -> Iterator[list[_Described]]:
    """For each side, those of its recordings that have enough speech to be described."""
    described = iter(_described(familiar, [each for side in sides for each in side if each.size]))
    return ([next(described) for each in side if each.size] for side in sides)


def _cause(recordings: list[_Described]) -> str:
    strangest = max(recordings, key=lambda each: max(each.strangeness))
    if max(strangest.strangeness) <= 1 + _BY_CHANCE * math.log2(len(recordings)):
        return ""
    deviations = zip(MEASURES, strangest.deviations, strict=True)
    causes = [words[deviation > 0] for words, deviation in deviations if abs(deviation) > _MARKED]
    if not causes:
        return "has another kind of noise, line or voice than the development set"
    return f"is {' and '.join(causes)} than the development set"


def unfamiliarity(familiar: list[Familiar], descriptions: list[Vector]) -> str:
    """How the strangest of one side's recordings differs from the development set. Empty if all are familiar."""
    return _cause(_described(familiar, descriptions))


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


class Account(NamedTuple):
    """How a trial was judged, for a report."""

    known: str  # Each side's conditions, in words.
    questioned: str
    calibration: Calibration | None


def _in_words(side: _Side) -> str:
    words = side.obstacle or side.unfamiliar or "like the development set"
    return words if side.group is None else f"{words}; the reference has recordings like it"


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

    def _side(
        self, name: str, seconds: float, recordings: list[_Described], scores: Vector | None, gender: str
    ) -> _Side:
        if seconds < LEAST_SECONDS or not recordings:
            return _Side(
                f"{name} lasts {seconds:.2f} s, and calibration starts at {LEAST_SECONDS:g} s; give more of it"
            )
        # A scrap of a recording is described too roughly, and adds little to a model.
        if len(recordings) > 1:
            enough = min(LEAST_SECONDS, max(each.seconds for each in recordings) / 2)
            recordings = [each for each in recordings if each.seconds >= enough]
        cause = _cause(recordings)
        by_view = zip(*[each.strangeness for each in recordings], strict=True)
        strangeness = tuple([sum(view) / len(view) for view in by_view])
        side = _Side("", cause and f"{name} {cause}", strangeness, scores=scores)
        if self._reference is None or scores is None:
            return side
        shares: dict[int | None, float] = defaultdict(float)
        matches = [self._reference.nearest_group(each.values) for each in recordings]
        for (group, _), recording in zip(matches, recordings, strict=True):
            shares[group] += recording.seconds
        group = max(shares, key=shares.__getitem__)
        if shares[group] < _MOSTLY * sum(shares.values()):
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
        stored = enrolment.tables.get(CONDITIONS, InMemory(CONDITIONS))
        speakers = [enrolment.speakers[model] for model in models]
        descriptions = [[stored[key] for key in each.recordings if key in stored] for each in speakers]
        described = _described_sides(self._grounds.familiar, descriptions)
        for model, speaker, kept, recordings, own in zip(
            models, speakers, descriptions, described, scores, strict=True
        ):
            if len(kept) < len(speaker.recordings):
                self._known[model] = _Side(_UNDESCRIBED)
            else:
                self._known[model] = self._side(_KNOWN, enrolment.seconds[model], recordings, own, speaker.gender)

    def _questioned_sides(self, questioned: Questioned, gender: str) -> dict[str, _Side]:
        """Against models of this gender."""
        tests, sides = list(questioned.seconds), {}
        scores = self._reference.against_tests(questioned, gender) if self._reference else [None] * len(tests)
        described = _described_sides(self._grounds.familiar, [[questioned.values[CONDITIONS][test]] for test in tests])
        for test, recordings, own in zip(tests, described, scores, strict=True):
            if test in questioned.narrow:
                sides[test] = _Side(f"the recording {TOO_NARROW}")
            else:
                sides[test] = self._side(_QUESTIONED, questioned.seconds[test], recordings, own, gender)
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

    def account(self, questioned: Questioned, model: str, test: str) -> Account:
        """Of a trial that has been judged."""
        gender = self._enrolment.speakers[model].gender
        sides = self._known[model], self._questioned_sides(questioned, gender)[test]
        method = self._method(*sides, gender)
        calibration = None if isinstance(method, str) else self._grounds.calibrations[method.normalised]
        return Account(_in_words(sides[0]), _in_words(sides[1]), calibration)

    def _is_copy(self, model: str, audio_print: Matrix) -> bool:
        prints = (self._enrolment.tables[PRINTS][key] for key in self._enrolment.speakers[model].recordings)
        return any(likeness(known, audio_print) > SHARED for known in prints)

    def __call__(
        self, questioned: Questioned, trials: Trials, scores: Vector, shortlist: Vector | None = None
    ) -> tuple[Vector, Vector]:
        """Each trial's log ratio, or NaN if it has none; and its note. A `shortlist` limits the search for copies."""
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

        searched = np.arange(len(trials)) if shortlist is None else shortlist
        for row in searched[ratios[searched] > _COPIES_SCORE_ABOVE].tolist():
            if self._is_copy(models[row], questioned.values[PRINTS][tests[row]]):
                ratios[row], notes[row] = np.nan, _A_COPY
        return ratios, notes
