"""From one data directory to a protocol: people into roles, sessions into enrolment and test, and the trials.

Every draw depends on the seed and on a name, so the order of the lists changes nothing.
"""

import itertools
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from voxfuse.arrays import seeded_by
from voxfuse.errors import InputError
from voxfuse.io.columns import Column
from voxfuse.io.datadir import DataDir
from voxfuse.io.text import invert
from voxfuse.io.trials import Trials
from voxfuse.options import AT_LEAST_ONE, NON_NEGATIVE, POSITIVE, Range

Seed = Annotated[int, "Seed of the random draws", NON_NEGATIVE]
PairsFile = Annotated[str, "Pairs of utterances to evaluate, as in VoxCeleb; by default the directory's own"]
_LEAST_EVALUATED = 4
_LEAST_DEVELOPING = 8  # With fewer, calibration is a guess.
_LEAST_BACKGROUND = 8


def _shuffled(names: Iterable[str], seed: int, purpose: str) -> list[str]:
    ordered = sorted(names)
    return [ordered[place] for place in seeded_by(f"{seed} {purpose}").permutation(len(ordered))]


def sessions_by_person(data: DataDir) -> dict[str, dict[str, list[str]]]:
    """Each person's utterances by session. Where sessions are not known, each recording is taken for one."""
    known = data.tables.get("utt2session", {})
    people = invert({key: data.person(speaker) for key, speaker in data.utt2spk.items()})
    return {
        person: invert({key: known.get(key) or data.segment(key).recording for key in keys})
        for person, keys in people.items()
    }


def knows_sessions(data: DataDir) -> bool:
    """A utt2session that gives each utterance its own id says nothing."""
    return any(key != session for key, session in data.tables.get("utt2session", {}).items())


def _has_only_recordings_for_sessions(data: DataDir) -> bool:
    """There is no utt2session, but speakers' recordings are cut into segments."""
    groups = (keys for sessions in sessions_by_person(data).values() for keys in sessions.values())
    return "utt2session" not in data.tables and any(len(keys) > 1 for keys in groups)


def caveats_on_sessions(data: DataDir) -> list[str]:
    """For the description: what `with_recordings_as_sessions` assumes of this directory."""
    caveat = "With no utt2session, each recording is taken for a session; if several share one, results may flatter."
    return [caveat] if _has_only_recordings_for_sessions(data) else []


def with_recordings_as_sessions(data: DataDir) -> DataDir:
    if not _has_only_recordings_for_sessions(data):
        return data
    return replace(
        data, tables=data.tables | {"utt2session": {key: data.segment(key).recording for key in data.utt2spk}}
    )


def _genders_by_person(data: DataDir) -> dict[str, str]:
    return {data.person(speaker): data.genders.get(speaker, "") for speaker in data.spk2utt}


@dataclass(frozen=True)
class RoleOptions:
    needs_background: Annotated[bool, "Keep people for a background; if not, all are in dev and eval"] = True
    needs_dev: Annotated[bool, "Make a development set, if there are enough people"] = True
    share: Annotated[float, "Share of the people in each of dev and eval, beside a background", Range(0.01, 0.4)] = 0.25
    most_people: Annotated[int, "People in each of dev and eval, at most, beside a background", Range(8)] = 500


def _draw(groups: list[list[str]], count: int) -> list[str]:
    """Takes about `count` people off the groups, in proportion. None is alone in a gender, with no impostor."""
    available = sum(len(group) for group in groups if len(group) > 1)
    drawn: list[str] = []
    for group in sorted((group for group in groups if len(group) > 1), key=len):
        size = round((count - len(drawn)) * len(group) / available)
        size = 2 if size == 1 else max(size, 0)
        available -= len(group)
        drawn += group[:size]
        del group[:size]
    return drawn


def _too_little(data: DataDir, people: Collection[str], testable: int, options: RoleOptions) -> InputError:
    unit = "sessions" if knows_sessions(data) else "recordings"
    more = f", and {_LEAST_BACKGROUND} more people for the background" if options.needs_background else ""
    advice = ""
    if knows_sessions(data) and testable < min(_LEAST_EVALUATED, len(people)):
        advice = ". If those are not really sessions, --sessions false ignores them"
    return InputError(
        f"too little data: an evaluation needs {_LEAST_EVALUATED} people with two or more {unit} each, "
        f"none of them alone in a gender{more}. There are {len(people)} people, such as "
        f"{', '.join(itertools.islice(people, 3))}, and {testable} of them have two or more {unit}{advice}"
    )


def split_people(
    data: DataDir, options: RoleOptions, seed: int, evaluated: Collection[str] = ()
) -> dict[str, list[str]]:
    """The people of `background`, `dev` and `eval`. The last are drawn too, unless they are given."""
    sessions, genders = sessions_by_person(data), _genders_by_person(data)
    people = [person for person in sessions if person not in evaluated]
    if evaluated and options.needs_background and len(sessions) == len(data.utt2spk):
        raise InputError(
            "each utterance is its own speaker, so the background could hold the people in the trials; "
            "give a utt2spk that names the people"
        )
    testable = {person: genders[person] for person in people if len(sessions[person]) > 1}
    groups = [_shuffled(group, seed, f"people {gender}") for gender, group in sorted(invert(testable).items())]
    to_draw = 1 if evaluated else 2
    if options.needs_background:
        spare = min(len(testable), len(people) - _LEAST_BACKGROUND)
        each = min(round(options.share * len(people)), options.most_people, spare // to_draw)
        alone = min(max(round(2 * options.share * len(people)), _LEAST_EVALUATED), options.most_people, spare)
    else:
        each, alone = len(testable) // to_draw, len(testable)
    development = _draw(groups, each) if options.needs_dev and each >= _LEAST_DEVELOPING else []
    if not evaluated:
        rest = len(testable) - len(development)
        evaluated = _draw(groups, (each if options.needs_background else rest) if development else alone)
        if len(evaluated) < _LEAST_EVALUATED:
            raise _too_little(data, people, len(testable), options)
    background = sorted(set(people) - {*development, *evaluated}) if options.needs_background else []
    if options.needs_background and len(people) < _LEAST_BACKGROUND:
        raise InputError(
            f"too little data: the background needs {_LEAST_BACKGROUND} people who are in no trial, "
            f"and there are {len(people)}"
        )
    roles = {"background": background, "dev": sorted(development), "eval": sorted(evaluated)}
    return {role: members for role, members in roles.items() if members}


def of_people(data: DataDir, people: Collection[str]) -> DataDir:
    """Their utterances, with each person as one speaker."""
    wanted = set(people)
    part = data.of_speakers([speaker for speaker in data.spk2utt if data.person(speaker) in wanted])
    if "model2spk" in part.tables:
        if part.genders:
            part.tables["spk2gender"] = _genders_by_person(part)
        part.tables["utt2spk"] = {key: part.person(speaker) for key, speaker in part.utt2spk.items()}
        del part.tables["model2spk"]
    return part


@dataclass(frozen=True)
class SessionOptions:
    enrol_seconds: Annotated[float, "Audio after which a person's enrolment takes no more", POSITIVE] = 120
    most_tests: Annotated[int, "Tests of each person, at most", AT_LEAST_ONE] = 50


def split_sessions(data: DataDir, options: SessionOptions, seed: int) -> tuple[DataDir, DataDir]:
    """The enrolment, from up to half of each person's sessions, and the tests, evenly from the others.

    A person with one session is only an impostor.
    """
    data = of_people(data, sessions_by_person(data))
    enrolled: list[str] = []
    tested: list[str] = []
    for person, sessions in sessions_by_person(data).items():
        unused = [_shuffled(sessions[name], seed, name) for name in _shuffled(sessions, seed, f"sessions {person}")]
        seconds = 0.0
        for _ in range(len(unused) // 2):
            for key in unused.pop() if seconds < options.enrol_seconds else ():
                if seconds < options.enrol_seconds:
                    enrolled.append(key)
                    seconds += data.seconds([key])
        in_turns = (key for turn in itertools.zip_longest(*unused) for key in turn if key)
        tested += itertools.islice(in_turns, options.most_tests)
    if not enrolled:
        raise InputError("too little data: nobody has two sessions, one to enrol on and one to test")
    return data.subset(enrolled), data.subset(tested)


def make_trials(enrol: DataDir, test: DataDir, most_nontargets: int, seed: int) -> Trials:
    """Each model against each test of its gender, except its own person's from a session that it was enrolled on.

    Beyond `most_nontargets`, each test meets an equal share of its impostors, drawn at random.
    """
    models, tests = sorted(enrol.spk2utt), sorted(test.utt2spk)
    by_gender = bool(enrol.genders and test.genders)
    of_gender = invert({row: enrol.genders[model] if by_gender else "" for row, model in enumerate(models)})
    candidates = {gender: np.array(rows) for gender, rows in of_gender.items()}
    of_person = invert({row: enrol.person(model) for row, model in enumerate(models)})
    enrol_sessions, test_sessions = (
        {
            key: session
            for sessions in sessions_by_person(data).values()
            for session, keys in sessions.items()
            for key in keys
        }
        for data in (enrol, test)
    )
    used = {(model, enrol_sessions[key]) for key, model in enrol.utt2spk.items()}
    genders = [test.genders[test.utt2spk[key]] if by_gender else "" for key in tests]
    share = most_nontargets / max(sum(len(of_gender.get(gender, ())) for gender in genders), 1)

    chosen, labels = [], []
    for key, gender in zip(tests, genders, strict=True):
        own = of_person.get(test.person(test.utt2spk[key]), [])
        targets = [row for row in own if (models[row], test_sessions[key]) not in used]
        impostors = candidates.get(gender, np.zeros(0, int))
        impostors = impostors[~np.isin(impostors, own)]
        if len(impostors) and share < 1:
            impostors = seeded_by(f"{seed} {key}").choice(impostors, max(int(share * len(impostors)), 1), replace=False)
        chosen.append(np.concatenate([targets, impostors]).astype(np.int32))
        labels.append(np.arange(len(chosen[-1])) < len(targets))
    is_target = np.concatenate(labels)
    if is_target.all() or not is_target.any():
        raise InputError(
            "too little data: target trials need a person's test from another session than the enrolment, "
            "and non-target trials need two people of one gender"
        )
    rows = np.arange(len(is_target))
    of_tests = Column(tests, np.repeat(np.arange(len(tests)), list(map(len, chosen))))
    return Trials("trials", rows + 1, Column(models, np.concatenate(chosen)), of_tests, is_target).where(rows)
