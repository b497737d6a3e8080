import voxfuse.cli  # noqa: F401  (one BLAS thread, as in the tools)

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from cluster import private_slurm
from support import REAL_DATA, need
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.simulate.voices import speak


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out unless tests/run.sh is given --all, as it is in CI")
    examples = 10 if config.option.markexpr == "not slow" else 40
    settings.register_profile(
        "seeded",
        derandomize=True,
        deadline=None,
        max_examples=examples,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """The demo is much of a quick run. One worker makes it first, and the others come to it last, so none waits."""
    with_demo = [item for item in items if "demo" in item.fixturenames]
    if config.option.markexpr == "not slow" and with_demo:
        items[:] = [with_demo[0], *(item for item in items if "demo" not in item.fixturenames), *with_demo[1:]]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _with_a_scratch_cache(tmp_path_factory):
    """What the tests make of their voices stays out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def kaldi():
    need("compute-mfcc-feats", "Kaldi's binaries; .ci/install_kaldi.sh installs them")


@pytest.fixture(scope="session")
def speech():
    """Six seconds at 8 kHz on the 16-bit scale: real speech where there is some, or else a synthetic voice."""
    rng = np.random.default_rng(1)
    files = sorted(REAL_DATA.glob("corpora/LibriSpeech/dev-other/116/288045/*.opus"))
    samples = read_audio(str(files[0]))[0][:48000, 0] if files else speak("someone", "f", 6, rng)
    return np.rint(samples * (1500 / samples.std()) + rng.normal(0, 15, len(samples))).astype(np.float32)


@pytest.fixture
def wav_scp(speech, tmp_path):
    write_wav("a.wav", speech, 8000)
    write_wav("b.wav", speech[:20001][::-1], 8000)
    (tmp_path / "wav.scp").write_text("a a.wav\nb b.wav\n")
    return "scp:wav.scp"


@pytest.fixture(scope="session")
def slurm():
    with private_slurm() as settings:
        yield settings
