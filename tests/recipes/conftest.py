import fcntl
import shutil

import numpy as np
import pytest

import voxfuse
from support import ROOT, recipe, run
from voxfuse.io.audio import write_wav
from voxfuse.io.text import read_map


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """A folder that the first worker to ask for makes, while the others wait."""
    base = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def get(name, make):
        with (base / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (base / f"{name}.done").exists():
                shutil.rmtree(base / name, ignore_errors=True)
                make(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return get


@pytest.fixture(scope="session")
def demo(made_once):
    """A finished demo. Tests only read it."""
    return made_once("the demo", lambda exp: run(recipe("demo"), "--exp", exp, "--nj", "2"))


@pytest.fixture(scope="module")
def system(demo):
    return voxfuse.load(demo)


@pytest.fixture(scope="session")
def calls(demo):
    """The demo's evaluation recordings' files, by key."""
    return read_map(f"{demo}/data/eval_enroll/wav.scp", None) | read_map(f"{demo}/data/eval_test/wav.scp", None)


@pytest.fixture(scope="session")
def small_data(made_once):
    """Data directories of a few synthetic voices."""
    return made_once(
        "small", lambda folder: run(ROOT / "local/prepare_demo.py", "--speakers=8", folder / "audio", folder)
    )


@pytest.fixture
def own_data(small_data, tmp_path):
    """A copy of their lists, to change."""
    data = shutil.copytree(small_data, tmp_path / "my data", ignore=shutil.ignore_patterns("audio", "description"))
    # Real backgrounds have dead calls. This speaker has nothing else, and is long enough to join the cohorts.
    write_wav(str(tmp_path / "dead.wav"), np.zeros(400000), 8000)
    for name, value in {
        "wav.scp": tmp_path / "dead.wav",
        "utt2spk": "dead",
        "spk2utt": "dead",
        "spk2gender": "m",
        "utt2channel": "channel0",
    }.items():
        with (data / "background" / name).open("a") as file:
            file.write(f"dead {value}\n")
    return data


@pytest.fixture(scope="session")
def small_run(made_once, small_data):
    """A command that wants its --exp, and a finished run of it."""
    without_development = shutil.ignore_patterns("audio", "dev_*")
    data = made_once("smaller", lambda folder: shutil.copytree(small_data, folder, ignore=without_development))
    command = recipe("nist03"), "--data", data, "--nj", "2", "--stop-stage", "5", "--exp"
    return command, made_once("small run", lambda exp: run(*command, exp))
