#!/usr/bin/env python3
"""Copy a folder of roles, adding trials to dev_test/ and eval_test/ where they have none.

Each model meets each test of its gender, except its own person's from a session that it was enrolled on. The
tests' utt2spk must name people, as the enrolment's model2spk or else its utt2spk does.

Usage: utils/make_trials.py [options] <roles-dir> <new-roles-dir>
 e.g.: utils/make_trials.py data/sessions my-data
See also: utils/split_sessions.py, docs/your-data.md
"""

from typing import Annotated

from voxfuse.cli import run

from voxfuse.errors import InputError, located
from voxfuse.experiment.protocol_folders import read_sets, write_sets
from voxfuse.experiment.splitting import Seed, knows_sessions, make_trials
from voxfuse.io.datadir import DataDir
from voxfuse.io.trials import Trials
from voxfuse.options import AT_LEAST_ONE


def _account(name: str, enrol: DataDir, test: DataDir, trials: Trials) -> str:
    if trials.targets is None:
        return f"In {name}: {len(trials):,} trials."
    targets = trials.where(trials.targets)
    sentence = f"In {name}: {len(targets):,} target and {len(trials) - len(targets):,} non-target trials"
    if knows_sessions(enrol) and knows_sessions(test):
        used = {(model, enrol.tables["utt2session"][key]) for key, model in enrol.utt2spk.items()}
        if within := sum((model, test.tables["utt2session"][key]) in used for model, key, _ in targets.rows()):
            return f"{sentence}; {within:,} of the targets are within one session, so the results may flatter."
        return f"{sentence}; no target is within one session."
    return f"{sentence}."


def main(
    source: str,
    target: str,
    *,
    seed: Seed = 0,
    most_nontargets: Annotated[int, "Beyond this many in a set, they are drawn at random", AT_LEAST_ONE] = 500_000,
) -> str:
    sets, sentences = read_sets(source), []
    for name in ("dev", "eval") if sets.keys() & {"dev_enroll", "dev_test"} else ("eval",):
        if not sets.keys() >= {f"{name}_enroll", f"{name}_test"}:
            raise InputError(f"{source} needs {name}_enroll/ and {name}_test/; utils/split_sessions.py makes them")
        enrol, test = sets[f"{name}_enroll"], sets[f"{name}_test"]
        with located(name):
            test.trials = test.trials or make_trials(enrol, test, most_nontargets, seed)
        sentences.append(_account(name, enrol, test, test.trials))
    if any(not knows_sessions(data) for name, data in sets.items() if name.startswith(("dev", "eval"))):
        sentences.append(
            "Sessions are not known, so a target trial may be within one: the results may flatter, "
            "and the likelihood ratios may not hold between sessions."
        )
    write_sets(sets, source, target, sentences)
    return " ".join(sentences)


run(main)
