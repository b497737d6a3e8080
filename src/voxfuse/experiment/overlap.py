"""People and audio that are both tested and trained on, which flatters the results."""

import itertools
import math
import os
from collections.abc import Iterator

from voxfuse.errors import InputError, and_more
from voxfuse.io.datadir import DataDir
from voxfuse.io.messages import warn

_ROUNDING = 0.01  # Seconds by which segments that only touch may seem to overlap.


def people(data: DataDir) -> set[str]:
    """Whoever the directory names. A test with no speaker of its own names nobody."""
    return {data.person(speaker) for key, speaker in data.utt2spk.items() if speaker != key or not data.trials}


def _stretches(data: DataDir) -> dict[tuple[str, int], list[tuple[float, float, str]]]:
    """The stretches of time that a directory takes from each side of each file, with their utterances."""
    stretches: dict[tuple[str, int], list[tuple[float, float, str]]] = {}
    for key in data.utt2spk:
        segment = data.segment(key)
        if "wav.scp" in data.tables:
            place = os.path.realpath(data.tables["wav.scp"][segment.recording])
        else:  # With neither audio nor features, one id is one recording, as it is in a table of embeddings.
            place = data.tables.get("feats.scp", {}).get(key, segment.recording)
        end = segment.start + data.seconds([key]) if "utt2dur" in data.tables else math.inf
        stretches.setdefault((place, max(segment.side, 0)), []).append(
            (segment.start, segment.end if segment.end > 0 else end, key)
        )
    return stretches


def _shared_stretches(first: DataDir, second: DataDir) -> Iterator[tuple[str, str, str]]:
    """Each file, with an utterance of the first directory and one of the second that overlap in it."""
    ours, theirs = _stretches(first), _stretches(second)
    for source in sorted(ours.keys() & theirs.keys()):
        for a, b in itertools.product(ours[source], theirs[source]):
            if min(a[1], b[1]) - max(a[0], b[0]) > _ROUNDING:
                yield source[0], a[2], b[2]


def _shared_audio(first: DataDir, second: DataDir) -> list[str]:
    return list(dict.fromkeys(file for file, _, _ in _shared_stretches(first, second)))


def _self_trials(enrol: DataDir, test: DataDir) -> list[str]:
    """The trials whose model was enrolled on some of the test's own audio."""
    pairs = {(enrol.utt2spk[key], tested) for _, key, tested in _shared_stretches(enrol, test)}
    if not pairs or not test.trials:
        return []
    candidates = test.trials.where(test.trials.tests.isin({tested for _, tested in pairs}))
    return [f"'{model} {tested}'" for model, tested, _ in candidates.rows() if (model, tested) in pairs]


def _overlaps(tested: dict[str, DataDir], training: dict[str, DataDir], label: str) -> Iterator[str]:
    tested_people = set().union(*map(people, tested.values()))
    for name, data in training.items():
        if shared := sorted(people(data) & tested_people):
            yield f"speaker {shared[0]}{and_more(shared)} is both in {label} and in {name}"
        elif shared := [file for own in tested.values() for file in _shared_audio(own, data)]:
            yield f"the audio {shared[0]} ({len(shared)} in all) is both in {label} and in {name}"


def check_overlap(
    sets: dict[str, DataDir], elsewhere: dict[str, set[str]], trains_on_enrolment: bool, allowed: bool
) -> None:
    """Nobody who is evaluated, and none of their audio, may have trained anything.

    `elsewhere` has the people behind training that another run did.
    """
    evaluation, development = ({n: sets[n] for n in sets if n.startswith(split)} for split in ("eval", "dev"))
    roles = {name: data for name, data in sets.items() if name not in evaluation | development}
    faults = list(_overlaps(evaluation, roles | development, "the evaluation"))
    for name, trained in elsewhere.items():
        if shared := sorted(trained & set().union(*map(people, evaluation.values()))):
            faults.append(f"speaker {shared[0]}{and_more(shared)} is both in the evaluation and in {name}")
    for split in ("dev", "eval") if development else ("eval",):
        enrol, test = sets[f"{split}_enroll"], sets[f"{split}_test"]
        if trains_on_enrolment and (shared := _shared_audio(enrol, test)):
            faults.append(f"{shared[0]} is in {split}_test and in {split}_enroll, which this system trains on")
        elif shared := _self_trials(enrol, test):
            faults.append(f"the {split} trial {shared[0]}{and_more(shared)} has the same audio on both sides")
    for overlap in _overlaps(development, roles, "the development set"):
        warn(f"{overlap}, so calibration may be overconfident")
    if faults and not allowed:
        raise InputError("; ".join(faults) + ". That flatters the results; --allow-overlap true goes on anyway")
    for fault in faults:
        warn(fault)
