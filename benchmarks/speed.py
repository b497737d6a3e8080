#!/usr/bin/env python3
"""Time every tool beside its peer, as whole processes on one thread, and check that their outputs agree.

Seconds are CPU seconds, so a pipe of three Kaldi tools counts as on one core. Each is the median of three runs, in
which the sides take turns; a peer that takes over 20 seconds runs once. The audio comes from a data directory of 8 kHz
recordings. Some inputs are made with sox and ffmpeg. A case that fails is named at the end, and the others still run.

Usage: benchmarks/speed.py [options] <data-dir> <work-dir>
 e.g.: benchmarks/speed.py exp/nist03/data/background exp/speed
       benchmarks/speed.py --beside=../voxfuse-0.1.0 --peers=false --only=mfcc exp/nist03/data/background exp/speed
"""

import compileall
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import workloads
from cases import CASES, EVERY_LENGTH, Case
from peers import ROOT, Cost, once, print_header, print_row, require_kaldi, shell
from voxfuse.errors import InputError
from voxfuse.options import AT_LEAST_ONE, POSITIVE

_RUNS = 3  # The median also leaves out a first run that compiles its kernels.
_LONG_RUN = 20
_COLUMNS = ("Work", "Input", "Ours, s", "MB", "Beside, s", "Peer, s", "Peer's MB", "Ratio", "Target", "Disagreement")
_PEAK = """python3 -c '
import time, timeit, numpy
a = numpy.ones((2000, 2000), "f")
print(16 / min(timeit.repeat(lambda: a @ a, timer=time.process_time, number=1, repeat=10)))' > peak"""


@dataclass
class _Side:
    output: str
    script: str
    runs: int
    checkout: Path = ROOT
    costs: list[Cost] = field(default_factory=list)

    def is_done(self) -> bool:
        is_slow_peer = self.output == "peer" and any(cost.cpu > _LONG_RUN for cost in self.costs)
        return is_slow_peer or len(self.costs) >= self.runs

    def median(self) -> Cost:
        return sorted(self.costs)[len(self.costs) // 2]


@dataclass
class _Bench:
    runs: int
    peer_runs: int  # 0 for no peers.
    beside: Path | None
    keep_blas_settings: bool
    # Who wrote each output last. If the next case has the same command, that timing and that output serve again.
    writers: dict[Path, _Side] = field(default_factory=dict)

    def _sides(self, case: Case) -> list[_Side]:
        sides = [_Side("ours", case.ours, self.runs)]
        if self.beside and case.target and not case.new:
            sides.append(_Side("beside", re.sub(r"\bours\b", "beside", case.ours), self.runs, self.beside))
        if self.peer_runs:
            sides.append(_Side("peer", case.peer, self.peer_runs))
        return sides

    def time(self, case: Case, folder: Path) -> dict[str, Cost]:
        sides = self._sides(case)
        for side in sides:
            last = self.writers.pop(folder / side.output, None)
            if last and last.script == side.script:
                side.costs = last.costs
        while waiting := [side for side in sides if not side.is_done()]:
            for side in waiting:
                (folder / side.output).unlink(missing_ok=True)  # Or the run would pay for freeing the last one's.
                side.costs.append(shell(side.script, folder, self.keep_blas_settings, side.checkout))
            sides.reverse()  # So that no side always follows the same other one.
        self.writers |= {folder / side.output: side for side in sides}
        return {side.output: side.median() for side in sides}


def _cells(costs: dict[str, Cost], target: float) -> dict[str, str]:
    ours = costs["ours"]
    cells = {"Ours, s": f"{ours.cpu:.2f}", "MB": f"{ours.megabytes:.0f}"}
    if beside := costs.get("beside"):
        cells["Beside, s"] = f"{beside.cpu:.2f}"
    if peer := costs.get("peer"):
        cells |= {"Peer, s": f"{peer.cpu:.2f}", "Peer's MB": f"{peer.megabytes:.0f}"}
        cells |= {"Ratio": f"{peer.cpu / ours.cpu:.3g}", "Target": f"{target:g}" if target else ""}
    return cells


def _measure(bench: _Bench, case: Case, folder: Path) -> tuple[dict[str, str], str]:
    """The row's cells, as far as it got, and what went wrong, if anything."""
    cells = {"Work": case.name, "Input": folder.name}
    try:
        for script in case.setup:
            once(folder, script, f"setup-{zlib.crc32(script.encode())}")
        costs = bench.time(case, folder)
        cells |= _cells(costs, 0 if folder.name == "one" else case.target)
        if case.check and "peer" in costs:
            disagreement, bound = case.check
            error = disagreement(folder)
            cells["Disagreement"] = f"{error:.0e}"
            if not error <= bound:
                return cells, f"the outputs differ by {error:.2g}, which is over {bound:g}"
    except Exception as failure:  # An hour of other rows must not be lost to one.
        return cells | {"Disagreement": "failed"}, str(failure) or repr(failure)
    return cells, ""


def _prepare(data: str, work: Path, hours: float) -> None:
    for shape in EVERY_LENGTH:
        workloads.recordings(data, work, shape, hours)
    for name, feats, size in ("2048", "", 2048), ("512", "", 512), ("512x20", "20", 512), ("512x60", "60", 512):
        workloads.models(work, name, f"feats{feats}.ark", size)
    workloads.models(work, "64", "feats.ark", 64, count=1000)
    workloads.score_files(work / "scores-30s", 1000, round(5000 * hours / 3))
    workloads.score_files(work / "scores-one", 50, 200)


def _checkout(folder: str) -> Path:
    checkout = Path(folder).absolute()
    if not ((checkout / "bin/score").is_file() and (checkout / "src/voxfuse").is_dir()):
        raise InputError(f"--beside: {folder} is not a checkout of voxfuse, with bin/ and src/")
    compileall.compile_dir(checkout / "src", quiet=2)  # As path.sh does for ours.
    return checkout


def main(
    data: str,
    work_dir: str,
    *,
    only: Annotated[str, "Regular expression that 'case, input' must match"] = "",
    hours: Annotated[float, "Audio in each large input, if the work folder has none yet", POSITIVE] = 3,
    beside: Annotated[str, "Another checkout, to time too on the cases that have a target and are not new"] = "",
    runs: Annotated[int, "Runs of our tools to take the median of", AT_LEAST_ONE] = _RUNS,
    peers: Annotated[bool, "Time the peers too"] = True,
    peer_runs: Annotated[int, "Runs of each peer to take the median of", AT_LEAST_ONE] = _RUNS,
    keep_blas_settings: Annotated[bool, "Leave OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE as they are"] = False,
) -> None:
    require_kaldi()
    bench = _Bench(runs, peer_runs if peers else 0, _checkout(beside) if beside else None, keep_blas_settings)
    work = Path(work_dir).absolute()
    _prepare(data, work, hours)

    shell(_PEAK, work, keep_blas_settings)
    print(f"One core multiplies float32 matrices at {float((work / 'peak').read_text()):.0f} GFLOP/s.\n")
    columns, problems = [name for name in _COLUMNS if beside or name != "Beside, s"], []
    print_header(*columns)
    for case in CASES:
        for shape in (shape for shape in case.shapes if re.search(only, f"{case.name}, {shape}")):
            cells, problem = _measure(bench, case, work / shape)
            print_row(*(cells.get(name, "") for name in columns))
            if problem:
                problems.append(f"{case.name}, {shape}: {problem}")
    if problems:
        raise InputError("\n  ".join(["not every case passed:", *problems]))


run(main)
