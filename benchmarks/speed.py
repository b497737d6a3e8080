#!/usr/bin/env python3
"""Time every tool beside its peer, as whole processes on one thread, and check that their outputs agree.

Seconds are CPU seconds, so a pipe of three Kaldi tools counts as on one core. Each is the median of three
runs; a command that takes over 5 minutes runs once. The audio comes from a data directory of 8 kHz recordings.

Usage: benchmarks/speed.py [options] <data-dir> <work-dir>
 e.g.: benchmarks/speed.py exp/nist03/data/background exp/speed
"""

import re
import zlib
from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import workloads
from cases import CASES, EVERY_LENGTH
from peers import Cost, once, print_header, print_row, require_kaldi, shell
from voxfuse.errors import InputError
from voxfuse.options import AT_LEAST_ONE, POSITIVE

_RUNS = 3  # The median also leaves out a first run that compiles its kernels.
_LONG_RUN = 300
_PEAK = """python3 -c '
import time, timeit, numpy
a = numpy.ones((2000, 2000), "f")
print(16 / min(timeit.repeat(lambda: a @ a, timer=time.process_time, number=1, repeat=10)))' > peak"""


def _median(script: str, folder: Path, output: str, runs: int, keep_blas_settings: bool) -> Cost:
    costs: list[Cost] = []
    while not costs or (len(costs) < runs and costs[0].cpu < _LONG_RUN):
        (folder / output).unlink(missing_ok=True)  # Or the run would pay for freeing the last one's.
        costs.append(shell(script, folder, keep_blas_settings))
    return sorted(costs)[len(costs) // 2]


def main(
    data: str,
    work_dir: str,
    *,
    only: Annotated[str, "Regular expression that 'case, input' must match"] = "",
    hours: Annotated[float, "Audio in each large input", POSITIVE] = 3,
    peers: Annotated[bool, "Time the peers too"] = True,
    peer_runs: Annotated[int, "Runs of each peer to take the median of", AT_LEAST_ONE] = _RUNS,
    keep_blas_settings: Annotated[bool, "Leave OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE as they are"] = False,
) -> None:
    require_kaldi()
    work = Path(work_dir).absolute()
    folders = {shape: workloads.recordings(data, work, shape, hours) for shape in EVERY_LENGTH}
    for name, feats, size in ("2048", "", 2048), ("512", "", 512), ("512x20", "20", 512), ("512x60", "60", 512):
        workloads.models(work, name, f"feats{feats}.ark", size)
    workloads.models(work, "64", "feats.ark", 64, count=1000)
    workloads.score_files(work / "scores-30s", 1000, 5000)
    workloads.score_files(work / "scores-one", 50, 200)

    shell(_PEAK, work, keep_blas_settings)
    peak, wrong = float((work / "peak").read_text()), []
    print(f"One core multiplies float32 matrices at {peak:.0f} GFLOP/s.\n")
    print_header("Work", "Input", "Ours, s", "MB", "Peer, s", "MB", "Ratio", "Target", "Disagreement")
    for case in CASES:
        for shape in (shape for shape in case.shapes if re.search(only, f"{case.name}, {shape}")):
            folder = once(folders[shape], case.setup or "true", f"setup-{zlib.crc32(case.setup.encode())}")
            ours = _median(case.ours, folder, "ours", _RUNS, keep_blas_settings)
            cells = [case.name, shape, f"{ours.cpu:.2f}", f"{ours.megabytes:.0f}"]
            if peers:
                peer, error = (
                    _median(case.peer, folder, "peer", peer_runs, keep_blas_settings),
                    case.check and case.check[0](folder),
                )
                target = f"{case.target:g}" if case.target and shape != "one" else ""
                cells += [f"{peer.cpu:.2f}", f"{peer.megabytes:.0f}", f"{peer.cpu / ours.cpu:.3g}", target]
                cells.append("" if error is None else f"{error:.0e}")
                wrong += [f"{case.name} ({shape})"] if case.check and not error <= case.check[1] else []
            print_row(*cells)
    if wrong:
        raise InputError(f"the outputs disagree for {', '.join(wrong)}")


run(main)
