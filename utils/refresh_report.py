#!/usr/bin/env python3
"""Run make-report and publish its files, unless the report in its folder is current.

It is current if its files, the command, the files that this names, the experiment's lists and the records of
the steps behind the scores are as they were. Another --command alone changes nothing: the earlier one gave the same.

Usage: utils/refresh_report.py <exp-dir> make-report <argument>... <report-dir>
See also: steps/report.sh, utils/publish.py
"""

import glob
import json
import os
import subprocess
import sys
from pathlib import Path

from voxfuse.cli import run

from voxfuse import __version__
from voxfuse.io.text import write_lines
from voxfuse.system.history import History
from voxfuse.workflow.digests import Digests, hash_text
from voxfuse.workflow.records import FORCE, named_path

_WRITTEN = "report.html", "results.tsv", "results.txt", "speakers.tsv", "plots"


def _digest_of(files: list[str], exp: str) -> str:
    digests = Digests(os.path.join(exp, "work/digests"))
    digest = hash_text(*(f"{file} {digests(file).own}" for file in files))
    digests.save()
    return digest


def _signature(exp: str, command: list[str]) -> str:
    words = [word for word in command if not word.startswith("--command=")]
    files = [path for word in words if os.path.isfile(path := named_path(word))]
    for pattern in "data/*/*", "scores/dev/*.txt":
        found = sorted(glob.glob(f"{glob.escape(exp)}/{pattern}"))
        files += [file for file in found if os.path.isfile(file) and not file.endswith(".scp")]
    records = History(exp, [file for file in files if file.endswith(".txt")]).records
    return hash_text(__version__, *words, _digest_of(files, exp), json.dumps(records))


def main(exp: str, command: list[str], folder: str) -> None:
    signature, stamp = _signature(exp, command), Path(folder, "work/report_stamp")

    def state() -> str:
        return hash_text(signature, _digest_of([os.path.join(folder, name) for name in _WRITTEN], exp))

    if not os.environ.get(FORCE) and stamp.is_file() and stamp.read_bytes().strip() == state().encode():
        return
    if subprocess.run([sys.executable, Path(__file__).with_name("publish.py"), "report", *command, folder]).returncode:
        sys.exit(1)
    write_lines(str(stamp), [state()])


run(main, wraps_command=True)
