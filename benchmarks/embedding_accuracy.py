#!/usr/bin/env python3
"""Compare the error rates of a network, the supervectors and their fusion, in a run's own conditions and unseen ones.

The run is of egs/custom with --embedding-model. For the conditions in --ratios, a second table has the fusion's
likelihood ratios, as benchmarks/ratios.py gives them.

Usage: benchmarks/embedding_accuracy.py [options] <exp-dir> <conditions-dir>
 e.g.: benchmarks/embedding_accuracy.py exp/neural exp/conditions/held_out
See also: benchmarks/unseen_conditions.py, benchmarks/embeddings.py
"""

from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import numpy as np

import ratios
import voxfuse
from peers import print_header, print_row
from voxfuse.arrays import unit_length
from voxfuse.io.models import read_fusion
from voxfuse.io.tables import Lookup
from voxfuse.io.trials import Trials, read_trials, scores_for
from voxfuse.io.validation import read_data_dir
from voxfuse.scores.metrics import Costs, evaluate
from voxfuse.stages.durations import seconds_by_trial
from voxfuse.system.audio import in_batches, recordings_of
from voxfuse.system.batch import Scores
from voxfuse.system.enrolment import joined

_KNOWN, _QUESTIONED = (f"feats/network/{side}/vectors.scp" for side in ("enroll", "test"))


def cosines(trials, spk2utt, known, questioned):
    """Of the embeddings as they are extracted, with no back end."""
    models = {name: unit_length(sum(unit_length(known[key]) for key in keys)) for name, keys in spk2utt.items()}
    tests = {key: unit_length(questioned[key]) for key in trials.tests.names}
    return np.array([models[model] @ tests[test] if tests[test].size else -np.inf for model, test, _ in trials.rows()])


def print_rates(name, targets, columns):
    rates = (f"{evaluate(column, targets, Costs())['eer']:.2%}" for column in columns)
    print_row(name, f"{targets.sum():,}", f"{(~targets).sum():,}", *rates)


def own_conditions(exp, split):
    trials = read_trials(f"{exp}/data/{split}_test/trials")
    vectors = (Lookup(f"scp:{exp}/feats/network/{split}_{side}/vectors.scp", "vector") for side in ("enroll", "test"))
    plain = cosines(trials, read_data_dir(f"{exp}/data/{split}_enroll").spk2utt, *vectors)
    others = (scores_for(trials, f"{exp}/scores/{split}/{name}.txt") for name in ("network", "supervectors", "fusion"))
    print_rates(f"The recipe's own, {split}", trials.targets, [plain, *others])


def unseen_condition(system, folder, every):
    """Prints its error rates, and returns its models and tests."""
    known, questioned = read_data_dir(f"{folder}/enroll"), read_data_dir(f"{folder}/test")
    people = set(sorted(questioned.spk2utt)[::every])
    known = known.of_speakers([model for model in known.spk2utt if known.person(model) in people])
    questioned = questioned.of_speakers(people)
    questioned.trials = Trials.of(questioned.trials.where(questioned.trials.models.isin(set(known.spk2utt))).rows())
    parts, known_vectors = [], {}
    for speakers, keys in system.speaker_groups(known):
        heard = system.hear(speakers, recordings_of(known, keys))
        known_vectors |= heard[_KNOWN]
        parts.append(system.make_models(speakers, heard))
    enrolment = joined(parts)

    inputs = system.program.steps[-1].arguments[:-1]  # The network is the last.
    supervectors, tests, columns = read_fusion(f"{system.folder}/fusion/supervectors.mdl"), [], []
    for audio in in_batches(recordings_of(questioned, questioned.trials.tests.names)):
        prepared = system.prepare(audio, keep=[_QUESTIONED])
        trials = questioned.trials.where(questioned.trials.tests.isin(audio))
        fused, batch = system.run_trials(enrolment, prepared, trials, keep=inputs)
        *raw, network = (values[scored.find(trials)] for scored, values in (batch.get(name, Scores) for name in inputs))
        ours = supervectors(np.column_stack(raw), seconds_by_trial(trials, enrolment.seconds, prepared.seconds))
        plain = cosines(trials, known.spk2utt, known_vectors, prepared.values[_QUESTIONED])
        columns.append((trials.targets, plain, network, ours, fused))
        tests.append((prepared, trials))
    targets, *scores = map(np.concatenate, zip(*columns, strict=True))
    print_rates(folder.name, targets, scores)
    return enrolment, tests


def main(
    exp: str,
    conditions: str,
    *,
    only: Annotated[str, "Conditions to measure, separated by commas; by default all"] = "",
    ratios_: Annotated[str, "Those of them to check the ratios in"] = "babble_and_opus,room_and_hum,home_microphones",
    every: Annotated[int, "In the unseen conditions, take one person in this many"] = 1,
) -> None:
    system, kept = voxfuse.load(exp), {}
    print_header("Condition", "Targets", "Non-targets", "Network, cosine", "Network, WCCN", "Supervectors", "Fusion")
    for split in "dev", "eval":
        own_conditions(exp, split)
    for name in only.split(",") if only else sorted(folder.name for folder in Path(conditions).iterdir()):
        models_and_tests = unseen_condition(system, Path(conditions, name), every)
        if name in ratios_.split(","):
            kept[name] = models_and_tests
    print()
    print_header(
        "Condition", "EER", "Score as a ratio: Cllr, non-targets over 100", "Withheld", "Cllr, over 100",
        "With 25 references: withheld", "Cllr (minimum), over 100",
    )  # fmt: skip
    for name, (enrolment, tests) in kept.items():
        ratios.row(name, system, enrolment, tests, ratios.reference_files(Path(conditions, name)))


run(main)
