#!/usr/bin/env python3
"""Compare new audio with enrolled speakers, and print the table. steps/verify.sh calls it, and says more.

Usage: utils/verify.py [options] <exp-dir> <enrolled-dir> <audio>...
"""

import contextlib
import os
from itertools import islice
from typing import Annotated

from voxfuse.cli import progress, run

import voxfuse
from voxfuse.errors import InputError
from voxfuse.io.segments import Side
from voxfuse.io.text import write_lines
from voxfuse.io.trials import Trials, read_trials
from voxfuse.report.tables import as_tsv
from voxfuse.system.audio import read_data, recordings_of
from voxfuse.system.deciding import DecisionOptions
from voxfuse.system.folders import JobSettings, claimed_or_temporary
from voxfuse.system.kept import KeptResults
from voxfuse.system.loading import RunOwnStages
from voxfuse.system.verdicts import table_rows

_ROWS_AT_ONCE = 4096


def main(
    exp: str,
    enrolled: str,
    audio: list[str],
    *,
    trials: Annotated[str, "File of trials; by default the data directory's, if it has one"] = "",
    reference: Annotated[str, "Recordings of other people in the case's conditions"] = "",
    out: Annotated[str, "Folder to keep the scores and the jobs' logs in"] = "",
    keep_features: Annotated[bool, "With --out: keep the features too"] = True,
    table: Annotated[bool, "Print the table"] = True,
    channel: Side = -1,
    reference_channel: Side = -1,
    run_own_stages: RunOwnStages = False,
    decision: DecisionOptions,
    jobs: JobSettings,
) -> None:
    system = voxfuse.load(exp, run_own_stages=run_own_stages)
    threshold = decision.threshold(system.manifest, system.grounds, has_reference=bool(reference))
    enrolment = system.read_enrolment(enrolled)
    data = read_data(audio, channel)
    listed = read_trials(trials) if trials else data.trials or Trials.every(enrolment.speakers, data.utt2spk)
    listed = listed.spelled_as(enrolment.speakers, data.utt2spk)
    listed.require("model", enrolment.speakers, enrolled)
    listed.require("test", data.utt2spk, "the audio")
    data.trials = listed = listed.sorted()
    tests = listed.tests.names
    recordings = progress(recordings_of(data, tests), total=len(tests))
    shares = jobs.shares_by_recording(data, tests)
    population = system.read_reference(reference, channel=reference_channel) if reference else None

    with contextlib.ExitStack() as stack:
        if shares or out:
            keep_features = keep_features and bool(out)
            out = stack.enter_context(claimed_or_temporary(out, "verification"))
        if shares:
            options = ["--table=false", f"--keep-features={keep_features}", f"--run-own-stages={run_own_stages}"]
            if reference:
                options += [f"--reference={os.path.abspath(reference)}", f"--reference-channel={reference_channel}"]
            job = [
                os.path.abspath(__file__),
                *options,
                "--out",
                "OUT",
                system.folder,
                os.path.abspath(enrolled),
                "DATA",
            ]
            kept = KeptResults(system, out, keep_features)
            results = kept.join(jobs.run(out, list(map(data.subset, shares)), job))
            now = system.read_enrolment(enrolled)  # Each job opened the list for itself.
            if (now.speakers, now.seconds) != (enrolment.speakers, enrolment.seconds):
                raise InputError(f"{enrolled} was changed while the jobs ran; run them again")
        elif out:
            results = KeptResults(system, out, keep_features).score(enrolment, recordings, listed, population)
        else:
            results = system.score(enrolment, recordings, listed, population)

    rows = table_rows(system.manifest, enrolment.seconds, results, threshold)
    while table and (block := list(islice(rows, _ROWS_AT_ONCE))):
        write_lines("-", as_tsv(block))


run(main)
