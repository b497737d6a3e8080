"""The data directories of one experiment: their roles, their defaults, and the checks between them."""

import os

from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir, is_data_dir
from voxfuse.io.messages import log
from voxfuse.io.pairs import enrolment_of_pairs, is_of_pairs
from voxfuse.io.validation import Audio, check_data_dir, raise_faults

ROLES = (
    "background", "ubm", "channels", "svm_background", "cohort", "dev_enroll", "dev_test", "eval_enroll", "eval_test",
    "reference",
)  # fmt: skip
_COHORT_PER_GENDER = 100
_COHORT_SECONDS = 120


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
        test.trials = test.trials.spelled_as(enrol.spk2utt, test.utt2spk)
        test.trials.require("model", enrol.spk2utt, os.path.join(folders[0], "utt2spk"))
        if labelled:
            test.trials.labels()


def read_roles(
    source: str, evaluation: str, needs_background: bool, channel: int, audio: Audio = "needed"
) -> dict[str, DataDir]:
    """Every role that is present. `evaluation` holds eval_enroll and eval_test, and `source` the rest.

    Tests whose trials pair their own utterances need no enrolment beside them.
    """
    folders = {name: os.path.join(evaluation if name.startswith("eval") else source, name) for name in ROLES}
    if is_data_dir(source) and not os.path.isdir(folders["eval_test"]):
        raise InputError(
            f"{source} is one data directory; expected a folder of background, eval_enroll and eval_test. "
            "A recipe's --audio makes those from it"
        )
    present = [name for name in ROLES if os.path.isdir(folders[name])]
    wanted = {"eval_enroll", "eval_test"}
    if needs_background:
        wanted.add("background")
    if {"dev_enroll", "dev_test"}.intersection(present):
        wanted |= {"dev_enroll", "dev_test"}
    faults: list[str] = []
    sets = {name: check_data_dir(folders[name], faults, channel, audio=audio) for name in present}
    for enrol, test in ("dev_enroll", "dev_test"), ("eval_enroll", "eval_test"):
        try:
            if test in sets and enrol not in sets and is_of_pairs(sets[test]):
                wanted.remove(enrol)
                if not faults:
                    sets[enrol], sets[test] = enrolment_of_pairs(sets[test], folders[test])
            if {enrol, test} <= sets.keys() and sets[enrol].utt2spk:
                _check_trials(sets[enrol], sets[test], (folders[enrol], folders[test]), labelled=test == "dev_test")
        except InputError as error:
            faults.append(str(error))
    faults[:0] = [f"{folders[name]} is missing" for name in sorted(wanted.difference(present))]
    raise_faults(faults)
    return sets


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
        labelled = sets.get("channels", sets["background"])
        channels = labelled.tables
        if "utt2channel" in channels:  # Channel models are enrolled as if each channel were a speaker.
            audio = {
                name: channels[name] for name in ("wav.scp", "feats.scp", "segments", "utt2dur") if name in channels
            }
            sets["by_channel"] = DataDir(audio | {"utt2spk": channels["utt2channel"]}, shapes=labelled.shapes)
