#!/usr/bin/env python3
"""Make the data directory for steps/enroll.sh or steps/verify.sh, from plain files or a data directory.

Usage: utils/prepare_calls.py [options] <audio>... <data-dir>
"""

import os
from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

from voxfuse.errors import InputError, and_more, located
from voxfuse.io.datadir import DataDir
from voxfuse.io.segments import Side
from voxfuse.io.text import parse_gender, read_genders, read_keys
from voxfuse.io.trials import Trials, read_trials
from voxfuse.io.validation import data_from_files, read_data_dir


def _settle_genders(data: DataDir, gender: str, known_genders: str) -> None:
    """A system knows only the genders that it was evaluated on, or none."""
    if not known_genders:
        data.tables.pop("spk2gender", None)
        return
    known = set(read_genders(known_genders).values())
    if gender or not data.genders:
        if not gender and len(known) > 1:
            raise InputError("this system depends on gender: give --gender m or --gender f, or a spk2gender")
        with located("--gender"):
            data.tables["spk2gender"] = dict.fromkeys(data.spk2utt, parse_gender(gender or min(known)))
    if unknown := set(data.genders.values()) - known:
        raise InputError(f"this system was built for gender {min(known)} only, not {min(unknown)}")


def main(
    audio: list[str],
    target: str,
    *,
    known_genders: Annotated[str, "To enrol: the spk2gender of the system's own models, if it uses genders"] = "",
    name: Annotated[str, "To enrol: one model for all the recordings"] = "",
    gender: Annotated[str, "To enrol: the models' gender"] = "",
    enrolled: Annotated[str, "To verify: the enrolment directory"] = "",
    trials: Annotated[str, "To verify: the trials"] = "",
    channel: Side = -1,
) -> None:
    data = (
        read_data_dir(audio[0], channel)
        if len(audio) == 1 and os.path.isdir(audio[0])
        else data_from_files(audio, channel)
    )
    if enrolled:
        models = read_keys(f"{enrolled}/spk2utt")
        listed = read_trials(trials) if trials else data.trials
        listed = listed or Trials.of([(model, test, None) for model in models for test in data.utt2spk])
        listed.require("model", set(models), f"{enrolled}/spk2utt")
        listed.require("test", data.utt2spk, "the audio")
        data.trials = listed
        data = data.subset(listed.tests.names)
    else:
        if name:
            genders = set(data.genders.values())
            name = "_".join(name.split())
            data.tables["utt2spk"] = dict.fromkeys(data.utt2spk, name)
            data.tables["spk2gender"] = {name: genders.pop()} if len(genders) == 1 else {}
            data.tables.pop("model2spk", None)
        _settle_genders(data, gender, known_genders)
        data.trials = None
        finished = Path(target).parents[1] / "identity"
        if finished.exists() and (lost := [key for key in read_keys(f"{target}/spk2utt") if key not in data.spk2utt]):
            raise InputError(
                f"{finished.parent} holds the model {lost[0]}{and_more(lost)}, which would be lost; use a new folder"
            )
    data.write(target)


run(main)
