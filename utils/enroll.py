#!/usr/bin/env python3
"""Enrol speakers with a trained system. steps/enroll.sh calls it, and says more.

Usage: utils/enroll.py [options] <exp-dir> <audio>... <enrolled-dir>
"""

import os
import shutil
from typing import Annotated

from voxfuse.cli import log, progress, run

import voxfuse
from voxfuse.errors import InputError, and_more
from voxfuse.io.datadir import DataDir
from voxfuse.io.segments import Side
from voxfuse.system.audio import read_data
from voxfuse.system.enrolment import MARKS, enrolled_names, write_enrolment
from voxfuse.system.folders import JobSettings, claimed
from voxfuse.system.loading import RunOwnStages
from voxfuse.system.trained import System


def _as_one_model(data: DataDir, name: str) -> None:
    genders = set(data.genders.values())
    data.tables["utt2spk"] = dict.fromkeys(data.utt2spk, name)
    data.tables["spk2gender"] = {name: genders.pop()} if len(genders) == 1 else {}
    data.tables.pop("model2spk", None)


def _settle_genders(system: System, data: DataDir, gender: str) -> None:
    advice = "give --gender m or --gender f, or a spk2gender"
    genders = {model: system.gender_for(gender or data.genders.get(model, ""), advice) for model in data.spk2utt}
    data.tables["spk2gender"] = genders
    if not system.manifest.genders:
        del data.tables["spk2gender"]


def main(
    exp: str,
    audio: list[str],
    folder: str,
    *,
    name: Annotated[str, "Make one model of this name from all the recordings"] = "",
    gender: Annotated[str, "The models' gender"] = "",
    channel: Side = -1,
    run_own_stages: RunOwnStages = False,
    jobs: JobSettings,
) -> None:
    system = voxfuse.load(exp, run_own_stages=run_own_stages)
    data = read_data(audio, channel)
    data.trials = None
    if name:
        _as_one_model(data, "_".join(name.split()))
    _settle_genders(system, data, gender)
    models = data.spk2utt
    with claimed(folder, "enrolment", MARKS):
        if lost := [model for model in enrolled_names(folder) if model not in models]:
            raise InputError(
                f"{folder} holds the model {lost[0]}{and_more(lost)}, which would be lost; use a new folder"
            )
        parts = system.enroll_data(data, progress)
        if shares := jobs.shares(data, models):
            job = [os.path.abspath(__file__), f"--run-own-stages={run_own_stages}", system.folder, "DATA", "OUT"]
            parts = (system.read_enrolment(part) for part in jobs.run(folder, list(map(data.subset, shares)), job))
        seconds = write_enrolment(folder, system.basis, parts)
        shutil.rmtree(os.path.join(folder, "work/jobs"), ignore_errors=True)
    for model in sorted(seconds):
        log(f"Enrolled {model} on {seconds[model]:.2f} s of speech")


run(main)
