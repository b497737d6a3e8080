#!/usr/bin/env python3
"""Search enrolled people for the speakers of new audio, and print the table. steps/identify.sh calls it, and says more.

Usage: utils/identify.py [options] <exp-dir> <enrolled-dir> <audio>...
"""

from typing import Annotated

from voxfuse.cli import progress, run

import voxfuse
from voxfuse.io.segments import Side
from voxfuse.io.text import write_lines
from voxfuse.report.tables import as_tsv
from voxfuse.system.audio import read_data, recordings_of
from voxfuse.system.identifying import SearchOptions, identification_header, identification_rows
from voxfuse.system.loading import RunOwnStages


def main(
    exp: str,
    enrolled: str,
    audio: list[str],
    *,
    options: SearchOptions,
    reference: Annotated[str, "Recordings of other people in the case's conditions"] = "",
    channel: Side = -1,
    reference_channel: Side = -1,
    run_own_stages: RunOwnStages = False,
) -> None:
    system = voxfuse.load(exp, run_own_stages=run_own_stages)
    enrolment, data = system.read_enrolment(enrolled), read_data(audio, channel)
    population = system.read_reference(reference, channel=reference_channel) if reference else None
    recordings = progress(recordings_of(data, data.utt2spk), total=len(data.utt2spk))
    found = sorted(system.search(enrolment, recordings, options, population), key=lambda each: each.test)
    rows = [row for each in found for row in identification_rows(system.manifest, each)]
    write_lines("-", as_tsv([identification_header(system.manifest), *rows]))


run(main)
