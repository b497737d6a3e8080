#!/usr/bin/env python3
"""Run a command whose last argument is a folder for results, without overwriting a file of the user's there.

The files replace those that were last published in that folder under the same name. What the command prints is dropped.

Usage: utils/publish.py <name> <command>... <folder>
 e.g.: utils/publish.py report make-report trials gmm.txt exp
"""

import os
import subprocess
import sys
import tempfile

from voxfuse.cli import run

from voxfuse.workflow.published import publish


def main(name: str, command: list[str], folder: str) -> None:
    os.makedirs(work := os.path.join(folder, "work"), exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{name}-", dir=work) as made:
        if subprocess.run([*command, made], stdout=subprocess.DEVNULL).returncode:
            sys.exit(1)
        publish(made, folder, name)


run(main, wraps_command=True)
