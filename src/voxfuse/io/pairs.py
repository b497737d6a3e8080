"""Trials that pair the utterances of one data directory, as VoxCeleb's do. Each utterance on the left is a model."""

from dataclasses import replace

from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir
from voxfuse.io.kaldi_form import keyed_by


def is_of_pairs(data: DataDir) -> bool:
    """Whether the directory has trials whose models are its own utterances."""
    if not data.trials:
        return False
    return any(name in data.utt2spk for name in data.trials.spelled_as(data.utt2spk, data.utt2spk).models.names)


def paired_utterances(data: DataDir) -> set[str]:
    """Those on either side of its trials, if they are pairs."""
    if not data.trials or not is_of_pairs(data):
        return set()
    trials = data.trials.spelled_as(data.utt2spk, data.utt2spk)
    return {*trials.models.names, *trials.tests.names}


def enrolment_of_pairs(data: DataDir, where: str) -> tuple[DataDir, DataDir]:
    """The enrolment, with a model named after each utterance that it needs, and the tests with their trials."""
    if not data.trials:
        raise InputError(f"{where} has no trials")
    trials = data.trials.spelled_as(data.utt2spk, data.utt2spk)
    trials.require("model", data.utt2spk, where)
    trials.require("test", data.utt2spk, where)
    known = replace(data, trials=None).subset(trials.models.names)
    tables = {name: rows for name, rows in known.tables.items() if keyed_by(name) != "speaker"}
    tables["utt2spk"] = {key: key for key in known.utt2spk}
    tables["model2spk"] = {key: known.person(speaker) for key, speaker in known.utt2spk.items()}
    if known.genders:
        tables["spk2gender"] = {key: known.genders[speaker] for key, speaker in known.utt2spk.items()}
    return replace(known, tables=tables), replace(data, trials=trials).subset(trials.tests.names)
