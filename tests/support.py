"""What the tests share: running tools, small tables, and the outside references."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from voxfuse.gmm.model import DiagGmm
from voxfuse.io.tables import Table
from voxfuse.io.writer import write_table

ROOT = Path(__file__).resolve().parents[1]
# Real data, which only CI must have: corpora/LibriSpeech, corpora/speechocean762, and ROCAnalysis.jl's example in scores/.
REAL_DATA = Path(os.environ.get("VOXFUSE_TEST_DATA", ROOT.parent / "shared"))
PATH = os.pathsep.join(
    map(str, [ROOT / "bin", Path(sys.executable).parent, os.environ["PATH"], ROOT / ".cache/kaldi/bin", "/usr/sbin"])
)


def environment(**extra):
    settings = {"PATH": PATH, "PYTHONPATH": str(ROOT / "src"), "VOXFUSE_ROOT": str(ROOT)}
    settings["PYTHONWARNINGS"] = "error:kernels cannot be stored"  # Their slow way out must not go unnoticed.
    return os.environ | settings | extra


def unavailable(what):
    """Skip on a user's machine; fail in CI, which must provide it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def need(program, what):
    if not shutil.which(program, path=PATH):
        unavailable(what)


def real_data(path):
    if not (REAL_DATA / path).exists():
        unavailable(f"{path} in the folder that VOXFUSE_TEST_DATA names")
    return REAL_DATA / path


def attempt(*command, env=None, **keywords):
    keywords.setdefault("timeout", 900)
    words = list(map(str, command))
    return subprocess.run(words, env=environment(**env or {}), capture_output=True, text=True, **keywords)


def run(*command, **keywords):
    result = attempt(*command, **keywords)
    assert result.returncode == 0, result.stderr
    return result


def sh(script, **keywords):
    return run("bash", "-euo", "pipefail", "-c", script, **keywords)


def fails(*command, saying, **keywords):
    """The command must fail with a message that has each of these parts, and with no traceback."""
    result = attempt(*command, **keywords)
    assert result.returncode != 0, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    errors = result.stderr[result.stderr.index("ERROR (") :]
    for part in [saying] if isinstance(saying, str) else saying:
        assert part in errors, result.stderr
    return result


def save(path, entries):
    with write_table(f"ark:{path}") as table:
        for key, value in entries.items():
            table[key] = np.asarray(value)
    return f"ark:{path}"


def load(rspecifier, kind="matrix"):
    return dict(Table(rspecifier, kind, uniform=False))


def write(path, *lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return str(path)


def scores(path):
    return {
        (model, test): float(score) for model, test, score in map(str.split, Path(path).read_text("utf-8").splitlines())
    }


def assert_same_scores(found, expected, tolerance=1e-4):
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[key] for key in expected], list(expected.values()), rtol=0, atol=tolerance)


def random_gmm(rng, size, dim, spread=1.5):
    return DiagGmm(
        rng.dirichlet(np.full(size, 5)), rng.normal(0, spread, (size, dim)), rng.uniform(0.5, 2, (size, dim))
    )


def sample(rng, gmm, count, shift=0):
    components = rng.choice(gmm.size, count, p=gmm.weights / gmm.weights.sum())
    return rng.normal((gmm.means + shift)[components], np.sqrt(gmm.variances[components])).astype(np.float32)


def all_scores(exp):
    """Every final score of a run."""
    return {
        (file.parent.name, file.stem, *trial): score
        for file in Path(exp).glob("scores/*/*.txt")
        for trial, score in scores(file).items()
    }


def results(exp):
    """The pooled rows of results.tsv, by (set, system)."""
    header, *rows = (line.split("\t") for line in Path(exp, "results.tsv").read_text("utf-8").splitlines())
    return {(row[0], row[1]): dict(zip(header, row, strict=True)) for row in rows if row[2] == "all"}


def recipe(name):
    return ROOT / "egs" / name / "run.sh"
