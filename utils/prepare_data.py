#!/usr/bin/env python3
"""Check an experiment's data directories, and write them in the form that the steps read.

That form is sorted, has absolute audio paths, durations and cohorts, and has genders everywhere or nowhere.

Usage: utils/prepare_data.py [options] <source-dir> <data-dir>
See also: docs/your-data.md
"""

import os
from typing import Annotated

from voxfuse.cli import run

from voxfuse.experiment.overlap import check_overlap, people
from voxfuse.experiment.protocol_folders import read_description
from voxfuse.experiment.roles import complete_roles, read_roles
from voxfuse.io.segments import Side
from voxfuse.io.text import read_keys, write_lines


def main(
    source: str,
    target: str,
    *,
    evaluation: Annotated[str, "Folder of eval_enroll and eval_test, if they are not in the source"] = "",
    channel: Side = -1,
    needs_background: Annotated[bool, "The system cannot be trained without background/"] = True,
    needs_audio: Annotated[bool, "The system reads the audio; if not, none is opened, and none is listed"] = True,
    trains_on_enrolment: Annotated[bool, "The system trains on the enrolment, so no test may share its audio"] = False,
    allow_overlap: Annotated[bool, "Go on if an evaluated person is also in a training role"] = False,
    calibrated_on: Annotated[str, "File of the people in an earlier run's development set"] = "",
) -> None:
    sets = read_roles(source, evaluation or source, needs_background, channel, "needed" if needs_audio else "unopened")
    elsewhere = {calibrated_on: set(read_keys(calibrated_on))} if calibrated_on else {}
    check_overlap(sets, elsewhere, trains_on_enrolment, allow_overlap)
    complete_roles(sets)
    for name, data in sets.items():
        if not needs_audio:
            data.tables = {table: rows for table, rows in data.tables.items() if table not in ("wav.scp", "segments")}
        data.tables["utt2person"] = {key: data.person(speaker) for key, speaker in data.utt2spk.items()}
        data.write(os.path.join(target, name))
    development = {person for name in sets if name.startswith("dev") for person in people(sets[name])}
    write_lines(os.path.join(target, "dev_people"), sorted(development))
    rate = min(rate for data in sets.values() for rate in data.rates)
    write_lines(os.path.join(target, "lowest_rate"), [str(rate)])
    write_lines(os.path.join(target, "description"), [" ".join(read_description(evaluation or source, source))])


run(main)
