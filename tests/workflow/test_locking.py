import errno
import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from support import fails, recipe, run, write
from voxfuse.errors import InputError
from voxfuse.workflow.locking import locked


def without_flock(monkeypatch, code=errno.ENOSYS):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)


@pytest.mark.parametrize("code", [None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_lock_has_one_holder_at_a_time(monkeypatch, code):
    if code:
        without_flock(monkeypatch, code)
    for _ in range(2):
        with locked("lock", "exp"), pytest.raises(InputError, match="another run is using exp"), locked("lock", "exp"):
            pass
    assert os.listdir() == ["lock"]


def test_without_flock_only_a_dead_holder_on_this_machine_is_passed_over(monkeypatch):
    without_flock(monkeypatch)
    with subprocess.Popen(["true"]) as ended:
        os.symlink(f"{os.uname().nodename}:{ended.pid}", "lock.holder1")
    with locked("lock", "exp"), pytest.raises(InputError, match="another run"), locked("lock", "exp"):
        pass
    os.symlink(f"elsewhere:{ended.pid}", "lock.holder2")
    with pytest.raises(InputError, match=r"no flock.* on elsewhere .* remove lock.holder2"), locked("lock", "exp"):
        pass


@pytest.mark.slow
def test_a_recipe_runs_on_a_disk_without_flock():
    write("lustre/sitecustomize.py", "import fcntl", "def flock(*_): raise OSError(38, 'no')", "fcntl.flock = flock")
    lustre = {"PYTHONPATH": f"{Path.cwd()}/lustre:{recipe('demo').parents[2]}/src"}
    command = recipe("demo"), "--exp", "exp", "--speakers", "4", "--stop-stage", "0"
    write("exp/work/lock")
    os.symlink("elsewhere:1", "exp/work/lock.holder1")
    fails(*command, saying="no flock", env=lustre)
    os.unlink("exp/work/lock.holder1")
    run(*command, env=lustre)
    assert list(Path("exp/work").glob("lock.*")) == []
