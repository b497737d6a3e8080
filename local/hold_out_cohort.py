#!/usr/bin/env python3
"""Lay out Figure 3's data: a cohort whose speakers are not in the SVM's background.

Of the cohort speakers who are in the background, every second one leaves the background, and the others
leave the cohort.

Usage: local/hold_out_cohort.py <background-dir> <cohort-dir> <enroll-dir> <test-dir> <data-dir>
"""

import shutil

from voxfuse.cli import run

from voxfuse.experiment.roles import choose_cohort
from voxfuse.io.validation import read_data_dir


def main(background_dir: str, cohort_dir: str, enroll_dir: str, test_dir: str, target: str) -> str:
    background, cohort = read_data_dir(background_dir), read_data_dir(cohort_dir)
    spk2utt = background.spk2utt
    shared = sorted(
        spk2utt.keys() & cohort.spk2utt.keys(),
        key=lambda speaker: (cohort.genders.get(speaker, ""), background.seconds(spk2utt[speaker]), speaker),
    )
    background = background.of_speakers(spk2utt.keys() - set(shared[::2]))
    cohort = cohort.of_speakers(cohort.spk2utt.keys() - set(shared[1::2]))
    for name, data in ("background", background), ("cohort", cohort), ("svm_cohort", choose_cohort(background)):
        data.write(f"{target}/{name}")
    shutil.copytree(enroll_dir, f"{target}/enroll")
    shutil.copytree(test_dir, f"{target}/test")
    return f"Held out {len(cohort.spk2utt)} speakers; {len(background.spk2utt)} stay in the background"


run(main)
