"""A sample of the development set, whole and cut short, put through a trained system as new audio would be."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from voxfuse.arrays import Matrix, Vector, seeded_by
from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir
from voxfuse.io.recordings import Recording
from voxfuse.io.text import invert
from voxfuse.io.trials import Trials
from voxfuse.scores.calibration import LEAST_SECONDS
from voxfuse.system.audio import in_batches, recordings_of
from voxfuse.system.batch import Audio, Speaker
from voxfuse.system.engine import Engine
from voxfuse.system.enrolment import Enrolment, joined
from voxfuse.system.listening import CONDITIONS
from voxfuse.system.references import as_models
from voxfuse.workflow.processes import map_in_processes

CUT = "/cut"  # After the name of a model or test, for its shortened copy.
NO_TRIAL = -1
_SAMPLE_SECONDS = 3 * 3600  # Of models, and of tests. More would change the calibration little.
_MOST_MODELS, _MOST_TESTS = 300, 2000
_LONGEST_SECONDS = 240  # Of a model or a test.
_SHORTEST_CUT, _LONGEST_MODEL_CUT, _LONGEST_TEST_CUT = 2.5, 60, 20
_MODELS_TOGETHER, _TESTS_TOGETHER = 16, 48
_REFERENCES = 25
_Result = TypeVar("_Result")


class TooLittleDevelopment(InputError):
    pass


class Sample(NamedTuple):
    models: list[str]
    tests: dict[str, str]  # Each with its person.
    trials: Trials


class Development(NamedTuple):
    """The models are the rows of each matrix, and the tests its columns. The references are among both."""

    models: dict[str, Speaker]
    tests: dict[str, str]
    references: list[str]
    labels: Matrix  # 1 for a target trial, 0 for a non-target one, or NO_TRIAL.
    scores: Matrix
    model_seconds: Vector
    test_seconds: Vector
    descriptions: list[tuple[Vector, str]]  # Of each recording, with its person.


class _Test(NamedTuple):
    scores: Vector  # Against each model; NaN where none is wanted.
    seconds: float
    description: Vector


def _in_turns(queues: Iterable[list[str]]) -> list[str]:
    """The first of each queue, then the second of each, and so on."""
    return [key for turn in itertools.zip_longest(*queues) for key in turn if key]


def _by_person_in_turns(people: dict[str, str]) -> list[str]:
    rng, queues = seeded_by("development"), sorted(invert(people).values())
    return _in_turns(rng.permutation(queues[index]).tolist() for index in rng.permutation(len(queues)))


def _first_seconds(keys: list[str], seconds: Iterable[float], budget: float) -> list[str]:
    """As many of the keys as it takes to fill the budget."""
    return keys[: int(np.searchsorted(np.cumsum(np.minimum(list(seconds), _LONGEST_SECONDS)), budget)) + 1]


def choose_sample(known: DataDir, questioned: DataDir, genders: list[str]) -> Sample:
    """As many people as fit. `genders` are those that the system takes, if it depends on them."""
    assert questioned.trials
    listed, spk2utt = questioned.trials, known.spk2utt
    usable = [name for name in listed.models.names if not genders or known.genders[name] in genders]
    if not usable:
        raise TooLittleDevelopment("it has no model of a gender that the system takes")
    models = _by_person_in_turns({name: known.person(name) for name in usable})[:_MOST_MODELS]
    models = _first_seconds(models, (known.seconds(spk2utt[name]) for name in models), _SAMPLE_SECONDS)
    trials = listed.where(listed.models.isin(set(models)))

    # A target trial names the test's person, even if utt2spk does not.
    people = questioned.utt2spk | {test: known.person(model) for model, test, _ in listed.where(listed.labels()).rows()}
    of_the_models = set(trials.where(trials.labels()).tests.strings())
    of_others = set(trials.tests.strings()) - of_the_models
    tests = _in_turns(_by_person_in_turns({key: people[key] for key in keys}) for keys in (of_the_models, of_others))
    tests = _first_seconds(tests, (questioned.seconds([key]) for key in tests), _SAMPLE_SECONDS)[:_MOST_TESTS]
    return Sample(models, {key: people[key] for key in tests}, trials.where(trials.tests.isin(set(tests))))


def _read(data: DataDir, keys: Iterable[str]) -> Iterator[Recording]:
    for recording in recordings_of(data, keys):
        yield recording._replace(samples=recording.samples[: _LONGEST_SECONDS * recording.rate].copy())


def _cut(recording: Recording, longest: float) -> Recording:
    key, samples, rate = recording.key + CUT, recording.samples, recording.rate
    rng, longest = seeded_by(key), np.clip(0.8 * len(samples) / rate, _SHORTEST_CUT, longest)
    count = round(rate * np.exp(rng.uniform(np.log(_SHORTEST_CUT), np.log(longest))))
    start = int(rng.uniform(0, max(len(samples) - count, 0)))
    return Recording(key, samples[start : start + count], rate, "")


def _enroll_whole_and_cut(engine: Engine, data: DataDir, models: dict[str, list[str]]) -> Enrolment:
    keys = {
        name: _first_seconds(own, (data.seconds([key]) for key in own), _LONGEST_SECONDS)
        for name, own in models.items()
    }
    audio = {each.key: each for each in _read(data, itertools.chain(*keys.values()))}
    cuts = {name: _cut(audio[own[0]], _LONGEST_MODEL_CUT) for name, own in keys.items()}
    audio |= {cut.key: cut for cut in cuts.values()}
    seconds = engine.prepare(Audio({cut.key: cut for cut in cuts.values()})).seconds
    speakers = {}
    for name, cut in cuts.items():
        person, gender = data.person(name), data.genders[name] if engine.manifest.genders else ""
        if seconds[cut.key]:
            speakers[name + CUT] = Speaker(person, gender, [cut.key])
        elif not any(engine.prepare(Audio({key: audio[key] for key in keys[name]})).seconds.values()):
            continue  # Its speech comes later than the part that is used.
        speakers[name] = Speaker(person, gender, keys[name])
    if not speakers:
        return Enrolment(engine.basis, {}, {}, {})
    return engine.enroll_speakers(speakers, audio.values(), check_band=False)


def _labels(trials: Trials, rows: dict[str, int], columns: dict[str, int]) -> Matrix:
    """A trial holds for its model and its test, whole or cut."""
    labels = np.full((len(rows), len(columns)), NO_TRIAL, np.int8)
    for model, test, is_target in trials.rows():
        for name in {model, model + CUT} & rows.keys():
            labels[rows[name], [columns[test], columns[test + CUT]]] = bool(is_target)
    return labels


def _in_groups(keys: list[str], size: int) -> list[list[str]]:
    return [keys[start : start + size] for start in range(0, len(keys), size)]


def _score_whole_and_cut(
    engine: Engine, enrolment: Enrolment, data: DataDir, keys: list[str], wanted: dict[str, Vector]
) -> dict[str, _Test]:
    """`wanted` marks, for each test, the models that it is scored against."""
    tests = {}
    for audio in in_batches(each for whole in _read(data, keys) for each in (whole, _cut(whole, _LONGEST_TEST_CUT))):
        prepared, chosen = engine.prepare(audio), np.column_stack([wanted[key] for key in audio])
        scores = np.full(chosen.shape, np.nan)
        if chosen.any():
            trials = Trials.every(enrolment.speakers, audio).where(chosen.ravel())
            scores[chosen] = engine.run_trials(enrolment, prepared, trials)[0]
        for key, column in zip(audio, scores.T, strict=True):
            tests[key] = _Test(column, prepared.seconds[key], prepared.values[CONDITIONS][key])
    return tests


def score_development(
    load: Callable[[], Engine],
    known: DataDir,
    questioned: DataDir,
    processes: int = 1,
    progress: Callable[[Iterable[Any], int], Iterable[Any]] = lambda items, _: items,
) -> Development:
    engine, workers_engine = load(), functools.cache(load)  # Each worker opens the system's files for itself.

    def for_each(groups: list[list[str]], work: Callable[[Engine, list[str]], _Result]) -> Iterator[_Result]:
        if processes == 1:
            return (work(engine, group) for group in groups)
        return map_in_processes(lambda group: work(workers_engine(), group), groups, processes)

    sample, spk2utt = choose_sample(known, questioned, engine.manifest.genders), known.spk2utt
    enrolled = for_each(
        _in_groups(sample.models, _MODELS_TOGETHER),
        lambda engine, names: _enroll_whole_and_cut(engine, known, {name: spk2utt[name] for name in names}),
    )
    own = joined(list(enrolled))
    descriptions = [
        (own.tables[CONDITIONS][key], each.person) for each in own.speakers.values() for key in each.recordings
    ]

    candidates = Audio({each.key: each for each in _read(questioned, _by_person_in_turns(sample.tests)[:_REFERENCES])})
    references = [key for key, seconds in engine.prepare(candidates).seconds.items() if seconds >= LEAST_SECONDS]
    enrolment = joined([own, *as_models(engine, [candidates[key] for key in references])])

    people = {key + suffix: person for key, person in sample.tests.items() for suffix in ("", CUT)}
    rows = {name: row for row, name in enumerate(enrolment.speakers)}
    columns = {key: column for column, key in enumerate(people)}
    labels = _labels(sample.trials, rows, columns)
    wanted = labels != NO_TRIAL
    wanted[:, [columns[key] for key in references]] = True
    wanted[[name not in own.speakers for name in rows]] = True

    groups, by_test = _in_groups(list(sample.tests), _TESTS_TOGETHER), dict(zip(people, wanted.T, strict=True))
    scored = for_each(groups, lambda engine, keys: _score_whole_and_cut(engine, enrolment, questioned, keys, by_test))
    tests = {key: test for group in progress(scored, len(groups)) for key, test in group.items()}
    descriptions += [(test.description, people[key]) for key, test in tests.items()]
    scores = np.column_stack([tests[key].scores for key in people])
    model_seconds = np.array([enrolment.seconds[name] for name in rows])
    test_seconds = np.array([tests[key].seconds for key in people])
    return Development(
        enrolment.speakers, people, references, labels, scores, model_seconds, test_seconds, descriptions
    )
