"""Handing a command to the user's launcher (`--cmd`), which may be ours or Kaldi's."""

import os
import re
import shutil
import subprocess
import sys

from voxfuse.errors import InputError
from voxfuse.io.messages import log
from voxfuse.workflow.jobs import JobOptions, parse_tasks
from voxfuse.workflow.local import run_locally
from voxfuse.workflow.scripts import RECIPE, locate

_SHOWN_WARNINGS = 3


def _spelled(word: str) -> str:
    """Launchers hand their words to a shell. This is a word that stays the same text in any of them."""
    if re.fullmatch(r"[\w./:,=+@%-]+", word, re.ASCII):
        return word
    # Kaldi's queue.pl also echoes it through a here-document.
    return "$'" + re.sub(r"""[\\ \t\n"$'`]""", lambda special: f"\\x{ord(special[0]):02x}", word) + "'"


def _launch(cmd: str, options: JobOptions, array: list[str], command: list[str]) -> None:
    launcher = [locate(word) for word in ([cmd] if os.path.isfile(cmd) else cmd.split())] or [""]
    if not shutil.which(launcher[0]):
        raise InputError(f"--cmd: there is no {launcher[0]}; ours are utils/run.py and utils/slurm.py")
    folder = None
    if os.path.basename(launcher[0]) not in ("run.py", "slurm.py"):
        # Kaldi's launchers source ./path.sh and read conf/, so they start beside those, and their jobs come back here.
        if "JOB" in os.getcwd():
            raise InputError(f"the path '{os.getcwd()}' must not hold JOB, which Kaldi's launchers replace")
        launcher = [os.path.abspath(word) if os.path.isfile(word) else word for word in launcher]
        folder, command = os.environ.get(RECIPE), ["cd", _spelled(os.getcwd()), "&&", *command]
    if options.mem:
        launcher += ["--mem", options.mem]
    if options.num_threads > 1:
        launcher += ["--num-threads", str(options.num_threads)]
    with subprocess.Popen([*launcher, *array, *command], cwd=folder, close_fds=False) as process:
        if process.wait():
            raise InputError(f"{os.path.basename(launcher[0])} failed; the logs are {array[1].replace('JOB', '*')}")


def _show_warnings(logs: str, jobs: int) -> None:
    """They would otherwise stay unseen in the logs."""
    warnings = []
    for job in range(1, jobs + 1):
        with open(f"{logs}.{job}.log", errors="replace") as file:
            warnings += [line for line in file if line.startswith("WARNING")]
    sys.stderr.writelines(warnings[:_SHOWN_WARNINGS])
    if len(warnings) > _SHOWN_WARNINGS:
        log(f"{len(warnings) - _SHOWN_WARNINGS} more warnings are in {logs}.*.log")


def submit(cmd: str, jobs: int, logs: str, words: list[str], mem: str = "", threads: int = 1) -> None:
    """Run `words` for JOB from 1 to `jobs`, each with its log in `logs`.JOB.log."""
    options = JobOptions(mem=mem, num_threads=threads)
    array = [f"JOB=1:{jobs}", f"{os.path.abspath(logs)}.JOB.log"]
    command = [_spelled(locate(word)) for word in words]
    if cmd == "utils/run.py":  # That is all that it does, and starting it would slow every step.
        run_locally(parse_tasks(array + command), options)
    else:
        _launch(cmd, options, array, command)
    _show_warnings(logs, jobs)
