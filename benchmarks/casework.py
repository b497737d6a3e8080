#!/usr/bin/env python3
"""Time one 30 s call through a trained system: by steps/verify.sh, and from Python once the system is loaded.

The call and the model are cut from the experiment's own evaluation. Each figure is a median. With --against, the
same call also goes through another checkout's steps/verify.sh, which needs an experiment that it can read.

Usage: benchmarks/casework.py [options] <exp-dir> <work-dir>
 e.g.: benchmarks/casework.py exp/custom exp/casework-speed
"""

import statistics
import time
from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import voxfuse
from peers import AS_A_USER, ROOT, Cost, print_header, print_row, quoted, shell
from voxfuse.errors import InputError
from voxfuse.io.audio import write_wav
from voxfuse.system.audio import read_data, recordings_of

_SECONDS = 30
_SCRIPT_RUNS, _PYTHON_RUNS = 5, 21


def _write_call(exp: str, role: str, path: Path) -> None:
    data = read_data([f"{exp}/data/{role}"], channel=-1)
    longest = max(data.utt2spk, key=lambda key: data.seconds([key]))
    if data.seconds([longest]) < _SECONDS:
        raise InputError(f"{exp}/data/{role} has no recording of {_SECONDS} s")
    [recording] = recordings_of(data, [longest])
    write_wav(str(path), recording.samples[: _SECONDS * recording.rate], recording.rate)


def _time_script(checkout: Path, exp: str, gender: str, folder: Path) -> Cost:
    steps = quoted(checkout / "steps")
    shell(f"{AS_A_USER}; {steps}/enroll.sh --gender {gender} {quoted(exp)} ../known.wav enrolled", folder)
    verify = f"{AS_A_USER}; {steps}/verify.sh {quoted(exp)} enrolled ../questioned.wav > result.tsv"
    costs = [shell(verify, folder) for _ in range(_SCRIPT_RUNS)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def main(
    exp: str,
    work: str,
    *,
    against: Annotated[str, "Another checkout to time"] = "",
    against_exp: Annotated[str, "Its experiment, if not the same"] = "",
) -> None:
    folder = Path(work).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    _write_call(exp, "eval_enroll", folder / "known.wav")
    _write_call(exp, "eval_test", folder / "questioned.wav")
    system = voxfuse.load(exp)
    gender = (system.manifest.genders or ["m"])[0]

    print_header("One 30 s call", "Wall", "CPU", "Largest process")
    checkouts = {"steps/verify.sh": (ROOT, exp, "ours")}
    if against:
        checkouts[f"The same in {against}"] = Path(against).absolute(), against_exp or exp, "other"
    for name, (checkout, its_exp, subfolder) in checkouts.items():
        cpu, wall, megabytes = _time_script(checkout, str(Path(its_exp).absolute()), gender, folder / subfolder)
        print_row(name, f"{wall:.2f} s", f"{cpu:.2f} s", f"{megabytes:.0f} MB")

    model = system.enroll(folder / "known.wav", gender=gender)
    times = []
    for _ in range(_PYTHON_RUNS):
        wall, cpu = time.perf_counter(), time.process_time()
        system.verify(model, folder / "questioned.wav")
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = map(statistics.median, zip(*times, strict=True))
    print_row(
        "From Python, once loaded",
        *(f"{each:.3f} s ({_SECONDS / each:.0f} times real time)" for each in (wall, cpu)),
        "",
    )


run(main)
