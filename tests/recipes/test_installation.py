import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

from support import ROOT, all_scores, assert_same_scores, fails, run, sh

TOOLS = {path.name for path in (ROOT / "bin").iterdir()}


def test_new_recipe_from_the_checkout_refuses_to_overwrite():
    run("new-recipe", "nist02", "my recipe")
    assert {"run.sh", "cmd.sh", "path.sh", "conf", "steps", "utils", "local"} <= set(os.listdir("my recipe"))
    assert "--sweep" in run("my recipe/run.sh", "--help").stdout
    fails("new-recipe", "demo", "my recipe", saying="not an empty folder")
    fails("new-recipe", "nist04", "other", saying="nist03")


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("CI"), reason="installs packages from the network, so it runs only with CI set")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_the_demo(demo, source):
    tracked = run("git", "ls-files", "-z", cwd=ROOT).stdout.split("\0")[:-1]
    for name in (name for name in tracked if os.path.lexists(ROOT / name)):
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("clone", name), follow_symlinks=False)
    clean = {"PYTHONPATH": "", "VOXFUSE_ROOT": "", "PATH": "/usr/bin:/bin", "XDG_CACHE_HOME": f"{Path.cwd()}/cache"}
    run(sys.executable, "-m", "venv", "my env", env=clean)
    if source == "wheel":
        sh(
            'pip=\'my env/bin/pip\'; "$pip" wheel --no-deps --wheel-dir dist ./clone; "$pip" install --no-compile dist/*.whl',
            env=clean,
        )
    else:
        sh("cd clone; git init -q; git add -A; git -c user.name=test -c user.email=test@localhost commit -qm copy")
        run("my env/bin/pip", "install", "--no-compile", f"git+{Path('clone').absolute().as_uri()}", env=clean)
    shutil.rmtree("clone")
    assert set(os.listdir("my env/bin")) >= TOOLS
    for file in Path("my env/share").rglob("*"):
        file.chmod(file.stat().st_mode & ~(stat.S_IWUSR if file.is_file() else 0))
    # Root may write anywhere, so a file in the cache folder's place stands for a read-only install.
    cache = next(Path("my env").glob("lib/*/site-packages/voxfuse/jit")) / "__pycache__"
    cache.touch()
    clean["PYTHONDONTWRITEBYTECODE"] = ""
    run("my env/bin/new-recipe", "demo", "my demo", env=clean)
    assert "Usage: ./run.sh" in run("my demo/run.sh", "--help", env=clean).stdout
    assert Path("my demo/conf/mfcc.conf").stat().st_mode & stat.S_IWUSR
    assert "Synthetic" in run("my demo/run.sh", env=clean).stdout
    assert_same_scores(all_scores("my demo/exp"), all_scores(demo))
    assert list(Path("cache/voxfuse").glob("*.kernel"))
    shutil.rmtree("my env")
