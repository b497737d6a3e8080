import graphlib
import importlib.machinery
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from support import ROOT, environment, run
from voxfuse.jit import helper, identity, kernel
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
def raises(values: np.ndarray) -> float:
    if values[0] < 0:
        raise ValueError("negative")
    return 1.0


@kernel
def second(values: np.ndarray) -> float:
    return values[1]


def test_machine_code_does_what_the_python_says(rng):
    source, compiled, plain = rng.normal(size=70).astype("f"), np.zeros((20, 16), "f"), np.zeros((20, 16), "f")
    every_operation(source, compiled)
    every_operation.__wrapped__(source, plain)
    np.testing.assert_allclose(compiled, plain, rtol=1e-5)
    np.testing.assert_allclose(compiled[2], np.exp(np.maximum(source[1:17] * 20.0, -60)), rtol=1e-5)


def test_code_that_could_crash_a_later_process_is_left_to_numba():
    with pytest.warns(RuntimeWarning, match="can raise or allocate"):
        assert raises(np.ones(1)) == 1
    with pytest.raises(ValueError, match="negative"):
        raises(-np.ones(1))


@pytest.mark.parametrize("array", [np.ones(4)[::2], np.ones(4, np.dtype(float).newbyteorder()), np.array(1.0)])
def test_an_array_that_a_kernel_would_misread_is_refused(array):
    with pytest.raises(TypeError, match="a kernel needs"):
        second(array)


def test_an_array_subclass_gets_the_code_for_its_own_type():
    for dtype in np.float32, np.float64:
        mapped = np.memmap(dtype.__name__, dtype, "w+", shape=2)
        mapped[:] = 1, 2.5
        assert second(mapped) == 2.5


def test_the_hash_follows_whatever_a_kernel_takes_from_other_files():
    def kernel_hash(direct=1, attribute=1, helpers=1, table=1, body="x * FACTOR"):
        library = ModuleType("library")
        vars(library).update(helper=helper, FACTOR=helpers, LIMIT=attribute)
        exec(f"@helper\ndef scaled(x): return {body}", vars(library))
        scope = {"library": library, "scaled": library.scaled, "OFFSET": direct, "TABLE": np.full(5000, 1.0)}
        scope["TABLE"][2500] = table
        exec("def own(x) -> float: return scaled(x) + OFFSET + library.LIMIT + TABLE[x]", scope)
        return identity.kernel_hash(scope["own"], ())

    changes = {"direct": 1.0}, {"attribute": 2}, {"helpers": 2}, {"table": 2}, {"body": "x + FACTOR"}
    assert kernel_hash() == kernel_hash()
    assert len({kernel_hash(), *(kernel_hash(**change) for change in changes)}) == 1 + len(changes)


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (importlib.machinery, "EXTENSION_SUFFIXES", [".cpython-314t-x86_64-linux-gnu.so"]),
        (identity, "_numba_version", lambda: b"another"),
        (identity.llvmlite, "__version__", "another"),
        (np, "__version__", "another"),
        (identity.host, "cpu", lambda: ("generic", "")),
    ],
)
def test_another_python_library_or_cpu_gets_its_own_code(monkeypatch, owner, name, value):
    before = identity.kernel_hash(second.__wrapped__, ())
    monkeypatch.setattr(identity, "_toolchain", identity._toolchain.__wrapped__)
    assert identity.kernel_hash(second.__wrapped__, ()) == before
    monkeypatch.setattr(owner, name, value)
    assert identity.kernel_hash(second.__wrapped__, ()) != before


def test_numbas_version_is_found_without_importing_it():
    assert importlib.metadata.version("numba").encode() in identity._numba_version()


def script_output(factor, cache="cache", **settings):
    Path("script.py").write_text(SCRIPT.replace("FACTOR", str(factor)))
    return run(sys.executable, "script.py", env={"VOXFUSE_CACHE": cache} | settings).stdout.split()


def test_a_later_process_needs_no_numba_even_if_its_jit_is_turned_off():
    assert script_output(2, NUMBA_DISABLE_JIT="1") == ["12.0", "True"]
    assert script_output(2, NUMBA_DISABLE_JIT="1") == ["12.0", "False"]


@pytest.mark.slow
def test_a_later_process_sees_edits_and_survives_damage():
    assert script_output(2) == ["12.0", "True"]
    assert script_output(2) == ["12.0", "False"]
    [stored] = Path("cache").iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])
    assert script_output(2) == ["12.0", "True"]
    assert script_output(3) == ["18.0", "True"]


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_only_costs_time():
    Path("file").touch()
    assert script_output(2, cache="file/cache") == ["12.0", "True"]


@pytest.mark.slow
def test_many_first_runs_at_once():
    Path("script.py").write_text(SCRIPT.replace("FACTOR", "2"))
    settings = environment(VOXFUSE_CACHE="cache")
    jobs = [subprocess.Popen([sys.executable, "script.py"], env=settings, stdout=subprocess.PIPE) for _ in range(6)]
    assert [job.communicate()[0].split()[0] for job in jobs] == [b"12.0"] * 6
    assert len(list(Path("cache").iterdir())) == 1
    assert script_output(2) == ["12.0", "False"]


@pytest.mark.slow
def test_narrow_registers_give_the_same_statistics_and_top_components():
    """Tiles are 64 lanes wide with AVX-512, and 16 without."""
    script = """
import sys
import numpy as np
from voxfuse.jit import host
cpu, features = host.cpu()
host.cpu = lambda: (cpu, features.replace("+avx512", "-avx512").replace("+evex512", "-evex512"))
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


@pytest.mark.slow
def test_the_kernels_pass_their_tests_through_plain_njit():
    """As after a release of numba that the compiler cannot work with."""
    script = "import sys, numba, pytest; del numba.cfunc; sys.exit(pytest.main(sys.argv[1:]))"
    tests = (
        "tests/frontend/test_processing.py",
        "tests/gmm/test_gmm.py",
        "tests/svm",
        "tests/vectors/test_expansions.py",
    )
    options = "-m", "not slow", "-k", "not kaldi", "-o", "filterwarnings=", "-p", "no:cacheprovider"
    settings = {"VOXFUSE_CACHE": str(Path("cache").absolute()), "PYTHONWARNINGS": ""}
    outcome = run(sys.executable, "-c", script, *options, *tests, cwd=ROOT, env=settings)
    assert "kernels cannot be stored" in outcome.stdout


def test_the_package_has_no_circle_of_imports():
    """Only `kernel` lives in the package's own file, and none of its modules needs that."""
    modules = {file.stem: file.read_text("utf-8") for file in (ROOT / "src/voxfuse/jit").glob("*.py")}
    needs = {name: set() for name in modules}
    for name, source in modules.items():
        needs[name].update(re.findall(r"(?:from|import) voxfuse\.jit\.(\w+)", source))
        for names in re.findall(r"from voxfuse\.jit import (.*)", source):
            needs[name].update(word if word in modules else "__init__" for word in names.split(", "))
    assert list(graphlib.TopologicalSorter(needs).static_order())[-1] == "__init__"
