"""Running and timing commands, ours and the real Kaldi's alike."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from voxfuse.errors import InputError

ROOT = Path(__file__).resolve().parents[1]
AS_A_USER = "unset VOXFUSE_ROOT PYTHONPATH"  # A shell that has not sourced path.sh.
_BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# A child's peak memory starts from its parent's, so a small process of its own starts and measures it.
_METER = """
import os, sys
_, status, used = os.wait4(os.posix_spawnp("bash", ["bash", "-euo", "pipefail", "-c", sys.argv[1]], os.environ), 0)
print("", used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, sep="\\n")
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    cpu: float  # User and system seconds of every process, which is the time that one core would need.
    wall: float
    megabytes: float  # Peak memory of the largest process.


def environment(keep_blas_settings: bool = False, checkout: Path = ROOT) -> dict[str, str]:
    """Both sides get one thread and, unless told otherwise, the BLAS kernels that suit the CPU."""
    folders = [checkout / "bin", checkout / "steps", ROOT / "benchmarks", os.environ["PATH"], ROOT / ".cache/kaldi/bin"]
    settings = {name: value for name, value in os.environ.items() if keep_blas_settings or name not in _BLAS_OVERRIDES}
    libraries = filter(None, [str(checkout / "src"), os.environ.get("PYTHONPATH")])
    return settings | {
        "PATH": os.pathsep.join(map(str, folders)),
        "PYTHONPATH": os.pathsep.join(libraries),
        "VOXFUSE_ROOT": str(checkout),
        "OPENBLAS_NUM_THREADS": "1",
        "LC_ALL": "C",
    }


def require_kaldi() -> None:
    if not shutil.which("gmm-global-acc-stats", path=environment()["PATH"]):
        raise InputError("Kaldi's binaries are not on PATH; .ci/install_kaldi.sh installs them from conda-forge")


def shell(script: str, folder: Path, keep_blas_settings: bool = False, checkout: Path = ROOT) -> Cost:
    """Run bash in `folder`, with the tools of `checkout`, and its messages in folder/log."""
    folder.mkdir(parents=True, exist_ok=True)
    started, command = time.perf_counter(), [sys.executable, "-S", "-c", _METER, script]
    with (folder / "log").open("ab") as log:
        result = subprocess.run(
            command, cwd=folder, env=environment(keep_blas_settings, checkout), stdout=subprocess.PIPE, stderr=log
        )
    if result.returncode:
        raise InputError(f"a command failed; see {folder / 'log'}")
    cpu, megabytes = map(float, result.stdout.split()[-2:])
    return Cost(cpu, time.perf_counter() - started, megabytes)


def once(folder: Path, script: str, stamp: str = "done") -> Path:
    """Run bash in `folder`, unless an earlier run finished it."""
    if not (folder / stamp).exists():
        shell(f"{script}\ntouch {stamp}", folder)
    return folder


def quoted(path: Path | str) -> str:
    return shlex.quote(str(path))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))
