#!/usr/bin/env python3
"""Search enrolled people for the speakers of new audio, and print the table. steps/identify.sh calls it, and says more.

Usage: utils/identify.py [options] <exp-dir> <enrolled-dir> <audio>...
"""

import os
from pathlib import Path
from typing import Annotated

from voxfuse.cli import progress, run

import voxfuse
from voxfuse.io.text import write_lines
from voxfuse.report.tables import as_tsv
from voxfuse.system.audio import questioned_recordings, read_questioned
from voxfuse.system.case_options import CaseOptions
from voxfuse.system.folders import JobSettings, claimed_or_temporary
from voxfuse.system.identifying import SearchOptions, identification_header, identification_rows, identify
from voxfuse.system.store import require_unchanged


def main(
    exp: str,
    enrolled: str,
    audio: list[str],
    *,
    options: SearchOptions,
    out: Annotated[str, "Folder for the jobs' lists and logs"] = "",
    table: Annotated[str, "File to write the table to"] = "-",
    case: CaseOptions,
    jobs: JobSettings,
) -> None:
    system = voxfuse.load(exp, run_own_stages=case.run_own_stages)
    enrolment, data = system.read_enrolment(enrolled), read_questioned(audio, case.channel)
    population = case.read_reference(system)
    if shares := jobs.shares_by_recording(data, data.utt2spk):
        words = case.for_jobs()
        words += [f"--top={options.top}", f"--prior={options.prior}", "--table", "OUT"]
        job = [os.path.abspath(__file__), *words, system.folder, os.path.abspath(enrolled), "DATA"]
        data.trials = None
        with claimed_or_temporary(out, "search") as folder:
            parts = jobs.run(folder, list(map(data.subset, shares)), job)
            lines = [line for part in parts for line in Path(part).read_text("utf-8").splitlines()[1:]]
        require_unchanged(enrolled, enrolment)
    else:
        recordings = progress(questioned_recordings(data, data.utt2spk, case.channel), total=len(data.utt2spk))
        found = identify(system.examiner(enrolment, population, case.split), recordings, options)
        lines = [line for each in found for line in as_tsv(list(identification_rows(system.manifest, each)))]
    lines.sort(key=lambda line: line.split("\t")[1])  # By test, and so by rank within each.
    write_lines(table, [*as_tsv([identification_header(system.manifest)]), *lines])


run(main)
