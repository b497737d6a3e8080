#!/usr/bin/env python3
"""Decide whether a step must run. If so, print a new folder to work in, which holds the jobs' shares of the data.

The command is what would make the output in one process; `&&` separates several. It is recorded, and the
output depends on its words. A word that names a file stands for that file's content.

Usage: utils/begin_step.py [options] <output> <command>...
See also: utils/submit.py, utils/end_step.py, steps/lib/step.sh
"""

import itertools
import os
from typing import Annotated

from voxfuse.cli import run

from voxfuse.options import AT_LEAST_ONE, NON_NEGATIVE
from voxfuse.workflow.records import Step, named_path
from voxfuse.workflow.scripts import locate
from voxfuse.workflow.shards import Unit, key_list, split


def _with_absolute_path(word: str, output: str) -> str:
    path = named_path(word)
    # A plain word, such as a tool's name or the `gmm` of --method=gmm, is no path even if a file has that name.
    is_path = path.startswith(output) or (os.path.exists(path) and (os.sep in path or "." in path))
    return word.removesuffix(path) + os.path.abspath(path) if is_path and not os.path.isabs(path) else word


def main(
    output: str,
    words: list[str],
    *,
    script: Annotated[str, "The step's own file, on which the output depends too"] = "",
    data: Annotated[str, "Data directory to split into jobs"] = "",
    by: Annotated[Unit, "What a job gets a share of"] = "recording",
    table: Annotated[str, "An scp to split with it"] = "",
    nj: Annotated[int, "Jobs, at most", AT_LEAST_ONE] = 1,
    inputs: Annotated[int, "This many files precede the command, and it reads no others", NON_NEGATIVE] = 0,
) -> None:
    command = [locate(word) for word in words[inputs:]]
    depends_on = [script, *words[:inputs], " ".join(["in", *command[:-1]])] if inputs else [script, *command]
    if data:
        depends_on.append({"recording": key_list(data), "model": f"{data}/utt2spk", "test": f"{data}/trials"}[by])
    parts = itertools.groupby((_with_absolute_path(word, output) for word in command), key=lambda word: word == "&&")
    commands = [list(part) for is_separator, part in parts if not is_separator]
    if work := Step(output).begin(depends_on, commands, data and os.path.abspath(data)):
        if data:
            split(data, by, table, nj, work)
        print(work)


run(main, wraps_command=True)
