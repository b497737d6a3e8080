#!/usr/bin/env python3
"""Share a data directory's people among background/, dev/ and eval/, at random within each gender.

Only a person with two or more sessions is tested; without utt2session, each recording counts as one. With --trials,
the people in those pairs of utterances are the evaluation, and eval_enroll/ and eval_test/ take the place of eval/.
The file `people` gives each person's role.

Usage: utils/split_people.py [options] <data-dir> <roles-dir>
 e.g.: utils/split_people.py --seed=1 data/all data/people
See also: utils/split_sessions.py, steps/split_audio.sh
"""

import os
from dataclasses import replace
from typing import Annotated

from voxfuse.cli import run, warn

from voxfuse.experiment.protocol_folders import read_with_durations, write_sets
from voxfuse.experiment.splitting import (
    PairsFile,
    RoleOptions,
    Seed,
    caveats_on_sessions,
    of_people,
    split_people,
    with_recordings_as_sessions,
)
from voxfuse.io.datadir import DataDir
from voxfuse.io.pairs import enrolment_of_pairs, is_of_pairs
from voxfuse.io.text import write_map
from voxfuse.io.trials import read_trials


def main(
    source: str,
    target: str,
    *,
    seed: Seed = 0,
    options: RoleOptions,
    sessions: Annotated[bool, "Heed the sessions; if not, each utterance counts as one"] = True,
    trials: PairsFile = "",
) -> str:
    data = read_with_durations(source)
    if not sessions:
        data.tables["utt2session"] = {key: key for key in data.utt2spk}
    sentences, data = caveats_on_sessions(data), with_recordings_as_sessions(data)
    sets: dict[str, DataDir] = {}
    if trials:
        data.trials = read_trials(trials)
    if trials or is_of_pairs(data):
        sets["eval_enroll"], sets["eval_test"] = enrolment_of_pairs(data, source)
    elif data.trials:
        warn(f"{data.trials.name} is not used, because its models are not utterances")
    given = {data.person(data.utt2spk[key]) for part in sets.values() for key in part.utt2spk}
    data = replace(data, trials=None)
    roles = split_people(data, options, seed, given)
    sets |= {role: of_people(data, people) for role, people in roles.items() if role != "eval" or not given}

    counts = ", ".join(f"{len(people)} in {role}" for role, people in roles.items())
    sentences.append(f"People, split with seed {seed}: {counts}.")
    if unused := len(set(map(data.person, data.spk2utt))) - sum(map(len, roles.values())):
        sentences.append(f"{unused} more are not used.")
    if options.needs_dev and "dev" not in roles:
        sentences.append("There are too few for a development set.")
    write_sets(sets, source, target, sentences)
    write_map(os.path.join(target, "people"), {person: role for role, people in roles.items() for person in people})
    return " ".join(sentences)


run(main)
