"""The data directories of one experiment: their roles, their defaults, and the checks between them."""

import os
from collections.abc import Iterator

from voxfuse.errors import InputError, and_more
from voxfuse.io.datadir import DataDir
from voxfuse.io.messages import log, warn
from voxfuse.io.validation import check_data_dir, raise_faults

ROLES = (
    "background", "ubm", "channels", "svm_background", "cohort", "dev_enroll", "dev_test", "eval_enroll", "eval_test",
)  # fmt: skip
_COHORT_PER_GENDER = 100
_COHORT_SECONDS = 120
_ROUNDING = 0.01  # Seconds by which segments that only touch may seem to overlap.


def people(data: DataDir) -> set[str]:
    """Whoever the directory names. A test with no speaker of its own names nobody."""
    return {data.person(speaker) for key, speaker in data.utt2spk.items() if speaker != key or not data.trials}


def _stretches(data: DataDir) -> dict[tuple[str, int], list[tuple[float, float]]]:
    """The stretches of time that a directory takes from each side of each file."""
    stretches: dict[tuple[str, int], list[tuple[float, float]]] = {}
    for key in data.utt2spk:
        segment = data.segment(key)
        source = os.path.realpath(data.tables["wav.scp"][segment.recording]), max(segment.side, 0)
        stretches.setdefault(source, []).append((segment.start, segment.start + data.seconds([key])))
    return stretches


def _shared_audio(first: DataDir, second: DataDir) -> list[str]:
    ours, theirs = _stretches(first), _stretches(second)
    return sorted(
        source[0]
        for source in ours.keys() & theirs.keys()
        if any(min(a[1], b[1]) - max(a[0], b[0]) > _ROUNDING for a in ours[source] for b in theirs[source])
    )


def choose_cohort(data: DataDir) -> DataDir:
    """For each gender, the speakers with most audio, each with recordings of about two minutes."""
    spk2utt, kept = data.spk2utt, []
    ranked = sorted(spk2utt, key=lambda speaker: (-data.seconds(spk2utt[speaker]), speaker))
    for gender in set(data.genders.values()) or {""}:
        quota = _COHORT_PER_GENDER * (1 if gender else 2)
        for speaker in [speaker for speaker in ranked if data.genders.get(speaker, "") == gender][:quota]:
            seconds = 0.0
            for key in spk2utt[speaker]:
                if seconds < _COHORT_SECONDS:
                    kept.append(key)
                    seconds += data.seconds([key])
    return data.subset(kept)


def _check_trials(enrol: DataDir, test: DataDir, folders: tuple[str, str], labelled: bool) -> None:
    if not os.path.exists(path := os.path.join(folders[1], "trials")):
        raise InputError(f"{path} is missing")
    if test.trials:
        test.trials.require("model", enrol.spk2utt, os.path.join(folders[0], "utt2spk"))
        if labelled:
            test.trials.labels()


def read_roles(source: str, evaluation: str, needs_background: bool, channel: int) -> dict[str, DataDir]:
    """Every role that is present. `evaluation` holds eval_enroll and eval_test, and `source` the rest."""
    folders = {name: os.path.join(evaluation if name.startswith("eval") else source, name) for name in ROLES}
    present = {name for name in ROLES if os.path.isdir(folders[name])}
    wanted = {"eval_enroll", "eval_test", *["background"] * needs_background}
    if present & {"dev_enroll", "dev_test"}:
        wanted |= {"dev_enroll", "dev_test"}
    faults = [f"{folders[name]} is missing" for name in sorted(wanted - present)]
    sets = {name: check_data_dir(folders[name], faults, channel) for name in ROLES if name in present}
    for enrol, test in ("dev_enroll", "dev_test"), ("eval_enroll", "eval_test"):
        if {enrol, test} <= present:
            try:
                _check_trials(sets[enrol], sets[test], (folders[enrol], folders[test]), labelled=test == "dev_test")
            except InputError as error:
                faults.append(str(error))
    raise_faults(faults)
    return sets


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
    for split in ("dev", "eval") if trains_on_enrolment else ():
        if f"{split}_test" in sets and (shared := _shared_audio(sets[f"{split}_enroll"], sets[f"{split}_test"])):
            faults.append(f"{shared[0]} is in {split}_test and in {split}_enroll, which this system trains on")
    for overlap in _overlaps(development, roles, "the development set"):
        warn(f"{overlap}, so calibration may be overconfident")
    if faults and not allowed:
        raise InputError("; ".join(faults) + ". That flatters the results; --allow-overlap true goes on anyway")
    for fault in faults:
        warn(fault)


def complete_roles(sets: dict[str, DataDir]) -> None:
    """Add the cohorts and by_channel, and keep genders only if every cohort can serve every model."""
    needs_genders = [
        name for name in sets if name.endswith("_enroll") or name in ("background", "svm_background", "cohort")
    ]
    claimed = {gender for name in sets if name.endswith("_enroll") for gender in sets[name].genders.values()}
    for name in needs_genders:
        genders = list(sets[name].genders.values())
        if not genders or (not name.endswith("_enroll") and any(genders.count(gender) < 2 for gender in claimed)):
            cause = "too few speakers of a gender" if genders else "no spk2gender"
            log(f"{name} has {cause}, so nothing will depend on gender")
            for data in sets.values():
                data.tables.pop("spk2gender", None)
            break
    if "background" in sets:
        sets.setdefault("cohort", choose_cohort(sets["background"]))
        sets["svm_cohort"] = choose_cohort(sets.get("svm_background", sets["background"]))
        channels = sets.get("channels", sets["background"]).tables
        if "utt2channel" in channels:  # Channel models are enrolled as if each channel were a speaker.
            audio = {name: channels[name] for name in ("wav.scp", "segments", "utt2dur") if name in channels}
            sets["by_channel"] = DataDir(audio | {"utt2spk": channels["utt2channel"]})
