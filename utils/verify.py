#!/usr/bin/env python3
"""Compare new audio with enrolled speakers, and print the table. steps/verify.sh calls it, and says more.

Usage: utils/verify.py [options] <exp-dir> <enrolled-dir> <audio>...
"""

import contextlib
import functools
import os
from itertools import islice
from typing import Annotated

from voxfuse.cli import progress, run

import voxfuse
from voxfuse.io.datadir import DataDir
from voxfuse.io.text import write_lines
from voxfuse.io.trials import Trials, read_trials
from voxfuse.report.tables import as_tsv
from voxfuse.system.audio import location_of, questioned_recordings, read_questioned
from voxfuse.system.case_options import CaseOptions
from voxfuse.system.deciding import DecisionOptions
from voxfuse.system.folders import JobSettings, claimed_or_temporary
from voxfuse.system.kept import KeptResults
from voxfuse.system.store import require_unchanged
from voxfuse.system.verdicts import table_rows
from voxfuse.system.voices import which_part

_ROWS_AT_ONCE = 4096


def _place_of(data: DataDir, test: str) -> tuple[str, str]:
    return location_of(data, test), which_part(data.segment(test))


def main(
    exp: str,
    enrolled: str,
    audio: list[str],
    *,
    trials: Annotated[str, "File of trials; by default the data directory's, if it has one"] = "",
    out: Annotated[str, "Folder to keep the scores and the jobs' logs in"] = "",
    keep_features: Annotated[bool, "With --out: keep the features too"] = True,
    table: Annotated[bool, "Print the table"] = True,
    report: Annotated[str, "HTML file to write the case's report to"] = "",
    case: CaseOptions,
    decision: DecisionOptions,
    jobs: JobSettings,
) -> None:
    system = voxfuse.load(exp, run_own_stages=case.run_own_stages)
    threshold = decision.threshold(system.manifest, system.grounds, has_reference=bool(case.reference))
    enrolment = system.read_enrolment(enrolled)
    data = read_questioned(audio, case.channel)
    listed = read_trials(trials) if trials else data.trials or Trials.every(enrolment.speakers, data.utt2spk)
    listed = listed.spelled_as(enrolment.speakers, data.utt2spk)
    listed.require("model", enrolment.speakers, enrolled)
    listed.require("test", data.utt2spk, "the audio")
    data.trials = listed = listed.sorted()
    tests = listed.tests.names
    recordings = progress(questioned_recordings(data, tests, case.channel), total=len(tests))
    shares = jobs.shares_by_recording(data, tests)
    population = case.read_reference(system)
    examiner = system.examiner(enrolment, population, case.split)

    with contextlib.ExitStack() as stack:
        if report:  # Opened now, so that a name that will not do is known before the work.
            from voxfuse.system.case_report import case_report, report_file

            page = stack.enter_context(report_file(report))
        if shares or out:
            keep_features = keep_features and bool(out)
            out = stack.enter_context(claimed_or_temporary(out, "verification"))
        if shares:
            options = case.for_jobs()
            options += ["--table=false", f"--keep-features={keep_features}", "--out", "OUT"]
            job = [os.path.abspath(__file__), *options, system.folder, os.path.abspath(enrolled), "DATA"]
            kept = KeptResults(system, out, keep_features)
            results = kept.join(jobs.run(out, list(map(data.subset, shares)), job))
            require_unchanged(enrolled, enrolment)
        elif out:
            results = KeptResults(system, out, keep_features).score(examiner, recordings, listed)
        else:
            results = examiner.score(recordings, listed)
        if report:
            read = functools.partial(questioned_recordings, data, channel=case.channel)
            page.write(case_report(examiner, results, threshold, read, functools.partial(_place_of, data)))

    rows = table_rows(system.manifest, enrolment.seconds, results, threshold)
    while table and (block := list(islice(rows, _ROWS_AT_ONCE))):
        write_lines("-", as_tsv(block))


run(main)
