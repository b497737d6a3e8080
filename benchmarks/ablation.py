#!/usr/bin/env python3
"""What each part of a finished egs/custom run adds: the fusion without it, against the whole fusion.

Development figures are cross-validated by speaker. More score files, such as Kaldi's, are compared too.

Usage: benchmarks/ablation.py [options] <exp-dir>
 e.g.: benchmarks/ablation.py --others=exp/kaldi/kaldi-{set}-0.txt exp/custom
"""

from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import numpy as np

from peers import print_header, print_row
from voxfuse.experiment.people import PeopleOptions
from voxfuse.io.trials import read_trials, scores_for
from voxfuse.scores.bootstrap import bootstrap, interval
from voxfuse.scores.fusion import FusionOptions, cross_validate, train_fusion
from voxfuse.scores.metrics import Costs, evaluate
from voxfuse.stages.durations import DurationOptions


def main(
    exp: str,
    *,
    sets: Annotated[str, "Sets to report, separated by commas"] = "dev,eval",
    others: Annotated[str, "More score files, separated by commas, with {set} for dev or eval"] = "",
) -> None:
    parts = sorted(file.stem for file in Path(exp, "scores/dev/raw").glob("*.txt"))
    trials = {name: read_trials(f"{exp}/data/{name}_test/trials") for name in ("dev", "eval")}
    raw = {
        name: np.column_stack([scores_for(trials[name], f"{exp}/scores/{name}/raw/{part}.txt") for part in parts])
        for name in trials
    }
    seconds = {
        name: DurationOptions(f"{exp}/seconds/{name}_enroll", f"{exp}/seconds/{name}_test").of(trials[name])
        for name in trials
    }
    choices = {"The whole fusion": parts} | {f"Without {part}": [p for p in parts if p != part] for part in parts}
    choices["Without duration terms"] = parts
    for name in sets.split(","):
        targets, systems = trials[name].labels(), {}
        people = PeopleOptions(f"{exp}/data/{name}_enroll/model2spk", f"{exp}/data/{name}_test/utt2spk").of(
            trials[name]
        )
        for label, kept in choices.items():
            columns, timed = np.isin(parts, kept), {} if "duration" in label else seconds
            if name == "dev":
                systems[label] = cross_validate(
                    raw[name][:, columns], targets, timed.get(name), people, FusionOptions()
                )
            else:
                fusion = train_fusion(raw["dev"][:, columns], trials["dev"].labels(), timed.get("dev"), FusionOptions())
                systems[label] = fusion(raw[name][:, columns], timed.get(name))
        systems |= {file: scores_for(trials[name], file.format(set=name)) for file in others.split(",") if file}
        replicates = bootstrap(list(systems.values()), targets, people, Costs())[:, :, 0]
        print_header(name, "EER", "95% interval", "Less the whole fusion's, 95%", "minDCF", "min Cllr")
        for column, (label, scores) in enumerate(systems.items()):
            results, own = evaluate(scores, targets, Costs()), replicates[:, column]
            spread, change = (
                "{:.1%} to {:.1%}".format(*interval(own)),
                "{:+.2%} to {:+.2%}".format(*interval(own - replicates[:, 0])),
            )
            print_row(
                label,
                f"{results['eer']:.2%}",
                spread,
                change * bool(column),
                f"{results['min_dcf']:.4f}",
                f"{results['min_cllr']:.3f}",
            )


run(main)
