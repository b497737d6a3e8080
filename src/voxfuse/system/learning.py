"""Learning a system's grounds: its development calls, whole and cut short, go through it as new audio would."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Matrix, Vector, seeded_by
from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir
from voxfuse.io.recordings import Recording
from voxfuse.io.text import invert
from voxfuse.io.trials import Trials
from voxfuse.scores.calibration import LEAST_SECONDS, Calibration, train_calibration
from voxfuse.scores.familiarity import learn_familiar
from voxfuse.scores.populations import LEAST_REFERENCES, impostors, pooled_spread
from voxfuse.system.audio import in_batches, recordings_of
from voxfuse.system.batch import Audio, Speaker
from voxfuse.system.engine import Engine
from voxfuse.system.enrolment import Enrolment, joined
from voxfuse.system.grounds import Grounds, Normalised
from voxfuse.system.listening import CONDITIONS
from voxfuse.system.references import as_models, model_name

_MOST_SECONDS = 3 * 3600  # Of models, and of tests. More would change the calibration little.
_MOST_MODELS, _MOST_TESTS = 300, 2000
_SHORTEST_CUT = 2.5  # Seconds of audio.
_LONGEST_MODEL_CUT, _LONGEST_TEST_CUT = 60, 20
_REFERENCES = 25
_LEAST_TRIALS = 10  # Of each class.
_CUT = "/cut"


class TooLittleDevelopment(InputError):
    pass


def _in_turns(people: dict[str, str]) -> list[str]:
    """The keys in an order that takes one of each person before a second of any."""
    queues = [seeded_by(person).permutation(keys).tolist() for person, keys in sorted(invert(people).items())]
    return [key for turn in itertools.zip_longest(*queues) for key in turn if key]


def _within(keys: list[str], seconds: Iterable[float], most: int) -> list[str]:
    enough = int(np.searchsorted(np.cumsum(list(seconds)), _MOST_SECONDS))
    return keys[: min(max(enough, 4 * LEAST_REFERENCES), most)]


def _cut(recording: Recording, longest: float) -> Recording:
    rng, whole = seeded_by(recording.key + _CUT), len(recording.samples) / recording.rate
    seconds = np.exp(rng.uniform(np.log(_SHORTEST_CUT), np.log(np.clip(whole * 0.8, _SHORTEST_CUT, longest))))
    start = round(rng.uniform(0, max(whole - seconds, 0)) * recording.rate)
    return Recording(
        recording.key + _CUT, recording.samples[start:][: round(seconds * recording.rate)], recording.rate, ""
    )


def _enroll_whole_and_cut(engine: Engine, data: DataDir, models: list[str]) -> Iterator[Enrolment]:
    spk2utt = data.spk2utt
    for start in range(0, len(models), 16):
        speakers = {}
        for model in models[start : start + 16]:
            gender = data.genders[model] if engine.manifest.genders else ""
            speakers[model] = Speaker(data.person(model), gender, spk2utt[model])
        audio = {each.key: each for each in recordings_of(data, [key for name in speakers for key in spk2utt[name]])}
        cuts = {model: _cut(audio[spk2utt[model][0]], _LONGEST_MODEL_CUT) for model in speakers}
        seconds = engine.prepare(Audio({cut.key: cut for cut in cuts.values()})).seconds
        for model, cut in cuts.items():
            if seconds[cut.key]:
                speakers[model + _CUT] = Speaker(speakers[model].person, speakers[model].gender, [cut.key])
                audio[cut.key] = cut
        yield engine.enroll_speakers(speakers, audio.values(), check_band=False)


class _Development(NamedTuple):
    """The models are the rows of each matrix, and the tests its columns."""

    models: dict[str, Speaker]
    tests: dict[str, str]  # Each with its person.
    references: list[str]  # Those tests that serve as a reference population too.
    labels: Matrix  # 1 for a target trial, 0 for another, -1 for none.
    scores: Matrix
    model_seconds: Vector
    test_seconds: Vector


def _chosen(engine: Engine, known: DataDir, questioned: DataDir) -> tuple[list[str], dict[str, str], Trials]:
    """A sample of the models, of the tests with their people, and the trials between the two."""
    assert questioned.trials
    genders, spk2utt = engine.manifest.genders, known.spk2utt
    usable = [name for name in questioned.trials.models.names if not genders or known.genders[name] in genders]
    if not usable:
        raise TooLittleDevelopment("it has no model of a gender that the system takes")
    models = _in_turns({name: known.person(name) for name in usable})
    models = _within(models, (known.seconds(spk2utt[name]) for name in models), _MOST_MODELS)
    trials = questioned.trials.where(questioned.trials.models.isin(set(models)))
    people = {test: questioned.utt2spk[test] for test in trials.tests.strings()}
    people |= {test: known.person(model) for model, test, is_target in trials.rows() if is_target}
    tests = _in_turns(people)
    tests = _within(tests, (questioned.seconds([key]) for key in tests), _MOST_TESTS)
    return models, {test: people[test] for test in tests}, trials.where(trials.tests.isin(set(tests)))


def _score(engine: Engine, known: DataDir, questioned: DataDir) -> tuple[_Development, list[tuple[Vector, str]]]:
    """With each recording's description and person."""
    model_names, people, trials = _chosen(engine, known, questioned)
    candidates = Audio({each.key: each for each in recordings_of(questioned, list(people)[:_REFERENCES])})
    references = [key for key, seconds in engine.prepare(candidates).seconds.items() if seconds >= LEAST_SECONDS]
    parts = [
        *_enroll_whole_and_cut(engine, known, model_names),
        *as_models(engine, [candidates[key] for key in references]),
    ]
    enrolment = joined(parts)
    described = [
        (enrolment.tables[CONDITIONS][key], speaker.person)
        for name, speaker in enrolment.speakers.items()
        if name.removesuffix(_CUT) in model_names
        for key in speaker.recordings
    ]

    models, tests = (
        list(enrolment.speakers),
        {key + cut: person for key, person in people.items() for cut in ("", _CUT)},
    )
    row, column = ({name: index for index, name in enumerate(names)} for names in (models, tests))
    labels = np.full((len(models), len(tests)), -1, np.int8)
    for model, test, is_target in trials.rows():
        for name in {model, model + _CUT} & row.keys():
            labels[row[name], column[test] : column[test] + 2] = bool(is_target)
    wanted = labels >= 0
    wanted[:, [column[key] for key in references]] = True
    wanted[[name.removesuffix(_CUT) not in model_names for name in models]] = True

    scores, seconds = np.full(labels.shape, np.nan), np.zeros(len(tests))
    recordings = (
        each for whole in recordings_of(questioned, people) for each in (whole, _cut(whole, _LONGEST_TEST_CUT))
    )
    for audio in in_batches(recordings):
        prepared, columns = engine.prepare(audio), np.array([column[key] for key in audio])
        rows, places = np.nonzero(wanted[:, columns])
        pairs = Trials.every(models, audio).where(wanted[:, columns].ravel())
        scores[rows, columns[places]] = engine.run_trials(enrolment, prepared, pairs)[0]
        seconds[columns] = [prepared.seconds[key] for key in audio]
        described += [(description, tests[key]) for key, description in prepared.values[CONDITIONS].items()]
    model_seconds = np.array([enrolment.seconds[name] for name in models])
    return _Development(enrolment.speakers, tests, references, labels, scores, model_seconds, seconds), described


def _normalised(dev: _Development, rows: Vector, columns: Vector) -> dict[Normalised, Vector]:
    """The scores of these trials, as they are and against the references. Each side's own person is left out."""
    scores = dev.scores[rows, columns]
    model_people, test_people = (
        np.array([each.person for each in dev.models.values()]),
        np.array(list(dev.tests.values())),
    )
    reference_people = np.array([dev.tests[key] for key in dev.references])
    if len(dev.references) - np.unique(reference_people, return_counts=True)[1].max(initial=0) < LEAST_REFERENCES:
        return {"none": scores}
    names, as_tests = list(dev.models), [list(dev.tests).index(key) for key in dev.references]
    genders = np.array([each.gender for each in dev.models.values()])
    by_model, by_test = np.empty(len(scores)), np.empty(len(scores))
    for gender in set(genders[rows]):
        own = genders[rows] == gender
        of_references = dev.scores[[names.index(model_name(key, gender)) for key in dev.references]]
        of_tests = np.where(test_people[:, None] == reference_people, np.nan, of_references.T)
        of_models = np.where(model_people[:, None] == reference_people, np.nan, dev.scores[:, as_tests])
        pooled = pooled_spread(of_tests[as_tests])
        by_model[own] = impostors(of_models, pooled).normalise(scores[own], rows[own])
        by_test[own] = impostors(np.nan_to_num(of_tests, nan=np.nan, neginf=0), pooled).normalise(
            scores[own], columns[own]
        )
    return {"none": scores, "model": by_model, "test": by_test, "both": (by_model + by_test) / 2}


def _calibrations(dev: _Development) -> dict[Normalised, Calibration]:
    long_enough = np.outer(dev.model_seconds >= LEAST_SECONDS, dev.test_seconds >= LEAST_SECONDS)
    rows, columns = np.nonzero((dev.labels >= 0) & long_enough & np.isfinite(dev.scores))
    targets, seconds = (
        dev.labels[rows, columns] == 1,
        np.column_stack([dev.model_seconds[rows], dev.test_seconds[columns]]),
    )
    model_is_cut, test_is_cut = (np.char.endswith(list(names), _CUT) for names in (dev.models, dev.tests))
    original = ~model_is_cut[rows] & ~test_is_cut[columns]
    if np.bincount(targets[original], minlength=2).min() < _LEAST_TRIALS:
        raise TooLittleDevelopment(
            f"it needs {_LEAST_TRIALS} trials of each class with {LEAST_SECONDS:g} s of speech on both sides"
        )
    return {
        name: train_calibration(scores, targets, seconds, original)
        for name, scores in _normalised(dev, rows, columns).items()
    }


def learn_grounds(engine: Engine, known: DataDir, questioned: DataDir) -> Grounds:
    development, described = _score(engine, known, questioned)
    calibrations = _calibrations(development)
    descriptions, people = zip(
        *((description, person) for description, person in described if description.size), strict=True
    )
    return Grounds(learn_familiar(np.array(descriptions), np.unique(people, return_inverse=True)[1]), calibrations)
