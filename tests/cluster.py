"""A real two-node Slurm of our own on loopback, from Debian's packages."""

import contextlib
import getpass
import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from support import ROOT, attempt, environment, need, unavailable, write


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


@contextlib.contextmanager
def private_slurm():
    """Yields the environment that points Slurm's commands at it."""
    for program in "slurmctld", "slurmd", "sbatch", "munged":
        need(program, "Slurm's daemons (Debian: slurmctld slurmd slurm-client munge)")
    if os.geteuid():
        unavailable("root, to start slurmd")
    with tempfile.TemporaryDirectory(prefix="slurm") as name, contextlib.ExitStack() as daemons:
        folder, (controller, *nodes), host = Path(name), _free_ports(3), socket.gethostname().partition(".")[0]
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        (folder / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmUser={getpass.getuser()}
AuthInfo=socket={folder}/munge
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
JobAcctGatherFrequency=task=2
MaxArraySize=4
KillWait=2
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
ReturnToService=2
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={nodes[0]} CPUs=2 RealMemory=8000
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={nodes[1]} CPUs=2 RealMemory=8000
PartitionName=all Nodes=n1,n2 Default=YES State=UP
""")
        settings = {"SLURM_CONF": str(folder / "slurm.conf")}

        def start(*command):
            log = daemons.enter_context((folder / f"{command[0]}.log").open("a"))
            process = subprocess.Popen(command, env=environment(**settings), stdout=log, stderr=log)
            daemons.callback(process.wait)
            daemons.callback(process.terminate)

        files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        start("munged", "--foreground", "--force", *(f"--{option}={folder / file}" for option, file in files.items()))
        wait_for((folder / "munge").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "n1")
        start("slurmd", "-D", "-N", "n2")
        wait_for(lambda: attempt("sinfo", "-hN", "-o", "%T", env=settings).stdout.split() == ["idle", "idle"])
        yield settings


def counting_launcher():
    """A launcher that is not ours, and adds a line to ./calls for each wait in its queue."""
    write("queue.pl", "#!/bin/bash", f'echo "$@" >> "{Path.cwd()}/calls"; exec "{ROOT}/utils/run.py" "$@"')
    Path("queue.pl").chmod(0o755)
    return os.path.abspath("queue.pl")


def assert_few_waits():
    """25 at most, with one to spare for --librispeech, which makes its audio."""
    assert 0 < len(Path("calls").read_text().splitlines()) <= 24


def assert_disk_as_estimated(outcome, exp):
    estimate = int(re.search(r"writes about (\d+) MB", outcome.stderr)[1])
    written = sum(file.lstat().st_size for file in Path(exp).rglob("*") if not file.is_dir()) / 1e6
    assert 0.9 * written < estimate < 1.5 * written
