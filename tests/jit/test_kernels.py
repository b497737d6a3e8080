import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, environment, run
from voxfuse.jit import kernel
from voxfuse.jit.lanes import bits, exp, fill, largest, load, lowest_bit, maximum, store, total, transpose, where

SCRIPT = """
import sys
import numpy as np
from voxfuse.jit import kernel

@kernel
def scaled_sum(values: np.ndarray) -> float:
    result = 0.0
    for value in values:
        result += value
    return result * FACTOR

print(scaled_sum(np.arange(4.0)), "numba" in sys.modules)
"""


@kernel
def every_operation(source: np.ndarray, output: np.ndarray) -> None:
    first, second = load(source, 1), load(source, 17)
    store(output[0], 0, (first + 1) * second - 2 / (second * second + 1.0))
    store(output[1], 0, where(first < second, maximum(first, 0.25), fill(np.float32(3))))
    store(output[2], 0, exp(first * 20))
    output[3, 0], output[3, 1] = total(first), largest(second)
    output[3, 2], output[3, 3] = bits(first >= second), lowest_bit(bits(first > 1.0))
    transpose(source, 1, 3, output[4:])


@kernel
def allocates(values: np.ndarray) -> float:
    if values[0] < 0:
        raise ValueError("negative")
    return 1.0


def test_machine_code_does_what_the_python_says(rng):
    source, compiled, plain = rng.normal(size=70).astype("f"), np.zeros((20, 16), "f"), np.zeros((20, 16), "f")
    every_operation(source, compiled)
    every_operation.__wrapped__(source, plain)
    np.testing.assert_allclose(compiled, plain, rtol=1e-5)
    np.testing.assert_allclose(compiled[2], np.exp(np.maximum(source[1:17] * 20.0, -60)), rtol=1e-5)


def test_a_kernel_that_could_crash_the_process_is_refused():
    with pytest.raises(TypeError, match="can raise or allocate"):
        allocates(np.ones(1))
    with pytest.raises(TypeError, match="contiguous"):
        allocates(np.ones(4)[::2])


def script_output(factor, cache="cache", prefix=""):
    Path("script.py").write_text(prefix + SCRIPT.replace("FACTOR", str(factor)))
    return run(sys.executable, "script.py", env={"VOXFUSE_CACHE": cache}).stdout.split()


def test_a_later_process_needs_no_numba_but_sees_edits_and_survives_damage():
    assert script_output(2) == ["12.0", "True"]
    assert script_output(2) == ["12.0", "False"]
    [stored] = Path("cache").iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])
    assert script_output(2) == ["12.0", "True"]
    assert script_output(3) == ["18.0", "True"]


def test_another_cpu_gets_its_own_code():
    assert script_output(2, prefix="import os, llvmlite.binding as llvm\nif os.path.exists('old'):\n"
                         "    llvm.get_host_cpu_name = lambda: 'generic'\n") == ["12.0", "True"]  # fmt: skip
    Path("old").touch()
    assert run(sys.executable, "script.py", env={"VOXFUSE_CACHE": "cache"}).stdout.split() == ["12.0", "True"]
    assert len(list(Path("cache").iterdir())) == 2


def test_a_cache_that_cannot_be_written_only_costs_time():
    Path("file").touch()
    assert script_output(2, cache="file/cache") == ["12.0", "True"]


def test_many_first_runs_at_once():
    Path("script.py").write_text(SCRIPT.replace("FACTOR", "2"))
    settings = environment(VOXFUSE_CACHE="cache")
    jobs = [subprocess.Popen([sys.executable, "script.py"], env=settings, stdout=subprocess.PIPE) for _ in range(6)]
    assert [job.communicate()[0].split()[0] for job in jobs] == [b"12.0"] * 6
    assert len(list(Path("cache").iterdir())) == 1
    assert script_output(2) == ["12.0", "False"]


def test_narrow_registers_give_the_same_statistics_and_top_components():
    """Tiles are 64 lanes wide with AVX-512, and 16 without."""
    script = """
import sys
import numpy as np
from voxfuse.jit import cache
cpu, features = cache.host_cpu()
cache.host_cpu = lambda: (cpu, features.replace("+avx512", "-avx512").replace("+evex512", "-evex512"))
sys.path.append(sys.argv[1])
import naive, support
from voxfuse.gmm.posteriors import Aligner
from voxfuse.jit import lowering
rng = np.random.default_rng(0)
gmm = support.random_gmm(rng, 100, 9, 0.7)
frames = support.sample(rng, gmm, 200)
gamma = naive.posteriors(gmm, frames)
same_best = np.array_equal(Aligner(gmm).select(frames, 3).components[:, 0], gamma.argmax(1))
print(lowering._WIDE, np.allclose(Aligner(gmm).stats(frames).first, gamma.T @ frames, atol=2e-4), same_best)
"""
    assert run(sys.executable, "-c", script, ROOT / "tests").stdout.split() == ["16", "True", "True"]
