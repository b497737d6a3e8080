#!/usr/bin/env python3
"""Split a data directory by the gender of its models, or of the models that its trials claim.

It writes m/ and f/ for the genders that are present, or any/ if the enrolment has no spk2gender.

Usage: utils/split_by_gender.py <enroll-dir> <data-dir> <split-dir>
"""

import os

from voxfuse.cli import run

from voxfuse.io.text import read_genders, read_map
from voxfuse.io.validation import read_data_dir


def main(enrolment: str, source: str, target: str) -> None:
    data, path = read_data_dir(source), os.path.join(enrolment, "spk2gender")
    models = read_map(os.path.join(enrolment, "utt2spk")).values()
    genders = read_genders(path) if os.path.exists(path) else dict.fromkeys(models, "any")
    for gender in set(genders.values()):
        own = {model for model in genders if genders[model] == gender}
        if not data.trials:
            data.of_speakers(own).write(os.path.join(target, gender))
        elif trials := data.trials.where(data.trials.models.isin(own)):
            part = data.subset(trials.tests.names)
            part.trials = trials
            part.write(os.path.join(target, gender))


run(main)
