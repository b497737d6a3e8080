#!/usr/bin/env python3
"""Split each person's sessions between enrolment and test, so that none is in both.

The source is one data directory, which gives eval_enroll/ and eval_test/. Or it is a folder of them: dev/ and eval/
are split, and the other roles are copied. Without utt2session, each recording counts as a session.

Usage: utils/split_sessions.py [options] <source-dir> <roles-dir>
 e.g.: utils/split_sessions.py --enrol-seconds=30 data/people data/sessions
See also: utils/split_people.py, utils/make_trials.py
"""

from dataclasses import replace

from voxfuse.cli import run

from voxfuse.errors import InputError, located
from voxfuse.experiment.protocol_folders import read_sets, write_sets
from voxfuse.experiment.splitting import (
    Seed,
    SessionOptions,
    caveats_on_sessions,
    split_sessions,
    with_recordings_as_sessions,
)


def main(source: str, target: str, *, seed: Seed = 0, options: SessionOptions) -> str:
    sets, summaries = read_sets(source), []
    if not sets.keys() & {"eval", "eval_test"}:
        raise InputError(f"{source} is no data directory, and holds no eval/")
    caveats: set[str] = set()
    for name in [name for name in ("dev", "eval") if name in sets]:
        caveats.update(caveats_on_sessions(sets[name]))
        with located(name):
            whole = with_recordings_as_sessions(replace(sets.pop(name), trials=None))
            enrol, test = sets[f"{name}_enroll"], sets[f"{name}_test"] = split_sessions(whole, options, seed)
        summaries.append(f"{name} has {len(enrol.spk2utt)} models and {len(test.utt2spk)} tests")
    write_sets(sets, source, target, caveats)
    return "; ".join(summaries)


run(main)
