#!/usr/bin/env python3
"""Measure a trained system's likelihood ratios in its own conditions and in unseen ones, with and without a reference.

A withheld ratio counts as 1. In a row of two conditions, the models are of the first and the tests of the second,
and the reference is half of each.

Usage: benchmarks/ratios.py [options] <exp-dir> <conditions-dir>
 e.g.: benchmarks/ratios.py exp/custom exp/conditions/held_out
See also: benchmarks/unseen_conditions.py
"""

import functools
from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import numpy as np

import voxfuse
from voxfuse.arrays import seeded_by
from voxfuse.io.text import read_map
from voxfuse.io.trials import Trials
from voxfuse.io.validation import read_data_dir
from voxfuse.scores.metrics import Costs, cllr, evaluate
from voxfuse.system.audio import in_batches, recordings_of
from voxfuse.system.development import score_development
from voxfuse.system.enrolment import joined
from voxfuse.system.judging import Judge
from voxfuse.system.learning import learn_grounds

_FEW = 15


def enrol(system, folder):
    return joined(list(system.enroll_data(read_data_dir(str(folder)))))


def prepare(system, folder):
    """Each batch of tests with its trials. They are judged several times, so their features are made only once."""
    data = read_data_dir(str(folder))
    batches = in_batches(recordings_of(data, data.trials.tests.names))
    return [(system.prepare(audio), data.trials.where(data.trials.tests.isin(audio))) for audio in batches]


def judged(system, enrolment, tests, reference):
    """The trials' labels, scores and log ratios."""
    judge, columns = Judge(system.grounds, enrolment, reference), []
    for questioned, trials in tests:
        scores = system.run_trials(enrolment, questioned, trials)[0]
        columns.append((trials.targets, scores, judge(questioned, trials, scores)[0]))
    return [np.concatenate(column) for column in zip(*columns, strict=True)]


def _over_100(targets, ratios):
    return f"{np.mean(ratios[~targets] > np.log(100)):.2%}"


def row(name, system, enrolment, tests, files):
    targets, scores, plain = judged(system, enrolment, tests, None)
    referenced = judged(system, enrolment, tests, system.read_reference(files))[2]
    metrics = evaluate(np.nan_to_num(referenced), targets, Costs())
    cells = [
        name,
        f"{evaluate(scores, targets, Costs())['eer']:.1%}",
        f"{cllr(scores, targets):.2f}, {_over_100(targets, scores)}",
        f"{np.isnan(plain).mean():.1%}",
        f"{cllr(np.nan_to_num(plain), targets):.2f}, {_over_100(targets, plain)}",
        f"{np.isnan(referenced).mean():.1%}",
        f"{metrics['cllr']:.3f} ({metrics['min_cllr']:.3f}), {_over_100(targets, referenced)}",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def reference_files(folder):
    return list(read_map(str(folder / "reference/wav.scp"), fields=None).values())


def grounds_from_few(system, exp):
    """As if the development set had only some of its people."""
    known, questioned = (read_data_dir(f"{exp}/data/dev_{side}") for side in ("enroll", "test"))
    people = set(seeded_by("few").permutation(sorted(questioned.spk2utt))[:_FEW].tolist())
    known = known.of_speakers([model for model in known.spk2utt if known.person(model) in people])
    questioned = questioned.of_speakers(people)
    questioned.trials = questioned.trials.where(questioned.trials.models.isin(set(known.spk2utt)))
    questioned.trials = Trials.of(questioned.trials.rows())
    return learn_grounds(score_development(lambda: system, known, questioned))


def familiar(system, exp):
    enrolment, tests = enrol(system, f"{exp}/data/eval_enroll"), prepare(system, f"{exp}/data/eval_test")
    for name, grounds in (f"{_FEW} development speakers", grounds_from_few(system, exp)), ("all", system.grounds):
        system.grounds = grounds
        targets, scores, ratios = judged(system, enrolment, tests, None)
        given = ~np.isnan(ratios)
        lowest, highest = np.exp(grounds.calibrations["none"].bounds)
        print(
            f"The recipe's own evaluation, with {name}: {1 - given.mean():.1%} withheld. On the rest, Cllr is "
            f"{cllr(ratios[given], targets[given]):.3f}, and that of the scores {cllr(scores[given], targets[given]):.3f}; "
            f"{_over_100(targets[given], ratios[given])} of non-targets pass 100. The bounds are {lowest:.2g} and {highest:.0f}.\n"
        )


def main(
    exp: str,
    conditions: str,
    *,
    pairs: Annotated[
        str, "Conditions to cross, as FIRST+SECOND, separated by commas"
    ] = "clean+room_and_hum,clean+babble_and_opus,street+rooms_and_amr,radio+noise_gate,engine+echo",
) -> None:
    system = voxfuse.load(exp)
    familiar(system, exp)
    print(
        "| Condition | EER | Score as a ratio: Cllr, non-targets over 100 | Withheld | Cllr, over 100 | With 25 references: withheld | Cllr (minimum), over 100 |"
    )
    print("|---" * 7 + "|")
    models = functools.cache(lambda name: enrol(system, Path(conditions, name, "enroll")))
    tests = functools.cache(lambda name: prepare(system, Path(conditions, name, "test")))
    names = sorted(folder.name for folder in Path(conditions).iterdir())
    for name in names:
        row(name, system, models(name), tests(name), reference_files(Path(conditions, name)))
    for first, second in (pair.split("+") for pair in pairs.split(",") if pair):
        if {first, second} <= set(names):
            files = reference_files(Path(conditions, first))[:12] + reference_files(Path(conditions, second))[12:]
            row(f"{first}, {second}", system, models(first), tests(second), files)


if __name__ == "__main__":
    run(main)
