#!/usr/bin/env python3
"""Decide whether a step must run. If so, print its number of jobs and a new folder to work in.

The words are all that the output depends on. A word that names a file stands for that file's content.

Usage: utils/begin_step.py [options] <output> <word>...
See also: utils/end_step.py, steps/lib/step.sh
"""

from typing import Annotated

from voxfuse.cli import run

from voxfuse.options import AT_LEAST_ONE
from voxfuse.workflow.records import Step
from voxfuse.workflow.shards import Unit, key_list, split


def main(
    output: str,
    words: list[str],
    *,
    data: Annotated[str, "Data directory to split into jobs"] = "",
    by: Annotated[Unit, "What a job gets a share of"] = "recording",
    table: Annotated[str, "An scp to split with it"] = "",
    nj: Annotated[int, "Jobs, at most", AT_LEAST_ONE] = 1,
) -> None:
    lists = {"recording": key_list(data), "model": f"{data}/utt2spk", "test": f"{data}/trials"}
    if work := Step(output).begin([*words, lists[by], table] if data else words):
        print(split(data, by, table, nj, work) if data else 1, work)


run(main, wraps_command=True)
