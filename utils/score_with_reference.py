#!/usr/bin/env python3
"""Write an evaluation's log likelihood ratios as steps/verify.sh --reference gives them. A withheld one is 0.

Usage: utils/score_with_reference.py <grounds> <enroll-dir> <test-dir> <reference-dir> <ratios-out>
See also: steps/learn_conditions.sh
"""

from collections import Counter

from voxfuse.cli import progress, run, warn

import numpy as np

import voxfuse
from voxfuse.io.trials import write_scores
from voxfuse.io.validation import read_data_dir
from voxfuse.system.audio import recordings_of
from voxfuse.system.enrolment import joined
from voxfuse.system.grounds import folder_of


def main(grounds: str, known: str, questioned: str, reference: str, output: str) -> None:
    system, tests = voxfuse.load(folder_of(grounds), run_own_stages=True), read_data_dir(questioned)
    assert tests.trials
    enrolment = joined(list(system.enroll_data(read_data_dir(known), check_band=False)))
    names = tests.trials.tests.names
    recordings = progress(recordings_of(tests, names), total=len(names))
    results = system.examiner(enrolment, reference).score(recordings, tests.trials)
    if notes := Counter(results.notes[np.isnan(results.log_ratios)]):
        [(cause, _)] = notes.most_common(1)
        warn(f"{notes.total()} of {len(results.notes)} ratios are withheld, most often with the note: {cause}")
    write_scores(output, tests.trials, np.nan_to_num(results.log_ratios))


run(main)
